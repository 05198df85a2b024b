# Images and cluster checks. docs/cluster.md explains the variables.
ENGINE ?= $(firstword $(foreach tool,podman docker,$(if $(shell command -v $(tool)),$(tool))) podman)
TAG ?= latest
CUDA_LIBRARIES ?= included
CA_BUNDLE ?= $(PIP_CERT)

# Stops with the names of all the missing programs in $(1), and the advice in $(2).
missing = $(strip $(foreach tool,$(1),$(if $(shell command -v $(tool)),,$(tool))))
require = $(if $(call missing,$(1)),$(error Not on PATH: $(call missing,$(1)). $(2)))

IMAGES = ENGINE='$(ENGINE)' TAG='$(TAG)' BASE_IMAGE='$(BASE_IMAGE)' CA_BUNDLE='$(CA_BUNDLE)' \
	BUILD_FLAGS='$(BUILD_FLAGS)' PUSH_FLAGS='$(PUSH_FLAGS)' ROADSEG='$(BIN)/roadseg' OUT=build docker/images.sh

.PHONY: images test-containers test-cluster has-engine has-registry has-cluster-tools

images: has-engine has-registry $(VENV)/.installed
	REGISTRY='$(REGISTRY:/=)' CUDA_LIBRARIES='$(CUDA_LIBRARIES)' $(IMAGES) publish

test-containers: has-engine $(VENV)/.dev-installed
	REGISTRY=localhost/test CUDA_LIBRARIES=omitted $(IMAGES) build
	ENGINE='$(ENGINE)' IMAGE=localhost/test/roadseg:$(TAG) GPU_IMAGE=localhost/test/roadseg-cuda:$(TAG) \
		$(BIN)/pytest -m slow tests/containers

test-cluster: has-cluster-tools $(VENV)/.dev-installed
	$(BIN)/pytest -m slow tests/k8s tests/test_compiling.py

has-engine:
	$(call require,$(ENGINE),Install podman or docker)

has-registry:
	$(if $(REGISTRY),,$(error Say where to push, as in: make images REGISTRY=us-central1-docker.pkg.dev/PROJECT/roadseg))

has-cluster-tools:
	$(call require,etcd kube-apiserver kubectl kustomize argo,conda-forge has them as etcd kubernetes-server kubernetes-client kustomize argo-cli)
