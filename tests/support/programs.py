"""Programs that a test needs, and that `.ci/run` installs."""

import os
import shutil

import pytest


def needed(*names):
    """The first of these on PATH. Without any the test skips, or in CI fails."""
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    in_ci = os.environ.get("GREEKHOLDEM_TEST_NEEDS_BROWSER")
    return (pytest.fail if in_ci else pytest.skip)(f"there is no {names[-1]} on PATH")
