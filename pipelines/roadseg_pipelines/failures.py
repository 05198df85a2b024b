"""Tell the failures that a user can act on from faults in the code, which keep their traceback."""

import errno

from roadseg.errors import InputError, RoadsegError
from roadseg.storage import OUT_OF_SPACE

_BAD_PATH = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG)


def describe(error: BaseException) -> RoadsegError | None:
    """The error as a message with an exit status, or None if nobody foresaw it."""
    if isinstance(error, RoadsegError):
        return error
    if isinstance(error, MemoryError):
        return RoadsegError("Out of memory. Lower train.batch_size or predict.window_px, or add memory.")
    if not isinstance(error, OSError):
        return None
    if error.errno in OUT_OF_SPACE:
        target = f" while writing {error.filename}" if error.filename else ""
        return RoadsegError(f"The disk is full{target}. Free some space and repeat the command.")
    if error.errno in _BAD_PATH and error.filename:
        return InputError(
            f"Cannot use {error.filename}: {error.strerror}. Check the path and its permissions."
        )
    return None
