"""The command line of firmware/run."""

import argparse
import json
import signal
import sys
from pathlib import Path

from . import results, text, tools, trace

CHARTED = ["newhope-1024-cpa-plain", "newhope-1024-cpa"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="firmware/run",
        description="Build the Cortex-M4 image, run it under QEMU, and print instructions, "
        "memory, code size and hotspots.",
        epilog="Exit status: 0 done; 1 a check in the image failed; 2 it did not build or start.",
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with every row's hotspots")
    parser.add_argument(
        "--hotspots",
        metavar="NAME",
        action="append",
        type=str.lower,
        help="chart this row, or 'all'; may be repeated (default: both NewHope-1024-CPA rows)",
    )
    parser.add_argument(
        "--toolchain",
        metavar="DIR",
        type=Path,
        default=Path("/usr/bin"),
        help="folder with a cargo and rustc that have the library's sources (default: %(default)s)",
    )
    return parser.parse_args()


def choose(rows: list[results.Row], names: list[str]) -> list[results.Row]:
    by_name = {row.name: row for row in rows}
    if unknown := [name for name in names if name not in by_name and name != "all"]:
        raise tools.RunError(f"no row is called {unknown[0]!r}; choose from {', '.join(by_name)}")
    return rows if "all" in names else [by_name[name] for name in names]


def run(arguments: argparse.Namespace) -> str:
    toolchain = arguments.toolchain.absolute()
    image = tools.build(toolchain)
    output = tools.run_counted(image)
    with tools.run_traced(image) as log:
        profiles = list(trace.profiles(log, tools.functions(image)))
    measured = results.collect(output, profiles)
    compiler = tools.compiler_version(toolchain)
    if not arguments.json:
        return text.report(measured, choose(measured.rows, arguments.hotspots or CHARTED), compiler)
    document = {
        "format": 1,
        "target": tools.TARGET,
        "machine": tools.MACHINE,
        "rustc": compiler,
        "checks": measured.checks,
        "results": [row.to_json() for row in measured.rows],
    }
    return json.dumps(document, indent=2)


def main() -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        print(run(parse_arguments()), flush=True)
    except (tools.CheckError, tools.RunError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1 if isinstance(error, tools.CheckError) else 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


if __name__ == "__main__":
    sys.exit(main())
