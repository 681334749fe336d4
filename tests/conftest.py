import compileall
import os

import pytest
from support.corpus import Runner

import tfhoist

# No test may touch the user's cache, or be given an answer from before it patched the analysis.
os.environ["TFHOIST_NO_CACHE"] = "1"


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "tensorflow: runs programs on the TensorFlow in TFHOIST_TEST_PYTHON"
    )
    config.addinivalue_line(
        "markers", "keras2: runs programs on the TensorFlow 2.15 in TFHOIST_TEST_PYTHON215"
    )
    if not hasattr(config, "workerinput"):
        # Under PYTHONDONTWRITEBYTECODE, each command that a test starts would compile it again.
        compileall.compile_dir(os.path.dirname(tfhoist.__file__), quiet=2)


@pytest.fixture(scope="session")
def runner():
    """Runs programs on the TensorFlow under test, which it imports once."""
    if not hasattr(os, "fork"):
        pytest.skip("running programs needs os.fork")
    started = Runner()
    yield started
    started.close()
