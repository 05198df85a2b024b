"""Options that several commands share. Paths are text, as any of them may name a bucket."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from roadseg.settings.run import Settings

Out = Annotated[str, typer.Option(metavar="PATH", help="Where to write: a local path, gs:// or s3://.")]
Preset = Annotated[str, typer.Option(metavar="NAME", help="Recipe: default, cpu, paper or demo.")]
Config = Annotated[str | None, typer.Option(metavar="FILE", help="Settings file, JSON or YAML.")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one setting. May be repeated.")
]


def settings_from(preset: str, config: str | None, assignments: list[str] | None) -> "Settings":
    # Commands import what they need when called, which keeps `roadseg --help` quick.
    from roadseg.settings.loading import load_settings

    return load_settings(preset, config, assignments or ())
