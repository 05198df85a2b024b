"""TensorBoard logs of a training's epochs."""

from collections.abc import Sequence
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from roadseg.artifacts.model import Epoch


def write_events(history: Sequence[Epoch], folder: Path) -> None:
    folder.mkdir()
    with (folder / "events.out.tfevents.roadseg").open("wb") as file:
        writer = RecordWriter(file)
        writer.write(Event(file_version="brain.Event:2").SerializeToString())
        elapsed_s = 0.0
        for number, epoch in enumerate(history, 1):
            elapsed_s += epoch.seconds
            event = Event(step=number, wall_time=elapsed_s)
            for name, value in epoch.model_dump(exclude={"phase"}, exclude_none=True).items():
                event.summary.value.add(tag=f"{epoch.phase}/{name}", simple_value=value)
            writer.write(event.SerializeToString())
