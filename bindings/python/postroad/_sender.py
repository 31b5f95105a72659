"""Signing."""

import os
import time as clock
from collections.abc import Iterable
from typing import Literal, TypedDict

from . import _native
from ._credentials import Credentials
from ._receiver import Receiver
from ._types import (
    CAM,
    Place,
    Position,
    Row,
    StrPath,
    Time,
    as_bytes,
    as_position,
    as_seconds,
    unix_us,
)


class SenderEvent(TypedDict):
    """What a sender's host must know. The last three keys are of the messages that were lost."""

    event: Literal["pseudonym-changed", "signing-failed", "delayed-keys-stopped"]
    ticket: str
    cause: str | None
    lost: int | None
    psid: int | None
    generation_time: float | None


class Sender:
    """Signs under the tickets of a folder or under `Credentials`, which decide the suite."""

    def __init__(
        self,
        tickets: StrPath | Credentials,
        *,
        passphrase: str | None = None,
        network: str | None = None,
        link_address: bytes | None = None,
        time: Time | None = None,
        **options: float | str | None,
    ) -> None:
        """With a `network`, "geonetworking" or "wsmp", each frame is a packet with its headers.

        The link address is random unless one is given. The options are `mtu`, `split`,
        `schedule`, `redundancy_percent`, `repeat_message`, `certificate_interval_s`,
        `answer_interval_s`, `fallback_interval_s`, `key_margin_ms` and `header_bitmap_bits`.
        """
        self._network = network
        self._link_address: bytes | None = None
        address = self._new_address(link_address)
        source = tickets._credentials if isinstance(tickets, Credentials) else tickets
        self._sender = _native.Sender(source, passphrase, options, unix_us(time))
        self._take_address(address)

    def sign(
        self,
        payload: bytes,
        *,
        psid: int = CAM,
        position: Place | None = None,
        expiry: Time | None = None,
        with_certificate: bool = False,
        port: int | None = None,
        radius_m: int | None = None,
        time: Time | None = None,
    ) -> list[bytes]:
        """Returns the message's frames, none longer than `mtu` and any network headers.

        Without a network, `position` goes into the security header, where a DENM must have it
        and a CAM must not. With one, give it always: it goes where the standards want it.
        `port` is a BTP port other than the usual one, and `radius_m` asks for a GeoBroadcast.
        """
        fields = header(psid, position, expiry, with_certificate, port, radius_m)
        return self._sender.sign(as_bytes(payload), fields, unix_us(time))

    def cam(self, position: Place, *, time: Time | None = None) -> bytes:
        """The payload of a passenger car's CAM, for a sender with a network."""
        return self._sender.cam(Position(*position), unix_us(time))

    def declare_clock(self, *, time: Time | None = None, monotonic_s: float | None = None) -> None:
        """Declares that the clock is synchronised, as by GNSS. Give both readings or neither.

        Under tesla, call it before each `sign` and `keys`: without it, messages get no tags and
        stay at pq-certificate. About once a second it stores which keys have been released.
        """
        if (time is None) != (monotonic_s is None):
            raise TypeError("give both time and monotonic_s, or neither")
        time_us, monotonic = _read_clocks() if monotonic_s is None else (unix_us(time), monotonic_s)
        self._sender.declare_clock(time_us, round(monotonic * 1e6))

    @property
    def next_deadline(self) -> float | None:
        """When `keys` is next needed, if no message is signed before."""
        return as_seconds(self._sender.next_deadline())

    @property
    def last_key_time(self) -> float | None:
        """When the latest message's key is released, if it has not gone out."""
        return as_seconds(self._sender.last_key_time())

    def keys(
        self, *, last: bool = False, position: Place | None = None, time: Time | None = None
    ) -> list[bytes]:
        """Frames with the delayed keys that are due by the declared clock.

        Before a pseudonym change or a shutdown, wait for `last_key_time` and give `last`.
        """
        return self._sender.keys(last, as_position(position), unix_us(time))

    def listen(self, receiver: Receiver) -> None:
        """Learns what neighbours have asked for, and what to ask them. Call before `sign`."""
        self._sender.listen(receiver._receiver)

    def change_pseudonym(
        self,
        credentials: Credentials | None = None,
        *,
        link_address: bytes | None = None,
        time: Time | None = None,
    ) -> None:
        """Changes to `credentials` or the folder's next valid ticket, and to a new link address."""
        address = self._new_address(link_address)
        given = None if credentials is None else credentials._credentials
        self._sender.change_pseudonym(given, unix_us(time))
        self._take_address(address)

    def events(self) -> list[SenderEvent]:
        """What has happened since the last call."""
        return self._sender.events()

    @property
    def ticket(self) -> str:
        """The HashedId8 of the ticket in use."""
        return self._sender.ticket()

    @property
    def suite(self) -> str:
        return self._sender.suite()

    @property
    def link_address(self) -> bytes | None:
        """The source address that the link must use, if the sender has a network."""
        return self._link_address

    def _new_address(self, given: bytes | None) -> bytes:
        if given is None:
            random = os.urandom(6)
            # Locally administered, and no group.
            return bytes([random[0] & 0xFC | 0x02]) + random[1:]
        if self._network is None:
            raise _native.PostroadError("link_address needs a network")
        if len(as_bytes(given)) != 6:
            raise _native.PostroadError("link_address: give 6 bytes")
        if given == self._link_address:
            raise _native.PostroadError("link_address: the last pseudonym's would link the two")
        return as_bytes(given)

    def _take_address(self, address: bytes) -> None:
        if self._network is not None:
            self._sender.set_network(self._network, address)
            self._link_address = address


def _read_clocks() -> tuple[int, float]:
    """The time in microseconds since 1970, and the monotonic clock's seconds at the same moment.

    A thread that is held up between the two readings would make the clock seem to have stepped,
    which stops delayed keys for good. So they are repeated if they took over a millisecond.
    """
    for _ in range(16):
        before = clock.monotonic()
        time_us = unix_us(None)
        after = clock.monotonic()
        if after - before <= 0.001:
            break
    return time_us, after


def header(
    psid: int,
    position: Place | None,
    expiry: Time | None = None,
    with_certificate: bool = False,
    port: int | None = None,
    radius_m: int | None = None,
) -> Row:
    return {
        "psid": psid,
        "position": as_position(position),
        "expiry_us": None if expiry is None else unix_us(expiry),
        "with_certificate": with_certificate,
        "port": port,
        "radius_m": radius_m,
    }


def sign(
    payloads: Iterable[bytes],
    tickets: StrPath,
    *,
    psid: int = CAM,
    position: Place | None = None,
    passphrase: str | None = None,
    time: Time | None = None,
    **options: float | str | None,
) -> list[bytes]:
    """Signs payloads as messages 100 ms apart, the last one now, as `postroad sign` does.

    Options are `Sender`'s. Under tesla, keys are released by this machine's clock.
    """
    messages = [as_bytes(payload) for payload in payloads]
    fields = header(psid, position)
    return _native.sign(messages, tickets, passphrase, fields, options, unix_us(time))
