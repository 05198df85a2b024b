# Apply it where runs execute: `kubeflow`, or on a multi-user install your profile's namespace.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs: {app.kubernetes.io/part-of: roadseg}
resources:
  - account.yaml
