# It also needs a Secret named `tonewire`. See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [worker.yaml, dashboard.yaml, alerts.yaml, assist.yaml, refresh.yaml]
labels:
  - pairs: {app.kubernetes.io/name: tonewire}
    includeSelectors: true
configMapGenerator:
  - name: tonewire
    envs: [settings.env]
patches:
  - path: pod.yaml
    target: {kind: Deployment}
replacements: # A CronJob keeps its pod at another path, which the patch does not reach.
  - source: {name: tonewire-alerts, fieldPath: spec.template.spec.automountServiceAccountToken}
    targets: [{select: {kind: CronJob}, fieldPaths: [spec.jobTemplate.spec.template.spec.automountServiceAccountToken], options: {create: true}}]
  - source: {name: tonewire-alerts, fieldPath: spec.template.spec.enableServiceLinks}
    targets: [{select: {kind: CronJob}, fieldPaths: [spec.jobTemplate.spec.template.spec.enableServiceLinks], options: {create: true}}]
  - source: {name: tonewire-alerts, fieldPath: spec.template.spec.securityContext}
    targets: [{select: {kind: CronJob}, fieldPaths: [spec.jobTemplate.spec.template.spec.securityContext], options: {create: true}}]
  - source: {name: tonewire-alerts, fieldPath: spec.template.spec.volumes}
    targets: [{select: {kind: CronJob}, fieldPaths: [spec.jobTemplate.spec.template.spec.volumes], options: {create: true}}]
  - source: {name: tonewire-alerts, fieldPath: spec.template.spec.containers.0.envFrom}
    targets: [{select: {kind: CronJob}, fieldPaths: [spec.jobTemplate.spec.template.spec.containers.0.envFrom], options: {create: true}}]
  - source: {name: tonewire-alerts, fieldPath: spec.template.spec.containers.0.securityContext}
    targets: [{select: {kind: CronJob}, fieldPaths: [spec.jobTemplate.spec.template.spec.containers.0.securityContext], options: {create: true}}]
  - source: {name: tonewire-alerts, fieldPath: spec.template.spec.containers.0.volumeMounts}
    targets: [{select: {kind: CronJob}, fieldPaths: [spec.jobTemplate.spec.template.spec.containers.0.volumeMounts], options: {create: true}}]
