"""Make a generator of the function that a thread ran, and take away what started the thread.

def start(self, sess):                              def generate_examples(self):
    rows = load(self.path)                              rows = load(self.path)
    def loop():                               ->        for row in rows:
        for row in rows:                                    yield row
            sess.run(self.put, {self.row: row})
    Thread(target=loop).start()
"""

from __future__ import annotations

import ast
import re

from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.pipelines.model import Put
from tfhoist.analysis.syntax.reaching import all_bindings, all_loads, loads_of
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import (
    arguments,
    dotted,
    literal,
    parent,
    receiver,
    start,
    statement_of,
)
from tfhoist.analysis.values.classes import is_self
from tfhoist.planning.queues.code import (
    Code,
    Identifier,
    LiteralValue,
    Member,
    NewName,
    OldName,
    builtin_call,
    call,
    conditional,
    formula,
    together,
)
from tfhoist.planning.queues.draft import Draft, drafts_of, drop_everywhere
from tfhoist.planning.queues.legality import reads_of
from tfhoist.planning.queues.plan import ListChange
from tfhoist.planning.queues.producer_threads import ProducerThread
from tfhoist.planning.queues.reused_arrays import is_reused, numpy_name
from tfhoist.planning.queues.signatures import has_plain_header
from tfhoist.planning.queues.thread_bases import drop_thread_base
from tfhoist.planning.queues.wording import function_at, located
from tfhoist.planning.refusals import Refusal

_ABOUT_QUEUES = re.compile("thread|queue|^start", re.IGNORECASE)


def no_generator(put: Put, producer: ProducerThread, cause: str) -> Refusal:
    return Refusal(
        "queue-fed-from-python",
        f"{located(put.node)} is fed by {function_at(producer.function)}, which would become a "
        f"generator, but {cause}",
    )


