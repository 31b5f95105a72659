use std::time::Duration;

use postroad_station::job::{Checked, Job, Outcome};
use postroad_station::{
    Event, Outgoing, Policy, Protection, Reason, Reception, SignatureState, TrustStore,
};
use postroad_wire::attestation::RequiredFrom;
use postroad_wire::{Psid, encode_unsecured};

use crate::support::*;

const CLASSICAL: Verdict = Ok(Protection::Classical);

#[test]
fn freshness_depends_on_the_application() {
    let pki = pki("classical");
    let trust = trust(&pki);
    let ticket = pki.ticket().unwrap();
    let cases = [
        (Psid::CAM, None, 1000 + 2000, CLASSICAL),
        (Psid::CAM, None, 1000 + 2001, Err(Reason::Stale)),
        (Psid::BSM, None, 1000 + 30_000, CLASSICAL),
        (Psid::BSM, None, 1000 + 30_001, Err(Reason::Stale)),
        (Psid::DENM, None, 1000 + 600_000, CLASSICAL),
        (Psid::DENM, None, 1000 + 600_001, Err(Reason::Stale)),
        (Psid::CAM, None, 1000 - 220, CLASSICAL),
        (Psid::CAM, None, 1000 - 221, Err(Reason::FromFuture)),
        (Psid::DENM, Some(5000), 5001, Err(Reason::Stale)),
        (Psid::CAM, Some(9000), 5001, Err(Reason::Stale)),
    ];
    for (psid, expiry, received, verdict) in cases {
        let mut outgoing = Outgoing::new(psid, b"payload");
        outgoing.expiry = expiry.map(at);
        let frames = sender(ticket.clone())
            .send(&outgoing, at(1000))
            .unwrap()
            .frames;
        assert_eq!(
            Listener::new(&trust, Protection::Classical).judge(&frames, received),
            verdict,
            "{psid} at {received}"
        );
    }
}

#[test]
fn a_replay_is_the_same_content_whatever_its_signature() {
    let pki = pki("classical");
    let ticket = pki.ticket().unwrap();
    let first = cam(&mut sender(ticket.clone()), 0);
    let signed_anew = cam(&mut sender(ticket), 0);
    assert_ne!(first, signed_anew);
    let mut listener = Listener::new(&trust(&pki), Protection::Classical);
    assert_eq!(listener.judge(&first, 0), CLASSICAL);
    assert_eq!(listener.judge(&signed_anew, 10), Err(Reason::Replay));

    // Nor does it get through after its record has expired, if the clock is set back.
    listener.wait(20_000);
    assert_eq!(listener.judge(&first, 10), Err(Reason::Replay));
}

#[test]
fn copies_in_the_executor_together_are_delivered_once_and_a_false_one_blocks_nothing() {
    let pki = pki("classical");
    let frame = cam(&mut sender(pki.ticket().unwrap()), 0).remove(0);
    let mut forged = frame.clone();
    *forged.last_mut().unwrap() ^= 1;
    let mut listener = Listener::new(&trust(&pki), Protection::Classical);
    for (tag, frame) in [&forged, &frame, &frame].into_iter().enumerate() {
        listener
            .receiver
            .receive(frame, Reception::tagged(tag as u64), at(0));
    }
    listener.work(0);
    assert!(listener.verdicts.into_values().eq([
        Err(Reason::BadSignature),
        CLASSICAL,
        Err(Reason::Replay)
    ]));
}

