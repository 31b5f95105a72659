//! `tesla` between honest stations. The attacks on it, and the sender's guards, have their own files.

mod attacks;
mod floods;
mod release;

use std::time::Duration;

use postroad_pki::TestPki;
use postroad_station::delayed_keys::KeySchedule;
use postroad_station::rejection::Gap;
use postroad_station::{
    ClockReading, Credentials, Event, MessageEvidence, Outgoing, Policy, Protection, Rejection,
    Schedule, Sender, TrustStore,
};
use postroad_wire::Psid;
use postroad_wire::trailer::{Entry, ObjectKind, Tagged};

use crate::support::*;

const TESLA: &str = "tesla:falcon-512+batch";
const PROMPT: &str = "tesla:falcon-512+batch+prompt";
/// Tickets start an hour before the tests do, which puts the end of a segment here.
const BOUNDARY_MS: u64 = 86_400;

/// With keys for the first four minutes.
fn tesla_pki(name: &str) -> TestPki {
    let mut pki = pki(name);
    pki.key_window = Some(at(0)..at(240_000));
    pki
}

fn listener(trust: &TrustStore, require: Protection) -> Listener {
    let mut policy = Policy::requiring(require);
    policy.clock_bound = Some(Duration::from_millis(5));
    Listener::with_policy(trust, policy)
}

/// A ticket with its sender, and a receiver that requires `pq-message`.
fn pair(name: &str) -> (Sender, Listener) {
    let pki = tesla_pki(name);
    let sender = configured(pki.ticket().unwrap(), |_| {});
    (sender, listener(&trust(&pki), Protection::PqMessage))
}

fn set_clock(sender: &mut Sender, ms: u64) {
    sender.declare_clock(ClockReading::new(at(ms), Duration::from_millis(ms)));
}

fn tagged_cam(sender: &mut Sender, ms: u64) -> Frames {
    set_clock(sender, ms);
    cam(sender, ms)
}

fn keys_due(sender: &mut Sender, ms: u64) -> Frames {
    set_clock(sender, ms);
    std::iter::from_fn(|| sender.poll_key()).collect()
}

fn tag_in(frame: &[u8]) -> Option<Tagged> {
    entries(frame).into_iter().find_map(|entry| match entry {
        Entry::Tagged(tagged) => Some(tagged),
        _ => None,
    })
}

fn schedule(ticket: &Credentials) -> KeySchedule {
    KeySchedule::of(ticket.ticket())
}

fn gap_of(listener: &Listener, tag: u64) -> Option<Gap> {
    listener.events.iter().find_map(|event| match event {
        Event::Rejected(refusal) if refusal.tag == tag => match refusal.rejection {
            Rejection::Unprotected { gap, .. } => Some(gap),
            _ => None,
        },
        _ => None,
    })
}

#[test]
fn a_message_is_delivered_at_once_and_rises_with_the_next() {
    for name in ["tesla:falcon-512", "tesla:ml-dsa-44+batch", PROMPT] {
        let pki = tesla_pki(name);
        let ticket = pki.ticket().unwrap();
        assert_eq!(ticket.suite(), suite(name));
        let mut sender = configured(ticket, |_| {});
        let mut listener = listener(&trust(&pki), Protection::Classical);
        let first = listener.hear(&tagged_cam(&mut sender, 0), 1);
        assert_eq!(listener.verdicts[&first], Ok(Protection::PqCertificate));

        let second = tagged_cam(&mut sender, 100);
        assert_eq!(second[0].len() - stripped(&second[0]).len(), 33);
        listener.hear(&second, 101);
        assert_eq!(listener.verdicts[&first], Ok(Protection::PqMessage));
        let by_key = Some(MessageEvidence::DelayedKey);
        let is_rise =
            |it: &Event| matches!(it, Event::Upgraded { evidence, .. } if *evidence == by_key);
        assert_eq!(listener.events.iter().filter(|it| is_rise(it)).count(), 1);
    }
}

#[test]
fn a_delivery_names_its_evidence() {
    let evidence = |listener: &Listener| {
        listener.events.iter().find_map(|event| match event {
            Event::Accepted(delivery) => Some(delivery.evidence()),
            _ => None,
        })
    };
    for (name, expected) in [
        (TESLA, Some(MessageEvidence::DelayedKey)),
        ("hybrid:falcon-512", Some(MessageEvidence::Signature)),
        ("pure:falcon-512", Some(MessageEvidence::Signature)),
        ("partial:falcon-512", None),
    ] {
        let pki = tesla_pki(name);
        let mut sender = sender(pki.ticket().unwrap());
        let mut listener = listener(&trust(&pki), suite(name).protection());
        for ms in [0, 100, 200] {
            listener.hear(&tagged_cam(&mut sender, ms), ms);
        }
        assert_eq!(evidence(&listener), Some(expected), "{name}");
    }
}

