"""The TensorFlow release of `--python` and of the command that verifies."""

import os
import subprocess
import sys
import venv

import pytest
from support.files import write_tree

import tfhoist
from tfhoist.sources import load_settings

SITE = "lib/python3.7/site-packages"


@pytest.fixture(autouse=True)
def nothing_from_outside(monkeypatch, tmp_path):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)


def install(site, name, version):
    record = f"{name.replace('-', '_')}-{version}.dist-info"
    write_tree(site, {f"{record}/METADATA": f"Name: {name}\nVersion: {version}\n"})
    return site / record


def environment(folder, name="tensorflow", version="1.14.0"):
    """Its interpreter leaves the file `ran` behind if it is started."""
    write_tree(folder, {"bin/python3.7": f"#!/bin/sh\ntouch {folder}/ran\n"})
    (folder / "bin/python3.7").chmod(0o755)
    (folder / "bin/python").symlink_to("python3.7")
    install(folder / SITE, "tensorflow-estimator", "2.3.0")
    install(folder / SITE, name, version)
    return folder / "bin/python"


def release(folder, **flags):
    installed = load_settings(folder, (), **flags).installed_tf
    return installed and installed.version


@pytest.mark.parametrize(
    ("name", "version", "expected"),
    [
        ("tensorflow", "2.16.0rc0", "2.16.0"),
        ("tensorflow_gpu", "1.4.1", "1.4.1"),
        ("tensorflow-cpu", "2.10.1", "2.10.1"),
        ("tensorflow-macos", "2.13.0", "2.13.0"),
        ("tensorflow-intel", "2.15.0", "2.15.0"),
        ("tensorflow-aarch64", "2.9.1", "2.9.1"),
        ("tensorflow-rocm", "2.13.0.570", "2.13.0"),
        ("nvidia-tensorflow", "1.15.5+nv22.12", "1.15.5"),
        ("tf-nightly", "2.17.0.dev20240401", "2.17.0"),
        ("tf_keras", "2.17.0", "2.17"),
        ("Keras", "2.12.0", "2.12"),
    ],
)
def test_each_distribution_is_known(name, version, expected, tmp_path):
    python = environment(tmp_path / "env", name, version)

    installed = load_settings(tmp_path, (), python=python).installed_tf

    assert installed == (expected, f"the interpreter {python}")


def test_the_later_of_two_installs_counts(tmp_path):
    python = environment(tmp_path / "env")
    os.utime(install(tmp_path / "env" / SITE, "tensorflow-gpu", "1.12.0"), (0, 0))

    assert release(tmp_path, python=python) == "1.14.0"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("env/bin/python train.py", "1.14.0"),
        ("python3.7 -m train", "1.14.0"),
        ("SEED=1 nice ~/env/bin/python train.py | tee log", "1.14.0"),
        ("cd env && bin/python ../train.py", "1.14.0"),
        ("./train.py --fast", "1.14.0"),
        ("conda run -n other python train.py", None),
        ("PATH=/other python train.py", None),
        ("missing/python train.py", None),
        ("python 'train.py", None),
    ],
)
def test_the_command_shows_its_interpreter_or_nothing(command, expected, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(environment(tmp_path / "env").parent))
    write_tree(tmp_path, {"train.py": "#!/usr/bin/env python\n"})
    (tmp_path / "train.py").chmod(0o755)

    assert release(tmp_path, run=command) == expected


def test_the_flag_wins_over_the_setting_and_check_runs_neither(tmp_path):
    environment(tmp_path / "app/old")
    environment(tmp_path / "new", version="2.10.0")
    write_tree(tmp_path, {"app/pyproject.toml": '[tool.tfhoist]\nrun = "old/bin/python a.py"\n'})

    assert release(tmp_path / "app") == "1.14.0"
    assert release(tmp_path / "app", python="new") == "2.10.0"
    tfhoist.check("app")
    tfhoist.check("app", python="new")
    assert not list(tmp_path.rglob("ran"))


def test_a_virtual_environment_has_its_own_packages(tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    with pytest.raises(tfhoist.TfhoistError, match="no TensorFlow is installed for"):
        tfhoist.check(".", python="env/bin/python")

    (site,) = tmp_path.glob("env/lib/*/site-packages")
    install(tmp_path / "shared", "tensorflow", "2.4.1")
    (site / "shared.pth").write_text(f"import os\n{tmp_path / 'shared'}\n")
    assert release(tmp_path, python="env/bin/python") == "2.4.1"


def test_a_missing_interpreter_is_named():
    with pytest.raises(tfhoist.TfhoistError, match="no interpreter at gone/python"):
        tfhoist.check(".", python="gone/python")


@pytest.mark.tensorflow
def test_the_release_is_the_one_that_the_real_interpreter_sees(tmp_path):
    python = os.environ.get("TFHOIST_TEST_PYTHON") or sys.executable
    shown = subprocess.check_output([python, "-m", "pip", "show", "tensorflow"], text=True)

    assert f"\nVersion: {release(tmp_path, python=python)}" in shown
