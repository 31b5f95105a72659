"""Grids of simulations, on local cores or on Dask."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from . import _native
from ._types import Row, StrPath, rows, to_json


def sweep(
    grid: StrPath | Mapping[str, object],
    *,
    out: StrPath | None = None,
    scheduler: str | None = None,
    threads: int | None = None,
    scenario: StrPath | None = None,
    **settings: object,
) -> list[Row]:
    """Runs every combination in a grid, and returns one tidy table.

    `grid` is a sweep file, or maps axes to values: `{"suites": [...], "seeds": range(5)}`.
    With a mapping, `scenario` and other keywords apply to every run.
    `out` keeps each finished run, so that an interrupted sweep resumes, and gets the report.
    `scheduler` is the address of a Dask scheduler, whose workers need this package.
    """
    if not isinstance(grid, str | os.PathLike):
        plan = _native.plan_sweep(
            to_json({"scenario": scenario, "settings": settings, "grid": grid})
        )
    elif scenario is None and not settings:
        plan = _native.plan_sweep_file(grid)
    else:
        raise TypeError("a sweep file states its own scenario and settings")

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch if out is None else out)
        store = folder / "runs"
        if scheduler is None:
            _native.run_cells(plan, store, threads)
        else:
            _run_on_dask(_native.pending_cells(plan, store), store, scheduler)
        return rows(_native.collect_sweep(plan, store, folder))


def _run_cell(cell: str) -> str:
    """Workers import this by name, which they could not do with a native function."""
    return _native.run_cell(cell)


def _run_on_dask(cells: list[str], store: Path, scheduler: str) -> None:
    try:
        from distributed import Client, as_completed
    except ImportError as error:
        raise _native.PostroadError("a scheduler needs the package `distributed`") from error

    failure = None
    # Results are saved here, so workers need no shared disk. Dask reruns what a lost worker held.
    with Client(scheduler, set_as_default=False) as client:
        for future in as_completed(client.map(_run_cell, cells), loop=client.loop):
            try:
                _native.save_run(future.result(), store)
            except _native.PostroadError as error:
                failure = failure or error
            future.release()
    if failure is not None:
        raise failure
