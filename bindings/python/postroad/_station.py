"""Signing and verifying. A time is a `datetime`, or seconds since 1970."""

import os
import time as clock
import warnings
from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal, TypedDict

from . import _native
from ._types import StrPath

Time = datetime | float
Trust = StrPath | Iterable[StrPath]

CAM = 36
MESSAGE_INTERVAL_S = 0.1


class Verdict(TypedDict):
    """News of the message whose first frame had the number `frame`, counted from 1."""

    frame: int
    verdict: Literal["accepted", "upgraded", "undecided", "rejected"]
    reason: str | None
    signature: Literal["valid", "invalid", "unchecked"]
    protection: Literal["classical", "pq-certificate", "pq-message"] | None
    signer: str | None
    psid: int | None
    generation_time: float | None
    payload: bytes | None
    ssp: bytes | None
    detail: str | None


class Sender:
    """Signs under the tickets of a folder, which decide the suite."""

    def __init__(
        self,
        tickets: StrPath,
        *,
        mtu: int = 1428,
        split: str = "coded",
        schedule: str = "periodic",
        redundancy_percent: int = 0,
        repeat_message: bool = False,
        passphrase: str | None = None,
        time: Time | None = None,
    ) -> None:
        splitting = (mtu, split, schedule, redundancy_percent, repeat_message)
        self._sender = _native.Sender(tickets, passphrase, splitting, _unix_us(time))

    def sign(self, payload: bytes, *, psid: int = CAM, time: Time | None = None) -> list[bytes]:
        """Returns the message's frames, none longer than `mtu`."""
        return self._sender.sign(_as_bytes(payload), psid, _unix_us(time))

    def listen(self, receiver: "Receiver") -> None:
        """Learns what neighbours have asked for, and what to ask them. Call before `sign`."""
        self._sender.listen(receiver._receiver)

    def change_pseudonym(self, *, time: Time | None = None) -> None:
        """Changes to the folder's next valid ticket."""
        self._sender.change_pseudonym(_unix_us(time))

    @property
    def ticket(self) -> str:
        """The HashedId8 of the ticket in use."""
        return self._sender.ticket()

    @property
    def suite(self) -> str:
        return self._sender.suite()


class Receiver:
    """Verifies frames one by one. Each call returns the verdicts that it led to."""

    def __init__(self, trust: Trust, *, require: str = "classical") -> None:
        self._receiver = _open_receiver(trust, require, forensic=False)
        self._frames = 0

    def receive(self, frame: bytes, *, time: Time | None = None) -> list[Verdict]:
        """Takes a secured message or a continuation frame, without network headers."""
        self._frames += 1
        return self._receiver.receive(_as_bytes(frame), self._frames, _unix_us(time))

    def advance(self, *, time: Time | None = None) -> list[Verdict]:
        """Lets time pass, so that messages stop waiting for pieces."""
        return self._receiver.advance(_unix_us(time))

    def finish(self) -> list[Verdict]:
        """Decides every message that still waits."""
        return self._receiver.finish()


def sign(
    payloads: Iterable[bytes], tickets: StrPath, *, psid: int = CAM, **options: Any
) -> list[bytes]:
    """Signs payloads as messages 100 ms apart, the last one now. Options are `Sender`'s."""
    payloads = list(payloads)
    first_s = _unix_us(options.get("time")) / 1e6 - MESSAGE_INTERVAL_S * (len(payloads) - 1)
    # A whole number of milliseconds, so that rounding leaves the gaps exact.
    first_s = int(first_s * 1000) / 1000
    sender = Sender(tickets, **options)
    times = (first_s + MESSAGE_INTERVAL_S * number for number in range(len(payloads)))
    return [
        frame
        for payload, time in zip(payloads, times, strict=True)
        for frame in sender.sign(payload, psid=psid, time=time)
    ]


def verify(
    frames: Iterable[bytes], trust: Trust, *, require: str = "classical", at: Time | None = None
) -> list[Verdict]:
    """Returns the final verdict on each message. Without `at`, each is judged at its own time."""
    receiver = _open_receiver(trust, require, forensic=True)
    time = None if at is None else _unix_us(at)
    events = [
        event
        for number, frame in enumerate(frames, start=1)
        for event in receiver.receive(_as_bytes(frame), number, time)
    ]
    final: dict[int, Verdict] = {}
    for event in events + receiver.finish():
        if event["verdict"] == "upgraded":
            final[event["frame"]]["protection"] = event["protection"]
        else:
            final[event["frame"]] = event
    return [final[frame] for frame in sorted(final)]


def _open_receiver(trust: Trust, require: str, *, forensic: bool) -> _native.Receiver:
    paths = [trust] if isinstance(trust, str | os.PathLike) else list(trust)
    receiver = _native.Receiver(paths, require, forensic)
    for warning in receiver.warnings:
        warnings.warn(warning, stacklevel=3)
    return receiver


def _as_bytes(data: bytes) -> bytes:
    """Refuses a number, which `bytes` would turn into that many zeros."""
    return bytes(memoryview(data))


def _unix_us(time: Time | None) -> int:
    if time is None:
        return clock.time_ns() // 1000
    return round((time.timestamp() if isinstance(time, datetime) else time) * 1e6)
