"""Writes borders.bin from Natural Earth's 1:50m countries, which are in the public domain.

Usage: python3 make_borders.py countries-50m.json borders.bin

The input is the TopoJSON file of that name in the npm package world-atlas 2.0.2.
The output's layout is described in src/region/borders.rs.
"""

import json
import struct
import sys
from itertools import accumulate, groupby, pairwise
from pathlib import Path
from typing import Any

Point = tuple[int, int]

STEPS_PER_TURN = 65536
# Natural Earth draws these apart and gives them no code. M49 counts them with these countries.
CODES = {"Kosovo": 688, "N. Cyprus": 196, "Somaliland": 706}


def wrapped(steps: int) -> int:
    return (steps + STEPS_PER_TURN // 2) % STEPS_PER_TURN - STEPS_PER_TURN // 2


def decode_arcs(topology: dict[str, Any]) -> list[list[Point]]:
    scale, translate = (topology["transform"][key] for key in ("scale", "translate"))

    def axis(arc: list[list[int]], index: int) -> list[int]:
        units = accumulate(delta[index] for delta in arc)
        degrees = (unit * scale[index] + translate[index] for unit in units)
        return [wrapped(round(angle / 360 * STEPS_PER_TURN)) for angle in degrees]

    return [list(zip(axis(arc, 1), axis(arc, 0), strict=True)) for arc in topology["arcs"]]


def join(arcs: list[list[Point]], indices: list[int]) -> list[Point]:
    points = (p for i in indices for p in (arcs[i] if i >= 0 else arcs[~i][::-1]))
    return [point for point, _ in groupby(points)][:-1]


def encode_ring(ring: list[Point]) -> bytes:
    latitudes = [latitude for latitude, _ in ring]
    moves = (wrapped(b[1] - a[1]) for a, b in pairwise(ring))
    longitudes = list(accumulate(moves, initial=ring[0][1]))
    width = min(max(longitudes) - min(longitudes), STEPS_PER_TURN - 1)
    box = min(latitudes), max(latitudes), wrapped(min(longitudes)), width
    points = b"".join(struct.pack(">hh", *point) for point in ring)
    return struct.pack(">hhhHH", *box, len(ring)) + points


def main(source: Path, target: Path) -> None:
    topology = json.loads(source.read_text(encoding="utf-8"))
    arcs = decode_arcs(topology)
    countries: dict[int, bytes] = {}
    for shape in topology["objects"]["countries"]["geometries"]:
        code = int(shape.get("id") or CODES.get(shape["properties"]["name"], 0))
        polygons = [shape["arcs"]] if shape["type"] == "Polygon" else shape["arcs"]
        rings = (join(arcs, indices) for polygon in polygons for indices in polygon)
        if code:
            encoded = b"".join(encode_ring(ring) for ring in rings if ring)
            countries[code] = countries.get(code, b"") + encoded
    index, offset = b"", 0
    for code, body in sorted(countries.items()):
        index += struct.pack(">HII", code, offset, len(body))
        offset += len(body)
    bodies = b"".join(body for _, body in sorted(countries.items()))
    target.write_bytes(struct.pack(">H", len(countries)) + index + bodies)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
