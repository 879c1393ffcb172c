"""A section's results, and their Markdown."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .measure import Figures

Row = list[str]


@dataclass
class Findings:
    tables: dict[str, list[Row]] = field(default_factory=dict)
    """By name. The first row is the header."""
    goals: list[Row] = field(default_factory=list)
    figures: Figures = field(default_factory=dict)
    """What the tables were made from, unrounded."""

    def add_row(self, table: str, cells: Mapping[str, object]) -> None:
        rows = self.tables.setdefault(table, [list(cells)])
        rows.append([show(cells[column]) for column in rows[0]])

    def at_least(self, what: str, goal: float, measured: float) -> None:
        self.goals.append([what, f"≥ {show(goal)}", show(measured), _verdict(measured >= goal)])

    def at_most(self, what: str, goal: float, measured: float) -> None:
        self.goals.append([what, f"≤ {show(goal)}", show(measured), _verdict(measured <= goal)])


def _verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def show(value: object) -> str:
    """Counts in full, and measurements to three digits."""
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        rounded = float(f"{value:.3g}")
        return f"{rounded:,.0f}" if abs(rounded) >= 100 else f"{rounded:g}"
    return "" if value is None else str(value)


def markdown(rows: Sequence[Row]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in rows]
    return "\n".join([lines[0], "|" + "---|" * len(rows[0]), *lines[1:]])


def fill_page(page: str, tables: Mapping[str, Sequence[Row]]) -> str:
    """Replaces the table that follows each `<!-- table: NAME -->`. Those with no new figures stay."""

    def replace(found: re.Match[str]) -> str:
        name = found["name"]
        return f"<!-- table: {name} -->\n{markdown(tables[name])}\n" if name in tables else found[0]

    return re.sub(r"<!-- table: (?P<name>[\w-]+) -->\n(\|.*\n)*", replace, page)