#[test]
fn eviction_does_not_open_the_door_to_replays() {
    let pki = pki("classical");
    let mut policy = Policy::default();
    policy.max_signers = 2;
    let mut listener = Listener::with_policy(&trust(&pki), policy);
    let sent: Vec<Frames> = (0..12)
        .map(|ms| cam(&mut sender(pki.ticket().unwrap()), ms))
        .collect();
    for (ms, frames) in (0..).zip(&sent) {
        let tag = listener.hear(frames, ms);
        assert_eq!(listener.verdicts[&tag], CLASSICAL);
    }
    assert!(listener.receiver.usage().signers <= 3);
    sent.iter()
        .for_each(|frames| assert_eq!(listener.judge(frames, 20), Err(Reason::Replay)));

    // The same within one signer, whose log holds 512.
    let mut listener = Listener::new(&trust(&pki), Protection::Classical);
    let mut sender = sender(pki.ticket().unwrap());
    let sent: Vec<Frames> = (0..600).map(|ms| cam(&mut sender, ms)).collect();
    sent.iter()
        .chain(&sent)
        .for_each(|frames| _ = listener.hear(frames, 600));
    assert_eq!(listener.deliveries(), 600);
}

#[test]
fn protection_rises_within_a_second_and_then_settles() {
    let pki = pki("hybrid:falcon-512");
    let mut sender = sender(pki.ticket().unwrap());
    let mut listener = Listener::new(&trust(&pki), Protection::Classical);
    let lone = listener.hear(&cam(&mut sender, 0)[..1], 0);
    assert!(matches!(&listener.events[..], [Event::Accepted(delivery)] if delivery.may_rise()));
    assert_eq!(
        listener.receiver.next_deadline(),
        Some(at(1000) + Duration::from_micros(1))
    );
    let first = listener.hear(&cam(&mut sender, 1100), 1100);
    assert!(matches!(listener.events[1], Event::Settled { tag, .. } if tag == lone));
    assert_eq!(listener.verdicts[&first], CLASSICAL);

    listener.events.clear();
    let second = listener.hear(&cam(&mut sender, 1200), 1200);
    assert!(listener.verdicts.values().eq(&[
        CLASSICAL,
        Ok(Protection::PqMessage),
        Ok(Protection::PqMessage)
    ]));
    let settled = listener.events.iter().filter_map(|event| {
        if let Event::Settled { tag, .. } = event {
            Some(*tag)
        } else {
            None
        }
    });
    assert!(settled.eq([first, second]));

    // With all its evidence at hand, a message makes one event.
    listener.events.clear();
    listener.hear(&cam(&mut sender, 1300), 1300);
    let is_final = |delivery: &postroad_station::Delivery| {
        delivery.protection() == Protection::PqMessage && !delivery.may_rise()
    };
    assert!(matches!(&listener.events[..], [Event::Accepted(delivery)] if is_final(delivery)));
}

#[test]
fn required_from_raises_the_bar_by_the_receivers_clock() {
    let mut pki = pki("hybrid:falcon-512");
    let before_migration = pki.classical_ticket().unwrap();
    let rule = RequiredFrom {
        time: at(5000).to_time32(),
        protection: Protection::PqMessage,
    };
    let mut local = Policy::default();
    local.required_from = Some(rule);
    let locally = Listener::with_policy(&trust(&pki), local);

    let mut claims = pki.root.attestation.as_ref().unwrap().claims().clone();
    claims.required_from = Some(rule);
    let lenient = trust(&pki);
    pki.root.attestation = Some(pki.root.attest(&pki.root.certificate, &claims).unwrap());
    let mut by_root = Listener::new(&trust(&pki), Protection::Classical);
    // The strictest value seen stays in force.
    by_root.receiver.set_trust(&lenient).unwrap();

    for mut listener in [locally, by_root] {
        let mut sender = sender(before_migration.clone());
        assert_eq!(listener.judge(&cam(&mut sender, 4800), 4999), CLASSICAL);
        assert_eq!(
            listener.judge(&cam(&mut sender, 4900), 5000),
            Err(Reason::PqMissing)
        );
    }
}

#[test]
fn a_forensic_receiver_checks_signatures_that_cannot_change_the_verdict() {
    let mut sender = sender(pki("classical").ticket().unwrap());
    let with_ticket = cam(&mut sender, 0);
    let with_digest = cam(&mut sender, 100);
    for (forensic, expected) in [
        (true, SignatureState::Valid),
        (false, SignatureState::Unchecked),
    ] {
        let mut policy = Policy::default();
        policy.forensic = forensic;
        let mut listener = Listener::with_policy(&TrustStore::new(), policy);
        for frames in [&with_ticket, &with_digest] {
            assert_eq!(listener.judge(frames, 60_000), Err(Reason::Stale));
            assert!(
                matches!(listener.events.last(), Some(Event::Rejected(refusal)) if refusal.signature == expected)
            );
        }
    }
}

