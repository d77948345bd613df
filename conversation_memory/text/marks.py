"""Marks say what sort of word or layout a text holds. They come free with its terms, and spare slower tests.

No term starts with "#", so terms and marks can share a set. `words/en/terms.toml` gives each mark its words.
"""

FIGURE, YEAR, DATE, MONEY, WHEN = "#figure", "#year", "#date", "#money", "#when"
SELF, STANCE, LIKING, NEGATION, ORIGIN = "#self", "#stance", "#liking", "#negation", "#origin"
FUTURE, REASON, CONDITION = "#future", "#reason", "#condition"
CHANGE, REPLACES, AMENDS = "#change", "#replaces", "#amends"
CODE, TABLE, LIST = "#code", "#table", "#list"

VALUES = frozenset({MONEY, FIGURE, YEAR, DATE})
CHANGES = frozenset({CHANGE, REPLACES, AMENDS})
LAYOUTS = frozenset({CODE, TABLE, LIST})
ALL = VALUES | CHANGES | LAYOUTS | {WHEN, SELF, STANCE, LIKING, NEGATION, ORIGIN, FUTURE, REASON, CONDITION}
