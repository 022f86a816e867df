{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{- include "etcd.metadata" (dict "root" . "labels" .Values.podMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "etcd.selectorLabels" . | nindent 6 }}
  podMetricsEndpoints:
    - {port: metrics, interval: {{ quote .Values.podMonitor.interval }}}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
{{- $fullname := include "etcd.fullname" . }}
{{- $pods := printf `{namespace="%s", pod=~"%s-[0-9]+"}` .Release.Namespace $fullname }}
{{- $cluster := printf "%s/%s" .Release.Namespace $fullname }}
{{- $status := printf "Run `kubectl exec -n %s %s-0 -- etcd-entrypoint status`." .Release.Namespace $fullname }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "etcd.metadata" (dict "root" . "labels" .Values.prometheusRule.labels) | nindent 2 }}
spec:
  groups:
    - name: {{ $cluster }}
      rules:
        - alert: EtcdNoLeader
          # Also fires when no member reports at all.
          expr: absent(etcd_server_has_leader{{ $pods }} == 1)
          for: 1m
          labels: {severity: critical}
          annotations:
            summary: No member of etcd {{ $cluster }} has a leader.
            description: {{ $status }}
        - alert: EtcdMemberMissing
          # A Pending pod is no scrape target, but the leader keeps failing to reach it.
          expr: >-
            count by (namespace) (up{{ $pods }} == 0 or etcd_server_has_leader{{ $pods }} == 0
            or rate(etcd_network_peer_sent_failures_total{{ $pods }}[2m]) > 0)
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: A member of etcd {{ $cluster }} is down or cut off.
            description: {{ $status }}
        - alert: EtcdNearQuota
          expr: etcd_mvcc_db_total_size_in_bytes{{ $pods }} / etcd_server_quota_backend_bytes{{ $pods }} > 0.8
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: A database of etcd {{ $cluster }} is past 80 % of its quota, at which writes stop.
            description: Defragment, delete keys, or raise extraArgs.quota-backend-bytes.
{{- end }}
