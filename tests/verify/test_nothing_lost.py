"""A run changes none of the user's files, and leaves nothing behind."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest
from support.corpus import read_tree
from verify.harness import (
    PYTHON,
    V2,
    always,
    assert_different,
    bulk,
    command,
    on_2,
    other_python,
    program,
    rewritten,
    trace,
    training,
    verify,
    write,
)

from tfhoist.verify import confine, process, tree

# Each way of writing also checks that the program sees what it wrote.
WRITES = """
import io, os, shutil, sqlite3
def text(path):
    with open(path) as file:
        return file.read()
for top in PLACES:
    at = lambda *names: os.path.join(top, *names)
    with open(at("open.txt"), "w") as file:
        file.write("new")
    with io.open(at("append.txt"), "ab") as file:
        file.write(b"+")
    assert text(at("open.txt")) == "new" and text(at("append.txt")) == "old+"
    os.close(os.open(at("low.txt"), os.O_WRONLY | os.O_TRUNC))
    assert os.path.getsize(at("low.txt")) == 0
    with open(at("large.bin"), "r+b") as file:
        file.write(b"x")
    assert text(at("large.bin"))[:2] == "xo"
    os.remove(at("remove.txt"))
    os.rename(at("rename.txt"), at("renamed.txt"))
    with open(at("renamed.txt"), "a") as file:
        file.write("+")
    shutil.rmtree(at("tree"))
    shutil.copy(at("open.txt"), at("copy.txt"))
    os.chmod(at("mode.txt"), 0o400)
    os.makedirs(at("new", "deep"))
    np.save(at("array.npy"), np.ones(2))
    assert np.load(at("array.npy")).sum() == 2
    database = sqlite3.connect(at("runs.db"))
    database.execute("create table runs (loss)")
    database.close()
    if sys.version_info[0] > 2:
        import pathlib
        pathlib.Path(at("pathlib.txt")).write_text("new")
        assert text(at("pathlib.txt")) == "new"
    with tf.gfile.GFile(at("gfile.txt"), "w") as file:
        file.write("new")
    assert tf.gfile.GFile(at("gfile.txt")).read() == "new"
    tf.gfile.DeleteRecursively(at("gtree"))
    tf.gfile.MakeDirs(at("gtree", "again"))
    tf.gfile.Copy(at("gfile.txt"), at("gcopy.txt"), overwrite=True)
    tf.gfile.Rename(at("grename.txt"), at("grenamed.txt"))
    assert not {"remove.txt", "rename.txt", "tree", "grename.txt"} & set(os.listdir(top))
    with tf.python_io.TFRecordWriter(at("rows.tfr")) as writer:
        writer.write(b"row")
    rows = tf.data.TFRecordDataset(at("rows.tfr")).make_one_shot_iterator()
    assert sess.run(rows.get_next()) == b"row"
    name = tf.placeholder(tf.string, [])
    sess.run(tf.write_file(name, "new"), {name: at("op.txt")})
    assert sess.run(tf.read_file(name), {name: at("op.txt")}) == b"new"
    tf.summary.FileWriter(at("logs"), sess.graph).close()
    assert len(os.listdir(at("logs"))) == 2
    saver = tf.train.Saver(max_to_keep=1, sharded=top != "inside")
    saver.set_last_checkpoints_with_time([(at("ckpt", "m-0"), 0)])
    saver.save(sess, at("ckpt", "m"), global_step=1)
    assert not os.path.exists(at("ckpt", "m-0.index"))
    saver.restore(sess, tf.train.latest_checkpoint(at("ckpt")))
