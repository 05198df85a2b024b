# The identity of every step. Steps get the Secret `roadseg` through the kubelet, so it need not read that.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: roadseg
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: roadseg
rules:
  # Argo's executor, which also runs Kubeflow's pods, reports each step's outputs.
  - apiGroups: [argoproj.io]
    resources: [workflowtaskresults]
    verbs: [create, patch]
  # Kubeflow's driver and launcher look up the pipeline root.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [kfp-launcher]
    verbs: [get]
  # The launcher signs in to Kubeflow's own store, which holds a stock pipeline root.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [mlpipeline-minio-artifact]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: roadseg
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: roadseg}
subjects:
  - {kind: ServiceAccount, name: roadseg}
