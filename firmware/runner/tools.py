"""The outside programs: Debian's cargo, QEMU and nm."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

FIRMWARE = Path(__file__).resolve().parent.parent
TARGET = "thumbv7em-none-eabihf"
MACHINE = "mps2-an386"
QEMU = "qemu-system-arm"
QEMU_TIMEOUT_S = 300
DEBIAN_PACKAGES = "rustc-web cargo-web rust-web-src lld qemu-system-arm binutils"
STALE_FIXTURE = (
    "If a format has changed, make the fixture again:\n"
    "  cargo run -p postroad-pki --example firmware_fixture > firmware/fixture.txt"
)


class RunError(Exception):
    """The image could not be built or run."""


class CheckError(Exception):
    """The image ran and something in it went wrong."""


@dataclass(frozen=True)
class Function:
    address: int
    size: int
    name: str


def build(toolchain: Path) -> Path:
    """Builds the image with the cargo and rustc in the folder `toolchain`, and returns its path."""
    programs = [str(toolchain / "cargo"), str(toolchain / "rustc"), "ld.lld", QEMU, "nm"]
    if missing := [program for program in programs if not shutil.which(program)]:
        raise RunError(
            f"cannot find {', '.join(missing)}; on Debian: apt-get install {DEBIAN_PACKAGES}"
        )
    environment = os.environ | {
        "PATH": f"{toolchain}{os.pathsep}{os.environ['PATH']}",
        # Lets a stable compiler build the core library for the target.
        "RUSTC_BOOTSTRAP": "1",
    }
    # Flags meant for the host would replace the target's, and change the figures.
    for variable in ("RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS"):
        environment.pop(variable, None)
    command = [
        programs[0],
        "build",
        "--locked",
        "--release",
        "--examples",
        "--target-dir",
        "target",
    ]
    if subprocess.run(command, cwd=FIRMWARE, env=environment, check=False).returncode:
        raise RunError("the image did not build; cargo's messages are above")
    return FIRMWARE / "target" / TARGET / "release" / "examples" / "image"


def compiler_version(toolchain: Path) -> str:
    return _output([str(toolchain / "rustc"), "--version"]).split()[1]


def functions(image: Path) -> list[Function]:
    """The image's functions in order of address."""
    found = []
    for line in _output(["nm", "--print-size", "--demangle", str(image)]).splitlines():
        if match := re.fullmatch(r"(\w{8}) (\w{8}) [tTwW] (.+)", line):
            # Bit 0 of an address only marks Thumb code.
            found.append(Function(int(match[1], 16) & ~1, int(match[2], 16), match[3]))
    return sorted(found, key=lambda function: function.address)


def run_counted(image: Path) -> str:
    """Runs the image on a clock that counts instructions, and returns what it printed."""
    try:
        result = subprocess.run(
            [*_qemu(image), "-icount", "shift=0"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=QEMU_TIMEOUT_S,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise CheckError(f"the image did not finish in {QEMU_TIMEOUT_S} s") from None
    if result.returncode:
        # QEMU warns of the board's unconnected network port on every run.
        lines = [line for line in result.stderr.splitlines() if "has no peer" not in line]
        raise CheckError("\n".join(["the image failed:", *lines, STALE_FIXTURE]))
    return result.stdout


@contextmanager
def run_traced(image: Path) -> Iterator[IO[bytes]]:
    """Runs the image and yields QEMU's log of each block of code translated and executed.

    It has no instruction clock, which would cut blocks short and log them twice.
    """
    with subprocess.Popen(
        [*_qemu(image), "-d", "in_asm,exec,nochain"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        bufsize=1 << 20,
    ) as process:
        assert process.stderr
        try:
            yield process.stderr
        finally:
            process.kill()


def _qemu(image: Path) -> list[str]:
    options = f"-M {MACHINE} -display none -serial none -monitor none -nic none"
    semihosting = ["-semihosting-config", "enable=on,target=native"]
    return [QEMU, *options.split(), *semihosting, "-kernel", str(image)]


def _output(command: list[str]) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout
