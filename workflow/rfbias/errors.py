"""The faults that users are meant to see, without a traceback."""

import errno


class InputError(ValueError):
    """Bad data or settings. The message names the cause and the fix."""


FAULTS = (InputError, OSError, MemoryError)


def explain(error: Exception) -> str:
    """One line that says what went wrong and what to do."""
    resume = "then run the same command again; finished work is kept."
    if isinstance(error, MemoryError):
        return f"rfbias: Out of memory. Allow more, or use fewer cores, {resume}"
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"rfbias: The disk or quota is full. Free some space, {resume}"
    if isinstance(error, OSError):
        return f"rfbias: {error}. Put that right, {resume}"
    return f"rfbias: {error}"