"""
NAMES = (
    *("open.txt", "append.txt", "low.txt", "remove.txt", "rename.txt", "tree/a/b.txt", "copy.txt"),
    *("mode.txt", "array.npy", "pathlib.txt", "gfile.txt", "gtree/a/b.txt", "gcopy.txt"),
    *("grename.txt", "rows.tfr", "op.txt", "logs/old", "ckpt/m-0.index", "ckpt/m-1.index"),
    *("ckpt/m-0.data-00000-of-00001", "ckpt/m-1.data-00000-of-00001", "ckpt/m-1.meta"),
)


def state(folder):
    return read_tree(folder), {path: path.lstat().st_mode for path in folder.rglob("*")}


def check_every_write(tmp_path, python, header=()):
    folders = ("project/inside", "project/own", "outside", "linked", "beside")
    for folder in folders:
        write(tmp_path / folder, {**dict.fromkeys(NAMES, "old"), "large.bin": "o" * (2 << 20)})
    (tmp_path / "project/data").symlink_to(tmp_path / "linked")
    places = [
        "inside",
        str(tmp_path / "project/own"),
        str(tmp_path / "outside"),
        "data",
        "../beside",
    ]
    text = rewritten(training("pass", f"import sys\nPLACES = {places}{WRITES}"), *header)
    write(tmp_path / "project", text)
    before = state(tmp_path)

    found = trace(tmp_path, {}, run=command(python=python))

    assert found.failure is None, found.output
    assert state(tmp_path) == before


@pytest.fixture
def without_landlock(monkeypatch):
    """So that the redirection alone has to keep the files whole."""
    monkeypatch.setattr(process.confine, "is_available", lambda: False)


@always
def test_each_write_is_redirected(tmp_path, without_landlock):
    check_every_write(tmp_path, PYTHON)


@bulk
def test_each_redirected_write_is_allowed_by_the_kernel(tmp_path):
    check_every_write(tmp_path, PYTHON)


@pytest.mark.tensorflow
def test_each_write_is_redirected_on_python_2(tmp_path, without_landlock):
    header = (".compat.v1", "", "tf.disable_v2_behavior()", "")
    check_every_write(tmp_path, other_python("TFHOIST_TEST_PYTHON27"), header)


@on_2
def test_each_write_of_tensorflow_2_is_redirected(tmp_path, without_landlock):
    names = ("model.keras", "m.weights.h5", "saved/saved_model.pb", "ckpt/ckpt-1.index", "op.txt")
    saved = ("saved/fingerprint.pb", "saved/variables/variables.index")
    names += ("ckpt/ckpt-2.data-00000-of-00001", "saved/variables/variables.data-00000-of-00001")
    top = write(tmp_path / "outside", dict.fromkeys((*names, *saved, "logs/old"), "old"))
    body = f"""
        import os
        at = lambda name: os.path.join({str(top)!r}, name)
        model = tf.keras.Sequential([tf.keras.Input((3,)), tf.keras.layers.Dense(1)])
        model.compile("sgd", "mse")
        model.fit(np.ones((8, 3)), np.ones(8), batch_size=2)
        model.save(at("model.keras"))
        tf.keras.models.load_model(at("model.keras"))
        model.save_weights(at("m.weights.h5"))
        model.load_weights(at("m.weights.h5"))
        state = tf.train.Checkpoint(w=tf.Variable(1.0))
        manager = tf.train.CheckpointManager(state, at("ckpt"), max_to_keep=1)
        manager.save(), manager.save()
        state.restore(manager.latest_checkpoint).assert_consumed()
        tf.saved_model.save(state, at("saved"))
        assert tf.saved_model.load(at("saved")).w == 1
        tf.summary.create_file_writer(at("logs")).close()
        assert len(os.listdir(at("logs"))) == 2
        tf.io.write_file(at("op.txt"), "new")
        assert tf.io.read_file(at("op.txt")) == "new"
    """
    before = state(top)
    found = trace(tmp_path, program(body, V2))
    assert found.failure is None, found.output
    assert state(top) == before


@pytest.mark.skipif(not confine.is_available(), reason="needs Landlock")
def test_a_shell_cannot_remove_a_file(tmp_path):
    kept = write(tmp_path / "runs", {"model.ckpt": "old"}) / "model.ckpt"
    found = trace(tmp_path, {"start.sh": f"set -e\nrm {kept}\n"}, run="sh start.sh")
    assert kept.read_text() == "old"
    assert "could not redirect" in found.failure


@bulk
def test_a_removal_outside_the_tree_is_compared(tmp_path):
    kept = write(tmp_path / "runs", {"model.ckpt": "old"}) / "model.ckpt"
    after = training("pass", f"import os\nos.remove({str(kept)!r})")
    assert_different(
        verify(tmp_path, training("pass"), after), f"only the new version removes {kept}"
    )
    assert kept.exists()


def test_large_data_is_linked_and_credentials_are_left_out(tmp_path):
    check = (
        "import os\nassert os.path.getsize('data/huge.bin') == 50 << 30\n"
        "assert os.readlink('data/huge.bin')\n"
        "assert not any(map(os.path.exists, ['.git', 'sub/.git', '../.git-credentials']))\n"
        "open('data/huge.bin', 'a')\n"
    )
    files = {"main.py": check, ".git/config": "token", "sub/.git": "x", "data/huge.bin": ""}
    write(tmp_path, {".git-credentials": "token"})
    os.truncate(write(tmp_path / "project", files) / "data/huge.bin", 50 << 30)
    found = trace(tmp_path, {}, command())
    assert "huge.bin in place, which is too large to copy" in found.failure, found.output


def test_linked_data_is_walked_like_the_real(tmp_path, monkeypatch):
    monkeypatch.setattr(tree, "MAX_ENTRIES", 3)
    files = {f"data/{kind}/{number}.txt": "" for kind in "ab" for number in range(3)}
    count = "import os\nprint('files:', sum(len(names) for _, _, names in os.walk('data')))"
    assert trace(tmp_path, {**files, "main.py": count}, command()).output == "files: 6"


@pytest.mark.parametrize(
    ("code", "limit", "sign"),
    [
        ("while True: pass", {"timeout": 1}, "ran out of time"),
        (
            "import time\nkept = b'x' * (300 << 20)\ntime.sleep(60)",
            {"max_memory": 100},
            "of memory",
        ),
    ],
    ids=["time", "memory"],
)
def test_limits(code, limit, sign, tmp_path):
    assert sign in trace(tmp_path, code, command(), **limit).failure


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupt_leaves_no_process_and_no_folder(number, tmp_path):
    child = "import subprocess, time\nsubprocess.Popen(['sleep', '99'], start_new_session=True)\n"
    write(tmp_path / "project", child + "time.sleep(99)")
    (tmp_path / "tmp").mkdir()
    launch = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from tfhoist.cli import main; main()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", launch, "trace", "--run", command()],
        cwd=tmp_path / "project",
        env={**os.environ, "TMPDIR": str(tmp_path / "tmp")},
        stderr=subprocess.PIPE,
    ) as running:
        family = []
        while running.poll() is None and not any(member.name() == "sleep" for member in family):
            time.sleep(0.2)
            family = psutil.Process(running.pid).children(recursive=True)
        running.send_signal(number)
        assert b"Traceback" not in running.stderr.read()
    assert len(family) == 3  # The warden, the program and its child.
    _, alive = psutil.wait_procs(family, timeout=5)
    assert all(member.status() == psutil.STATUS_ZOMBIE for member in alive)
    assert not os.listdir(tmp_path / "tmp")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux hands orphans to the warden")
def test_a_daemon_does_not_outlive_the_run(tmp_path):
    code = "import subprocess\nsubprocess.call('setsid sleep 99 & echo $!', shell=True)"
    assert not psutil.pid_exists(int(trace(tmp_path, code, command()).output))


def test_memory_that_forks_share_counts_once(tmp_path):
    code = (
        "import multiprocessing, time\nkept = b'x' * (100 << 20)\n"
        "pool = multiprocessing.get_context('fork').Pool(6)\ntime.sleep(1)\nprint('done')"
    )
    assert trace(tmp_path, code, command(), max_memory=400).output == "done"


@pytest.fixture
def in_shared_memory():
    if not os.access("/dev/shm", os.W_OK):
        pytest.skip("needs /dev/shm")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield write(Path(folder), {"checkpoints/best": "mine", "log.txt": "mine"})


def test_writes_to_shared_memory_are_redirected(in_shared_memory, tmp_path, without_landlock):
    code = (
        f"import os, shutil\nos.chdir({str(in_shared_memory)!r})\nshutil.rmtree('checkpoints')\n"
        f"log = {str(in_shared_memory / 'log.txt')!r}\n"
        "open(log, 'w').write('new')\nprint(open(log).read(), os.listdir('.'))"
    )
    before = state(in_shared_memory)
    assert trace(tmp_path, code, command()).output == "new ['log.txt']"
    assert state(in_shared_memory) == before


@pytest.mark.skipif(not confine.is_available(), reason="needs Landlock")
def test_a_shell_cannot_touch_shared_memory_and_semaphores_work(in_shared_memory, tmp_path):
    ask = "from tfhoist.verify.confine import can_own_mounts; exit(not can_own_mounts())"
    if subprocess.run([sys.executable, "-c", ask]).returncode:
        pytest.skip("needs a mount namespace")
    shell = f"cd {in_shared_memory}; rm -r checkpoints; echo new > log.txt"
    code = f"import multiprocessing, os\nos.system({shell!r})\nmultiprocessing.Lock()\nprint('ok')"
    before = state(in_shared_memory)
    assert trace(tmp_path, code, command()).output.endswith("Read-only file system\nok")
    assert state(in_shared_memory) == before


@pytest.mark.skipif(not confine.is_available(), reason="needs Landlock")
def test_a_gpu_driver_may_name_its_threads(tmp_path):
    code = "import os\nopen('/proc/self/task/%d/comm' % os.getpid(), 'w').write('a')\nprint('ok')"
    assert trace(tmp_path, code, command(), devices=True).output == "ok"
