//! How long messages wait, how long they are fresh, and when their events can be taken.

use std::time::Duration;

use postroad_station::{Event, Outgoing, Policy, Protection, Reason, Reception, Schedule};
use postroad_wire::attestation::RequiredFrom;
use postroad_wire::{HeaderInfo, Psid};

use crate::support::*;

const HOUR: u64 = 3_600_000;

#[test]
fn without_loss_no_message_lacks_the_evidence_that_its_sender_supplies() {
    for name in [
        "partial:falcon-512",
        "partial:ml-dsa-87",
        "hybrid:falcon-512",
        "hybrid:ml-dsa-44",
        "hybrid:ml-dsa-87",
    ] {
        let pki = pki(name);
        let trust = trust(&pki);
        let ticket = pki.ticket().unwrap();
        let level = ticket.suite().protection();
        for (gap_ms, schedule) in [100, 103, 400, 1000]
            .into_iter()
            .zip(Schedule::ALL.iter().cycle())
        {
            let mut sender = configured(ticket.clone(), |config| config.schedule = *schedule);
            let mut listener = Listener::new(&trust, level);
            for ms in (0..9).map(|n| n * gap_ms) {
                listener.hear(&cam(&mut sender, ms), ms);
            }
            listener.finish(9 * gap_ms);
            assert!(
                listener.verdicts.values().eq(&[Ok(level); 9]),
                "{name} every {gap_ms} ms: {:?}",
                listener.verdicts
            );
        }
    }
}

#[test]
fn a_sender_without_evidence_is_waited_for_once() {
    let pki = pki("partial:falcon-512");
    let mut sender = sender(pki.classical_ticket().unwrap());
    let mut listener = Listener::new(&trust(&pki), Protection::PqCertificate);
    for (sent, decided) in [(0, 1001), (2000, 2101)] {
        let tag = listener.hear(&cam(&mut sender, sent), sent);
        listener.wait(decided - 1);
        assert_eq!(listener.verdicts.get(&tag), None);
        listener.wait(decided);
        assert_eq!(listener.verdicts[&tag], Err(Reason::PqMissing));
    }
}

#[test]
fn a_wait_ends_when_pieces_stop_or_go_on_too_long_and_a_shortened_one_holds_exactly() {
    let pki = pki("partial:ml-dsa-87");
    let trust = trust(&pki);
    let ticket = pki.ticket().unwrap();
    let first_verdict = |piece_wait_ms, mtu, gap_ms: u64| {
        let mut policy = Policy::requiring(Protection::PqCertificate);
        policy.piece_wait = Duration::from_millis(piece_wait_ms);
        let mut sender = configured(ticket.clone(), |config| config.mtu = mtu);
        let mut listener = Listener::with_policy(&trust, policy);
        (0..20).for_each(|n| _ = listener.hear(&cam(&mut sender, n * gap_ms), n * gap_ms));
        listener.verdicts[&1].is_ok()
    };
    // The attestation takes 5 pieces in large frames, and 13 in small ones.
    assert!(first_verdict(100, 1428, 1500) && !first_verdict(100, 1428, 1501));
    assert!(first_verdict(100, 400, 800) && !first_verdict(100, 400, 900));
    assert!(first_verdict(99, 1428, 99) && !first_verdict(99, 1428, 100));
    assert!(first_verdict(99, 400, 50) && !first_verdict(99, 400, 99));
}

