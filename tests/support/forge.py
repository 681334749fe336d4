"""A forge on the loopback address: git over HTTP, and the documented APIs of GitHub and GitLab."""

import json
import os
import re
import subprocess
import threading
from base64 import b64encode
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

TOKEN = "made-up-token-for-tests"
PAGE_SIZE = 2


@dataclass
class Pull:
    branch: str
    base: str = "main"
    title: str = ""
    body: str = ""
    state: str = "open"
    owner: str = "team"
    merged_head: str | None = None
    """Where its branch stood when it was first shown as merged. Later pushes do not move it."""


class Forge(ThreadingHTTPServer):
    """Serves the repository team/model from `root`."""

    def __init__(self, kind, root):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.kind, self.root = kind, root
        self.bare = root / "team" / "model.git"
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.api_url = self.url + ("/api/v3" if kind == "github" else "/api/v4")
        self.body_limit = 65_536 if kind == "github" else 1_048_576
        self.pulls = []
        self.writes = []
        """The method of each API request that changes something, and "push" for each push."""
        self.refusals = []
        """Status, headers and message, to answer the next API requests with."""
        self.may_push = self.may_write = True
        self.before_push = None
        self.hangs_up = False
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def has_branch(self, name):
        command = ["git", "-C", self.bare, "show-ref", "--quiet", f"refs/heads/{name}"]
        return subprocess.run(command).returncode == 0

    def head_of(self, pull):
        command = ["git", "-C", self.bare, "rev-parse", "--verify", "--quiet", pull.branch]
        head = pull.merged_head or subprocess.run(command, capture_output=True).stdout.decode()
        if pull.state == "merged":
            pull.merged_head = head
        return head.strip() or "0" * 40

    def shown(self, pull):
        number = next(n for n, each in enumerate(self.pulls, 1) if each is pull)
        if self.kind == "github":
            return {
                "number": number,
                "url": f"{self.api_url}/repos/team/model/pulls/{number}",
                "html_url": f"{self.url}/team/model/pull/{number}",
                "state": "open" if pull.state == "open" else "closed",
                "merged_at": "2020-01-01T00:00:00Z" if pull.state == "merged" else None,
                "body": pull.body or None,
                "head": {"ref": pull.branch, "sha": self.head_of(pull)},
            }
        return {
            "id": 1000 + number,
            "iid": number,
            "web_url": f"{self.url}/team/model/-/merge_requests/{number}",
            "state": "opened" if pull.state == "open" else pull.state,
            "description": pull.body or None,
            "sha": self.head_of(pull),
            "source_project_id": 7 if pull.owner == "team" else 8,
            "target_project_id": 7,
        }


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        address = urlsplit(self.path)
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.server.hangs_up:
            self.close_connection = True
        elif address.path.startswith("/site/"):
            self.answer(200, b"<html>Sign in</html>", {"Content-Type": "text/html"})
        elif address.path.startswith("/api/"):
            fields = json.loads(data) if data else dict(parse_qsl(address.query))
            status, answer, headers = self.api(address.path, fields)
            self.answer(
                status, json.dumps(answer).encode(), {"Content-Type": "application/json", **headers}
            )
        else:
            self.git(address, data)

    do_POST = do_PUT = do_PATCH = do_GET

    def answer(self, status, data, headers):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(data)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def git(self, address, data):
        forge = self.server
        user = "x-access-token" if forge.kind == "github" else "oauth2"
        expected = "Basic " + b64encode(f"{user}:{TOKEN}".encode()).decode()
        if self.headers.get_all("Authorization") != [expected]:
            return self.answer(401, b"", {"WWW-Authenticate": 'Basic realm="forge"'})
        if "git-receive-pack" in self.path:
            if not forge.may_push:
                return self.answer(
                    403, b"Write access to repository not granted.", {"Content-Type": "text/plain"}
                )
            if self.command == "POST":
                forge.writes.append("push")
            elif forge.before_push:
                forge.before_push()
        cgi = {
            "GIT_PROJECT_ROOT": str(forge.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": user,
            "REQUEST_METHOD": self.command,
            "PATH_INFO": address.path,
            "QUERY_STRING": address.query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "PATH": os.environ["PATH"],
        }
        done = subprocess.run(["git", "http-backend"], env=cgi, input=data, capture_output=True)
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        return self.answer(int(headers.pop("Status", "200")[:3]), body, headers)

    def api(self, path, fields):
        forge = self.server
        is_github = forge.kind == "github"
        given = self.headers.get("Authorization" if is_github else "PRIVATE-TOKEN", "")
        if given.split()[-1:] != [TOKEN]:
            return 401, {"message": "Bad credentials"}, {}
        if forge.refusals:
            status, headers, message = forge.refusals.pop(0)
            return status, {"message": message}, headers
        if is_github and path == "/api/v3/repos/team/model":
            return 200, {"id": 7, "full_name": "team/model", "url": forge.url + path}, {}
        if not is_github and path == "/api/v4/projects/team%2Fmodel":
            return 200, {"id": 7}, {}
        pulls = "v3/repos/team/model/pulls" if is_github else "v4/projects/7/merge_requests"
        route = re.fullmatch(rf"/api/{pulls}(?:/(\d+))?", path)
        if route is None:
            return 404, {"message": "Not Found"}, {}
        pull = forge.pulls[int(route[1]) - 1] if route[1] else None
        if self.command == "GET":
            return (200, forge.shown(pull), {}) if pull else self.listing(path, fields)
        if self.command != ("POST" if pull is None else "PATCH" if is_github else "PUT"):
            return 404, {"message": "Not Found"}, {}
        if not forge.may_write:
            return 403, {"message": "Resource not accessible by integration"}, {}
        forge.writes.append(self.command)
        return self.write(pull, fields)

    def listing(self, path, query):
        forge = self.server
        if forge.kind == "github":
            state = query.get("state", "open")
            found = [p for p in forge.pulls if f"{p.owner}:{p.branch}" == query["head"]]
        else:
            state = query.get("state", "all")
            found = [p for p in forge.pulls if p.branch == query["source_branch"]]
        found = [forge.shown(p) for p in reversed(found) if state in ("all", p.state)]
        page, headers = int(query.get("page", 1)), {}
        if len(found) > page * PAGE_SIZE:
            following = urlencode({**query, "page": page + 1})
            headers["Link"] = f'<{forge.url}{path}?{following}>; rel="next"'
        return 200, found[(page - 1) * PAGE_SIZE : page * PAGE_SIZE], headers

    def write(self, pull, fields):
        forge = self.server
        is_github = forge.kind == "github"
        body = fields["body" if is_github else "description"]
        if len(body) > forge.body_limit:
            return 422, {"message": "Validation Failed", "errors": ["Body is too long"]}, {}
        if pull:
            pull.body = body
            if fields.get("state" if is_github else "state_event") == (
                "closed" if is_github else "close"
            ):
                pull.state = "closed"
            return 200, forge.shown(pull), {}
        ends = ("head", "base") if is_github else ("source_branch", "target_branch")
        branch, base = (fields[end] for end in ends)
        is_second = any(
            (p.owner, p.branch, p.state) == ("team", branch, "open") for p in forge.pulls
        )
        if is_second or not (forge.has_branch(branch) and forge.has_branch(base)):
            return 422 if is_github else 409, {"message": "Validation Failed"}, {}
        forge.pulls.append(Pull(branch, base, fields["title"], body))
        return 201, forge.shown(forge.pulls[-1]), {}
