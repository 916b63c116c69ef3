# It needs the Secret `samesay`, with `keys`, `database` and `redis`: see docs/operations.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: samesay
spec:
  selector:
    matchLabels: {app: samesay}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app: samesay}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # they would be SAMESAY_* variables too
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: samesay}
      containers:
        - name: samesay
          image: samesay:0.1.0
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9090}
          env:
            - {name: SAMESAY_WORKERS, value: "2"}
            - {name: SAMESAY_METRICS, value: "0.0.0.0:9090"}
            - {name: SAMESAY_KEYS, value: /secrets/keys}
            - name: SAMESAY_DATABASE
              valueFrom:
                secretKeyRef: {name: samesay, key: database}
            - name: SAMESAY_REDIS
              valueFrom:
                secretKeyRef: {name: samesay, key: redis, optional: true}
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          startupProbe:
            grpc: {port: 50051}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            grpc: {port: 50051}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            grpc: {port: 50051, service: liveness}
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            preStop:
              sleep: {seconds: 5}  # for its address to leave DNS
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: keys, mountPath: /secrets, readOnly: true}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - name: keys
          secret:
            secretName: samesay
            items: [{key: keys, path: keys}]
---
# Headless, so that a client of dns:///samesay:50051 sees every replica and takes them in turn.
apiVersion: v1
kind: Service
metadata:
  name: samesay
spec:
  clusterIP: None
  selector: {app: samesay}
  ports:
    - {name: grpc, port: 50051}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: samesay
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: samesay}
  minReplicas: 3
  maxReplicas: 50
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: samesay
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: samesay}
