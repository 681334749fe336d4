"""The bot with real git, the real client libraries, and a forge on the loopback address."""

import sys
import time

import pytest
from support.checkout import CLEAN, LEAK, git
from support.forge import TOKEN, Pull

BRANCH = "tfhoist/main"
both_forges = pytest.mark.parametrize("forge", ["github", "gitlab"], indirect=True)


@pytest.fixture
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(time, "sleep", asked.append)
    return asked


@pytest.fixture
def colleague(forge, tmp_path):
    """Commits to a branch of the forge from another clone."""

    def commit(branch, *flags):
        clone = tmp_path / "colleague"
        git(tmp_path, "clone", "--quiet", "--branch", branch, forge.bare, clone)
        (clone / "notes.txt").write_text("mine")
        git(clone, "add", "notes.txt")
        git(clone, "commit", "--quiet", *(flags or ("--message", "Add notes")))
        git(clone, "push", "--quiet", "--force")
        return git(clone, "rev-parse", "HEAD")

    return commit


def tip(forge):
    return git(forge.bare, "rev-parse", BRANCH)


def changed_files(forge):
    return git(forge.bare, "diff", "--name-only", "main", BRANCH).split()


@both_forges
def test_open_then_no_change_then_update_then_close(bot, forge, checkout, push):
    checkout.write({"data.bin": "untracked", "scratch.py": LEAK})
    before = checkout.git("status", "--porcelain", "--branch"), checkout.git("for-each-ref")
    done = bot()
    [pull] = forge.pulls
    assert (done.returncode, pull.branch, pull.base) == (0, BRANCH, "main")
    assert "Opened http" in done.stdout
    assert "`train.py:8`" in pull.body
    assert "Nothing was verified" in pull.body
    assert "scratch.py" not in pull.body
    assert changed_files(forge) == ["train.py"]
    fixed = git(forge.bare, "show", f"{BRANCH}:train.py")
    assert fixed.index("tf.reduce_sum") < fixed.index("for step")
    assert (
        checkout.git("status", "--porcelain", "--branch"),
        checkout.git("for-each-ref"),
    ) == before

    forge.writes.clear()
    assert "Nothing new" in bot().stdout
    assert forge.writes == []

    push({"scratch.py": LEAK})
    assert "Updated" in bot().stdout
    assert changed_files(forge) == ["scratch.py", "train.py"]
    assert git(forge.bare, "rev-list", "--count", f"main..{BRANCH}") == "1"
    assert "`scratch.py:8`" in pull.body

    push({"scratch.py": CLEAN, "train.py": CLEAN})
    assert bot().returncode == 0
    assert (pull.state, forge.has_branch(BRANCH)) == ("closed", False)

    forge.writes.clear()
    assert "Nothing to propose" in bot().stdout
    assert forge.writes == []

    push({"scratch.py": LEAK, "train.py": LEAK})
    bot()
    assert [each.state for each in forge.pulls] == ["closed", "open"]


def test_what_is_left_alone_is_listed_with_its_reason(bot, forge, push):
    push({"build.gradle": "compile 'org.tensorflow:tensorflow:1.1.0'\n"})
    assert bot().returncode == 1
    left = forge.pulls[0].body.partition("### Left alone (1)")[2]
    assert "`build.gradle:1`" in left
    assert "no change to the code will cure it" in left
    assert bot("--exit-zero").returncode == 0


def test_the_commit_keeps_modes_and_gits_line_endings(bot, forge, checkout, push):
    (checkout.root / "train.py").chmod(0o755)
    push({".gitattributes": "*.py text eol=crlf\n", "train.py": LEAK.replace("\n", "\r\n")})
    bot()
    assert git(forge.bare, "ls-tree", BRANCH, "train.py").startswith("100755")
    assert "\r" not in git(forge.bare, "show", f"{BRANCH}:train.py")


def test_in_a_shallow_detached_clone_as_ci_makes_it(bot, forge, push, tmp_path, monkeypatch):
    bot()
    push({"more.py": LEAK})
    job = tmp_path / "job"
    git(tmp_path, "clone", "--quiet", "--depth=1", "--branch=main", forge.bare.as_uri(), job)
    git(job, "switch", "--quiet", "--detach")
    git(
        job,
        "remote",
        "set-url",
        "origin",
        forge.url.replace("//", "//job:old@") + "/team/model.git",
    )
    git(job, "config", f"http.{forge.url}/.extraheader", "AUTHORIZATION: basic b2xk")
    monkeypatch.chdir(job)
    assert "pass --base" in bot().stderr
    monkeypatch.setenv("GITHUB_REF", "refs/heads/main")
    assert "Updated" in bot().stdout
    assert changed_files(forge) == ["more.py", "train.py"]


