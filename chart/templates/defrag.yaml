{{- if .Values.defrag.enabled }}
{{ include "etcd.cronJob" (list . "defrag") }}
          annotations: {{- toYaml .Values.jobs.podAnnotations | nindent 12 }}
        spec: {{- include "etcd.etcdctlPodSpec" (list . "defrag" "--cluster" "--command-timeout=10m") | nindent 10 }}
{{- end }}
