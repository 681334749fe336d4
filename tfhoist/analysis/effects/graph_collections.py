"""Which calls read a graph's collections, and which add to them.

tf.summary.scalar("loss", loss, collections=["train"])    # adds to {"train"}
tf.summary.merge_all("train")                             # reads {"train"}
tf.get_collection(options.key)                            # reads {ANY_COLLECTION}
"""

from __future__ import annotations

import ast

from tfhoist import catalog
from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.effects.summaries import Build, Summaries
from tfhoist.analysis.effects.symbols import Symbols
from tfhoist.analysis.effects.usage import Usage
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.scopes import Module, scope_of
from tfhoist.analysis.syntax.tree import argument, last_name, parent
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.catalog import framework, hidden_inputs, models
from tfhoist.catalog.framework import ANY_COLLECTION
from tfhoist.catalog.model import Effect, Kind, Trait, has_trait

_MAKES_VARIABLES = (Effect.STATE, Effect.MODEL, Effect.SHARED, Effect.REAPPLIES, Effect.UNLISTED)
_READING = (Effect.LOOKUP, Effect.GATHERS)
_GRAPH_KEYS = {"global_variables": framework.VARIABLES, "table_initializers": framework.TABLES}


class Collections:
    def __init__(
        self, values: ValueAnalysis, symbols: Symbols, usage: Usage, summaries: Summaries
    ) -> None:
        self._values = values
        self._symbols = symbols
        self._usage = usage
        self._summaries = summaries

    def read_by(self, call: ast.AST) -> list[str]:
        """The collections on whose present contents the call's result depends."""
        symbol = self._symbols.of(call)
        if not symbol or not symbol.collection:
            return []
        if symbol.effect not in _READING and Trait.TRAINS not in symbol.traits:
            return []
        assert isinstance(call, ast.Call)
        listed = argument(call, symbol.position("var_list"), "var_list")
        if listed and not self._values.kinds(listed) & {Kind.NONE}:
            return []
        key = self.key_of(call)
        return self._names(key) if key else symbol.collection.split()

    def key_of(self, call: ast.Call) -> ast.expr | None:
        """The argument that names the collection to read."""
        symbol = self._symbols.of(call)
        is_named = symbol and (symbol.position("key") == 0 or symbol.collection == ANY_COLLECTION)
        return argument(call, 0, "key", "name") if is_named else None

    def holding(self, build: Build) -> list[str]:
        """The collections to which a call adds the very ops that it builds, or is given."""
        node, (effect, symbol) = build
        if effect is Effect.REAPPLIES:
            return [framework.UPDATE_OPS]
        if has_trait(symbol, Trait.TRAINS):
            return [framework.TRAIN_OP]
        if not symbol or not symbol.collection or effect in _READING:
            return []
        assert isinstance(node, ast.Call)
        if symbol.collection == ANY_COLLECTION:
            is_named = last_name(node.func).startswith("add_to_")
            key = argument(node, 0, "name", "names") if is_named else None
        else:
            position = symbol.position("collections")
            key = argument(node, position, "collections", "loss_collection", "updates_collections")
        return self._names(key) if key else [symbol.collection]

    def changer(self, reader: ast.AST, extent: Extent) -> ast.AST | None:
        """A call in the extent that may change a collection that this call reads."""
        names = self.read_by(reader)
        if not names:
            return None
        for build in self._summaries.each_tensorflow_call(extent):
            effect, symbol = build.action
            is_iterator = symbol and symbol.result in (Kind.ITERATOR, Kind.DATASET)
            if (effect in _MAKES_VARIABLES and not is_iterator) or _meet(
                self.holding(build), names
            ):
                return build.node
        return self.unseen_changer(reader, extent) or self.first_training(reader, extent)

    def first_training(self, reader: ast.AST, extent: Extent) -> ast.AST | None:
        """Keras makes its optimizer's Variables when a model is first trained."""
        module = scope_of(reader).module
        has_keras = self._usage.of(module, "keras") or self._usage.imports(module, "keras")
        has_keras = has_keras or self._usage.of(module, "Model", "Sequential", "load_model")
        found = self._usage.of(module, *sorted(models.TRAINING)) if has_keras else []
        return next(filter(extent.holds, found), None)

    def unseen_changer(self, reader: ast.AST, extent: Extent) -> ast.AST | None:
        """What in the extent may change what the reader gets, without adding to its collection."""
        module = scope_of(reader).module
        found = self._usage.of(module, *hidden_inputs.SHRINK_COLLECTIONS)
        if self._symbols.name(reader) == "train.Saver":
            found += self._usage.of(module, *hidden_inputs.ADD_SAVEABLES)
        return next((n for n in found if extent.holds(n) or self._is_kept_open(n, reader)), None)

    def _is_kept_open(self, function: ast.expr, reader: ast.AST) -> bool:
        """Whoever keeps the list from `get_collection_ref` can change it at any time."""
        call = parent(function)
        if last_name(function) != "get_collection_ref" or not isinstance(call, ast.Call):
            return False
        key = argument(call, 0, "key", "name")
        is_same = key is None or _meet(self._names(key), self.read_by(reader))
        return is_same and not isinstance(parent(call), ast.Attribute | ast.Subscript)

    def readers(self, module: Module, names: list[str]) -> list[ast.expr]:
        """All that may read one of these collections, in one process with the module."""
        reading = [s for s in catalog.FUNCTIONS.values() if s.effect in _READING and s.collection]
        spelled = dict.fromkeys(symbol.name.rpartition(".")[2] for symbol in reading)
        found: list[ast.expr] = []
        for call in self._usage.calls_of(module, *spelled):
            # A method of an object of unknown kind has no symbol.
            read = self.read_by(call) if self._symbols.of(call) else [ANY_COLLECTION]
            found += [call] if _meet(read, names) else []
        for name in names:
            found += self._usage.of(module, *hidden_inputs.SILENT_READERS.get(name, ()))
        return found

    def _names(self, key: ast.expr) -> list[str]:
        key = followed(key)
        if isinstance(key, ast.List | ast.Tuple):
            return [name for part in key.elts for name in self._names(part)]
        if isinstance(key, ast.Constant):
            return [] if key.value is None else [str(key.value)]
        names = []
        for value in self._values.of(key):
            is_standard = value.kind is Kind.TENSORFLOW and "GraphKeys." in value.ref
            name = value.ref.rpartition(".")[2].lower() if is_standard else ANY_COLLECTION
            names.append(_GRAPH_KEYS.get(name, name))
        return names


def _meet(some: list[str], others: list[str]) -> bool:
    is_any = ANY_COLLECTION in (*some, *others)
    return bool(some and others) and (is_any or not set(some).isdisjoint(others))
