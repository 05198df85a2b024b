"""The peer: a segmentation_models.pytorch U-Net, set up as well as we know how.

It gets channels-last tensors, 16-bit arithmetic where the hardware has it, and fused Adam. Its methods
mirror roadseg's Learner, so that both run in the same loop on the same batches.
"""

from functools import partial

import numpy as np
import segmentation_models_pytorch as smp
import torch

from roadseg.hardware import cpu_has_bfloat16, thread_count, wants_gpu
from roadseg.models.predictor import predict_with, sigmoid
from roadseg.settings.training import Member

ENCODERS = {
    "u_xception": "tu-legacy_xception",
    "resnet18": "tu-resnet18.a1_in1k",
    "convnext_tiny": "tu-convnext_tiny.in12k_ft_in1k",
}


class PeerLearner:
    def __init__(self, member: Member, device: str) -> None:
        torch.manual_seed(member.seed)
        torch.set_num_threads(thread_count())
        torch.backends.cudnn.benchmark = True
        self.device = "cuda" if wants_gpu(device) else "cpu"
        half = self.device == "cuda" or cpu_has_bfloat16()
        self.autocast = partial(torch.autocast, self.device, torch.bfloat16, enabled=half)
        pretrained = True if member.weights == "imagenet" else None
        network = smp.Unet(ENCODERS[member.net], encoder_weights=pretrained)
        self.network = network.to(self.device, memory_format=torch.channels_last)
        fresh = [*network.decoder.parameters(), *network.segmentation_head.parameters()]
        groups = [{"params": fresh}, {"params": network.encoder.parameters()}]
        self.optimizer = torch.optim.Adam(groups, fused=True)
        self.encoder_rate = member.encoder_rate if pretrained else 1
        self.dice = smp.losses.DiceLoss("binary", smooth=1)
        self.mean = torch.tensor([123.675, 116.28, 103.53], device=self.device)
        self.spread = torch.tensor([58.395, 57.12, 57.375], device=self.device)
        self.predict = partial(predict_with, self.logits, sigmoid, member.scale)

    def step(self, batch: tuple[np.ndarray, np.ndarray], learning_rate: float) -> float:
        self.optimizer.param_groups[0]["lr"] = learning_rate
        self.optimizer.param_groups[1]["lr"] = learning_rate * self.encoder_rate
        logits = self._forward(batch[0], training=True)
        road = torch.from_numpy(batch[1]).to(self.device)[:, None, ..., 0] / 255
        loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, road) + self.dice(logits, road)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss.item()

    @torch.inference_mode()
    def logits(self, pixels: np.ndarray) -> np.ndarray:
        return self._forward(pixels, training=False).permute(0, 2, 3, 1).cpu().numpy()

    @property
    def weights(self) -> list[torch.Tensor]:
        return [tensor.clone() for tensor in self.network.state_dict().values()]

    @weights.setter
    def weights(self, values: list[torch.Tensor]) -> None:
        self.network.load_state_dict(dict(zip(self.network.state_dict(), values, strict=True)))

    def _forward(self, pixels: np.ndarray, training: bool) -> torch.Tensor:
        self.network.train(training)
        scaled = (torch.from_numpy(pixels).to(self.device) - self.mean) / self.spread
        with self.autocast():
            return self.network(scaled.permute(0, 3, 1, 2)).float()
