"""The two walks over a graph that the analysis needs."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item", bound=Hashable)


def connected(items: Iterable[Item], links: Iterable[tuple[Item, Item]]) -> list[list[Item]]:
    """The groups, each in the order of the items. A link to something else is ignored."""
    groups = {item: [item] for item in items}
    for one, other in links:
        if one in groups and other in groups and groups[one] is not groups[other]:
            smaller, larger = sorted((groups[one], groups[other]), key=len)
            larger += smaller
            groups.update((member, larger) for member in smaller)
    ordered: dict[int, list[Item]] = {}
    for item, group in groups.items():
        ordered.setdefault(id(group), []).append(item)
    return list(ordered.values())


def reachable(first: Iterable[Item], following: Callable[[Item], Iterable[Item]]) -> list[Item]:
    """The first items and all that follow from them, breadth first."""
    return list(each_reachable(first, following))


def each_reachable(
    first: Iterable[Item], following: Callable[[Item], Iterable[Item]]
) -> Iterator[Item]:
    """The same, for a search that may stop early: nothing is followed before it is needed."""
    found = list(dict.fromkeys(first))
    seen = set(found)
    yield from tuple(found)
    for item in found:
        for other in following(item):
            if other not in seen:
                seen.add(other)
                found.append(other)
                yield other
