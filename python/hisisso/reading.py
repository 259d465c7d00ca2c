"""How a table was read, for the command and the report to show."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from .estimation.problem import Problem
from .model.inputs import leaves_of
from .tables.cells import is_text
from .tables.columns import Columns
from .units import Unit

_WITH_UNITS = ("target", "transferred", "features")


@dataclass(frozen=True)
class Roles:
    """A line about the table, and its columns' names by role and unit."""

    headline: str
    groups: dict[tuple[str, str], list[str]]

    @classmethod
    def of(
        cls,
        table: Columns,
        used: Iterable[tuple[str, str, Unit | None]],
        reasons: Mapping[str, str],
    ) -> Self:
        """`used` has a role, a name and a unit. `reasons` say why other columns are not used."""
        groups: dict[tuple[str, str], list[str]] = {}
        for role, name, unit in used:
            shown = "ignored" if unit is None else "none" if unit.dimensionless else str(unit)
            shown = "categories" if name in table and is_text(table.cells(name)) else shown
            groups.setdefault((role, shown if role in _WITH_UNITS else ""), []).append(name)
        taken = {name for names in groups.values() for name in names}
        for header, name in zip(table.headers, table.names, strict=True):
            if name not in taken:
                reason = f" ({reasons[name]})" if name in reasons else ""
                groups.setdefault(("not used", ""), []).append(header + reason)
        facts = table.frame.attrs
        decoded = f", decoded as {facts['encoding']}" if facts.get("encoding") else ""
        start = f"{table.source or 'The table'}: {len(table):,} rows{decoded}."
        return cls(f"{start} {facts.get('label', '')}".rstrip(), groups)

    @classmethod
    def of_problem(cls, problem: Problem) -> Self:
        leaves = leaves_of(problem.primaries)
        units = {e.source if e.coding.categories else e.name: e.unit for e in leaves}
        target = ("target", problem.target, problem.unit or Unit())
        features = [("features", name, unit) for name, unit in units.items()]
        singles = {"task": problem.task, "composition": problem.composition}
        others = [(role, name, None) for role, name in singles.items() if name]
        return cls.of(problem.table, [target, *features, *others], {})