#[test]
fn a_standing_message_is_fresh_until_it_expires_and_its_copies_are_repeats() {
    let mut pki = pki("classical");
    let [tim, ivim, spatem] = [0x83, 139, 137].map(Psid);
    pki.ticket_profile.app_permissions = [tim, ivim, spatem]
        .map(postroad_pki::default_permission)
        .into();
    let ticket = pki.holder(&pki.ticket_profile).unwrap();
    let frame = |psid, ms, expiry: Option<u64>| {
        let header = HeaderInfo {
            expiry_time: expiry.map(at),
            ..HeaderInfo::new(psid, at(ms))
        };
        [signed_by(&ticket, b"roadworks", &header)]
    };
    for (psid, expiry, received, verdict) in [
        (tim, Some(48 * HOUR), 48 * HOUR, Ok(Protection::Classical)),
        (ivim, Some(48 * HOUR), 24 * HOUR, Ok(Protection::Classical)),
        (tim, Some(48 * HOUR), 48 * HOUR + 1, Err(Reason::Stale)),
        (tim, None, HOUR, Err(Reason::Stale)),
        (spatem, Some(48 * HOUR), HOUR, Err(Reason::Stale)),
        (
            tim,
            Some(999 * HOUR),
            200 * HOUR,
            Err(Reason::CertificateExpired),
        ),
    ] {
        let mut listener = Listener::new(&trust(&pki), Protection::Classical);
        assert_eq!(
            listener.judge(&frame(psid, 0, expiry), received),
            verdict,
            "{psid} at {received}"
        );
    }

    // The unit's other messages overflow its replay log, which must not shut out the older one.
    let mut listener = Listener::new(&trust(&pki), Protection::Classical);
    (HOUR..HOUR + 520).for_each(|ms| _ = listener.hear(&frame(spatem, ms, None), ms));
    let mut is_repeat = |frame: &[Vec<u8>], ms| {
        listener.hear(frame, ms);
        match listener.events.last() {
            Some(Event::Rejected(it)) if it.rejection.reason() == Reason::Replay => {
                Some(it.rejection.is_repeat())
            }
            Some(Event::Accepted(_)) => None,
            other => panic!("{other:?}"),
        }
    };
    let standing = frame(tim, 0, Some(48 * HOUR));
    assert_eq!(is_repeat(&standing, HOUR + 600), None);
    assert_eq!(
        is_repeat(&frame(spatem, HOUR + 519, None), HOUR + 700),
        Some(false)
    );
    assert_eq!(is_repeat(&standing, 40 * HOUR), Some(true));
}

#[test]
fn a_message_judged_at_its_own_time_cannot_date_itself_before_the_cut_over() {
    let pki = pki("partial:falcon-512");
    let frames = cam(&mut sender(pki.classical_ticket().unwrap()), 0);
    for (clock, verdict) in [
        (4999, Ok(Protection::Classical)),
        (5000, Err(Reason::PqMissing)),
    ] {
        let mut policy = Policy::default();
        policy.required_from = Some(RequiredFrom {
            time: at(5000).to_time32(),
            protection: Protection::PqCertificate,
        });
        let mut listener = Listener::with_policy(&trust(&pki), policy);
        let mut reception = Reception::tagged(0);
        reception.time_from_message = true;
        listener.receiver.receive(&frames[0], reception, at(clock));
        listener.work(0);
        listener.finish(0);
        assert_eq!(listener.verdicts[&0], verdict);
    }
}

#[test]
fn events_do_not_depend_on_when_they_are_taken() {
    let pki = pki("hybrid:ml-dsa-44");
    let mut sender = sender(pki.ticket().unwrap());
    let outgoing = Outgoing::new(Psid::CAM, b"hello");
    let sent = (0..6).map(|n| (n * 100, sender.send(&outgoing, at(n * 100)).unwrap().frames));
    let sent: Vec<_> = sent.collect();
    let events_taken_every = |period: usize| {
        let Listener {
            mut receiver,
            mut executor,
            ..
        } = Listener::new(&trust(&pki), Protection::Classical);
        let mut events = Vec::new();
        let mut calls = 0;
        let mut poll = |receiver: &mut postroad_station::Receiver, is_last: bool| {
            calls += 1;
            if calls % period == 0 || is_last {
                events.extend(
                    std::iter::from_fn(|| receiver.poll_event()).map(|it| format!("{it:?}")),
                );
            }
        };
        for (ms, frames) in &sent {
            for frame in frames {
                receiver.receive(frame, Reception::tagged(*ms), at(*ms));
                while let Some(job) = receiver.poll_job() {
                    for outcome in executor.execute(&[job]) {
                        receiver.complete(outcome, at(*ms));
                        poll(&mut receiver, false);
                    }
                }
            }
        }
        poll(&mut receiver, true);
        events
    };
    let eager = events_taken_every(1);
    assert_eq!(
        eager.iter().filter(|it| it.starts_with("Settled")).count(),
        6
    );
    for period in [2, 5, usize::MAX] {
        assert!(events_taken_every(period) == eager, "every {period} calls");
    }
}