@pytest.mark.parametrize("flags", [(), ("--amend", "--no-edit")], ids=["added", "amended"])
def test_a_persons_commit_is_never_overwritten(bot, forge, push, colleague, flags):
    bot()
    theirs = colleague(BRANCH, *flags)
    push({"more.py": LEAK})
    done = bot()
    assert (done.returncode, tip(forge)) == (1, theirs)
    assert "commits that are not the bot's" in done.stdout
    push({"more.py": CLEAN, "train.py": CLEAN})
    bot()
    assert (tip(forge), forge.pulls[0].state) == (theirs, "open")


def test_after_a_merge_the_branch_is_the_bots_again(bot, forge, checkout, push, colleague):
    bot()
    colleague(BRANCH)
    checkout.git("pull", "--quiet", forge.bare, BRANCH)
    forge.pulls[0].state = "merged"
    push({"more.py": LEAK})
    assert "Opened" in bot().stdout


@both_forges
@pytest.mark.parametrize(("merge", "depth"), [("--no-ff", ["--depth=1"]), ("--squash", [])])
def test_it_goes_on_after_a_merge_that_the_history_does_not_show(
    bot, forge, checkout, push, colleague, tmp_path, monkeypatch, merge, depth
):
    bot()
    colleague(BRANCH)
    checkout.git("pull", "--quiet", "--no-rebase", merge, "--no-commit", forge.bare, BRANCH)
    forge.pulls[0].state = "merged"
    push({"more.py": LEAK})
    job = tmp_path / "job"
    git(tmp_path, "clone", "--quiet", *depth, "--branch=main", forge.bare.as_uri(), job)
    git(job, "remote", "set-url", "origin", f"{forge.url}/team/model.git")
    monkeypatch.chdir(job)
    assert "Opened" in bot().stdout
    assert changed_files(forge) == ["more.py"]


def test_a_commit_that_came_after_the_merge_is_kept(bot, forge, push, colleague):
    bot()
    forge.pulls[0].state, forge.pulls[0].merged_head = "merged", tip(forge)
    theirs = colleague(BRANCH)
    push({"more.py": LEAK})
    assert (bot().returncode, tip(forge)) == (1, theirs)


def test_a_push_that_races_with_a_persons_is_rejected(bot, forge, push, colleague):
    bot()
    push({"more.py": LEAK})
    theirs = []
    forge.before_push = lambda: theirs.append(colleague(BRANCH))
    done = bot()
    assert (done.returncode, [tip(forge)]) == (2, theirs)
    assert "someone pushed to it" in done.stderr


@both_forges
def test_declined_fixes_are_found_on_a_later_page_and_not_repeated(bot, forge, push):
    bot()
    forge.pulls[0].state = "closed"
    forge.pulls += [Pull(BRANCH, state="merged") for _ in range(4)]
    push({"train.py": "# Only moved.\n" + LEAK})
    assert "closed without merging" in bot().stdout
    push({"more.py": LEAK})
    assert "Opened" in bot().stdout


@both_forges
def test_a_forks_branch_of_the_same_name_is_not_taken_for_the_bots(bot, forge):
    forge.pulls.append(Pull(BRANCH, owner="stranger"))
    assert "Opened" in bot().stdout
    assert forge.pulls[0].body == ""


def test_a_file_that_no_longer_parses_does_not_count_as_fixed(bot, forge, push):
    bot()
    push({"train.py": LEAK + "for (\n"})
    assert (bot().returncode, forge.pulls[0].state) == (2, "open")


def test_a_job_for_an_older_commit_does_nothing(bot, forge, colleague):
    colleague("main")
    done = bot()
    assert (done.returncode, forge.writes) == (0, [])
    assert "has moved on" in done.stdout


def test_a_job_on_the_bots_own_branch_does_nothing(bot, forge, checkout):
    checkout.git("switch", "--quiet", "--create", BRANCH)
    assert (bot().returncode, forge.writes) == (0, [])


def test_unpushed_commits_are_refused(bot, forge, checkout):
    checkout.commit({"private.txt": "not for the forge"})
    done = bot()
    assert (done.returncode, forge.writes) == (2, [])
    assert "is not on the remote's main" in done.stderr


def test_a_dirty_tree_is_refused(bot, forge, checkout):
    checkout.write({"train.py": LEAK + "# more\n"})
    done = bot()
    assert (done.returncode, forge.writes) == (2, [])
    assert "uncommitted changes in 'train.py'" in done.stderr


