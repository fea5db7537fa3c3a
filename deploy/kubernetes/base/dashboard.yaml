apiVersion: apps/v1
kind: Deployment
metadata:
  name: tonewire-dashboard
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: dashboard}
  template:
    metadata:
      labels: {app.kubernetes.io/component: dashboard}
    spec:
      containers:
        - name: tonewire
          image: tonewire:cpu
          args: [dashboard]
          env:
            - {name: TONEWIRE_DASHBOARD_HOST, value: 0.0.0.0}
          ports:
            - {name: http, containerPort: 8440}
          # Every page needs the password, which a probe must not hold.
          startupProbe:
            tcpSocket: {port: http}
            periodSeconds: 5
            failureThreshold: 60
          livenessProbe:
            tcpSocket: {port: http}
          readinessProbe:
            tcpSocket: {port: http}
          resources:
            requests: {cpu: 250m, memory: 768Mi}
            limits: {memory: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: tonewire-dashboard
spec:
  selector: {app.kubernetes.io/component: dashboard}
  ports:
    - {name: http, port: 8440, targetPort: http}
