# Three members without Helm, set up by a fuel-ccp globals file. Of its keys, only `replicas` and `data_dir` are new.
#   docker build -t etcd-entrypoint:0.1.0 .      and get the image to the nodes
#   kubectl create namespace ccp
#   kubectl apply --namespace ccp -f examples/statefulset.yaml
# The size stands twice, in the file and in the StatefulSet: keep the two equal. To shrink, lower the file's first, and
# give it two minutes to reach the pods, or they keep their entries as they stop.
# The chart needs none of this: it follows `kubectl scale`.
# The etcd image is for a new cluster. For one that exists, put in the release that it runs.
apiVersion: v1
kind: ConfigMap
metadata:
  name: globals
data:
  globals.json: |
    {
      "namespace": "ccp",
      "cluster_domain": "cluster.local",
      "security": {"tls": {"create_certificates": false}},
      "etcd": {
        "client_port": {"cont": 2379},
        "server_port": {"cont": 2380},
        "token": "cluster",
        "connection_attempts": 60,
        "connection_delay": 1,
        "tls": {"enabled": false},
        "additional_arguments": {"election-timeout": 5000, "heartbeat-interval": 250},
        "replicas": 3,
        "data_dir": "/var/lib/etcd/data"
      }
    }
---
apiVersion: v1
kind: Service
metadata:
  name: etcd
spec:
  clusterIP: None
  publishNotReadyAddresses: true # members must find each other before any is ready
  selector: {app: etcd}
  ports:
    - {name: client, port: 2379}
    - {name: peer, port: 2380}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: etcd
spec:
  replicas: 3
  serviceName: etcd
  podManagementPolicy: Parallel # founding needs every member at once
  selector:
    matchLabels: {app: etcd}
  template:
    metadata:
      labels: {app: etcd}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would be named ETCD_*
      shareProcessNamespace: true # the pause process reaps `promote`
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: install
          image: etcd-entrypoint:0.1.0
          args: [install, /entrypoint]
          securityContext: &restricted
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: entrypoint, mountPath: /entrypoint}
      containers:
        - name: etcd
          image: gcr.io/etcd-development/etcd:v3.6.17
          command: [etcd-entrypoint]
          securityContext: *restricted
          readinessProbe:
            exec: {command: [etcd-entrypoint, ready]}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop:
              exec: {command: [etcd-entrypoint, leave]}
          volumeMounts:
            - {name: entrypoint, mountPath: /usr/local/sbin, readOnly: true}
            - {name: globals, mountPath: /etc/ccp/globals, readOnly: true}
            - {name: data, mountPath: /var/lib/etcd}
      volumes:
        - {name: entrypoint, emptyDir: {}}
        - {name: globals, configMap: {name: globals}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 8Gi}
