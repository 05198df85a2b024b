"""The earlier model that a member starts from."""

import logging
from typing import NamedTuple

from roadseg import storage
from roadseg.artifacts.model import ModelManifest
from roadseg.artifacts.shards import ShardsManifest
from roadseg.data.inheritance import earlier_models, seen_groups
from roadseg.errors import InputError
from roadseg.settings.networks import NETWORKS
from roadseg.settings.training import INHERITED, Member

log = logging.getLogger(__name__)


class Start(NamedTuple):
    uri: str
    model: ModelManifest
    keeps_head: bool


def start_for(run: storage.Uri, index: int, member: Member, shards: ShardsManifest) -> tuple[Start, Member]:
    """Member N starts from the run's member N, modulo their number. Gives the member with that network."""
    models = earlier_models(run)
    uri, model = list(models.items())[index % len(models)]
    if model.architecture.bands != len(shards.imagery.bands):
        raise InputError(
            f"{uri} takes {model.architecture.bands} bands, and this run's data has "
            f"{len(shards.imagery.bands)}. Give fetch the same --from."
        )
    if shards.labels.kind == "boxes" and model.architecture.decoder == "paper":
        raise InputError(f"{uri} has a 2020 decoder, which is not for boxes. Start from another run.")
    seen = seen_groups([shard.item for shard in shards.shards], [model])
    if leaked := [shard.item.name for shard in shards.validation(member.fold) if shard.item.group in seen]:
        raise InputError(
            f"{uri} has trained on the validation image {leaked[0]}. Give augment the same --from."
        )
    keys = model.architecture.model_dump(include=set(INHERITED))
    if (own := model.imagery.resolution_m) and (new := shards.imagery.resolution_m):
        keys["scale"] *= new / own  # The network goes on seeing the ground at the size that it knows.
    # An encoder that was pretrained once keeps its lower rate, and can still be frozen.
    if NETWORKS[keys["net"]].imagenet:
        keys["weights"] = "imagenet"
    else:
        keys |= {"weights": "none", "frozen_stages": 0}
    if shards.labels.kind == "boxes":
        keys["scale"] = 1
    keeps_head = model.labels.meaning == shards.labels.meaning
    log.info("Fine-tuning %s%s", uri, "" if keeps_head else ", with a new head for the new labels")
    return Start(uri, model, keeps_head), member.model_copy(update=keys)
