# Keys of map services, all optional. Fill in a copy outside the repository, and `kubectl create -f` it.
# The kustomization leaves this out, so that applying it never blanks the keys in the cluster.
apiVersion: v1
kind: Secret
metadata:
  name: roadseg
stringData:
  ROADSEG_GOOGLE_KEY: ""
  ROADSEG_GOOGLE_SIGNING_SECRET: ""
  ROADSEG_IMAGERY_KEY: ""
  ROADSEG_OVERPASS_KEY: ""
