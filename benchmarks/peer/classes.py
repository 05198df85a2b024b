"""The peer for exclusive classes: segmentation_models.pytorch, trained and scored within a time limit.

PEER_PYTHON benchmarks/peer/classes.py --train DIR --test DIR --classes classes.csv --minutes 15

Each folder has images/ beside masks/, whose files hold ids and share the images' stems. The script uses none
of roadseg's code, and prints one line of JSON. The clock starts once the libraries are imported. To stand in
for a CPU without AVX-512, leave out --bfloat16 and set ATEN_CPU_CAPABILITY=avx2, ONEDNN_MAX_CPU_ISA=AVX2 and
MKL_ENABLE_INSTRUCTIONS=AVX2.
"""

import argparse
import csv
import json
import math
import os
import time
from collections.abc import Iterator
from pathlib import Path

os.environ.setdefault("NO_ALBUMENTATIONS_UPDATE", "1")

import albumentations
import cv2
import numpy as np
import segmentation_models_pytorch as smp
import torch
from PIL import Image
from torch.nn import functional

THREADS = 2
IGNORED = 255
WARM_UP_SHARE = 0.05

Pair = tuple[np.ndarray, np.ndarray]


def read_classes(path: Path) -> tuple[list[str], dict[int, int]]:
    """The names of the scored classes, and for each id its place among them or IGNORED."""
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    scored = [row for row in rows if row["ignoreInEval"].strip().lower() not in ("true", "1")]
    places = {int(row["id"]): scored.index(row) if row in scored else IGNORED for row in rows}
    return [row["name"] for row in scored], places


def read_pairs(folder: Path, places: dict[int, int]) -> list[Pair]:
    masks = {path.stem: path for path in (folder / "masks").iterdir()}
    table = np.full(2**16, -1, np.int16)
    table[list(places)] = list(places.values())
    pairs = []
    for path in sorted((folder / "images").iterdir()):
        mask = table[np.asarray(Image.open(masks[path.stem]))]
        if mask.ndim != 2 or mask.min() < 0:
            raise SystemExit(f"{masks[path.stem]} must have one band, with only the ids of --classes.")
        pairs.append((np.array(Image.open(path).convert("RGB")), mask.astype(np.uint8)))
    return pairs


class Crops(torch.utils.data.Dataset):
    def __init__(self, pairs: list[Pair], crop_px: int, seed: int) -> None:
        self.pairs = pairs
        recipe = [
            albumentations.RandomScale((-0.25, 0.5), p=1),
            albumentations.RandomCrop(crop_px, crop_px, pad_if_needed=True, fill_mask=IGNORED),
            albumentations.HorizontalFlip(),
            albumentations.ColorJitter(0.2, 0.2, 0.2, 0.02),
        ]
        self.augment = albumentations.Compose(recipe, seed=seed)

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, index: int) -> Pair:
        image, mask = self.pairs[index]
        crop = self.augment(image=image, mask=mask)
        return np.ascontiguousarray(crop["image"]), crop["mask"].astype(np.int64)


class Segmenter(torch.nn.Module):
    """From (image, row, column, RGB) bytes to (image, class, row, column) logits."""

    def __init__(self, architecture: str, encoder: str, classes: int, bfloat16: bool) -> None:
        super().__init__()
        # The name of a timm encoder already says which weights it takes.
        weights = True if encoder.startswith("tu-") else "imagenet"
        network = smp.create_model(architecture, encoder, weights, classes=classes)
        self.network = network.to(memory_format=torch.channels_last)
        self.bfloat16 = bfloat16
        scaling = smp.encoders.get_preprocessing_params(encoder)
        self.mean, self.std = (255 * torch.tensor(scaling[key]) for key in ("mean", "std"))

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        # The permuted view is channels-last already.
        scaled = ((pixels - self.mean) / self.std).permute(0, 3, 1, 2)
        with torch.autocast("cpu", torch.bfloat16, enabled=self.bfloat16):
            return self.network(scaled).float()

    @torch.inference_mode()
    def predict(self, image: np.ndarray) -> np.ndarray:
        """Each pixel's class, from the mean of the image's and its mirror's probabilities."""
        self.eval()
        height, width = image.shape[:2]
        margins = ((0, 0), (0, -height % 32), (0, -width % 32), (0, 0))
        both = np.pad(np.stack([image, image[:, ::-1]]), margins, "reflect")
        plain, mirrored = self(torch.from_numpy(both))[..., :height, :width].softmax(1)
        return (plain + mirrored.flip(-1)).numpy().argmax(0)


