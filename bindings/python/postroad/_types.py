"""Types that several modules share, and their way into JSON."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

StrPath = str | os.PathLike[str]
Row = dict[str, Any]


def to_json(settings: Mapping[str, object]) -> str:
    """Also takes paths, ranges, and NumPy's numbers and arrays."""

    def plain(value: object) -> object:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if hasattr(value, "tolist"):
            return value.tolist()
        if isinstance(value, Iterable):
            return list(value)
        raise TypeError(f"{value!r} cannot be a setting")

    return json.dumps(settings, default=plain, allow_nan=False)


def rows(document: str) -> list[Row]:
    results: list[Row] = json.loads(document)["results"]
    return results
