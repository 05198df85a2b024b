# Replace PROJECT_ID and BUCKET_NAME here, or in the built output as docs/gke.md does.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kubeflow
resources:
  - ../base
patches:
  # Workload Identity: the steps act as this Google account, with no key file.
  - patch: |
      apiVersion: v1
      kind: ServiceAccount
      metadata:
        name: roadseg
        annotations:
          iam.gke.io/gcp-service-account: roadseg@PROJECT_ID.iam.gserviceaccount.com
configMapGenerator:
  # Replaces Kubeflow's own, for every pipeline in the namespace. Add any other keys that yours has.
  - name: kfp-launcher
    literals: [defaultPipelineRoot=gs://BUCKET_NAME/pipeline-root]
    options: {disableNameSuffixHash: true}
