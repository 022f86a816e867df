apiVersion: v1
kind: Service
metadata: {{- include "etcd.metadata" (dict "root" . "name" (include "etcd.headless" .)) | nindent 2 }}
spec:
  clusterIP: None
  # Members must find each other before any is ready.
  publishNotReadyAddresses: true
  selector: {{- include "etcd.selectorLabels" . | nindent 4 }}
  # appProtocol keeps a service mesh from reading the traffic as HTTP.
  ports:
    - {name: client, port: {{ int .Values.ports.client }}, targetPort: client, appProtocol: tcp}
    - {name: peer, port: {{ int .Values.ports.peer }}, targetPort: peer, appProtocol: tcp}
---
apiVersion: v1
kind: Service
metadata: {{- include "etcd.metadata" (dict "root" . "annotations" .Values.service.annotations) | nindent 2 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "etcd.selectorLabels" . | nindent 4 }}
  ports:
    - {name: client, port: {{ int .Values.ports.client }}, targetPort: client, appProtocol: tcp}
