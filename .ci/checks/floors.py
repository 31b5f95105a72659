"""Holds the crates, from `cargo metadata` on standard input, to the floors of the architecture."""

import json
import re
import sys
from pathlib import Path


def floors(page: str) -> dict[str, int]:
    """A row without a number is on the floor of the row above."""
    found: dict[str, int] = {}
    floor = 0
    for number, crates in re.findall(r"^\| ?(\d?) \|([^|]*)\|", page, re.MULTILINE):
        floor = int(number or floor)
        for name in re.findall(r"`(?:bindings/)?([\w-]+)`", crates):
            found[name if name == "postroad" else f"postroad-{name}"] = floor
    return found


def main() -> int:
    floor = floors(Path(sys.argv[1]).read_text())
    packages = json.load(sys.stdin)["packages"]
    faults = [f"{p['name']} has no floor" for p in packages if p["name"] not in floor]
    faults = faults or [
        f"{package['name']} uses {used['name']}, which is not on a lower floor"
        for package in packages
        for used in package["dependencies"]
        if used["kind"] != "dev" and floor.get(used["name"], -1) >= floor[package["name"]]
    ]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
