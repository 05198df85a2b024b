"""Check roadseg's converted ImageNet encoders against timm's own outputs.

python -m benchmarks.peer.weights --peer PEER_PYTHON [--nets NET ...]

Both sides get 0..255 pixels, so the normalisation is checked too. The exit status is 1 if any differs.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from roadseg.models import backend
from roadseg.settings.networks import NETWORKS, TimmWeights
from roadseg.settings.training import Member

TOLERANCE = 1e-4

# roadseg pads InceptionResNetV2's unpadded 3x3 windows, so timm's are padded alike. No other network has any.
TIMM = """
import sys, numpy, timm, torch
network = timm.create_model(sys.argv[1], pretrained=True, features_only=True).eval()
for module in network.modules():
    if getattr(module, "kernel_size", None) in (3, (3, 3)) and module.padding in (0, (0, 0)):
        module.padding = (1, 1)
mean, std = (torch.tensor(network.pretrained_cfg[key]) for key in ("mean", "std"))
image = ((torch.from_numpy(numpy.load(sys.argv[2])) / 255 - mean) / std).permute(0, 3, 1, 2)
numpy.savez(sys.argv[3], *[m.permute(0, 2, 3, 1).detach().numpy() for m in network(image)[-4:]])
"""


def our_maps(net: str, pixels: np.ndarray) -> list[np.ndarray]:
    import keras

    from roadseg.models import encoders
    from roadseg.models.pretrained import load_encoder_weights

    inputs = keras.Input((None, None, 3))
    network = keras.Model(inputs, getattr(encoders, net)(inputs))
    load_encoder_weights(network, Member(net=net))
    return [np.asarray(features) for features in network(pixels)]


def timm_maps(peer: str, repository: str, pixels: np.ndarray) -> list[np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "pixels.npy"), Path(folder, "maps.npz")]
        np.save(files[0], pixels)
        subprocess.run([peer, "-c", TIMM, repository.removeprefix("timm/"), *files], check=True)
        return list(np.load(files[1]).values())


def main() -> None:
    sources = {net: row.imagenet for net, row in NETWORKS.items() if isinstance(row.imagenet, TimmWeights)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True)
    parser.add_argument("--nets", nargs="+", choices=list(sources), default=list(sources))
    arguments = parser.parse_args()
    backend.start("cpu")

    pixels = np.random.default_rng(0).integers(0, 256, (2, 96, 128, 3)).astype(np.float32)
    differing = []
    for net in arguments.nets:
        expected = timm_maps(arguments.peer, sources[net].repository, pixels)
        pairs = zip(our_maps(net, pixels), expected, strict=True)
        worst = np.max([np.abs(ours - theirs).max() / np.abs(theirs).max() for ours, theirs in pairs])
        print(f"{net}: the largest difference is {worst:.1e} of the largest value")
        if not worst < TOLERANCE:
            differing.append(net)
    if differing:
        sys.exit(f"These differ from timm by more than {TOLERANCE}: {', '.join(differing)}.")


if __name__ == "__main__":
    main()
