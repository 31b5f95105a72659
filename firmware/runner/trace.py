"""Turns QEMU's execution log into exact instruction counts by function."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator

from .tools import Function

Profile = Counter[Function]


def profiles(log: Iterable[bytes], functions: list[Function]) -> Iterator[Profile]:
    """Yields one profile for each measurement, in order.

    The log lists a block's instructions ("IN:", then one "0x..." line each) just before the block
    first runs, and has the same "Trace" line every time that it runs.
    """
    addresses = [function.address for function in functions]
    blocks: dict[bytes, tuple[Function, int]] = {}
    markers: dict[bytes, str] = {}
    runs: dict[bytes, int] = {}
    listing: list[bytes] = []
    for line in log:
        if line in runs:
            runs[line] += 1
        elif line.startswith(b"0x"):
            listing.append(line)
        elif line.startswith(b"Trace"):
            if listing:
                address = int(listing[0].partition(b":")[0], 16)
                function = functions[bisect_right(addresses, address) - 1]
                blocks[line] = (function, len(listing))
                listing.clear()
                if address == function.address and function.name.endswith("_counting"):
                    markers[line] = function.name.rpartition("::")[2]
            marker = markers.get(line)
            if marker == "start_counting":
                runs.clear()
            elif marker == "stop_counting":
                yield _by_function(runs, blocks)
            else:
                runs[line] = 1


def _by_function(runs: dict[bytes, int], blocks: dict[bytes, tuple[Function, int]]) -> Profile:
    profile = Profile()
    for line, count in runs.items():
        function, instructions = blocks[line]
        profile[function] += count * instructions
    return profile
