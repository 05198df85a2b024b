"""Split the dependencies in pyproject.toml into one requirements file for each layer of the images.

Usage: python docker/requirements.py pyproject.toml FOLDER
"""

import re
import sys
import tomllib
from pathlib import Path

# What no step on a CPU node imports. A new dependency goes into both images until it is listed here.
NOT_IN_LIGHT_IMAGE = {
    "huggingface-hub",
    "keras",
    "openvino",
    "safetensors",
    "scikit-learn",
    "tensorboard",
    "tensorflow",
    "tf2onnx",
}


def layers(pyproject: Path) -> dict[str, list[str]]:
    content = tomllib.loads(pyproject.read_text(encoding="utf-8"))
    everything = content["project"]["dependencies"]
    return {
        "build": content["build-system"]["requires"],
        "light": [line for line in everything if re.split(r"[^\w.-]", line)[0] not in NOT_IN_LIGHT_IMAGE],
        "training": everything,
        "cuda": content["project"]["optional-dependencies"]["cuda"],
    }


if __name__ == "__main__":
    for name, lines in layers(Path(sys.argv[1])).items():
        Path(sys.argv[2], f"{name}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
