"""Batches and delayed keys."""

import time

import postroad
import pytest


@pytest.fixture
def tesla(tmp_path):
    pki = postroad.Pki.create(tmp_path / "pki", "tesla:falcon-512+batch+prompt")
    pki.issue_tickets(tmp_path / "tickets")
    return pki, tmp_path / "tickets"


@pytest.mark.parametrize(
    ("bound", "outcome"), [(5, ("pq-message", "delayed-key")), (None, ("pq-certificate", None))]
)
def test_a_key_protects_its_message_only_under_a_clock_bound(tesla, bound, outcome):
    pki, tickets = tesla
    sender = postroad.Sender(tickets, network="geonetworking")
    receiver = postroad.Receiver(pki.trust, network="geonetworking", clock_bound_ms=bound)
    now = time.time()
    sender.declare_clock(time=now, monotonic_s=0)
    frames = sender.sign(b"hello", position=(48.1, 11.6), time=now)
    verdicts = [verdict for frame in frames for verdict in receiver.receive(frame, time=now)]
    assert sender.keys(last=True) == []

    due = sender.next_deadline
    sender.declare_clock(time=due, monotonic_s=due - now)
    [key] = sender.keys(time=due)
    verdicts += receiver.receive(key, time=due)
    assert (verdicts[-1]["protection"], verdicts[-1]["evidence"]) == outcome
    assert sender.last_key_time is None


def test_a_clock_that_steps_stops_the_keys_for_good(tesla):
    _, tickets = tesla
    sender = postroad.Sender(tickets)
    now = time.time()
    sender.declare_clock(time=now, monotonic_s=0)
    sender.sign(b"hello", time=now)
    sender.declare_clock(time=now + 60, monotonic_s=0.1)
    assert [event["event"] for event in sender.events()] == ["delayed-keys-stopped"]
    assert sender.keys(last=True) == []
    with pytest.warns(UserWarning, match="used no more"):
        postroad.sign([b"hello"], tickets)


def test_sign_keeps_the_rules_of_the_command(tesla):
    pki, tickets = tesla
    frames = postroad.sign([b"one", b"two"], tickets)
    assert [it["protection"] for it in postroad.verify(frames, pki.trust)] == ["pq-certificate"] * 2
    with pytest.raises(postroad.PostroadError, match="still to come"):
        postroad.sign([b"early"], tickets, time=time.time() + 60)


def test_a_thread_that_is_held_up_between_the_clocks_keeps_its_keys(tmp_path, monkeypatch):
    pki = postroad.Pki.create(tmp_path / "pki", "tesla:falcon-512")
    pki.issue_tickets(tmp_path / "tickets")
    sender = postroad.Sender(tmp_path / "tickets")
    sender.declare_clock()

    time_ns = time.time_ns
    delays_s = [0.1]

    def held_up_once():
        if delays_s:
            time.sleep(delays_s.pop())
        return time_ns()

    monkeypatch.setattr(time, "time_ns", held_up_once)
    sender.declare_clock()
    assert not delays_s
    assert sender.events() == []
