"""A network with its optimizer: all of training that touches Keras."""

from functools import partial
from typing import Any

import keras
import numpy as np

from roadseg import storage
from roadseg.artifacts.model import Architecture
from roadseg.models.build import build_network
from roadseg.models.predictor import Predictor
from roadseg.models.pretrained import freeze_stages, load_earlier_weights, load_encoder_weights
from roadseg.models.running import keras_logits, memory_errors, pad_single_batch
from roadseg.models.saving import load_network
from roadseg.settings.training import Member
from roadseg.tasks.base import Task
from roadseg.training.fine_tuning import Start
from roadseg.training.loader import Batch


class Learner:
    def __init__(
        self,
        member: Member,
        architecture: Architecture,
        task: Task,
        policy: str,
        on_gpu: bool,
        start: Start | None = None,
    ) -> None:
        keras.utils.set_random_seed(member.seed)
        self._on_gpu = on_gpu
        self.network = build_network(architecture, policy)
        adam = keras.optimizers.Adam
        if not on_gpu and keras.backend.backend() == "tensorflow":
            from roadseg.models.cpu_kernels import FusedAdam, with_cpu_kernels

            self.network, adam = with_cpu_kernels(self.network), FusedAdam
        if start:
            with storage.local_copy(start.uri) as folder:
                load_earlier_weights(
                    self.network, load_network(folder, start.model.architecture), start.keeps_head
                )
        else:
            load_encoder_weights(self.network, member)
        freeze_stages(self.network, member)
        adam = _with_slower(adam, _encoder_indices(self.network, member), member.encoder_rate)
        self._adam = adam(member.learning_rate)
        self.network.compile(self._adam, task.loss(member))
        # Under float16 this is a loss-scaling wrapper around Adam.
        self.network.optimizer.build(self.network.trainable_variables)
        self.predict: Predictor = task.predictor(partial(keras_logits, self.network, on_gpu), architecture)

    def step(self, batch: Batch, learning_rate: float) -> float:
        self._adam.learning_rate = learning_rate
        with memory_errors():
            return float(
                self.network.train_on_batch(*(pad_single_batch(part, self._on_gpu) for part in batch))
            )

    def reset_optimizer(self) -> None:
        for variable in self._adam.variables:
            variable.assign(np.zeros(variable.shape, variable.dtype))

    @property
    def weights(self) -> list[np.ndarray]:
        return list(self.network.get_weights())

    @weights.setter
    def weights(self, values: list[np.ndarray]) -> None:
        self.network.set_weights(values)

    @property
    def state(self) -> list[np.ndarray]:
        """The weights, dropout's random state and the optimizer's variables."""
        return [np.asarray(variable.numpy()) for variable in self._variables()]

    @state.setter
    def state(self, values: list[np.ndarray]) -> None:
        for variable, value in zip(self._variables(), values, strict=True):
            variable.assign(value)

    def _variables(self) -> list[keras.Variable]:
        return [*self.network.variables, *self.network.optimizer.variables]


def _encoder_indices(network: keras.Model, member: Member) -> set[int]:
    """Where the pretrained variables stand among the trainable ones."""
    if member.weights == "none":
        return set()
    pretrained = {id(variable) for variable in network.get_layer("encoder").trainable_variables}
    return {index for index, variable in enumerate(network.trainable_variables) if id(variable) in pretrained}


def _with_slower(adam: Any, indices: set[int], factor: float) -> Any:
    class TwoRateAdam(adam):
        def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
            slower = self._get_variable_index(variable) in indices
            super().update_step(gradient, variable, learning_rate * factor if slower else learning_rate)

    return TwoRateAdam
