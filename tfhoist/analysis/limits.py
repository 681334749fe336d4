"""Each cap on the analysis, and what is answered past it.

A cap may cost a finding or a fix. It never makes a fix safe that would be refused without it.
"""

CALLERS = 16
"""Callers whose arguments a parameter is read from. Past it, the parameter may be anything."""

SAMPLED_CALLERS = 2
"""Callers that are still read past `CALLERS`, for evidence of what the parameter is."""

METHOD_READS = 40
"""Uses of a method's name that are resolved. Past it, the list of callers is incomplete."""

CARRIERS = 400
"""Expressions that one value is followed to. Past it, the list of its uses is incomplete."""

ORIGINS = 24
"""Objects that one expression may be. Past it, it may be any object."""

SUMMARY_CALLS = 3
"""Levels of calls in which a summary is looked for. Past it, `merge_all()` may find none."""

NESTED_QUESTIONS = 200
"""Questions that the solver has open on the stack. Past it, they wait in a queue."""


OPTION_DEPTH = 8
"""Steps back from a value to its sources. Past it, the value is not taken to have few values."""
