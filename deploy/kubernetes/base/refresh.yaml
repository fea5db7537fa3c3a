apiVersion: batch/v1
kind: CronJob
metadata:
  name: tonewire-refresh
spec:
  schedule: "17 3 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 3600
  jobTemplate:
    spec:
      activeDeadlineSeconds: 3600
      backoffLimit: 2
      podFailurePolicy: # The gate's refusal would be the same a second time.
        rules:
          - action: FailJob
            onExitCodes: {containerName: tonewire, operator: In, values: [3, 4]}
      template:
        metadata:
          labels: {app.kubernetes.io/component: refresh}
        spec:
          restartPolicy: Never
          containers:
            - name: tonewire
              image: tonewire:trainer
              args: [refresh] # Add --promote to make what passes live.
              resources:
                requests: {cpu: "1", memory: 2Gi}
                limits: {memory: 4Gi}
