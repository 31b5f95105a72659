"""`python -m postroad FILE.toml --scheduler ADDRESS`: a sweep file on a Dask cluster."""

import argparse
import sys
from pathlib import Path

from . import PostroadError, sweep


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m postroad", description="Run a sweep file.")
    parser.add_argument("file", type=Path)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="of Dask; default: local cores")
    parser.add_argument("--out", type=Path, default=Path("postroad-sweep"), metavar="DIR")
    arguments = parser.parse_args()
    try:
        table = sweep(arguments.file, out=arguments.out, scheduler=arguments.scheduler)
    except (PostroadError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Interrupted. Finished runs are kept.", file=sys.stderr)
        return 130
    print(f"{len(table)} runs. Report: {arguments.out / 'report.html'}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
