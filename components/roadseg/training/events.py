"""TensorBoard logs of a training's epochs."""

import io
from collections.abc import Sequence

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from roadseg import storage
from roadseg.artifacts.model import LOGS, Epoch


def write_events(folder: storage.Uri, history: Sequence[Epoch]) -> None:
    """Write the whole file anew, which works in a bucket too."""
    content = io.BytesIO()
    writer = RecordWriter(content)
    writer.write(Event(file_version="brain.Event:2").SerializeToString())
    for number, epoch in enumerate(history, 1):
        event = Event(step=number, wall_time=epoch.ended_s)
        for name, value in epoch.model_dump(exclude={"phase", "ended_s"}, exclude_none=True).items():
            event.summary.value.add(tag=f"{epoch.phase}/{name}", simple_value=value)
        writer.write(event.SerializeToString())
    storage.write_bytes(storage.join(folder, LOGS, "events.out.tfevents.roadseg"), content.getvalue())
