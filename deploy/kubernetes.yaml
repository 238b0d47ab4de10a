# Each pod runs one node. Your proxy must send /tanksim-N/PATH to tanksim-N.tanksim:8000/PATH, and
# every other path to tanksim-ready:8000. The database's URL comes from a secret:
#   kubectl create secret generic tanksim --from-literal=db=postgresql://USER:PASSWORD@HOST/NAME

# Reaches each pod by name. A draining or overloaded pod is not ready, but its players must still
# reach it.
apiVersion: v1
kind: Service
metadata: { name: tanksim }
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app: tanksim }
  ports: [{ name: http, port: 8000 }]
---
# Reaches the pods that take new players. The Service above cannot, as it lists every pod.
apiVersion: v1
kind: Service
metadata: { name: tanksim-ready }
spec:
  selector: { app: tanksim }
  ports: [{ name: http, port: 8000 }]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: tanksim }
spec:
  serviceName: tanksim
  replicas: 3
  podManagementPolicy: Parallel
  selector: { matchLabels: { app: tanksim } }
  template:
    metadata: { labels: { app: tanksim } }
    spec:
      terminationGracePeriodSeconds: 320 # time to drain, and then for the last database writes
      enableServiceLinks: false # they would set TANKSIM_PORT to the service's address
      containers:
        - name: tanksim
          image: tanksim # built from deploy/Dockerfile, and pushed to your registry
          ports: [{ name: http, containerPort: 8000 }]
          env:
            - { name: POD, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            - { name: TANKSIM_DB, valueFrom: { secretKeyRef: { name: tanksim, key: db } } }
            - { name: TANKSIM_PUBLIC_URL, value: "https://tanks.example.com/$(POD)/" }
            - { name: TANKSIM_TRUSTED_PROXY, value: 10.0.0.0/8 } # where your proxy's pods are
            - { name: TANKSIM_METRICS_FROM, value: 10.0.0.0/8 } # where Prometheus is
            - { name: TANKSIM_DRAIN_SECONDS, value: "300" }
          readinessProbe: { httpGet: { path: /readyz, port: http }, periodSeconds: 2 }
          livenessProbe: { httpGet: { path: /healthz, port: http }, timeoutSeconds: 5 }
          resources:
            requests: { cpu: "1", memory: 400Mi } # no CPU limit: throttling makes ticks late
          securityContext: { runAsNonRoot: true, allowPrivilegeEscalation: false }
