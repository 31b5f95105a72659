"""Calls in any order, with any numbers and damaged bytes, give a result or an ordinary exception.

A panic in Rust is no `Exception`, so it fails the test. POSTROAD_FUZZ_SCRIPTS asks for more scripts.
"""

import contextlib
import math
import os
import random
import shutil
import time

import postroad
import pytest

SCRIPTS = int(os.environ.get("POSTROAD_FUZZ_SCRIPTS", "60"))
REFUSALS = (postroad.PostroadError, ValueError, TypeError, OverflowError)
EDGES = [
    0,
    1,
    -1,
    0.5,
    1e-9,
    9.2e12,
    -9.2e12,
    1e300,
    math.inf,
    math.nan,
    None,
    True,
    "",
    "\0",
    b"x",
]
EDGES += [2**bits + step for bits in (8, 16, 31, 32, 53, 63, 64) for step in (-1, 0)]
SENDER_OPTIONS = {
    "mtu": 300,
    "split": "coded",
    "schedule": "adaptive",
    "redundancy_percent": 50,
    "repeat_message": False,
    "certificate_interval_s": 1,
    "answer_interval_s": 1,
    "fallback_interval_s": 1,
    "key_margin_ms": 40,
    "header_bitmap_bits": 4,
}
POLICY = {
    "require": "pq-message",
    "cam_age_s": 2,
    "other_age_s": 2,
    "future_tolerance_s": 1,
    "piece_wait_s": 1,
    "total_wait_s": 2,
    "clock_bound_ms": 5,
    "max_signers": 4,
    "memory_bytes": 1 << 20,
    "forensic": True,
    "legacy": True,
    "strict": True,
    "backend": "library",
    "threads": 2,
    "prepared_key_bytes": 1 << 16,
}


class Script:
    """A unit that hears its own frames, and a seeded choice of what to do with it."""

    def __init__(self, seed, folder):
        self.random = random.Random(seed)
        self.tickets = folder / "tickets"
        self.trust = folder / "pki/trust"
        self.now = time.time()
        self.frames = [b""]
        self.accepted = 0
        network = self.random.choice([None, "geonetworking", "wsmp"])
        self.sender = postroad.Sender(self.tickets, network=network, **self.some(SENDER_OPTIONS))
        self.receiver = postroad.Receiver(self.trust, network=network, **self.some(POLICY))

    def value(self, usual):
        return self.random.choice(EDGES) if self.random.random() < 0.15 else usual

    def some(self, usual):
        return {name: self.value(usual[name]) for name in self.random.sample(list(usual), 2)}

    def damaged(self, genuine):
        at = self.random.randint(0, len(genuine))
        changed = genuine[:at] + self.random.randbytes(1) + genuine[at + 1 :]
        return self.random.choice([genuine, genuine, genuine[:at], changed])

    def place(self):
        return self.value(tuple(map(self.value, (48.1, 11.6, 20, 90))))

    def when(self):
        return {"time": self.value(self.now)}

    def sign(self):
        header = self.some({"psid": 37, "expiry": self.now + 1, "port": 2001, "radius_m": None})
        payload = bytes(self.random.choice([0, 40, 40, 3000, 70_000]))
        self.frames = self.sender.sign(payload, position=self.place(), **header, **self.when())

    def receive(self):
        for frame in self.frames:
            given = self.some({"position": self.place(), "omitted_data": None})
            verdicts = self.receiver.receive(self.damaged(frame), **given, **self.when())
            self.accepted += sum(it["verdict"] == "accepted" for it in verdicts)

    def tick(self):
        self.now += 0.1
        self.sender.declare_clock(monotonic_s=self.value(self.now), **self.when())
        self.receiver.advance(**self.when())
        self.frames = self.sender.keys(last=self.value(False), position=self.place(), **self.when())

    def maintain(self):
        self.sender.listen(self.receiver)
        self.receiver.set_trust([self.trust, self.damaged((self.trust / "ctl.oer").read_bytes())])
        self.receiver.finish()
        self.sender.change_pseudonym(link_address=self.value(None), **self.when())

    def make_cam(self):
        postroad.port_and_body(self.damaged(self.sender.cam(self.place(), **self.when())))

    def encrypt(self):
        genuine = postroad.Certificate.load(self.tickets / "0.oer")
        ticket = postroad.Certificate(self.damaged(genuine.encoded), genuine.attestation)
        given = self.some({"kem": None, "psid": 36, "position": self.place()})
        given["sender"] = self.random.choice([None, self.sender])
        message = postroad.encrypt(b"toll", ticket, self.trust, **given, **self.when())
        postroad.DecryptionKey.load(self.tickets / "0.key").decrypt(self.damaged(message))

    def load_keys(self):
        ticket = postroad.Certificate.load(self.tickets / "0.oer")
        key = self.random.choice([self.damaged(bytes(32)), lambda _: self.value(bytes(64))])
        credentials = postroad.Credentials(ticket, key, key, time_limit_s=self.value(None))
        postroad.Sender(credentials).sign(b"here")

    def verify(self):
        options = self.some(
            {"at": self.now, "clock_offset_s": 1, "clock_bound_ms": 5, "threads": 1}
        )
        postroad.verify(map(self.damaged, self.frames), self.trust, **options)

    def run(self):
        rare = [self.maintain, self.make_cam, self.encrypt, self.load_keys, self.verify]
        for call in self.random.choices([self.sign, self.receive, self.tick] * 3 + rare, k=30):
            with contextlib.suppress(*REFUSALS):
                call()
        return self.accepted


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("suite", ["hybrid:ml-dsa-44", "tesla:falcon-512+prompt"])
def test_no_script_panics(tmp_path, suite):
    pki = postroad.Pki.create(tmp_path / "pki", suite)
    pki.issue_tickets(tmp_path / "issued", encryption=True)
    accepted = 0
    for seed in range(SCRIPTS):
        # A sender records its released keys beside its ticket.
        shutil.rmtree(tmp_path / "tickets", ignore_errors=True)
        shutil.copytree(tmp_path / "issued", tmp_path / "tickets")
        print("seed", seed)
        with contextlib.suppress(*REFUSALS):
            accepted += Script(seed, tmp_path).run()
    assert accepted > 0
