apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kubeflow
labels:
  - pairs: {app.kubernetes.io/part-of: roadseg}
resources:
  - account.yaml
