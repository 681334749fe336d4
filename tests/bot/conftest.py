import os
from functools import partial

import pytest
from support.checkout import LEAK, Checkout
from support.forge import TOKEN, Forge


@pytest.fixture
def checkout(tmp_path, monkeypatch, capfd):
    """An empty repository as the working folder, cut off from any real CI service or token."""
    for name in list(os.environ):
        if name.startswith(("GIT", "GH_", "CI_", "TFHOIST_TOKEN")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    made = Checkout(tmp_path / "work", monkeypatch, capfd)
    made.root.mkdir()
    made.git("init", "--quiet", "--initial-branch=main")
    monkeypatch.chdir(made.root)
    return made


@pytest.fixture
def forge(request, checkout, tmp_path, monkeypatch):
    """A forge whose main branch has a leak, and the variables of its CI service."""
    server = Forge(getattr(request, "param", "github"), tmp_path / "forge")
    checkout.commit({"train.py": LEAK, "README": "A model.\n"})
    checkout.git("clone", "--quiet", "--bare", ".", server.bare)
    checkout.git("remote", "add", "origin", f"{server.url}/team/model.git")
    is_github = server.kind == "github"
    monkeypatch.setenv("GITHUB_ACTIONS" if is_github else "GITLAB_CI", "true")
    monkeypatch.setenv("GITHUB_API_URL" if is_github else "CI_API_V4_URL", server.api_url)
    monkeypatch.setenv("TFHOIST_TOKEN", TOKEN)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.stop()


@pytest.fixture
def push(checkout, forge):
    def pushed(files):
        checkout.commit(files)
        checkout.git("push", "--quiet", forge.bare, "main")

    return pushed


@pytest.fixture
def bot(checkout, forge):
    return partial(checkout.tfhoist, "bot")
