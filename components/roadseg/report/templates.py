"""The pages' templates. They escape every value, so that users' text stays text."""

import base64

import jinja2


def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("roadseg.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.filters["score"] = lambda score: "none" if score is None else f"{score:.3f}"
    return environment
