apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
components: [../scaling]
images:
  - {name: tonewire, newName: registry.example/tonewire}