#[test]
fn without_a_clock_bound_nothing_rises_above_pq_certificate() {
    let pki = tesla_pki(PROMPT);
    let mut sender = configured(pki.ticket().unwrap(), |_| {});
    let mut lenient = Listener::new(&trust(&pki), Protection::Classical);
    let mut strict = Listener::new(&trust(&pki), Protection::PqMessage);
    for ms in (0..2000).step_by(100) {
        let frames = [tagged_cam(&mut sender, ms), keys_due(&mut sender, ms + 70)];
        for listener in [&mut lenient, &mut strict] {
            listener.hear(&frames[0], ms);
            listener.hear(&frames[1], ms + 70);
        }
    }
    strict.finish(2000);
    assert_eq!(
        Vec::from_iter(lenient.verdicts.into_values()),
        [Ok(Protection::PqCertificate); 20]
    );
    assert_eq!(
        (strict.deliveries(), gap_of(&strict, 1)),
        (0, Some(Gap::NoClockBound))
    );
}

#[test]
fn a_later_key_stands_in_for_lost_ones() {
    let (mut sender, mut listener) = pair(TESLA);
    let first = listener.hear(&tagged_cam(&mut sender, 0), 0);
    (1..10).for_each(|n| drop(tagged_cam(&mut sender, n * 100)));
    listener.hear(&tagged_cam(&mut sender, 1100), 1100);
    assert_eq!(listener.verdicts[&first], Ok(Protection::PqMessage));
}

#[test]
fn a_message_waits_until_1200_ms_after_its_keys_release() {
    let (mut sender, mut listener) = pair(TESLA);
    let first = listener.hear(&tagged_cam(&mut sender, 0), 0);
    listener.wait(1250);
    assert!(!listener.verdicts.contains_key(&first));
    listener.wait(1251);
    assert_eq!(gap_of(&listener, first), Some(Gap::NoDelayedKey));
}

#[test]
fn a_key_gets_its_own_frame_within_90_ms_under_prompt_and_otherwise_after_a_silence() {
    for (name, sent_ms, due_ms) in [(PROMPT, 10, 75), (PROMPT, 12, 101), (TESLA, 10, 1010)] {
        let (mut sender, mut listener) = pair(name);
        let message = listener.hear(&tagged_cam(&mut sender, sent_ms), sent_ms + 1);
        assert_eq!(sender.next_deadline(), Some(at(due_ms)));
        assert!(keys_due(&mut sender, due_ms - 1).is_empty());
        let frames = keys_due(&mut sender, due_ms);
        assert_eq!(Vec::from_iter(frames.iter().map(Vec::len)), [36]);
        listener.hear(&frames, due_ms);
        assert_eq!(listener.verdicts[&message], Ok(Protection::PqMessage));
        assert_eq!(sender.next_deadline(), None);
    }
}

#[test]
fn stations_whose_keys_are_released_together_send_them_apart() {
    let ticket = tesla_pki(PROMPT).ticket().unwrap();
    let deadline = |ms| {
        let mut sender = configured(ticket.clone(), |_| {});
        tagged_cam(&mut sender, ms);
        assert_eq!(sender.last_key_time(), Some(at(100)));
        sender.next_deadline().unwrap()
    };
    assert_eq!([12, 20, 40, 60].map(deadline), [101, 105, 115, 125].map(at));
}

#[test]
fn no_message_loses_its_protection_at_a_segments_end_whichever_one_is_lost() {
    let pki = tesla_pki(TESLA);
    let ticket = pki.ticket().unwrap();
    assert_eq!(
        schedule(&ticket).newest_released(at(BOUNDARY_MS)),
        Some(36 * 2048)
    );
    for phase in [0, 5, 30, 70] {
        let mut sender = configured(ticket.clone(), |config| {
            config.schedule = Schedule::Adaptive
        });
        let times = Vec::from_iter((0..40).map(|n| BOUNDARY_MS - 3000 + phase + n * 100));
        let sent = Vec::from_iter(times.iter().map(|ms| tagged_cam(&mut sender, *ms)));
        for lost in (9..12).chain(19..22).chain(28..34) {
            let mut listener = listener(&trust(&pki), Protection::PqMessage);
            for n in (0..40).filter(|n| *n != lost) {
                listener.hear(&sent[n], times[n] + 2);
            }
            assert_eq!(listener.deliveries(), 38, "phase {phase}, lost {lost}");
        }
    }
}