def loss_of(logits: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
    """Cross-entropy plus Dice. They share one softmax, which is a large part of a small network's step."""
    logs = logits.log_softmax(1)
    labelled = masks != IGNORED
    entropy = functional.nll_loss(logs, masks, ignore_index=IGNORED, reduction="sum") / labelled.sum().clamp(
        1
    )
    chances, truth, classes = logs.exp(), masks[labelled], logits.shape[1]
    of_truth = chances.gather(1, (masks * labelled)[:, None])[:, 0][labelled]
    shared = torch.zeros(classes).index_add(0, truth, of_truth)
    sizes = torch.bincount(truth, minlength=classes)
    dice = 2 * shared / ((chances * labelled[:, None]).sum((0, 2, 3)) + sizes).clamp(1e-7)
    # As in smp's DiceLoss, a class that the batch lacks costs nothing.
    return entropy + ((1 - dice) * (sizes > 0)).mean()


def endless_batches(crops: Crops, size: int) -> Iterator[list[torch.Tensor]]:
    # Worker processes would only take cores from the two training threads.
    order = torch.utils.data.RandomSampler(crops, num_samples=10**9)
    return iter(torch.utils.data.DataLoader(crops, size, sampler=order))


def train(model: Segmenter, crops: Crops, arguments: argparse.Namespace, deadline: float) -> int:
    """Train until the deadline, and return the number of steps."""
    groups: dict[tuple[float, float], list[torch.Tensor]] = {}
    for name, parameter in model.network.named_parameters():
        rate = arguments.rate * (arguments.encoder_rate if name.startswith("encoder.") else 1)
        # Biases and normalisation factors are not decayed.
        groups.setdefault((rate, 0.01 if parameter.ndim > 1 else 0), []).append(parameter)
    optimizer = torch.optim.AdamW(
        [{"params": group, "peak": rate, "weight_decay": decay} for (rate, decay), group in groups.items()],
        fused=True,
    )
    model.train()
    batches, steps, start = endless_batches(crops, arguments.batch), 0, time.monotonic()
    while (now := time.monotonic()) < deadline:
        done = (now - start) / (deadline - start)
        for group in optimizer.param_groups:
            group["lr"] = group["peak"] * min(done / WARM_UP_SHARE, 1) * (1 + math.cos(math.pi * done)) / 2
        pixels, masks = next(batches)
        optimizer.zero_grad()
        loss_of(model(pixels), masks).backward()
        optimizer.step()
        steps += 1
    return steps


def prediction_seconds(model: Segmenter, pairs: list[Pair]) -> float:
    """An estimate for all the images. The quickest try counts, as the first one also prepares kernels."""
    image, tries = pairs[0][0], []
    for _ in range(3):
        start = time.monotonic()
        model.predict(image)
        tries.append(time.monotonic() - start)
    return 1.05 * min(tries) * sum(other.size for other, _ in pairs) / image.size


def iou_by_class(model: Segmenter, pairs: list[Pair], names: list[str]) -> dict[str, float]:
    """Pooled over the images. A class that is neither labelled nor predicted is left out."""
    count = len(names)
    confusion = np.zeros((count, count), np.int64)
    for image, mask in pairs:
        cells = (mask.astype(np.int64) * count + model.predict(image))[mask != IGNORED]
        confusion += np.bincount(cells, minlength=count**2).reshape(count, count)
    shared = confusion.diagonal()
    unions = confusion.sum(0) + confusion.sum(1) - shared
    return {name: float(shared[i] / unions[i]) for i, name in enumerate(names) if unions[i]}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", type=Path, required=True)
    parser.add_argument("--test", type=Path, required=True)
    parser.add_argument("--classes", type=Path, required=True, help="a CSV with name, id and ignoreInEval")
    parser.add_argument("--minutes", type=float, required=True, help="for reading, training and predicting")
    parser.add_argument("--encoder", default="tu-convnext_tiny.in12k_ft_in1k")
    parser.add_argument("--architecture", default="Unet")
    parser.add_argument("--crop", type=int, default=224, help="in pixels, a multiple of 32")
    parser.add_argument("--batch", type=int, default=4)
    parser.add_argument("--rate", type=float, default=2e-3, help="the decoder's highest learning rate")
    parser.add_argument("--encoder-rate", type=float, default=0.1, help="as a share of --rate")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--bfloat16", action="store_true")
    return parser.parse_args()


def main() -> None:
    start = time.monotonic()
    arguments = parse_arguments()
    torch.set_num_threads(THREADS)
    torch.set_flush_denormal(True)
    torch.manual_seed(arguments.seed)
    cv2.setNumThreads(0)
    names, places = read_classes(arguments.classes)
    crops = Crops(read_pairs(arguments.train, places), arguments.crop, arguments.seed)
    test = read_pairs(arguments.test, places)
    model = Segmenter(arguments.architecture, arguments.encoder, len(names), arguments.bfloat16)
    steps = train(model, crops, arguments, start + 60 * arguments.minutes - prediction_seconds(model, test))
    if not steps:
        raise SystemExit("Reading and predicting leave no time to train. Raise --minutes.")
    ious = iou_by_class(model, test, names)
    result = {
        "mean_iou": round(float(np.mean(list(ious.values()))), 4),
        "iou": {name: round(iou, 4) for name, iou in ious.items()},
        "steps": steps,
        "minutes": round((time.monotonic() - start) / 60, 2),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
