# Every key is optional. Fill in a copy outside the repository, and `kubectl create -f` it.
# The kustomization leaves this out, so that applying it never blanks the keys in the cluster.
apiVersion: v1
kind: Secret
metadata:
  name: roadseg
stringData:
  # For s3:// paths. Leave the endpoint empty on AWS.
  AWS_ACCESS_KEY_ID: ""
  AWS_SECRET_ACCESS_KEY: ""
  AWS_SESSION_TOKEN: ""
  AWS_ENDPOINT_URL: ""
  AWS_DEFAULT_REGION: ""
  # For minio:// paths, if Kubeflow's own store is not at http://seaweedfs.kubeflow:9000.
  MINIO_ENDPOINT_URL: ""
  # For gs:// paths on an emulator, as HOST:PORT. With a scheme, Kubeflow cannot open a pipeline root there.
  STORAGE_EMULATOR_HOST: ""
  # For map services. Only the steps that fetch get these.
  ROADSEG_GOOGLE_KEY: ""
  ROADSEG_GOOGLE_SIGNING_SECRET: ""
  ROADSEG_IMAGERY_KEY: ""
  ROADSEG_OVERPASS_KEY: ""
