"""`tfhoist explain`."""

import sys
from typing import Annotated

import typer

from tfhoist.errors import TfhoistError


def explain(
    rule: Annotated[
        str | None, typer.Argument(help="A rule's name. By default, list them.")
    ] = None,
) -> None:
    """List the rules, or explain one with an example."""
    from tfhoist.rules.reference import RULES

    rules = {known.name: known for known in RULES}
    if rule is None:
        width = max(map(len, rules))
        print("\n".join(f"{name:<{width}}  {known.summary}" for name, known in rules.items()))
    elif rule not in rules:
        from difflib import get_close_matches

        nearest = get_close_matches(rule.lower(), list(rules), n=1, cutoff=0.5)
        hint = f"did you mean {nearest[0]!r}?" if nearest else "`tfhoist explain` lists them"
        raise TfhoistError(f"unknown rule {rule!r}; {hint}")
    elif sys.stdout.isatty():
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(rules[rule].page()))
    else:
        print(rules[rule].page(), end="")
