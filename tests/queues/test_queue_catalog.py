"""What tfhoist/catalog/queues.py says of the queue API holds on a real TensorFlow."""

import json
import shutil
from pathlib import Path

import pytest

from tfhoist.catalog import queues

pytestmark = pytest.mark.tensorflow

ONLY_IN_CONTRIB = {"prefetch_queue", "bucket_by_sequence_length", "DatasetDataProvider"}


@pytest.fixture(scope="module")
def facts(runner, tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalog")
    names = {
        "signatures": list(queues.SIGNATURES),
        "others": [*queues.OTHER_QUEUES, *queues.MANAGED_SESSIONS, *queues.HARMLESS_CONTEXTS],
        "rowwise": list(queues.ROWWISE),
        "stateless": list(queues.STATELESS),
        "list": list(queues.GIVES_LIST),
    }
    (folder / "names.json").write_text(json.dumps(names))
    shutil.copy(Path(__file__).with_name("catalog_probe.py"), folder)
    (run,) = runner.run(folder / "catalog_probe.py", [0])
    assert run.error is None, run.error
    return json.loads(run.stdout.splitlines()[-1])


def test_the_parameters_stand_in_that_order(facts, runner):
    wrong = {
        name: found
        for name, found in facts["parameters"].items()
        if found or runner.major == "1" or name not in ONLY_IN_CONTRIB
        if tuple(found or ())[: len(queues.SIGNATURES[name])] != queues.SIGNATURES[name]
    }

    assert not wrong


def test_the_other_names_exist(facts, runner):
    if runner.major != "1":
        pytest.skip("most of them went with tf.contrib")

    assert [name for name, exists in facts["exists"].items() if not exists] == []


@pytest.mark.parametrize("trait", ["rowwise", "stateless", "list"])
def test_each_listed_op_has_its_trait(facts, trait):
    assert facts[trait]
    assert [name for name, holds in facts[trait].items() if not holds] == []


def test_sparse_and_dense_results_are_told_apart(facts):
    for name, is_sparse in facts["sparse"].items():
        assert bool(queues.MAKES_SPARSE.search(name)) == is_sparse, name
        assert bool(queues.MAKES_DENSE.search(name)) != is_sparse, name


def test_random_ops_and_tables_are_recognised(facts):
    assert facts["random"]
    assert facts["tables"]
    assert all(map(queues.RANDOM.search, facts["random"]))
    assert all(map(queues.MAKES_TABLE.search, facts["tables"]))
