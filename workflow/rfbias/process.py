"""Settings for a process that is rfbias's own: the command, or a job. Never for a user's."""

import atexit
import gc

_OBJECTS_PER_COLLECTION = 50_000


def collect_garbage_rarely() -> None:
    """Imports leave many objects and no garbage. Going through them is a fifth of a small audit."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)
