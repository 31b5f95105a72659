"""Fails if tuned NewHope-1024-CPA is over its budget. Reads the output of `firmware/run --json`."""

import json
import sys

LEAST_SAVING = 0.25
MOST_INSTRUCTIONS = 3_000_000
MOST_STACK_BYTES = 16 * 1024


def main() -> int:
    rows = {row["name"]: row for row in json.load(sys.stdin)["results"]}
    tuned, plain = rows["newhope-1024-cpa"], rows["newhope-1024-cpa-plain"]
    instructions, stack, heap = tuned["instructions"], tuned["stack_bytes"], tuned["heap_bytes"]
    saving = 1 - instructions / plain["instructions"]
    verdicts = {
        f"{saving:.1%} fewer instructions than plain": saving >= LEAST_SAVING,
        f"{instructions:,} instructions": instructions < MOST_INSTRUCTIONS,
        f"{stack:,} bytes of stack": stack < MOST_STACK_BYTES,
        f"{heap:,} bytes of heap": heap == 0,
    }
    for figure, passed in verdicts.items():
        print(f"newhope-1024-cpa: {figure}: {'ok' if passed else 'OVER BUDGET'}")
    return 0 if all(verdicts.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
