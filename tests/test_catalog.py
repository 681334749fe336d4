"""What the catalog says of each symbol holds on real TensorFlow releases."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryDirectory

import derive_catalog
import pytest
from support.probing import ask

from tfhoist.catalog import ALIASES, BY_HAND, DERIVED, lookup
from tfhoist.catalog.members import ATTRIBUTES, METHODS
from tfhoist.catalog.model import BUILDING, Effect, Kind

pytestmark = pytest.mark.tensorflow

CALLABLES = [*BY_HAND.values(), *METHODS]
OLD_PYTHONS = ("TFHOIST_TEST_PYTHON27", "TFHOIST_TEST_PYTHON113")
MOVABLE = (Effect.PURE, Effect.STATEFUL, Effect.RANDOM, Effect.GATHERS)

# Ops that TensorFlow marks stateful, though nothing of them outlasts one run.
PASSING_STATE = (
    *("Assert", "CheckNumerics", "TemporaryVariable", "TensorArray"),
    *("RangeDataset", "TensorDataset", "TensorSliceDataset"),
)
BOOKKEEPING = {"cond_context", "while_context"}
# Keras 3 has no graph mode, and took tf.layers and the RNN cells with it.
GONE_FROM_2 = ("contrib.", "keras.", "layers.", "LAYER.", "MODEL.", "OPTIMIZER.")
NOT_TENSORFLOW = "hub."
# The catalog describes a traced function in eager code. The other builds an op up to 1.4 only.
BUILD_AFTER_ALL = {"TRACED.__call__", "ITERATOR.string_handle"}
# Newer releases moved these parameters, which callers pass by name or not at all.
MOVED_PARAMETERS = {
    "strings.to_number",
    "nn.sigmoid_cross_entropy_with_logits",
    "nn.softmax_cross_entropy_with_logits",
    "nn.sparse_softmax_cross_entropy_with_logits",
}


def probe(python):
    request = [[s.name, True] for s in CALLABLES] + [[s.name, False] for s in ATTRIBUTES]
    with TemporaryDirectory() as folder:
        answer = ask(python, "catalog_probe.py", request, folder)
    return answer["version"], answer["symbols"]


def calls(facts, effects):
    """Each symbol with one of these effects that the probe could call, and what it saw."""
    for symbol in CALLABLES:
        if symbol.effect in effects and "call" in facts[symbol.name]:
            yield symbol, facts[symbol.name]["call"]


def no_graph_symbols_add_no_op(facts):
    for symbol, call in calls(facts, set(Effect) - BUILDING):
        if call["second"]["ops"] and symbol.name not in BUILD_AFTER_ALL:
            yield f"{symbol.name} adds ops at each call"


def pure_symbols_add_no_state(facts):
    for symbol, call in calls(facts, [Effect.PURE]):
        for op in call["first"]["stateful"]:
            if not op.startswith(PASSING_STATE):
                yield f"{symbol.name} adds the stateful op {op}"


def movable_symbols_add_to_no_collection(facts):
    for symbol, call in calls(facts, MOVABLE):
        for collection in set(call["first"]["collections"]) - BOOKKEEPING:
            yield f"{symbol.name} adds to the collection {collection}"


def collecting_symbols_name_their_collection(facts):
    for symbol, call in calls(facts, [Effect.COLLECTS, Effect.SUMMARY]):
        if set(call["second"]["collections"]) - BOOKKEEPING != {symbol.collection}:
            yield f"{symbol.name} adds to {call['second']['collections']}"


def results_are_as_described(facts):
    expected = {Kind.TENSOR: "tensor", Kind.OPERATION: "operation", Kind.LIST: "several"}
    expected |= {Kind.TUPLE: "several", Kind.DICT: "several"}
    for symbol, call in calls(facts, MOVABLE):
        if call["result"] and call["result"] != expected.get(symbol.result, call["result"]):
            yield f"{symbol.name} returns {call['result']}, not {symbol.result.name}"
        if symbol.keeps_dtype and call.get("keeps_dtype") is False:
            yield f"{symbol.name} changes the dtype"


def parameters_are_in_their_places(facts):
    for symbol in CALLABLES:
        real = facts[symbol.name].get("parameters", [])
        needed = {name for name, _ in symbol.parameters}
        needed |= {"seed"} if symbol.effect is Effect.RANDOM else set()
        for name in needed.intersection(real):
            if symbol.position(name) != real.index(name) and symbol.name not in MOVED_PARAMETERS:
                yield f"{symbol.name} takes {name} at position {real.index(name)}"


def nearly_all_movable_symbols_were_called(facts):
    tried = [s.name for s in CALLABLES if s.effect in MOVABLE and "parameters" in facts[s.name]]
    failed = [name for name in tried if "call" not in facts[name]]
    if len(tried) < 300 or len(failed) > len(tried) * 0.05:
        yield f"of {len(tried)} symbols, catalog_samples.py has no arguments for {failed}"


CLAIMS = [
    no_graph_symbols_add_no_op,
    pure_symbols_add_no_state,
    movable_symbols_add_to_no_collection,
    collecting_symbols_name_their_collection,
    results_are_as_described,
    parameters_are_in_their_places,
    nearly_all_movable_symbols_were_called,
]


def missing_everywhere(releases):
    has_release_1 = any(version.startswith("1.") for version in releases)
    has_release_2 = any(version.startswith("2.") for version in releases)
    excused = (NOT_TENSORFLOW, *(() if has_release_1 else GONE_FROM_2))
    excused += () if has_release_2 else ("random.set_seed",)
    if not any(version.startswith(("1.4.", "1.13.")) for version in releases):
        excused += ("TABLE.init",)
    for symbol in (*CALLABLES, *ATTRIBUTES):
        exists = any(facts[symbol.name]["exists"] for facts in releases.values())
        if not exists and not symbol.name.startswith(excused):
            yield f"{symbol.name} exists in none of {', '.join(releases)}"


def test_the_catalog_holds_on_each_release_at_hand():
    """One test, so that each release is probed once however the tests are spread."""
    pythons = [os.environ.get("TFHOIST_TEST_PYTHON") or sys.executable]
    pythons += filter(None, map(os.environ.get, OLD_PYTHONS))
    with ThreadPoolExecutor(2) as pool:
        releases = dict(pool.map(probe, pythons))

    faults = list(missing_everywhere(releases))
    for version, facts in releases.items():
        faults += [f"{version}: {fault}" for claim in CLAIMS for fault in claim(facts)]

    assert not faults, "\n".join(faults)


def test_the_derived_entries_agree_with_the_registry_at_hand():
    release = derive_catalog.read_release(os.environ.get("TFHOIST_TEST_PYTHON") or sys.executable)
    ops, same = release["ops"], release["same"]
    derived = [symbol for symbol in DERIVED if symbol.name in ops]
    aliases = {name: to for name, to in ALIASES.items() if same.get(name) and to in same}

    assert len(derived) > 50
    assert len(aliases) > 300
    for symbol in derived:
        op = ops[symbol.name]
        assert derive_catalog.is_pure(op), symbol.name
        roles = [derive_catalog.role_of(given, op["inputs"]) for given in op["inputs"]]
        assert [role for _, role in symbol.parameters] in ([], roles), symbol.name
    assert not [name for name, target in aliases.items() if target not in same[name]]


@pytest.mark.parametrize(
    ("spelling", "listed"),
    [
        ("pack", "stack"),
        ("python.ops.math_ops.less", "less"),
        ("python.ops.nn_ops.relu", "nn.relu"),
        ("python.framework.constant_op.constant", "constant"),
        ("strings.to_hash_bucket_fast", "string_to_hash_bucket_fast"),
        ("debugging.assert_all_finite", "verify_tensor_all_finite"),
    ],
)
def test_other_spellings_lead_to_the_listed_function(spelling, listed):
    assert lookup(spelling) is BY_HAND[listed]
