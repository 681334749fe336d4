"""Pull requests on GitHub and GitHub Enterprise."""

from __future__ import annotations

from collections.abc import Callable

from github import Auth, Github, GithubException
from github.PullRequest import PullRequest as Pull
from github.Repository import Repository

from tfhoist.bot.forge import TIMEOUT_SECONDS, ForgeError, PullRequest, Retrier, T
from tfhoist.bot.hosting import Hosting


class GitHub:
    body_limit = 65_536
    write_access = (
        "give it `contents: write` and `pull-requests: write`, and allow Actions to create pull "
        "requests in the repository's settings. The token of a fork's pull request is read-only"
    )

    def __init__(self, hosting: Hosting, say: Callable[[str], None]) -> None:
        client = Github(
            auth=Auth.Token(hosting.token),
            base_url=hosting.api_url,
            timeout=TIMEOUT_SECONDS,
            per_page=100,
            retry=None,
            seconds_between_requests=None,
        )
        self._retrier = Retrier(hosting, self.write_access, say)
        self._repository = self._call(
            "read the repository", lambda: _repository(client, hosting.repository)
        )

    def pull_requests(self, branch: str) -> list[PullRequest]:
        head = f"{self._repository.full_name.partition('/')[0]}:{branch}"
        return self._call(
            "list pull requests",
            lambda: list(map(_plain, self._repository.get_pulls(state="all", head=head))),
        )

    def open(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        return self._call(
            "open the pull request",
            lambda: _plain(self._repository.create_pull(base, branch, title=title, body=body)),
        )

    def update(self, number: int, body: str) -> None:
        self._call(
            "update the pull request", lambda: self._repository.get_pull(number).edit(body=body)
        )

    def close(self, number: int, body: str) -> None:
        self._call(
            "close the pull request",
            lambda: self._repository.get_pull(number).edit(body=body, state="closed"),
        )

    def _call(self, purpose: str, request: Callable[[], T]) -> T:
        def translated() -> T:
            try:
                return request()
            except GithubException as error:
                data = error.data if isinstance(error.data, dict) else {}
                said = f"{data.get('message', '')} {data.get('errors', '')}"
                raise ForgeError(error.status, error.headers or {}, said) from None

        return self._retrier(purpose, translated)


def _repository(client: Github, name: str) -> Repository:
    repository = client.get_repo(name)
    # The library takes any page, a sign-in form too, for an empty answer.
    if not repository.id:
        raise ForgeError(200, {}, "no repository in the answer")
    return repository


def _plain(pull: Pull) -> PullRequest:
    is_merged = pull.merged_at is not None
    is_open, body = pull.state == "open", pull.body or ""
    return PullRequest(pull.number, pull.html_url, body, is_open, is_merged, pull.head.sha)
