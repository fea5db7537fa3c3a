# KEDA asks Kafka for the lag, so it also sees the partitions of a worker that is down.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: tonewire-worker
spec:
  scaleTargetRef: {name: tonewire-worker}
  minReplicaCount: 2
  maxReplicaCount: 12
  advanced:
    horizontalPodAutoscalerConfig:
      behavior: # Each change is a rebalance, after which the workers catch their conversations up.
        scaleUp:
          stabilizationWindowSeconds: 60
          policies: [{type: Pods, value: 2, periodSeconds: 120}]
        scaleDown:
          stabilizationWindowSeconds: 900
          policies: [{type: Pods, value: 1, periodSeconds: 600}]
  triggers:
    - type: kafka
      metadata:
        bootstrapServersFromEnv: TONEWIRE_BROKER
        consumerGroupFromEnv: TONEWIRE_GROUP
        topicFromEnv: TONEWIRE_TOPIC
        lagThreshold: "2000"
        offsetResetPolicy: earliest
        excludePersistentLag: "true" # More workers cannot help while ClickHouse is down.
        tls: enable
        sasl: scram_sha512
      authenticationRef: {name: tonewire-kafka}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: tonewire-kafka
spec:
  secretTargetRef:
    - {parameter: username, name: tonewire, key: TONEWIRE_KAFKA_USER}
    - {parameter: password, name: tonewire, key: TONEWIRE_KAFKA_PASSWORD}
