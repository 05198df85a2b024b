"""Rewrite the reference at the end of settings.md from the settings' own declarations."""

import json
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel

from roadseg.settings.run import Settings
from roadseg.settings.training import Member

PAGE = Path(__file__).with_name("settings.md")
START = "## Reference\n"


def table(prefix: str, model: type[BaseModel], keys: list[str]) -> str:
    defaults = model().model_dump(mode="json")
    rows = ["| Key | Default | Meaning |", "|---|---|---|"]
    for key in keys:
        field, default = model.model_fields[key], defaults[key]
        meaning = " ".join(field.description.split())
        if get_origin(field.annotation) is Literal:
            meaning += f" One of {', '.join(f'`{choice}`' for choice in get_args(field.annotation))}."
        shown = "" if default in (None, [], "") else f"`{json.dumps(default).strip(chr(34))}`"
        rows.append(f"| `{prefix}{key}` | {shown} | {meaning} |")
    return "\n".join(rows)


def page() -> str:
    ungrouped = ["task", "start_from", "device"]
    parts = [table("", Settings, ungrouped)]
    for name, field in Settings.model_fields.items():
        title, model = ("train", Member) if name == "members" else (name, field.annotation)
        if name not in ungrouped:
            parts.append(f"### {title}\n\n{table(f'{title}.', model, list(model.model_fields))}")
    return PAGE.read_text().partition(START)[0] + START + "\n" + "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
