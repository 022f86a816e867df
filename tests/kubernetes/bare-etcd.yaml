# The yardstick of speed.py: etcd with fixed flags, probed every second. An operator replaces a lost member by hand.
apiVersion: v1
kind: ConfigMap
metadata: {name: NAME}
data: {ETCD_INITIAL_CLUSTER_STATE: new}
---
apiVersion: v1
kind: Service
metadata: {name: NAME}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: NAME}
  ports: [{name: peer, port: 2380}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: NAME}
spec:
  replicas: 3
  serviceName: NAME
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}}
    spec:
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: etcd
          image: IMAGE
          command:
            - etcd
            - --name=$(POD)
            - --data-dir=/var/lib/etcd/data
            - --listen-client-urls=http://0.0.0.0:2379
            - --listen-peer-urls=http://0.0.0.0:2380
            - --advertise-client-urls=http://$(POD).DOMAIN:2379
            - --initial-advertise-peer-urls=http://$(POD).DOMAIN:2380
            - --initial-cluster=NAME-0=http://NAME-0.DOMAIN:2380,NAME-1=http://NAME-1.DOMAIN:2380,NAME-2=http://NAME-2.DOMAIN:2380
          env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
          envFrom: [{configMapRef: {name: NAME}}]
          resources: {requests: {cpu: 100m, memory: 256Mi}}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          readinessProbe: {httpGet: {path: /health, port: 2379}, periodSeconds: 1}
          volumeMounts: [{name: data, mountPath: /var/lib/etcd}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 8Gi}}
