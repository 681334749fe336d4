"""Errors that are handed to a Coordinator only to come back from its `join`.

    except Exception as e:                     except tf.errors.OutOfRangeError:
        coord.request_stop(e)            ->        pass
    coord.join(threads)

A Coordinator raises each error again, but for the one that ends the input.
"""

from __future__ import annotations

import ast
import re
from itertools import takewhile

from tfhoist.analysis.syntax.tree import arguments, block_of, dotted, is_within, parent
from tfhoist.rewrites.editor import Editor
from tfhoist.sources.edits import line_end

_EXCUSE = re.compile(r":\s*# pylint: disable=broad-except\s*$")


def relaying_handler(
    stop: ast.Call, stops: list[ast.Call], joins: list[ast.Call], idle: list[ast.AST]
) -> ast.ExceptHandler | None:
    """The handler of a stop, if only `idle` statements run that the error would now skip."""
    handler = parent(parent(stop))
    if not isinstance(handler, ast.ExceptHandler) or handler.body[1:]:
        return None
    block = parent(handler)
    assert isinstance(block, ast.Try)
    is_relayed = [ast.unparse(given) for given in arguments(stop)] == [handler.name]
    catches_all = handler.type is not None and dotted(handler.type) == "Exception"
    # A Coordinator that has stopped ignores errors.
    is_late = any(is_within(other, statement) for other in stops for statement in block.body)
    if not is_relayed or not catches_all or is_late or handler is not block.handlers[-1]:
        return None
    last = takewhile(idle.__contains__, reversed(block.finalbody))
    following = takewhile(idle.__contains__, block_of(block)[block_of(block).index(block) + 1 :])
    own = {parent(join) for join in joins if any(is_within(join, s) for s in block.finalbody)}
    is_joined = own <= {*last} if own else not {*following}.isdisjoint(map(parent, joins))
    return handler if is_joined else None


def catch_only_the_end(editor: Editor, handler: ast.ExceptHandler, package: str) -> None:
    block, span, text = parent(handler), editor.module.span, editor.module.source.text
    assert isinstance(block, ast.Try)
    assert handler.type
    error = f"{package}.errors.OutOfRangeError"
    if any(other.type and dotted(other.type) == error for other in block.handlers):
        first, last = span(handler)
        editor.substitute_span(text.rfind("\n", 0, first), line_end(text, last), "")
        return
    first, last = span(handler.type)
    colon, rest = text.index(":", last), editor.module.source.spelling(last, line_end(text, last))
    if _EXCUSE.search(rest):
        editor.substitute_span(first, line_end(text, last), f"{error}:")
    else:
        editor.substitute_span(first, colon, error)
    editor.remove(handler.body[0])