#[test]
fn a_legacy_receiver_accepts_the_compatible_suites_as_classical() {
    for mode in ["partial", "hybrid", "inline", "pure"] {
        let pki = pki(&format!("{mode}:falcon-512"));
        let ticket = pki.ticket().unwrap();
        let expected = if ticket.suite().is_compatible() {
            CLASSICAL
        } else {
            Err(Reason::Unsupported)
        };
        let mut policy = Policy::default();
        policy.legacy = true;
        let frames = cam(&mut configured(ticket, |config| config.mtu = 6000), 0);
        assert_eq!(
            Listener::with_policy(&trust(&pki), policy).judge(&frames, 0),
            expected,
            "{mode}"
        );
    }
}

#[test]
fn a_shed_job_costs_one_message_and_bars_nobody() {
    let pki = pki("classical");
    let trust = trust(&pki);
    let ticket = pki.ticket().unwrap();
    // The first job is the message's signature, and the second the ticket's.
    for shed in 0..2 {
        let mut sender = sender(ticket.clone());
        let mut listener = Listener::new(&trust, Protection::Classical);
        listener
            .receiver
            .receive(&cam(&mut sender, 0)[0], Reception::tagged(0), at(0));
        for turn in 0..=shed {
            let Some(Job::Verify(job)) = listener.receiver.poll_job() else {
                panic!("no job")
            };
            let result = if turn == shed {
                Checked::Shed
            } else {
                Checked::Valid
            };
            listener
                .receiver
                .complete(Outcome { id: job.id, result }, at(0));
        }
        assert_eq!(listener.judge(&cam(&mut sender, 100), 100), CLASSICAL);
        assert_eq!(listener.verdicts[&0], Err(Reason::Overloaded));
    }
}

#[test]
fn other_messages_get_their_reasons() {
    let pki = pki("classical");
    let mut listener = Listener::new(&trust(&pki), Protection::Classical);
    let mut sender = sender(pki.ticket().unwrap());
    let first = cam(&mut sender, 0);
    let second = cam(&mut sender, 100);
    assert_eq!(
        listener.judge(&[encode_unsecured(b"hello")], 0),
        Err(Reason::Unsigned)
    );
    assert_eq!(
        listener.judge(&[&first[0][..50]], 0),
        Err(Reason::Malformed)
    );
    assert_eq!(listener.judge(&second, 100), Err(Reason::UnknownSigner));
    assert_eq!(
        Listener::new(&TrustStore::new(), Protection::Classical).judge(&first, 0),
        Err(Reason::UnknownIssuer)
    );

    let week = Duration::from_secs(7 * 86_400).as_millis() as u64;
    assert!(
        sender
            .send(&Outgoing::new(Psid::CAM, b""), at(week))
            .unwrap_err()
            .to_string()
            .contains("is valid from")
    );
    assert!(
        sender
            .send(&Outgoing::new(Psid(137), b""), at(0))
            .unwrap_err()
            .to_string()
            .contains("PSID 137")
    );
}

#[test]
fn the_end_of_the_input_decides_a_message_however_long_the_policy_would_wait() {
    let pki = pki("partial:falcon-512");
    let mut policy = Policy::requiring(Protection::PqCertificate);
    policy.piece_wait = Duration::MAX;
    policy.total_wait = Duration::MAX;
    let frames = [stripped(&cam(&mut sender(pki.ticket().unwrap()), 0)[0])];
    let verdict = Listener::with_policy(&trust(&pki), policy).judge(&frames, 0);
    assert_eq!(verdict, Err(Reason::PqMissing));
}
