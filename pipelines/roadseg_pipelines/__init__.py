"""The Kubeflow pipelines, their runners and the command line."""
