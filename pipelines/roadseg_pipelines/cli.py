"""The `roadseg` command: gathers the commands, and turns failures into a message and an exit status."""

import signal
import sys
from typing import Annotated

import typer

from roadseg_pipelines.commands import (
    cluster,
    compare,
    compile,
    diff,
    fetch,
    predict,
    region,
    report,
    run,
    train,
)
from roadseg_pipelines.failures import describe
from roadseg_pipelines.logs import configure_logging

app = typer.Typer(
    name="roadseg",
    help="Turn aerial imagery into road maps. Start with `roadseg demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (run, fetch, train, predict, report, region, diff, compare, compile, cluster):
    app.add_typer(module.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"roadseg {version('roadseg')}")
        raise typer.Exit


@app.callback()
def _start(
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="Show the libraries' own logs. Goes before the command.")
    ] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    configure_logging(verbose)


def main() -> None:
    # By default SIGTERM skips `finally` blocks, which would leave temporary files behind.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        app(prog_name="roadseg")
    except Exception as error:
        if (failure := describe(error)) is None:
            raise
        typer.echo(f"Error: {failure}", err=True)
        sys.exit(failure.exit_status)
