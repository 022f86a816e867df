{{- if .Values.snapshot.enabled }}
{{ include "etcd.cronJob" (list . "snapshot") }}
          annotations: {{- include "etcd.visitorAnnotations" . | nindent 12 }}
        spec:
          {{- include "etcd.jobPodSpec" . | nindent 10 }}
          initContainers: {{- include "etcd.installContainer" . | nindent 12 }}
          containers:
            # The etcd image brings the public CAs that S3 needs.
            - name: snapshot
              {{- include "etcd.container" . | nindent 14 }}
              command:
                - /usr/local/sbin/etcd-entrypoint
                - snapshot
                - {{ include "etcd.literal" (include "etcd.store" .) }}
                # Or a pod whose random name ends in a digit would take itself for a member.
                - --endpoint={{ include "etcd.clientUrl" . }}
                - --keep={{ int .Values.snapshot.keep }}
              {{- with include "etcd.storeEnv" . }}
              env: {{- trim . | nindent 16 }}
              {{- end }}
              resources: {{- toYaml .Values.jobs.resources | nindent 16 }}
              volumeMounts:
                {{- include "etcd.entrypointMounts" . | nindent 16 }}
                - {name: snapshots, mountPath: /snapshots}
          volumes:
            {{- include "etcd.entrypointVolumes" . | nindent 12 }}
            {{- include "etcd.credentialsVolume" (dict "root" . "store" true) | nindent 12 }}
            - name: snapshots
              {{- with .Values.snapshot.existingClaim }}
              persistentVolumeClaim: {claimName: {{ quote . }}}
              {{- else }}
              emptyDir: {}
              {{- end }}
{{- end }}
