"""Joins what the image printed with the trace's profiles."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from .tools import CheckError
from .trace import Profile

# The timer ticks every 40 instructions, and the two counts start a few instructions apart.
TOLERANCE_INSTRUCTIONS = 80


@dataclass
class Operation:
    name: str
    instructions: int
    stack_bytes: int
    heap_bytes: int


@dataclass
class Row:
    name: str
    operations: list[Operation] = field(default_factory=list)
    notes: dict[str, int] = field(default_factory=dict)
    profile: Profile = field(default_factory=Profile)

    @property
    def instructions(self) -> int:
        return sum(operation.instructions for operation in self.operations)

    @property
    def stack_bytes(self) -> int:
        return max(operation.stack_bytes for operation in self.operations)

    @property
    def heap_bytes(self) -> int:
        return max(operation.heap_bytes for operation in self.operations)

    @property
    def code_bytes(self) -> int:
        """The size of all functions that ran."""
        return sum(function.size for function in self.profile)

    def hotspots(self) -> list[tuple[str, int]]:
        """Instructions by function, most first. A generic function's instances count as one."""
        totals = Counter[str]()
        for function, instructions in self.profile.items():
            totals[_without_generics(function.name)] += instructions
        return totals.most_common()

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "instructions": self.instructions,
            "stack_bytes": self.stack_bytes,
            "heap_bytes": self.heap_bytes,
            "code_bytes": self.code_bytes,
            **self.notes,
            "operations": [vars(operation) for operation in self.operations],
            "hotspots": [{"function": name, "instructions": n} for name, n in self.hotspots()],
        }


@dataclass
class Results:
    checks: list[str]
    rows: list[Row]


def collect(output: str, profiles: list[Profile]) -> Results:
    """Reads the image's lines. The timer and the trace count independently, and must agree."""
    checks = []
    rows: dict[str, Row] = {}
    remaining = iter(profiles)
    for line in output.splitlines():
        match line.split("\t"):
            case ["checked", name]:
                checks.append(name)
            case ["noted", name, key, value]:
                rows.setdefault(name, Row(name)).notes[key] = int(value)
            case ["measured", name, step, instructions, stack, heap]:
                operation = Operation(step, int(instructions), int(stack), int(heap))
                profile = next(remaining, Profile())
                if abs(profile.total() - operation.instructions) > TOLERANCE_INSTRUCTIONS:
                    raise CheckError(
                        f"{name}, {step}: the timer counted {instructions} instructions "
                        f"and the trace {profile.total()}"
                    )
                row = rows.setdefault(name, Row(name))
                row.operations.append(operation)
                row.profile.update(profile)
            case _:
                raise CheckError(f"the image printed an unexpected line: {line!r}")
    return Results(checks, list(rows.values()))


def _without_generics(name: str) -> str:
    """`<a::B<T> as c::D>::e` becomes `a::B::e`."""
    while (shorter := re.sub(r"(?<=\w)(::)?<[^<>]*>", "", name)) != name:
        name = shorter
    return re.sub(r"<([^<>]*?)( as [^<>]*)?>", r"\1", name)
