apiVersion: apps/v1
kind: Deployment
metadata:
  name: tonewire-alerts
spec:
  replicas: 2 # One is elected, and the other stands by.
  selector:
    matchLabels: {app.kubernetes.io/component: alerts}
  template:
    metadata:
      labels: {app.kubernetes.io/component: alerts}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: alerts}
      containers:
        - name: tonewire
          image: tonewire:cpu
          args: [alerts]
          resources:
            requests: {cpu: 100m, memory: 384Mi}
            limits: {memory: 1Gi}
