import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("PEERLENS_SHARED", ROOT.parent / "shared"))


def missing(reason):
    """Skip a test that lacks something, except under CI, where it must be there."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)
