import os
from pathlib import Path


def as_on_windows():
    """The environment for a command that must use nothing POSIX-only."""
    paths = str(Path(__file__).with_name("as_on_windows")), os.environ.get("PYTHONPATH")
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
