"""Which forge holds the repository, from the flags, the CI service or the remote's address."""

from __future__ import annotations

import os
import re
from base64 import b64encode
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from tfhoist.errors import TfhoistError


@dataclass(frozen=True)
class _Service:
    flag: str
    api_url: str
    repository: str
    tokens: tuple[str, ...]
    git_user: str


# Apart from the user, these are the names of environment variables.
_SERVICES = {
    "github": _Service(
        "GITHUB_ACTIONS",
        "GITHUB_API_URL",
        "GITHUB_REPOSITORY",
        ("TFHOIST_TOKEN", "GITHUB_TOKEN", "GH_TOKEN"),
        "x-access-token",
    ),
    "gitlab": _Service(
        "GITLAB_CI", "CI_API_V4_URL", "CI_PROJECT_PATH", ("TFHOIST_TOKEN", "GITLAB_TOKEN"), "oauth2"
    ),
}
_REPOSITORY = re.compile(r"[\w.-]+(/[\w.-]+)+")
_SCP_ADDRESS = re.compile(r"(?:[^@/]+@)?([^:/]{2,}):(?!//)(.*)")


@dataclass(frozen=True)
class Hosting:
    kind: str
    api_url: str
    repository: str
    token: str = field(repr=False)

    @property
    def basic_credentials(self) -> str:
        return b64encode(f"{_SERVICES[self.kind].git_user}:{self.token}".encode()).decode()

    def serves(self, url: str) -> bool:
        """Whether git may show the token to this address."""
        api, other = urlsplit(self.api_url), urlsplit(url)
        hosts = (api.netloc, api.netloc.removeprefix("api."))
        return other.scheme == api.scheme and other.netloc.rpartition("@")[2] in hosts


def find_hosting(
    remote_url: str, kind: str | None, api_url: str | None, repository: str | None
) -> Hosting:
    server, path = _server_and_path(remote_url)
    in_ci = (name for name, service in _SERVICES.items() if os.environ.get(service.flag))
    public = {"https://github.com": "github", "https://gitlab.com": "gitlab"}
    kind = kind or next(in_ci, None) or public.get(server)
    if kind not in _SERVICES:
        raise TfhoistError(
            "cannot tell which service this is: pass --forge github or --forge gitlab"
        )
    service = _SERVICES[kind]
    api_url = api_url or os.environ.get(service.api_url) or _usual_api(kind, server)
    if not re.match(r"https?://[^/@\s]+(/|$)", api_url):
        raise TfhoistError("pass --api-url, such as https://HOST/api/v3 or https://HOST/api/v4")
    if remote_url.startswith(("http:", "https:")):
        # A GitLab may be served from a folder, which is no part of a repository's name.
        path = path.removeprefix(urlsplit(api_url).path.lstrip("/").partition("api/v")[0])
    # The push goes to the remote, which need not be the repository that the job belongs to.
    of_remote = path if _REPOSITORY.fullmatch(path) else ""
    repository = repository or of_remote or os.environ.get(service.repository, "")
    if not _REPOSITORY.fullmatch(repository):
        raise TfhoistError("cannot tell the repository's name: pass --repository OWNER/NAME")
    token = next(filter(None, (os.environ.get(name, "").strip() for name in service.tokens)), "")
    if not token:
        raise TfhoistError(f"the bot needs a token in {' or '.join(service.tokens)}")
    if not re.fullmatch(r"[!-~]+", token):
        raise TfhoistError("the token holds a space or a character outside ASCII")
    return Hosting(kind, api_url.rstrip("/"), repository, token)


def _server_and_path(url: str) -> tuple[str, str]:
    if address := _SCP_ADDRESS.fullmatch(url):
        url = f"ssh://{address[1]}/{address[2]}"
    parts = urlsplit(url)
    if not parts.hostname:
        return "", ""
    path = parts.path.strip("/").removesuffix(".git")
    if parts.scheme in ("http", "https"):
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}", path
    return f"https://{parts.hostname}", path


def _usual_api(kind: str, server: str) -> str:
    if kind == "gitlab":
        return f"{server}/api/v4"
    if server == "https://github.com" or server.endswith(".ghe.com"):
        return server.replace("://", "://api.")
    return f"{server}/api/v3"
