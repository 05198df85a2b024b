# Images and cluster checks. docs/cluster.md explains the variables.
ENGINE ?= $(firstword $(foreach tool,podman docker,$(if $(shell command -v $(tool)),$(tool))) podman)
TAG ?= latest
CUDA_LIBRARIES ?= included
CA_BUNDLE ?= $(PIP_CERT)

# Stops with the names of all the missing programs in $(1), and the advice in $(2).
missing = $(strip $(foreach tool,$(1),$(if $(shell command -v $(tool)),,$(tool))))
require = $(if $(call missing,$(1)),$(error Not on PATH: $(call missing,$(1)). $(2)))

IMAGES = ENGINE='$(ENGINE)' TAG='$(TAG)' BASE_IMAGE='$(BASE_IMAGE)' CA_BUNDLE='$(CA_BUNDLE)' \
	BUILD_FLAGS='$(BUILD_FLAGS)' PUSH_FLAGS='$(PUSH_FLAGS)' COMPILE_FLAGS='$(COMPILE_FLAGS)' \
	ROADSEG='$(BIN)/roadseg' OUT=build docker/images.sh

.PHONY: images test-containers test-cluster test-kubeflow has-engine has-registry has-cluster-tools has-deployment

images: has-engine has-registry $(VENV)/.installed
	REGISTRY='$(REGISTRY:/=)' CUDA_LIBRARIES='$(CUDA_LIBRARIES)' $(IMAGES) publish

test-containers: has-engine $(VENV)/.dev-installed
	REGISTRY=localhost/test CUDA_LIBRARIES=omitted $(IMAGES) build
	ENGINE='$(ENGINE)' IMAGE=localhost/test/roadseg:$(TAG) GPU_IMAGE=localhost/test/roadseg-cuda:$(TAG) \
		$(BIN)/pytest -m slow tests/containers

test-cluster: has-cluster-tools $(VENV)/.dev-installed
	$(BIN)/pytest -m slow tests/k8s tests/test_compiling.py

# The scenarios mostly wait for pods, so several run at a time.
JOBS ?= 6
test-kubeflow: has-deployment $(VENV)/.browser-installed
	KUBEFLOW_SCRATCH='$(SCRATCH)' $(BIN)/pytest -m slow -n $(JOBS) --maxschedchunk 1 --timeout 3600 -v -ra \
		tests/kubeflow $(PYTEST_FLAGS)

$(VENV)/.browser-installed: $(VENV)/.dev-installed
	$(BIN)/pip install --quiet -c constraints.txt -e '.[browser]'
	touch $@

has-deployment:
	$(call require,kubectl argo,conda-forge has them as kubernetes-client and argo-cli)
	$(foreach name,KF_PIPELINES_ENDPOINT IMAGE GPU_IMAGE SCRATCH,$(if $($(name)),,$(error Set $(name). See docs/testing-kubeflow.md)))

has-engine:
	$(call require,$(ENGINE),Install podman or docker)

has-registry:
	$(if $(REGISTRY),,$(error Say where to push, as in: make images REGISTRY=us-central1-docker.pkg.dev/PROJECT/roadseg))

has-cluster-tools:
	$(call require,etcd kube-apiserver kubectl kustomize argo,conda-forge has them as etcd kubernetes-server kubernetes-client kustomize argo-cli)
