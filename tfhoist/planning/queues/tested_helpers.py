"""A unit test keeps its own queue, and takes over the read of the helper that it tests.

    example = parse(queue)      ->    key, record = tf.TFRecordReader().read(queue)
                                      example = parse(record, key=key)

The helper is given the key only if nothing but such a test asks for it.
"""

from __future__ import annotations

import ast
from dataclasses import replace

from tfhoist.analysis.pipelines.model import Event, Take, is_only_parts, parts_of
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import has_unpacking, receiver
from tfhoist.analysis.values.unit_tests import is_test
from tfhoist.planning.queues.code import (
    NONE,
    Code,
    Keyword,
    Member,
    TupleOf,
    method_call,
    tf_call,
)
from tfhoist.planning.queues.conversion import Conversion
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.queues.flows import direct_target
from tfhoist.planning.queues.legality import reads_of
from tfhoist.planning.queues.plan import ListChange, assign
from tfhoist.planning.queues.signatures import passed_arguments
from tfhoist.planning.queues.wording import function_at, located
from tfhoist.planning.refusals import Refusal


def reads_of_key(conversion: Conversion, key: ast.expr) -> list[ast.AST]:
    """Those that a dataset has to provide for."""
    program, reads = conversion.program, reads_of(conversion.program, key)
    if not conversion.pipeline.test_reads:
        return reads
    return [read for read in reads if not is_test(program.classes, scope_of(read))]


def keep_key_for_tests(helper: Draft, take: Take) -> None:
    """Add an optional parameter for a key that the helper stores, and that only tests read."""
    target, change = direct_target(take.node), helper.changes.parameters
    if not isinstance(target, ast.Tuple | ast.List) or not reads_of(helper.program, target.elts[0]):
        return
    function, name = helper.scope.node, helper.local("key", "record_key")
    assert isinstance(function, ast.FunctionDef) and change
    if function.args.vararg:
        raise Refusal("helper-cannot-change", f"{function_at(helper.scope)} has no room for a key")
    helper.changes.parameters = replace(change, appended=(Keyword(name, NONE),))
    helper.emit(take.step, name, [assign(helper.code(target.elts[0]), name)])
    helper.conversion.test_keys[helper.scope] = name


def read_in_test(conversion: Conversion, take: Take) -> None:
    helper, step = take.frame, take.frame.caller
    site, readers = helper.call and helper.call.site, parts_of(take.reader)
    given = [
        node
        for node in passed_arguments(helper).values()
        if step and is_only_parts(step.frame.values.get(node))
    ]
    is_plain = isinstance(site, ast.Call) and not has_unpacking(site) and len(given) == 1
    is_own = len(readers) == 1 and readers[0].frame is helper and not take.puts
    is_direct = step and is_test(conversion.program.classes, step.frame.scope)
    if not (is_plain and is_own and is_direct and helper.scope in conversion.record_takers):
        raise Refusal(
            "helper-has-other-callers",
            f"{function_at(helper.scope)} would have to change, but a unit test gives it a queue "
            f"of its own in {located(site or take.node)}",
        )
    assert step and isinstance(site, ast.Call)
    test, key = Draft(conversion, step.frame), conversion.test_keys.get(helper.scope)
    test.check_unconditional(site)
    conversion.adapt(helper)
    reader, record = test.local("reader", "record_reader"), test.local("record", "one_record")
    own_key = test.local("key", "record_key") if key else test.local("_", "unused_key")
    lines = [
        assign(reader, _reader(test, readers[0], site)),
        assign(TupleOf((own_key, record)), method_call(reader, "read", test.code(given[0]))),
    ]
    test.emit(step, record, lines)
    if given[0] not in site.args:
        raise Refusal("helper-cannot-change", f"{located(site)} passes its queue by a keyword")
    test.substitute(given[0], record)
    if key:
        test.changes.arguments[site] = ListChange(frozenset(), appended=(Keyword(key, own_key),))


def _reader(test: Draft, reader: Event, site: ast.Call) -> Code:
    """The helper's reader, as the test can write it."""
    step, module = reader.frame.caller, receiver(site)
    assert step
    options: dict[str, Code] = {}
    for name, value in reader.args.items():
        constant = test.conversion.constants.get(value.node)
        is_named = constant and module and not reader.frame.scope.owner_class
        if is_named and constant and module:
            options[name] = Member(test.code(module), constant.name)
        else:
            options[name] = test.spell(value, step, reader)
    return tf_call(reader.name, **options)
