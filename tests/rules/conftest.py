import pytest
from support.snippets import Snippets


@pytest.fixture
def snippets(tmp_path):
    return Snippets(tmp_path)
