# Targets: `light` runs the CPU steps; `cuda` runs train and predict. Build from the repository's root.
# Dependencies come first and `cuda` grows from `light`'s, so a change of code rebuilds one small layer.

# Any Debian image whose python3 is 3.11 and has venv.
ARG BASE_IMAGE=docker.io/library/python:3.11.13-slim-bookworm
# `omitted` leaves out NVIDIA's libraries, for tests and for clusters without GPUs.
ARG CUDA_LIBRARIES=included

FROM ${BASE_IMAGE} AS base
# rasterio's wheels link to the system's expat, which Python's slim images lack.
RUN apt-get update && apt-get install --yes --no-install-recommends libexpat1 \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/* \
    && useradd --uid 10001 --home-dir /tmp --no-create-home roadseg \
    && python3 -m venv /opt/venv
# With its home in /tmp, a step also runs under another user id or on a read-only root.
ENV PATH=/opt/venv/bin:$PATH HOME=/tmp PYTHONUNBUFFERED=1 \
    PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 \
    PIP_CONSTRAINT="/opt/pins/constraints.txt /opt/pins/docker/constraints.txt"
COPY constraints.txt /opt/pins/
COPY docker/constraints.txt /opt/pins/docker/

# A stage of its own, so that other edits to pyproject.toml reinstall nothing.
FROM base AS requirements
COPY pyproject.toml docker/requirements.py /source/
RUN python /source/requirements.py /source/pyproject.toml /opt/pins

FROM base AS package
# Behind a proxy that signs its own certificates: /run/secrets/ca, with its bundle as the secret `ca`.
ARG PIP_CERT
COPY --from=requirements /opt/pins/build.txt /opt/pins/
RUN --mount=type=secret,id=ca pip install -r /opt/pins/build.txt
COPY pyproject.toml README.md LICENSE /source/
COPY components /source/components
COPY pipelines /source/pipelines
RUN pip install --no-deps --no-build-isolation --no-warn-script-location --root /package /source

FROM base AS light-dependencies
ARG PIP_CERT
COPY --from=requirements /opt/pins/light.txt /opt/pins/
COPY docker/trim.sh /opt/pins/
RUN --mount=type=secret,id=ca pip install --no-compile -r /opt/pins/light.txt && sh /opt/pins/trim.sh

FROM light-dependencies AS cuda-omitted
ARG PIP_CERT
COPY --from=requirements /opt/pins/training.txt /opt/pins/
RUN --mount=type=secret,id=ca pip install -r /opt/pins/training.txt \
    && rm -r /opt/venv/lib/python3.11/site-packages/tensorflow/include

FROM cuda-omitted AS cuda-included
ARG PIP_CERT
COPY --from=requirements /opt/pins/cuda.txt /opt/pins/
RUN --mount=type=secret,id=ca pip install -r /opt/pins/cuda.txt \
    && ls -d /opt/venv/lib/python3.11/site-packages/nvidia/*/lib > /etc/ld.so.conf.d/cuda.conf && ldconfig

FROM cuda-${CUDA_LIBRARIES} AS cuda
# GKE mounts the node's driver here. NVIDIA's container toolkit reads the last variable instead.
ENV PATH=$PATH:/usr/local/nvidia/bin LD_LIBRARY_PATH=/usr/local/nvidia/lib64 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=package /package/opt/venv /opt/venv
# A number, so that Kubernetes can verify runAsNonRoot.
USER 10001:10001
WORKDIR /tmp
ENTRYPOINT ["roadseg"]

FROM light-dependencies AS light
COPY --from=package /package/opt/venv /opt/venv
USER 10001:10001
WORKDIR /tmp
ENTRYPOINT ["roadseg"]
