apiVersion: apps/v1
kind: Deployment
metadata:
  name: tonewire-assist
spec:
  replicas: 0 # Off until the claim below exists and this is raised. See docs/deploy.md.
  selector:
    matchLabels: {app.kubernetes.io/component: assist}
  template:
    metadata:
      labels: {app.kubernetes.io/component: assist}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8441"}
    spec:
      containers:
        - name: tonewire
          image: tonewire:cpu
          args: [assist]
          env:
            - {name: TONEWIRE_KNOWLEDGE, value: /data/knowledge}
            - {name: TONEWIRE_METRICS_HOST, value: 0.0.0.0}
          volumeMounts:
            - {name: replies, mountPath: /data, readOnly: true}
          ports:
            - {name: metrics, containerPort: 8441}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "2", memory: 1536Mi}
            limits: {memory: 3Gi}
      volumes:
        - name: replies
          persistentVolumeClaim: {claimName: tonewire-replies, readOnly: true}
