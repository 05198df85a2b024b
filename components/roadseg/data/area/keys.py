"""API keys come from the environment, and are redacted from whatever may be shown or stored."""

import logging
import os
import re
from urllib.parse import quote, quote_plus, unquote

from roadseg.errors import InputError
from roadseg.settings.area import KEY_PLACEHOLDER, SECRET_VARIABLES


def secret(variable: str) -> str:
    """Empty if unset. Secrets made from files often end in a line break."""
    return os.environ.get(variable, "").strip()


def required_secret(variable: str) -> str:
    if not secret(variable):
        raise InputError(f"The environment variable {variable} is not set. Set it to your key.")
    return secret(variable)


def with_key(url: str, variable: str) -> str:
    """The key goes in as it is, so it can also be the whole query of a signed address."""
    return url.replace(KEY_PLACEHOLDER, required_secret(variable)) if KEY_PLACEHOLDER in url else url


def without_secrets(text: str) -> str:
    for value in filter(None, map(secret, SECRET_VARIABLES)):
        signed_parts = [part.partition("=")[2] for part in value.split("&")] if "&" in value else []
        for part in [value, *(part for part in signed_parts if len(part) >= 16)]:
            for form in (part, quote(part), quote_plus(part), unquote(part)):
                text = text.replace(form, "***")
    return re.sub(r"(?<=signature=)[\w=%-]+", "***", text)


def _strike_secrets(record: logging.LogRecord) -> bool:
    record.msg, record.args = without_secrets(record.getMessage()), None
    return True


def guard_http_logs() -> None:
    """httpx logs every address at INFO, and httpcore the reply's headers at DEBUG."""
    for name in ("httpx", "httpcore.http11"):
        logging.getLogger(name).addFilter(_strike_secrets)
