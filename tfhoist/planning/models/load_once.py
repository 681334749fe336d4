"""Load a model once, where each round loads the same file and only reads the model.

    def handle(request):                      @functools.lru_cache(maxsize=None)
        model = load_model(MODEL_FILE)        def _load_model(model_file):
        return model.predict(request)             return load_model(model_file)

In a loop, the statement moves above it. The source cannot show that other programs leave the
file alone, so the fix is always unsafe.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.loops.repetition import Cause
from tfhoist.analysis.program import Program
from tfhoist.analysis.project.release import Mode
from tfhoist.analysis.syntax.reaching import all_bindings, all_loads
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import (
    LoopStatement,
    ancestors,
    argument,
    arguments,
    call_taking,
    is_called,
    is_load,
    is_within,
    last_name,
    literal,
    names_in,
    parent,
    root,
    start,
)
from tfhoist.catalog import models
from tfhoist.catalog.model import SCALARS, Kind
from tfhoist.planning.models.arguments import inputs_of
from tfhoist.planning.models.model_files import later_write
from tfhoist.planning.models.stored_model import StoredModel, check_helpers, stored_model
from tfhoist.planning.plans import Plan
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of, quoted

_HASHABLE = SCALARS | {Kind.SETTING}


@dataclass(eq=False)
class LoadOnce(Plan):
    model: StoredModel
    loop: ast.stmt | None = None
    """The loop above which it moves. Otherwise a function remembers the model."""
    function: Scope | None = None
    """The function that can remember it, if the project has one."""
    keys: tuple[ast.expr, ...] = ()
    """What a new function takes as arguments."""

    def summary(self) -> str:
        if self.loop:
            return "Load the model once, before the loop"
        return "Load the model on first use, and remember it with `functools.lru_cache`"


def load_once(program: Program, site: ast.Call, cause: Cause) -> LoadOnce | None:
    """None unless the site, or a call that leads to it, loads the same model each time."""
    refusal = None
    for maker in (*cause.calls, site):
        model = stored_model(program, maker) if isinstance(maker, ast.Call) else None
        if model and _is_the_same_each_time(program, model, _repeated(program, cause)):
            try:
                return _planned(program, model, cause)
            except Refusal as raised:
                refusal = raised
    if refusal:
        raise refusal
    return None


def _repeated(program: Program, cause: Cause) -> Extent:
    node = cause.entry.node if cause.entry else cause.loop
    assert node is not None
    return program.call_graph.extent(node)


def _planned(program: Program, model: StoredModel, cause: Cause) -> LoadOnce:
    prints = check_helpers(program, model)
    _check_only_read(program, model)
    _check_surroundings(program, model, cause)
    if model.path and (write := later_write(program, model.maker, model.path)):
        raise Refusal(
            "model-file-rewritten",
            f"{quoted(write)} ({place_of(write, model.maker)}) may change what is in the file "
            "after it was loaded",
        )
    plan = _hoisted(program, model, cause) or _remembered(program, model)
    file = quoted(model.path) if model.path else "the file of the weights"
    facts = [f"{file} is there before the loop"] if plan.loop and model.path else []
    facts += [f"nothing rewrites {file} while the program runs"]
    facts += ["the model keeps no state from one call to the next"]
    facts += [f"{quoted(node)} may print only once" for node in prints[:1]]
    if cause.entry and program.releases.mode(scope_of(model.maker).module) is not Mode.EAGER:
        facts += ["on TensorFlow 1 all calls come from one thread"]
    if not plan.loop and program.releases.of(scope_of(model.maker).module).major != 2:
        facts += ["the program runs on Python 3"]
    plan.assumption = f"this assumes that {', that '.join(facts[:-1])}, and that {facts[-1]}"
    return plan


def _inputs(program: Program, model: StoredModel) -> list[ast.expr]:
    return [node for call in model.calls for node in inputs_of(program, call, ("keras.",))]


def _is_the_same_each_time(program: Program, model: StoredModel, extent: Extent) -> bool:
    inputs = _inputs(program, model)
    if any(map(program.values.holds_graph_objects, inputs)):
        return False
    called = program.call_graph.called(model.maker)
    if any(program.invariance.hidden_variation(function, extent) for function in called):
        return False
    return all(_is_steady(program, node, extent, frozenset()) for node in inputs)


def _is_steady(program: Program, node: ast.expr, extent: Extent, seen: frozenset[Scope]) -> bool:
    """Like invariance, but a parameter is steady if each caller in the extent passes the same."""
    scope = scope_of(node)
    is_closed = scope.is_function and not program.complete.gap(scope)
    callers = program.complete.callers(scope) if is_closed else []
    calls = [call for call in callers if extent.holds(call.site)]
    steady: list[ast.AST] = []
    while variation := program.invariance.variation(node, extent, steady, follows=True):
        culprit = variation.culprit
        read = {name.id for name in names_in(culprit)} | {getattr(culprit, "arg", "")}
        pending = [p for p in scope.parameters if p.arg in read and p not in steady]
        if not pending or not calls or scope in seen:
            return False
        for parameter in pending:
            given = [
                call.argument_for(parameter) or scope.defaults.get(parameter) for call in calls
            ]
            is_self = parameter.arg == scope.self_name
            if not is_self and not all(
                each and _is_steady(program, each, extent, seen | {scope}) for each in given
            ):
                return False
        steady += pending
    return True


def _check_only_read(program: Program, model: StoredModel) -> None:
    try:
        carriers = program.complete.carriers([model.maker])
        for node in sorted(carriers, key=start):
            is_set_up = any(is_within(node, statement) for statement in model.set_up)
            if not is_set_up and not _is_only_read(program, node):
                use = _use_of(node)
                raise Refusal(
                    "model-may-change",
                    f"{quoted(use)} ({place_of(use, model.maker)}) may change or keep the model, "
                    "and today each round starts from a fresh copy",
                )
    except Incomplete as gap:
        raise Refusal(
            "model-may-change",
            f"tfhoist cannot see all that happens to the model: {gap} ({place_of(gap.node)})",
        ) from None
    for call in program.usage.calls_of(
        scope_of(model.maker).module, "LSTM", "GRU", "SimpleRNN", "RNN"
    ):
        if (stateful := argument(call, None, "stateful")) and literal(stateful) is not False:
            raise Refusal(
                "model-may-change",
                f"{quoted(call)} ({place_of(call, model.maker)}) keeps its state between calls, "
                "and loading the model again resets that",
            )


def _is_only_read(program: Program, node: ast.AST) -> bool:
    above = parent(node)
    match above:
        case ast.Call() if is_called(node):
            training = argument(above, 1, "training")
            return training is None or literal(training) is False
        case ast.Attribute():
            return is_load(above) and above.attr in models.READ_ONLY
        case ast.Assign():
            return all(isinstance(target, ast.Name | ast.Attribute) for target in above.targets)
        case ast.Return():
            return bool(program.complete.callers(scope_of(node)))
        case ast.Compare(ops=[ast.Is() | ast.IsNot()], comparators=[ast.Constant()]) | ast.Delete():
            return True
    call = call_taking(node)
    callees = program.calls.callees(call) if call else ()
    return bool(callees) and all(callee.parameter_for(node) for callee in callees)


def _use_of(node: ast.AST) -> ast.AST:
    above = parent(node)
    return call_taking(node) or (parent(above) if is_called(above) else above)


def _check_surroundings(program: Program, model: StoredModel, cause: Cause) -> None:
    module = scope_of(model.maker).module
    for site in (*cause.calls, model.maker):
        for _, above in ancestors(site, cause.loop):
            for item in getattr(above, "items", ()):
                manager = item.context_expr
                is_call = isinstance(manager, ast.Call)
                if program.actions.of(manager) or (
                    is_call and program.actions.is_unlisted(manager)
                ):
                    raise Refusal(
                        "model-in-context",
                        f"the model belongs to {quoted(manager)} "
                        f"({place_of(manager, model.maker)})",
                    )
    if program.releases.mode(module) is not Mode.EAGER:
        for call in program.usage.calls_of(module, "clear_session", "reset_default_graph", "Graph"):
            raise Refusal(
                "model-in-context",
                f"after {quoted(call)} ({place_of(call, model.maker)}) a model that was kept "
                "may belong to an old graph",
            )


def _hoisted(program: Program, model: StoredModel, cause: Cause) -> LoadOnce | None:
    assignment, loop = model.assignment, cause.loop
    if not assignment or not isinstance(loop, LoopStatement) or assignment not in loop.body:
        return None
    scope, target = scope_of(assignment), assignment.targets[0]
    owner, name = scope.owner_of(last_name(target)), last_name(target)
    earlier = loop.body[: loop.body.index(assignment)]
    is_guarded = any(is_within(jump, each) for jump in scope.body.exits for each in earlier)
    is_read_earlier = any(
        scope_of(load) is scope and start(load) < start(target) for load in all_loads(owner, name)
    )
    if is_guarded or is_read_earlier or all_bindings(owner, name) != [target]:
        return None
    extent = program.call_graph.extent(loop)
    names = [n for call in model.calls for n in names_in(call) if n.id != name]
    if any(program.invariance.variation(n, extent) for n in (*names, *_inputs(program, model))):
        return None
    return LoadOnce(model, loop)


def _remembered(program: Program, model: StoredModel) -> LoadOnce:
    scope = scope_of(model.maker)
    if scope.module.source.is_python2:
        raise _cannot_remember(model, "Python 2 has no `functools.lru_cache`")
    for helper in program.call_graph.called(model.maker):
        for read in program.builders.of(helper).reads:
            name = root(read)
            is_local = scope_of(name).owner_of(last_name(name)) in model.helpers
            if not is_local and not _is_fixed_global(program, read):
                raise _cannot_remember(model, f"{quoted(read)} ({place_of(read)}) may change")
    inputs = _inputs(program, model)
    keys = tuple(node for node in inputs if _is_key(program, model, node))
    own = last_name(model.assignment.targets[0]) if model.assignment else None
    for name in (name for call in model.calls for name in names_in(call)):
        is_passed = name.id == own or any(is_within(name, key) for key in keys)
        if not is_passed and not _is_fixed_global(program, name):
            raise _cannot_remember(model, f"`{name.id}` may change, and cannot be a key")
    return LoadOnce(model, function=_own_function(program, model, keys), keys=keys)


def _own_function(program: Program, model: StoredModel, keys: tuple[ast.expr, ...]) -> Scope | None:
    """The maker's function, if nothing else calls it and all its arguments can be keys."""
    called = program.call_graph.called(model.maker)
    if len(called) != 1 or model.set_up or called[0].decorators or called[0].outer is None:
        return None
    function = called[0]
    is_plain = function.outer is function.module.scope and isinstance(
        function.node, ast.FunctionDef
    )
    are_keys = all(given in keys or literal(given) is not ... for given in arguments(model.maker))
    is_private = not program.complete.gap(function) and len(program.complete.callers(function)) == 1
    return function if is_plain and are_keys and is_private else None