#[test]
fn a_message_in_pieces_has_its_tag_inside() {
    let (mut sender, mut listener) = pair(TESLA);
    set_clock(&mut sender, 0);
    let large = sender.send(&Outgoing::new(Psid::CAM, &[1; 3000]), at(0));
    let message = listener.hear(&large.unwrap().frames, 5);
    for ms in [100, 200] {
        listener.hear(&tagged_cam(&mut sender, ms), ms);
    }
    assert_eq!(listener.verdicts[&message], Ok(Protection::PqMessage));
}

#[test]
fn a_newcomer_asks_for_what_it_lacks_and_version_1_does_not_pin_it() {
    for (name, has_list) in [(TESLA, true), (TESLA, false), ("tesla:falcon-512", true)] {
        let pki = tesla_pki(name);
        let adaptive = |ticket| configured(ticket, |config| config.schedule = Schedule::Adaptive);
        let ticket = pki.ticket().unwrap();
        let version_1 =
            crate::forgers::over_the_air(ticket.ticket(), ticket.attestation().unwrap());
        let mut sender = adaptive(ticket);
        let mut asker = adaptive(pki.ticket().unwrap());
        let own_trust = match has_list {
            true => trust(&pki),
            false => store([root_files(&pki), files_of(&pki.authorisation)].concat()),
        };
        let mut hearer = listener(&trust(&pki), Protection::Classical);
        let mut newcomer = listener(&own_trust, Protection::Classical);
        hearer.hear(&tagged_cam(&mut asker, 0), 0);
        tagged_cam(&mut sender, 0);
        let mut tags = Vec::new();
        for ms in (1000..2000).step_by(100) {
            sender.listen(&mut hearer.receiver);
            let frames = tagged_cam(&mut sender, ms);
            assert!(
                pieces(&frames)
                    .iter()
                    .all(|it| it.object.kind != ObjectKind::Attestation)
            );
            newcomer.hear(&[&version_1], ms);
            tags.push(newcomer.hear(&frames, ms));
            asker.listen(&mut newcomer.receiver);
            hearer.hear(&tagged_cam(&mut asker, ms + 50), ms + 50);
        }
        assert_eq!(
            newcomer.verdicts[&tags[0]],
            Ok(Protection::PqMessage),
            "{name}"
        );
        assert_eq!(
            newcomer.verdicts[&tags[8]],
            Ok(Protection::PqMessage),
            "{name}"
        );
    }
}

#[test]
fn a_request_of_the_first_release_is_answered_with_version_1() {
    let pki = tesla_pki(TESLA);
    let ticket = pki.ticket().unwrap();
    let version_1 = ticket.attestation().unwrap().as_bytes().to_vec();
    assert_eq!(version_1[1], 1);
    let mut sender = configured(ticket, |_| {});
    let mut hearer = listener(&trust(&pki), Protection::Classical);
    sender.listen(&mut hearer.receiver);
    let request = [&b"PQ\x01\x00\x0b\x02\x00\x08"[..], &sender.ticket_id().0].concat();
    hearer.hear(&[request], 0);
    sender.listen(&mut hearer.receiver);
    let frames = tagged_cam(&mut sender, 100);
    let is_answer = |it: &postroad_wire::trailer::Piece| {
        it.object.kind == ObjectKind::Attestation && it.data == version_1
    };
    assert!(pieces(&frames).iter().any(is_answer));
}

#[test]
fn a_whole_weeks_keys_reach_the_tickets_last_message() {
    let pki = pki(TESLA);
    let ticket = pki.ticket().unwrap();
    let keys = ticket.delayed_keys().unwrap();
    assert_eq!((keys.commitment().depth, keys.segments()), (13, 0..5907));
    let end_ms = ticket
        .ticket()
        .tbs()
        .validity
        .end()
        .since(at(0))
        .as_millis() as u64;
    let mut sender = configured(ticket, |_| {});
    let mut listener = listener(&trust(&pki), Protection::PqMessage);
    let last = listener.hear(&tagged_cam(&mut sender, end_ms - 1), end_ms - 1);
    listener.hear(&keys_due(&mut sender, end_ms + 999), end_ms + 999);
    assert_eq!(listener.verdicts[&last], Ok(Protection::PqMessage));
}
