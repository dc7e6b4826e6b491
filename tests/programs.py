"""Other people's programs, which some tests need."""

import os
import shutil

import pytest


def program(name):
    """Its path. Without it, the test skips, or fails in CI."""
    if not (path := shutil.which(name) or shutil.which(name, path="/usr/sbin")):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"no {name}: put it on PATH")
    return path
