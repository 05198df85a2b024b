"""Named recipes. Each holds only what differs from the defaults, in the form of a settings file."""

from typing import Any

PRESETS: dict[str, dict[str, Any]] = {
    "default": {"members": 4},
    "paper": {"members": 4},
    "cpu": {"members": 2},
    "demo": {"members": 4},
}
