"""Where caches go, also for a user whose home is read-only or full."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path


def is_writable(folder: Path) -> bool:
    """Creates the folder if it can."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(b".")
    except OSError:
        return False
    return True


def spare_cache() -> Path:
    """A temporary folder that this user's jobs share. It holds code, so nobody else may own it."""
    # Without user ids, as on Windows, the temporary folder is the user's own already.
    user = os.getuid() if hasattr(os, "getuid") else None
    folder = Path(tempfile.gettempdir(), f"rfbias-{user}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if user is None or (status.st_uid == user and not status.st_mode & 0o077):
        return folder
    private = tempfile.mkdtemp(prefix="rfbias-")
    atexit.register(shutil.rmtree, private, ignore_errors=True)
    return Path(private)
