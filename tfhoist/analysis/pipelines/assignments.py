"""Assignments during a walk."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from tfhoist.analysis.pipelines.model import (
    Either,
    Entries,
    Items,
    Val,
    What,
    known_items,
    marks_of,
    merged,
    options,
    parts_of,
    takes_of,
)

if TYPE_CHECKING:
    from tfhoist.analysis.pipelines.expressions import Evaluator
    from tfhoist.analysis.pipelines.walker import Walker


class Assigner:
    def __init__(self, walker: Walker, evaluator: Evaluator) -> None:
        self._walker, self._evaluator = walker, evaluator

    def store(self, holder: Entries, key: Val | None, value: Val) -> None:
        if key and key.constant is not ...:
            self._set(holder, key.constant, value)
        elif key is None and isinstance(value, Entries):
            holder.entries.update(value.entries)
            holder.is_open |= value.is_open
        else:
            holder.is_open = True
            holder.entries[object()] = (
                value if key else self._evaluator.sample(value.node or ast.Pass(), value)
            )

    def _set(self, holder: Entries, key: object, value: Val) -> None:
        path, old = self._walker.step.path, holder.entries.get(key)
        fresh = [branch for branch in path if branch not in holder.paths.get(key, ())]
        if old and fresh:
            step, side = fresh[-1]
            test = self._walker.test_of(step) if len(fresh) == 1 else None
            value = merged(value, old, test) if side else merged(old, value, test)
        holder.entries[key], holder.paths[key] = value, path

    def assign(self, target: ast.expr, value: Val) -> None:
        walker = self._walker
        frame = walker.step.frame
        frame.values[target] = value
        if isinstance(target, ast.Name | ast.Attribute) and (parts := parts_of(value)):
            walker.holders.append((target, parts))
        match target:
            case ast.Name() if target.id in frame.scope.body.outer_names:
                walker.note(What.STORE, target, marks_of(value))
                owner = frame.scope.owner_of(target.id)
                home = walker.latest.get(owner) or walker.module(owner.module)
                home.names[target.id] = frame.names[target.id] = value
            case ast.Name():
                frame.names[target.id] = value
            case ast.Starred():
                self.assign(target.value, self._evaluator.listed(target, [value], is_open=True))
            case ast.Tuple() | ast.List():
                for index, element in enumerate(target.elts):
                    self.assign(element, self._unpacked(target, index, value))
            case ast.Attribute() | ast.Subscript():
                self._assign_member(target, value)

    def _unpacked(self, target: ast.Tuple | ast.List, index: int, value: Val) -> Val:
        if isinstance(value, Either) and len(sides := options(value)) == 2:
            first, second = (self._unpacked(target, index, side) for side in sides)
            return merged(first, second, value.test)
        is_starred = any(isinstance(element, ast.Starred) for element in target.elts)
        if len(items := known_items(value)) == len(target.elts) and not is_starred:
            return items[index]
        return self._evaluator.sample(target.elts[index], value)

    def _assign_member(self, target: ast.Attribute | ast.Subscript, value: Val) -> None:
        holder = self._evaluator.value(target.value, is_owner=True)
        if takes_of(value) or not parts_of(value):
            stored = self._walker.note(What.STORE, target, marks_of(value))
            stored.args["holder"] = holder
        if isinstance(holder, Entries) and isinstance(target, ast.Attribute):
            self._set(holder, target.attr, value)
        elif isinstance(holder, Entries) and isinstance(target, ast.Subscript):
            self.store(holder, self._evaluator.value(target.slice), value)
        elif isinstance(holder, Items) and isinstance(target, ast.Subscript):
            index = self._evaluator.value(target.slice).constant
            if isinstance(index, int) and not holder.is_open and 0 <= index < len(holder.items):
                holder.items[index] = value
            else:
                holder.items.append(value)
                holder.is_open = True
        else:
            self._evaluator.misuse(target, value)
            holder.marks |= marks_of(value)