def test_a_dry_run_needs_no_token_and_changes_nothing(bot, forge, checkout, monkeypatch):
    monkeypatch.delenv("TFHOIST_TOKEN")
    done = bot("--dry-run")
    assert (done.returncode, forge.writes, checkout.git("status", "--porcelain")) == (1, [], "")
    assert "### Fixed (1)" in done.stdout
    assert "+++ b/train.py" in done.stdout
    assert "needs a token in TFHOIST_TOKEN" in bot().stderr


@both_forges
@pytest.mark.parametrize("right", ["may_push", "may_write"])
def test_a_read_only_token(bot, forge, right):
    setattr(forge, right, False)
    done = bot()
    assert (done.returncode, forge.pulls) == (2, [])
    assert ("contents: write" if forge.kind == "github" else "write_repository") in done.stderr
    setattr(forge, right, True)
    assert "Opened" in bot().stdout


@both_forges
def test_a_wrong_token_or_name(bot, forge, monkeypatch):
    assert "there is no team/other" in bot("--repository", "team/other").stderr
    monkeypatch.setenv("TFHOIST_TOKEN", "another")
    assert "the token is wrong or has expired" in bot().stderr


@both_forges
def test_an_address_that_is_no_api(bot, forge):
    done = bot("--api-url", f"{forge.url}/site")
    assert done.returncode == 2
    assert "check --api-url" in done.stderr


def test_a_persons_pull_request_is_left_even_if_the_base_has_its_commits(bot, forge):
    git(forge.bare, "branch", "release", "main")
    forge.pulls.append(Pull("release", base="stable"))
    assert (bot("--branch", "release").returncode, forge.writes) == (1, [])


def test_a_protected_branch(bot, forge):
    hook = forge.bare / "hooks" / "pre-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\necho protected by a rule\nexit 1\n")
    hook.chmod(0o755)
    done = bot()
    assert done.returncode == 2
    assert "pass another --branch" in done.stderr
    assert "protected by a rule" in done.stderr


@both_forges
def test_rate_limits_and_outages_are_waited_out(bot, forge, waits):
    forge.refusals = [
        (429, {"Retry-After": 7}, "Retry later"),
        (403, {}, "You have exceeded a secondary rate limit"),
        (502, {}, "Bad gateway"),
    ]
    assert "Opened" in bot().stdout
    assert [wait for wait in waits if wait >= 1] == [7, 120, 3]


@both_forges
def test_a_rate_limit_that_lasts_is_an_error(bot, forge, waits):
    prefix, status = ("X-RateLimit", 403) if forge.kind == "github" else ("RateLimit", 429)
    headers = {f"{prefix}-Remaining": 0, f"{prefix}-Reset": int(time.time()) + 1770}
    forge.refusals = [(status, headers, "API rate limit exceeded")]
    done = bot()
    assert (done.returncode, waits) == (2, [])
    assert "the rate limit is reached; run the bot again in 30 min" in done.stderr


@both_forges
def test_a_forge_that_does_not_answer(bot, forge):
    forge.hangs_up = True
    assert f"no answer from {forge.api_url}" in bot().stderr


def test_a_description_is_cut_to_githubs_limit(bot, forge, push):
    pin = "compile 'org.tensorflow:tensorflow:1.1.0'\n"
    push({"build.gradle": pin * 400})
    bot()
    assert "more did not fit" in forge.pulls[0].body
    assert "Nothing new" in bot().stdout


def test_the_token_is_in_no_log_command_line_file_or_hook(
    bot, forge, checkout, tmp_path, monkeypatch
):
    trace, hook = tmp_path / "trace", checkout.root / ".git" / "hooks" / "pre-push"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\nenv >> {trace}\n")
    hook.chmod(0o755)
    monkeypatch.setenv("GIT_TRACE", str(trace))
    forge.refusals = [(400, {}, f"the server repeats {TOKEN}")]
    refused, done = bot(), bot()
    assert "the server repeats ***" in refused.stderr
    assert "git push" in trace.read_text()
    seen = [
        done.stdout,
        done.stderr,
        trace.read_text(),
        checkout.git("config", "--local", "--list"),
    ]
    assert not any(secret in text for text in seen for secret in (TOKEN, "Authorization"))


def test_under_github_actions_the_log_cannot_give_commands(bot, forge, tmp_path):
    lines = bot("--summary", tmp_path / "summary.md").stdout.splitlines()
    assert lines[0].startswith("::stop-commands::")
    assert lines[-1] == f"::{lines[0].removeprefix('::stop-commands::')}::"
    assert "`train.py:8`" in (tmp_path / "summary.md").read_text()


def test_without_the_extra(bot, monkeypatch):
    monkeypatch.delitem(sys.modules, "tfhoist.bot.github", raising=False)
    monkeypatch.setitem(sys.modules, "github", None)
    assert "pip install PyGithub python-gitlab" in bot().stderr
