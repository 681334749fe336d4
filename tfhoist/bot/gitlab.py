"""Merge requests on GitLab."""

from __future__ import annotations

from collections.abc import Callable

from gitlab import Gitlab
from gitlab.exceptions import GitlabError
from gitlab.v4.objects import ProjectMergeRequest
from requests import Response

from tfhoist.bot.forge import TIMEOUT_SECONDS, ForgeError, PullRequest, Retrier, T
from tfhoist.bot.hosting import Hosting


class GitLab:
    body_limit = 1_048_576
    write_access = (
        "use an access token with the Developer role and the scopes `api` and `write_repository`. "
        "CI_JOB_TOKEN is not enough"
    )

    def __init__(self, hosting: Hosting, say: Callable[[str], None]) -> None:
        client = Gitlab(
            hosting.api_url.removesuffix("/api/v4"),
            private_token=hosting.token,
            timeout=TIMEOUT_SECONDS,
            per_page=100,
            keep_base_url=True,
        )
        client.session.hooks["response"].append(_raise_refusal)
        self._retrier = Retrier(hosting, self.write_access, say)
        self._requests = self._call(
            "read the project", lambda: client.projects.get(hosting.repository).mergerequests
        )

    def pull_requests(self, branch: str) -> list[PullRequest]:
        found = self._call(
            "list merge requests", lambda: self._requests.list(source_branch=branch, get_all=True)
        )
        # A fork may have a branch of the same name.
        return [_plain(each) for each in found if each.source_project_id == each.target_project_id]

    def open(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        fields = {
            "source_branch": branch,
            "target_branch": base,
            "title": title,
            "description": body,
            "remove_source_branch": True,
        }
        return _plain(self._call("open the merge request", lambda: self._requests.create(fields)))

    def update(self, number: int, body: str) -> None:
        fields = {"description": body}
        self._call("update the merge request", lambda: self._requests.update(number, fields))

    def close(self, number: int, body: str) -> None:
        fields = {"description": body, "state_event": "close"}
        self._call("close the merge request", lambda: self._requests.update(number, fields))

    def _call(self, purpose: str, request: Callable[[], T]) -> T:
        def translated() -> T:
            try:
                return request()
            except GitlabError as error:
                raise ForgeError(error.response_code or 200, {}, str(error.error_message)) from None

        return self._retrier(purpose, translated)


def _raise_refusal(response: Response, **_: object) -> None:
    """The library's own exceptions lose the headers that say how long to wait."""
    if response.status_code >= 400:
        raise ForgeError(response.status_code, response.headers, response.text)


def _plain(request: ProjectMergeRequest) -> PullRequest:
    is_open, is_merged = request.state in ("opened", "locked"), request.state == "merged"
    body = request.description or ""
    return PullRequest(request.iid, request.web_url, body, is_open, is_merged, request.sha)
