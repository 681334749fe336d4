"""Which files a folder stands for."""

import pytest
from support.files import git, write_tree

from tfhoist.sources import Settings, find_files, project_files, project_root


def create(folder, names):
    return write_tree(folder, dict.fromkeys(names.split(), ""))


def found(folder, *paths, **settings):
    files, errors = find_files([folder / path for path in paths or ["."]], Settings(**settings))
    assert not errors
    return [path.relative_to(folder).as_posix() for path in files]


def test_known_languages_are_found_in_order(tmp_path):
    create(tmp_path, "b.py a/c.ipynb a/D.PY M.java notes.txt b.pyc ._b.py py")

    assert found(tmp_path) == ["M.java", "a/D.PY", "a/c.ipynb", "b.py"]


def test_an_empty_list_finds_nothing():
    assert find_files([], Settings()) == ([], [])


def test_a_missing_path_does_not_stop_the_others(tmp_path):
    create(tmp_path, "a.py")

    files, errors = find_files([tmp_path / "gone", tmp_path / "a.py"], Settings())

    assert files == [tmp_path / "a.py"]
    assert [str(error) for error in errors] == [f"{tmp_path / 'gone'}: no such file or folder"]


def test_environments_are_known_by_what_they_hold(tmp_path):
    create(
        tmp_path,
        "env/cartpole.py tf1/pyvenv.cfg tf1/a.py old/bin/activate_this.py mine/conda-meta/history "
        "mine/a.py lib/site-packages/a.py .ipynb_checkpoints/a.ipynb",
    )

    assert found(tmp_path) == ["env/cartpole.py"]


def test_links_make_no_cycle_and_no_double(tmp_path):
    create(tmp_path, "pkg/real.py")
    for name, target in {
        "pkg/up": "..",
        "a.py": "pkg/real.py",
        "b.py": "b.py",
        "c.py": "x",
    }.items():
        (tmp_path / name).symlink_to(target)

    assert found(tmp_path, ".", "pkg", "pkg/real.py") == ["pkg/real.py"]


TREE = "a.py b.py #c.py out/a.py out/keep.py src/a.py src/out/b.py src/deep/er/a1.py src/out.py"


@pytest.mark.parametrize(
    "patterns",
    [
        "out",
        "/out/\n/a.py",
        "out/\n!out/keep.py",
        "out/*\n!out/keep.py",
        "*\n!*/\n!a.py",
        "src/**/a*.py\n**/out/b.py",
        "src/**\n!src/out.py",
        "[!a].py\na[0-9].p?",
        "#c.py\nb.py  \n[",
        "\\#c.py",
        "\ufeffout/\r\nb.py\r\n",
    ],
)
def test_gitignore_is_read_as_git_reads_it(patterns, tmp_path):
    create(tmp_path, TREE)
    write_tree(tmp_path, {".gitignore": patterns, "src/out/.gitignore": "!b.py"})
    git(tmp_path, "init")
    kept = git(tmp_path, "ls-files", "--others", "--exclude-standard", "*.py").decode().split()

    assert sorted(found(tmp_path)) == kept
    assert sorted(found(tmp_path, "src")) == [name for name in kept if name.startswith("src/")]


def test_what_git_tracks_is_checked_though_ignored_and_the_rest_is_only_read(tmp_path):
    create(tmp_path, "a.py lib/deep/tracked.py lib/deep/loose.py local.py old/b.py")
    write_tree(tmp_path, {".gitignore": "lib/\nlocal.py"})
    git(tmp_path, "init")
    git(tmp_path, "add", "--force", "lib/deep/tracked.py", "old")

    assert found(tmp_path, exclude=("old",)) == ["a.py", "lib/deep/tracked.py"]
    passed_over = project_files(tmp_path, Settings(exclude=("old",))).passed_over
    assert [path.name for path in passed_over] == ["loose.py", "local.py", "b.py"]


def test_what_is_named_is_taken_though_ignored_or_excluded(tmp_path):
    create(tmp_path, ".git/HEAD out/a.py old.py train")
    write_tree(tmp_path, {".gitignore": "out/"})
    names = ["old.py", "out", "train"]

    assert found(tmp_path, exclude=("old.py",)) == []
    assert found(tmp_path, *names, exclude=("old.py",)) == ["old.py", "out/a.py", "train"]


@pytest.mark.parametrize("pattern", ["old", "src/old", "./src/old/", "src\\old", "**/old/*.py"])
def test_exclude_is_relative_to_the_settings_file(pattern, tmp_path):
    create(tmp_path, "src/a.py src/old/a.py")

    assert found(tmp_path, "src", exclude=(pattern,), exclude_base=tmp_path) == ["src/a.py"]


def test_the_project_is_the_nearest_marked_folder(tmp_path):
    create(tmp_path, ".git/HEAD other.py app/setup.py app/pkg/a.py")

    root = project_root(tmp_path / "app/pkg/a.py")

    assert root == tmp_path / "app"
    assert project_files(root, Settings()).own == [root / "pkg/a.py", root / "setup.py"]


def test_the_home_folder_is_not_one_project(tmp_path, monkeypatch):
    create(tmp_path, ".git/HEAD a.py work/b.py")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))

    assert project_root(tmp_path / "work/b.py") == tmp_path / "work"
    assert project_files(tmp_path, Settings()).own == [tmp_path / "a.py"]
