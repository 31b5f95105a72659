"""The table and the hotspot chart, for people."""

from .results import Results, Row

BAR_WIDTH = 30
CHART_FUNCTIONS = 10
HEADINGS = ["", "instructions", "stack B", "heap B", "code B"]


def report(results: Results, charted: list[Row], compiler: str) -> str:
    introduction = (
        f"Cortex-M4 under QEMU, rustc {compiler}. All {len(results.checks)} checks passed.\n"
        "These are emulated instructions, not cycles: real hardware takes more cycles."
    )
    sections = [introduction, _table(results.rows), _gains(results.rows), *map(_chart, charted)]
    return "\n\n".join(sections)


def _table(rows: list[Row]) -> str:
    lines = [HEADINGS]
    for row in rows:
        figures = (row.instructions, row.stack_bytes, row.heap_bytes, row.code_bytes)
        lines.append([row.name, *(f"{figure:,}" for figure in figures)])
        for step in row.operations if len(row.operations) > 1 else []:
            parts = (step.instructions, step.stack_bytes, step.heap_bytes)
            lines.append([f"  {step.name}", *(f"{figure:,}" for figure in parts), ""])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in lines
    )


def _gains(rows: list[Row]) -> str:
    instructions = {row.name: row.instructions for row in rows}
    return "\n".join(
        f"{name} takes {1 - tuned / plain:.1%} fewer instructions than its plain version."
        for name, tuned in instructions.items()
        if (plain := instructions.get(f"{name}-plain"))
    )


def _chart(row: Row) -> str:
    hotspots = row.hotspots()
    shown = hotspots[:CHART_FUNCTIONS]
    if rest := hotspots[CHART_FUNCTIONS:]:
        shown.append((f"({len(rest)} more)", sum(count for _, count in rest)))
    lines = [f"Hotspots of {row.name}"]
    for name, count in shown:
        share = count / row.profile.total()
        bar = "#" * round(share * BAR_WIDTH)
        lines.append(
            f"{share:6.1%} {count:>11,}  {bar:<{BAR_WIDTH}} {name.removeprefix('postroad_')}"
        )
    return "\n".join(lines)
