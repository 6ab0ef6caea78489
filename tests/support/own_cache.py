"""No test reads the user's calibration, or writes into their cache."""

import os
import tempfile
from pathlib import Path


def use_own_cache():
    """Returns the folder, which lasts as long as it is held."""
    folder = tempfile.TemporaryDirectory()
    os.environ["XDG_CACHE_HOME"] = folder.name
    if shared := os.environ.get("WARPKIT_TEST_CACHE_LOCK"):
        lock = Path(folder.name, "warpkit/lock")
        lock.parent.mkdir()
        lock.symlink_to(shared)
    return folder