def _is_key(program: Program, model: StoredModel, node: ast.expr) -> bool:
    """A path is a string or a `Path`, whatever the source shows of it."""
    if isinstance(node, ast.Starred):
        return False
    is_path = node is model.path
    if isinstance(model.path, ast.Name):
        given = (callee.parameter_for(node) for callee in program.calls.callees(model.maker))
        is_path |= any(parameter and parameter.arg == model.path.id for parameter in given)
    return is_path or program.values.is_only(node, _HASHABLE)


def _is_fixed_global(program: Program, node: ast.expr) -> bool:
    if isinstance(node, ast.Attribute):
        is_stored = program.classes.stores_named(scope_of(node).module, node.attr)
        return not is_stored and _is_fixed_global(program, node.value)
    if not isinstance(node, ast.Name):
        return False
    owner = scope_of(node).owner_of(node.id)
    bindings = all_bindings(owner, node.id)
    if bindings and all(isinstance(binding, ast.alias) for binding in bindings):
        return owner.outer is None
    is_in_loop = any(isinstance(a, LoopStatement) for b in bindings for _, a in ancestors(b))
    is_changed = program.invariance.mutator(node, program.call_graph.whole(owner.module))
    is_foreign = any(scope_of(binding) is not owner for binding in bindings)
    return (
        owner.outer is None and len(bindings) < 2 and not (is_in_loop or is_changed or is_foreign)
    )


def _cannot_remember(model: StoredModel, why: str) -> Refusal:
    return Refusal("model-not-remembered", f"{quoted(model.maker)} cannot be remembered: {why}")
