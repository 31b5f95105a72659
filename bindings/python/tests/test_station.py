import os
import subprocess
import time

import pandas
import postroad
import pytest

PAYLOADS = [bytes([number]) * 50 for number in range(1, 6)]


def test_signed_payloads_verify_and_load_into_pandas(hybrid):
    pki, tickets = hybrid
    frames = postroad.sign(PAYLOADS, tickets, mtu=1200, split="structured")
    assert max(map(len, frames)) <= 1200
    table = pandas.DataFrame(postroad.verify(frames, pki.trust))
    assert list(table.payload) == PAYLOADS
    assert set(table.protection) == {"pq-message"}


def test_failures_come_with_reason_and_sentence(hybrid):
    pki, tickets = hybrid
    frames = postroad.sign([b"hello"], tickets)
    [stale] = postroad.verify(frames, pki.trust, at=time.time() + 60)
    assert (stale["reason"], stale["signature"], stale["payload"]) == ("stale", "valid", None)
    assert "the limit is 2 s" in stale["detail"]
    [lacking] = postroad.verify(frames[:1], [pki.trust], require="pq-message")
    assert lacking["reason"] == "pq-missing"


def test_a_receiver_reports_upgrades_and_pseudonym_changes(hybrid):
    pki, tickets = hybrid
    sender, receiver, now = postroad.Sender(tickets), postroad.Receiver(pki.trust), time.time()
    events = []
    for number, payload in enumerate(PAYLOADS):
        sender.listen(receiver)
        for frame in sender.sign(payload, time=now + number / 10):
            events += receiver.receive(frame, time=now + number / 10)
    first = [(event["verdict"], event["protection"]) for event in events if event["frame"] == 1]
    assert (first[0], first[-1]) == (("accepted", "classical"), ("upgraded", "pq-message"))
    sender.change_pseudonym()
    assert sender.ticket not in {event["signer"] for event in events}
    assert sender.suite == pki.suite == "hybrid:ml-dsa-44"


def test_errors_are_exceptions_that_name_the_cause(hybrid, tmp_path):
    pki, tickets = hybrid
    for call, phrase in [
        (lambda: postroad.Pki.create(pki.folder, "classical"), "pki"),
        (lambda: postroad.Pki.create(tmp_path / "new", "hybrid:rsa"), "falcon-512"),
        (lambda: postroad.Sender(tmp_path / "nowhere"), "nowhere"),
        (lambda: postroad.Sender(tickets, split="halves"), "structured"),
        (lambda: postroad.Sender(tickets).sign(b"", psid=137), "PSID 137"),
        (lambda: postroad.Receiver(pki.trust, require="most"), "pq-message"),
    ]:
        with pytest.raises(postroad.PostroadError, match=phrase):
            call()
    with pytest.raises(TypeError):
        postroad.sign(b"one payload, not a list", tickets)


def test_keys_under_a_passphrase_need_it(tmp_path):
    pki = postroad.Pki.create(tmp_path / "pki", "classical", passphrase="one")
    [ticket] = pki.issue_tickets(tmp_path / "tickets", passphrase="two")
    assert postroad.Sender(tmp_path / "tickets", passphrase="two").ticket == ticket
    with pytest.raises(postroad.PostroadError, match="passphrase"):
        postroad.Sender(tmp_path / "tickets")


@pytest.mark.skipif(
    "POSTROAD_C_EXAMPLE" not in os.environ, reason="needs the command and the C example"
)
@pytest.mark.parametrize("signer", ["rust", "c", "python"])
def test_rust_c_and_python_verify_each_other(tmp_path, signer):
    def run(*command, lines=()):
        text = "".join(f"{line.hex()}\n" for line in lines)
        return subprocess.run(
            command, input=text, capture_output=True, text=True, check=True
        ).stdout.splitlines()

    rust, c = os.environ["POSTROAD_BINARY"], os.environ["POSTROAD_C_EXAMPLE"]
    run(rust, "pki", "init", tmp_path / "pki", "--suite", "hybrid:ml-dsa-44")
    pki, tickets = postroad.Pki(tmp_path / "pki"), tmp_path / "tickets"
    pki.issue_tickets(tickets)
    if signer == "python":
        frames = postroad.sign(PAYLOADS, tickets)
    else:
        command = (rust, "sign", "--tickets", tickets) if signer == "rust" else (c, "sign", tickets)
        frames = [bytes.fromhex(line) for line in run(*command, lines=PAYLOADS)]

    # First, as the C example goes by the real clock.
    assert run(c, "verify", pki.trust, "pq-message", lines=frames) == [
        f"accepted pq-message {payload.hex()}" for payload in PAYLOADS
    ]
    at = postroad.verify(frames, pki.trust)[-1]["generation_time"]
    assert [
        verdict["payload"]
        for verdict in postroad.verify(frames, pki.trust, require="pq-message", at=at)
    ] == PAYLOADS
    lines = run(rust, "verify", "-", "--trust", pki.trust, "--json", lines=frames)
    assert sum('"pq-message"' in line for line in lines[:-1]) == len(PAYLOADS)