class GeneratorFunction:
    def __init__(self, draft: Draft, put: Put, producer: ProducerThread) -> None:
        self._draft, self._put, self._producer = draft, put, producer
        self._conversion, self._program = draft.conversion, draft.program
        self._starter = scope_of(producer.thread)

    def written(self, is_sparse: list[bool]) -> Code:
        """Change the functions, and return what the dataset calls for its examples."""
        producer, function = self._producer, self._producer.function
        self._yield_feeds([True] if producer.listed else is_sparse)
        for statement in producer.needless:
            loop = parent(statement)
            is_emptied = isinstance(loop, ast.For) and set(loop.body) <= set(producer.needless)
            drop_everywhere(self._conversion, statement_of(loop) if is_emptied else statement)
        for join in producer.joins:
            for draft in drafts_of(self._conversion, scope_of(join)):
                draft.changes.arguments[join] = ListChange(frozenset(join.args))
        idle = [p for p in producer.arguments if all(map(producer.accounts_for, loads_of(p)))]
        if function.outer is self._starter and self._starter not in self._draft.scope.enclosing():
            return self._from_starter(idle)
        for draft in drafts_of(self._conversion, function):
            draft.changes.parameters = ListChange(frozenset(idle)) if idle else None
        given = [self._late(value) for p, value in producer.arguments.items() if p not in idle]
        self._check_target()
        self._drop_idle_starter()
        if producer.is_repeated and function.owner_class:
            drop_thread_base(self._conversion, function.owner_class)
        return self._calling(function, given)

    def _refusal(self, cause: str) -> Refusal:
        return no_generator(self._put, self._producer, cause)

    def _yield_feeds(self, are_tuples: list[bool]) -> None:
        for draft in drafts_of(self._conversion, self._producer.function):
            for feed in self._producer.feeds:
                pairs = zip(feed.values, are_tuples, strict=True)
                values = [self._yielded(draft, feed.run, *pair) for pair in pairs]
                if rider := self._conversion.rider:
                    extra = self._yielded(draft, feed.run, rider.feeds[feed.run].values[0], False)
                    test = draft.code(rider.guard) if rider.guard else None
                    values.append(conditional(test, extra, LiteralValue(0)) if test else extra)
                draft.substitute(feed.run, formula("yield values", values=together(values)))

    def _yielded(self, draft: Draft, run: ast.Call, value: ast.expr, is_tuple: bool) -> Code:
        """A feed was copied at once. A dataset may keep the very array until its batch is full."""
        code = draft.code(value)
        if not is_reused(value, run):
            is_whole = not is_tuple or isinstance(value, ast.Tuple)
            return code if is_whole else builtin_call("tuple", code)
        if not (numpy := numpy_name(draft.scope)):
            raise self._refusal(f"{located(value)} is changed after it is fed, and needs a copy")
        copy = Member(OldName(numpy), "array")
        return (
            builtin_call("tuple", builtin_call("map", copy, code)) if is_tuple else call(copy, code)
        )

    def _calling(self, function: Scope, given: list[Code]) -> Code:
        name, own = self._name(function), self._draft.scope.self_name
        target: Code = name
        if function.owner_class and own:
            target = Member(OldName(own), name if isinstance(name, NewName) else name.id)
        if not given and (function.owner_class or start(function.node) < start(self._put.node)):
            return target
        return formula("lambda: started", started=call(target, *given))

    def _name(self, function: Scope) -> Identifier:
        """No other code uses the function, so it need not go on being named for a thread."""
        assert function.outer
        namesakes = self._program.project.functions_named(function.module, function.name)
        is_lone = namesakes == [function] and has_plain_header(function)
        if not is_lone or not _ABOUT_QUEUES.search(function.name):
            return OldName(function.name)
        privacy = "_" * function.name.startswith("_")
        wishes = (f"{privacy}generate_examples", f"{privacy}example_generator")
        name = NewName(function.outer, function, wishes, is_attribute=bool(function.owner_class))
        for draft in drafts_of(self._conversion, function):
            draft.changes.name = name
        return name

    def _is_own_method(self, function: Scope) -> bool:
        scope = self._draft.scope
        return bool(scope.self_name and function.self_name) and function.outer is scope.outer

    def _check_target(self) -> None:
        target = self._producer.target
        function = self._producer.function
        if isinstance(target, ast.Name):
            is_in_reach = self._late(target) == OldName(function.name)
        else:
            is_own = isinstance(target, ast.Attribute) and is_self(target.value)
            is_in_reach = is_own and self._is_own_method(function)
        if not is_in_reach:
            raise self._refusal("that function is not available where the dataset would be built")

    def _late(self, node: ast.expr) -> Code:
        """What the thread was given, read when the first batch is asked for."""
        if literal(node) is not ...:
            return self._draft.code(node)
        if isinstance(node, ast.Name):
            owner = scope_of(node).owner_of(node.id)
            is_same = self._draft.scope.owner_of(node.id) is owner
            if is_same and len(all_bindings(owner, node.id)) == 1:
                return OldName(node.id)
        raise self._refusal(f"{located(node)} is not available where the dataset would be built")

    def _from_starter(self, idle: list[ast.arg]) -> Code:
        """A method that loads the data, and starts a nested function on it, takes over its body."""
        starter, inner = self._starter, self._producer.function
        assert isinstance(starter.node, ast.FunctionDef)
        staying = [line for line in starter.node.body if not self._conversion.is_gone(line)]
        unused = [
            p for p in starter.positional[1:] if all(map(self._goes, all_loads(starter, p.arg)))
        ]
        calls = self._plain_calls()
        is_simple = staying[-1:] == [inner.node] and idle == inner.parameters
        is_simple = is_simple and not (inner.body.outer_names or starter.body.results)
        is_free = self._is_own_method(starter) and unused == starter.parameters[1:]
        if not (is_simple and is_free and calls and has_plain_header(starter)):
            raise self._refusal("that function is not available where the dataset would be built")
        self._conversion.assumptions.append(
            f"{function_at(starter)} may run as late as the first batch is taken"
        )
        for statement in calls:
            drop_everywhere(self._conversion, statement)
        for draft in drafts_of(self._conversion, starter):
            draft.changes.parameters = ListChange(frozenset(unused))
            draft.changes.inlined = inner.name
        return self._calling(starter, [])

    def _goes(self, node: ast.AST) -> bool:
        return self._producer.accounts_for(node) or self._conversion.is_gone(node)

    def _plain_calls(self) -> list[ast.stmt]:
        """The calls of the starter, if all are statements that do nothing else."""
        sites = self._starter_sites()
        for site in sites:
            if not isinstance(site, ast.Call) or not isinstance(parent(site), ast.Expr):
                return []
            parts = (receiver(site) or site.func, *arguments(site))
            is_plain = all(dotted(part) or literal(part) is not ... for part in parts)
            if not is_plain or len(self._program.calls.callees(site)) > 1:
                return []
        return [*map(statement_of, sites)]

    def _starter_sites(self) -> list[ast.AST]:
        """All of them, or none."""
        program, starter = self._program, self._starter
        try:
            return [call.site for call in program.complete.callers(starter)]
        except Incomplete:
            is_own = starter.owner_class is self._producer.function.owner_class
            if not (self._producer.is_repeated and is_own) or starter.decorators:
                return []
        # `Thread` calls no method but `run`, so the uses of the name are all the calls there are.
        sites = [parent(u) for u in program.project.attributes_named(starter.module, starter.name)]
        are_own = all(
            [call.function for call in program.calls.callees(site)] == [starter] for site in sites
        )
        is_named = any(program.usage.strings(starter.module, starter.name))
        return sites if are_own and not is_named else []

    def _drop_idle_starter(self) -> None:
        """A function that did nothing but start the thread goes, with its calls."""
        node = self._starter.node
        if not isinstance(node, ast.FunctionDef) or not all(map(self._is_idle, node.body)):
            return
        calls = self._plain_calls()
        for statement in (*calls, node) if calls else ():
            drop_everywhere(self._conversion, statement)
        returned = [line.value for line in node.body if isinstance(line, ast.Return)]
        for threads in returned if calls else ():
            if isinstance(threads, ast.Attribute):
                self._drop_unread_list(threads)

    def _is_idle(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Expr(ast.Constant()) | ast.Assign([ast.Name()], ast.List([])):
                return True
            case ast.Return(result):
                return result is None or bool(dotted(result))
            case ast.Assign([ast.Attribute() as kept], ast.Name()):
                return all(map(self._goes, reads_of(self._program, kept)))
        return self._conversion.is_gone(statement)

    def _drop_unread_list(self, threads: ast.Attribute) -> None:
        """The `self.threads = []` of a constructor."""
        cls = self._starter.owner_class
        if not cls or not all(map(self._goes, reads_of(self._program, threads))):
            return
        for store in self._program.classes.stores(cls, threads.attr):
            match statement := parent(store):
                case ast.Assign([_], ast.List([])):
                    drop_everywhere(self._conversion, statement)
