# It also needs a Secret named `tonewire`. See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [worker.yaml, dashboard.yaml, alerts.yaml]
labels:
  - pairs: {app.kubernetes.io/name: tonewire}
    includeSelectors: true
configMapGenerator:
  - name: tonewire
    envs: [settings.env]
patches:
  - path: pod.yaml
    target: {kind: Deployment}
