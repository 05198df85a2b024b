"""The failures that users see as a message in place of a traceback."""


class RoadsegError(Exception):
    """A step could not finish, although its input was sound."""

    exit_status = 1


class InputError(RoadsegError):
    """Bad input or settings. The message names the file or key, the cause and the fix."""

    exit_status = 2


class TransientError(RoadsegError):
    """A service did not answer, or failed in a way that may pass. A pod tries its step again."""
