#!/usr/bin/env bash
# `build` makes both images. `publish` also pushes them and compiles the pipelines against their digests.
# docker/targets.mk sets the variables, and docs/cluster.md explains them.
set -euo pipefail

light=$REGISTRY/roadseg
cuda=$REGISTRY/roadseg-cuda

build() {
    local flags=(--build-arg "CUDA_LIBRARIES=$CUDA_LIBRARIES")
    if [[ $BASE_IMAGE ]]; then
        flags+=(--build-arg "BASE_IMAGE=$BASE_IMAGE")
    fi
    if [[ $CA_BUNDLE ]]; then
        flags+=(--secret "id=ca,src=$CA_BUNDLE" --build-arg PIP_CERT=/run/secrets/ca)
    fi
    for target in light cuda; do
        # The variables named FLAGS are unquoted, as each may hold several.
        "$ENGINE" build --file docker/Dockerfile --target "$target" --tag "${!target}:$TAG" \
            "${flags[@]}" $BUILD_FLAGS .
    done
}

# Push one image, and set `pushed` to its name by the digest that the registry holds.
push() {
    local repository=${!1} digest
    if [[ $("$ENGINE" --version) == podman* ]]; then
        # Pushing compresses the layers, so the local image's digest is not the registry's.
        "$ENGINE" push $PUSH_FLAGS --digestfile "$OUT/$1.digest" "$repository:$TAG"
        digest=$(<"$OUT/$1.digest")
        rm "$OUT/$1.digest"
    else
        digest=$("$ENGINE" push $PUSH_FLAGS "$repository:$TAG" | sed -n 's/.* digest: \(sha256:[0-9a-f]*\) .*/\1/p')
    fi
    pushed=$repository@${digest:?$ENGINE reported no digest for $repository}
}

publish() {
    build
    mkdir -p "$OUT"
    push light
    local image=$pushed
    push cuda
    local compile=("$ROADSEG" compile --image "$image" --gpu-image "$pushed" $COMPILE_FLAGS)
    if [[ $CUDA_LIBRARIES == omitted ]]; then
        compile+=(--gpu-count 0)
    fi
    "${compile[@]}" --out "$OUT/pipeline.yaml" --components "$OUT/components"
    "${compile[@]}" --out "$OUT/region.yaml" --pipeline region
    printf 'image: %s\ngpu_image: %s\n' "$image" "$pushed" | tee "$OUT/images.yaml"
}

"$1"
