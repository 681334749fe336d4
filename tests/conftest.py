import os

import pytest
from support.corpus import Runner


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "tensorflow: runs programs on the TensorFlow in TFHOIST_TEST_PYTHON"
    )


@pytest.fixture(scope="session")
def runner():
    """Runs programs on the TensorFlow under test, which it imports once."""
    if not hasattr(os, "fork"):
        pytest.skip("running programs needs os.fork")
    started = Runner()
    yield started
    started.close()
