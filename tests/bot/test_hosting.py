"""How the forge is found. Nothing here makes a connection."""

import pytest

from tfhoist.bot.hosting import find_hosting
from tfhoist.errors import TfhoistError


@pytest.fixture(autouse=True)
def token(checkout, monkeypatch):
    monkeypatch.setenv("TFHOIST_TOKEN", "made-up")


@pytest.mark.parametrize(
    ("remote", "kind", "api_url", "repository"),
    [
        ("https://github.com/a/b", None, "https://api.github.com", "a/b"),
        ("git@github.com:a/b.git", None, "https://api.github.com", "a/b"),
        ("ssh://git@git.invalid:2222/a/b.git", "github", "https://git.invalid/api/v3", "a/b"),
        ("https://u:p@gitlab.com/a/b/c.git", None, "https://gitlab.com/api/v4", "a/b/c"),
        ("http://git.invalid:8080/a/b", "gitlab", "http://git.invalid:8080/api/v4", "a/b"),
    ],
)
def test_from_the_remotes_address(remote, kind, api_url, repository):
    hosting = find_hosting(remote, kind, None, None)
    assert (hosting.api_url, hosting.repository) == (api_url, repository)


@pytest.mark.parametrize(
    ("remote", "kind", "flag"),
    [("https://git.invalid/a/b", None, "--forge"), ("/srv/b.git", "github", "--api-url")],
)
def test_what_cannot_be_told_is_asked_for(remote, kind, flag):
    with pytest.raises(TfhoistError, match=flag):
        find_hosting(remote, kind, None, None)


@pytest.mark.parametrize(
    ("remote", "repository"),
    [("https://git.invalid/lab/other/model.git", "other/model"), ("/srv/mirror.git", "own/job")],
)
def test_the_pull_request_goes_where_the_push_goes(remote, repository, monkeypatch):
    monkeypatch.setenv("GITHUB_REPOSITORY", "own/job")
    hosting = find_hosting(remote, "github", "https://git.invalid/lab/api/v3", None)
    assert hosting.repository == repository


def test_git_shows_the_token_only_to_the_forge():
    hosting = find_hosting("", "github", "https://api.git.invalid", "a/b")
    assert hosting.serves("https://job@git.invalid/a/b.git")
    assert not hosting.serves("http://git.invalid/a/b.git")
    assert not hosting.serves("https://mirror.invalid/a/b.git")
