apiVersion: apps/v1
kind: Deployment
metadata:
  name: tonewire-worker
spec:
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1} # There may be no spare GPU for a new pod.
  template:
    spec:
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: tonewire
          image: tonewire:gpu
          resources:
            requests: {cpu: "2", memory: 3Gi}
            limits: {memory: 4Gi, nvidia.com/gpu: "1"}
