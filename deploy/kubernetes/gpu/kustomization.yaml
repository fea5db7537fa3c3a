apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
components: [../scaling]
images:
  - {name: tonewire, newName: registry.example/tonewire}
patches:
  - path: worker.yaml
  - target: {kind: ScaledObject}
    patch: |-
      - {op: replace, path: /spec/minReplicaCount, value: 1}
      - {op: replace, path: /spec/maxReplicaCount, value: 4}
