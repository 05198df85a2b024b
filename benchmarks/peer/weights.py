"""Check roadseg's converted ImageNet encoders against timm's own outputs.

python -m benchmarks.peer.weights --peer PEER_PYTHON
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from roadseg.artifacts.model import Architecture
from roadseg.models import backend
from roadseg.settings.networks import NETWORKS, TimmWeights
from roadseg.settings.training import Member

TIMM = """
import sys, numpy, timm, torch
network = timm.create_model(sys.argv[1], pretrained=True, features_only=True).eval()
image = torch.from_numpy(numpy.load(sys.argv[2])).permute(0, 3, 1, 2)
numpy.savez(sys.argv[3], *[m.permute(0, 2, 3, 1).detach().numpy() for m in network(image)[-4:]])
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True)
    peer = parser.parse_args().peer
    backend.start("cpu")
    from roadseg.models.build import build_network
    from roadseg.models.pretrained import load_encoder_weights

    image = np.random.default_rng(0).normal(size=(2, 96, 128, 3)).astype(np.float32)
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "image.npy"), Path(folder, "maps.npz")]
        np.save(files[0], image)
        for net, row in NETWORKS.items():
            if not isinstance(row.imagenet, TimmWeights):
                continue
            subprocess.run(
                [peer, "-c", TIMM, row.imagenet.repository.removeprefix("timm/"), *files], check=True
            )
            network = build_network(Architecture(net=net))
            load_encoder_weights(network, Member(net=net))
            pairs = zip(network.get_layer("encoder")(image), np.load(files[1]).values(), strict=True)
            worst = max(np.abs(ours - theirs).max() / np.abs(theirs).max() for ours, theirs in pairs)
            print(f"{net}: the largest difference is {worst:.1e} of the largest value")


if __name__ == "__main__":
    main()
