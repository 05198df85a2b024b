#!/usr/bin/env bash
# Add two GPU pools that scale from zero, one on demand and one of spot nodes.
set -euo pipefail

create() {
    gcloud container node-pools create "$@" \
        --cluster "${CLUSTER:?name the cluster}" --zone "${ZONE:?name its zone}" \
        --machine-type "${MACHINE_TYPE:-g2-standard-4}" --disk-size 200 \
        --accelerator "type=${GPU_TYPE:-nvidia-l4},count=1,gpu-driver-version=latest" \
        --num-nodes 0 --enable-autoscaling --min-nodes 0 --max-nodes "${MAX_NODES:-4}" \
        --service-account "${NODES:?name the Google account of the nodes}" --workload-metadata GKE_METADATA
}

# GKE taints GPU nodes by itself. The spot taint is ours: it keeps off the runs that did not ask for spot.
create gpu
create gpu-spot --spot --node-taints cloud.google.com/gke-spot=true:NoSchedule
