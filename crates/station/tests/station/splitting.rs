use postroad_pki::TestPki;
use postroad_station::job::Job;
use postroad_station::{
    Event, Mode, Outgoing, Protection, Reason, Reception, Schedule, SendError, Split, Suite,
};
use postroad_wire::trailer::{ObjectKind, Piece};
use postroad_wire::{Algorithm, Psid};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::*;

fn permutations(count: usize) -> Vec<Vec<usize>> {
    (0..count).fold(vec![vec![]], |orders, item| {
        let with_item =
            |order: &Vec<usize>, place| [&order[..place], &[item], &order[place..]].concat();
        orders
            .iter()
            .flat_map(|order| (0..=item).map(move |place| with_item(order, place)))
            .collect()
    })
}

#[test]
fn every_suite_reaches_its_protection_within_the_limit() {
    let fast = Suite::ALGORITHMS
        .into_iter()
        .filter(|algorithm| *algorithm != Algorithm::SlhDsaShake128s);
    let suites = fast
        .flat_map(|algorithm| Mode::ALL.map(|mode| Suite::new(mode, algorithm)))
        .flatten()
        // Its protection comes with the next message, and is tested with its clocks.
        .filter(|suite| suite.mode() != Mode::Tesla);
    for suite in suites.chain([Suite::CLASSICAL]) {
        let pki = TestPki::new(suite, at(0)).unwrap();
        let trust = trust(&pki);
        let ticket = pki.ticket().unwrap();
        assert_eq!(ticket.suite(), suite);
        for (mtu, split) in [
            (1428, Split::Coded),
            (400, Split::Structured),
            (1000, Split::Plain),
            (41_700, Split::Coded),
        ] {
            let mut sender = configured(ticket.clone(), |config| {
                (config.mtu, config.split) = (mtu, split)
            });
            let mut listener = Listener::new(&trust, Protection::Classical);
            let mut last = 0;
            for ms in (0..2500).step_by(100) {
                let sent = sender
                    .send(&Outgoing::new(Psid::CAM, &[7; 140]), at(ms))
                    .unwrap();
                assert!(
                    sent.frames.iter().all(|frame| frame.len() <= mtu),
                    "{suite} at {mtu}"
                );
                assert!(
                    sent.frames.len() <= sent.message_frames + 1,
                    "{suite} at {mtu}"
                );
                last = listener.hear(&sent.frames, ms);
            }
            assert_eq!(listener.deliveries(), 25, "{suite} at {mtu}");
            assert_eq!(
                listener.verdicts[&last],
                Ok(suite.protection()),
                "{suite} at {mtu}"
            );
        }
    }
}

/// Sends one message to a receiver that knows the ticket, in every order of its frames.
fn check_every_order(pki: &TestPki, mtu: usize, split: Split, repeat_message: bool) {
    let trust = trust(pki);
    let ticket = pki.ticket().unwrap();
    let name = format!("{} {split}, repeated: {repeat_message}", ticket.suite());
    let mut known = trust.clone();
    known.add_certificate(ticket.ticket().clone()).unwrap();
    ticket
        .attestation()
        .map(|attestation| known.add_attestation(attestation).unwrap());

    let mut sender = configured(ticket, |config| {
        config.mtu = mtu;
        config.split = split;
        config.repeat_message = repeat_message;
    });
    if !name.contains("slh") {
        cam(&mut sender, 0);
    }
    let sent = sender
        .send(&Outgoing::new(Psid::CAM, &[7; 140]), at(100))
        .unwrap();
    let frames = &sent.frames[..sent.message_frames];
    assert!(
        (2..=5).contains(&frames.len()),
        "{name}: {} frames",
        frames.len()
    );
    let is_signature = |piece: &&Piece| {
        !matches!(
            piece.object.kind,
            ObjectKind::Attestation | ObjectKind::MessageHead
        )
    };
    assert!(
        pieces(frames)
            .iter()
            .filter(is_signature)
            .all(|piece| piece.object.split == split),
        "{name}"
    );

    for order in permutations(frames.len()) {
        let mut listener = Listener::new(&known, Protection::PqMessage);
        let shuffled: Vec<_> = order.iter().map(|at| &frames[*at]).collect();
        assert_eq!(
            listener.judge(&shuffled, 100),
            Ok(Protection::PqMessage),
            "{name} in order {order:?}"
        );
        assert_eq!(listener.deliveries(), 1);
    }
}

#[test]
fn every_order_of_every_ml_dsa_set_verifies_under_every_split() {
    for mode in ["hybrid", "pure"] {
        for set in [44, 65, 87] {
            let pki = pki(&format!("{mode}:ml-dsa-{set}"));
            for &split in Split::ALL {
                check_every_order(&pki, 1500, split, false);
                check_every_order(&pki, 2000, split, true);
            }
        }
    }
}

#[test]
fn every_order_of_slh_dsa_verifies_under_plain_and_coded() {
    // Fast authorities: one SLH-DSA signature takes a second.
    for (mode, split) in [
        ("hybrid", Split::Plain),
        ("hybrid", Split::Coded),
        ("pure", Split::Coded),
    ] {
        let above = suite(&format!("{mode}:falcon-512"));
        let tickets = suite(&format!("{mode}:slh-dsa-shake-128s"));
        check_every_order(
            &TestPki::with_levels(above, above, tickets, at(0)).unwrap(),
            2304,
            split,
            false,
        );
    }
}

#[test]
fn pieces_may_come_twice_and_mixed_with_other_senders() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for (name, split) in [
        ("hybrid:ml-dsa-65", Split::Structured),
        ("pure:ml-dsa-44", Split::Coded),
    ] {
        let pki = pki(name);
        let mut senders =
            [0; 4].map(|_| configured(pki.ticket().unwrap(), |config| config.split = split));
        let mut listener = Listener::new(&trust(&pki), Protection::PqMessage);
        for ms in (0..1000).step_by(100) {
            let mut frames: Frames = senders
                .iter_mut()
                .flat_map(|sender| cam(sender, ms))
                .collect();
            frames.extend(frames.clone());
            frames.shuffle(&mut random);
            listener.hear(&frames, ms);
        }
        listener.finish(1000);
        assert_eq!(listener.deliveries(), 40, "{name}");
    }
}

#[test]
fn repair_pieces_stand_in_for_any_lost_frames() {
    let pki = pki("pure:ml-dsa-44");
    let mut sender = configured(pki.ticket().unwrap(), |config| {
        config.redundancy_percent = 40
    });
    let frames = cam(&mut sender, 0);
    assert_eq!(frames.len(), 5 + 2);
    let trust = trust(&pki);
    for lost in (0..1u32 << 7).filter(|lost| (2..=3).contains(&lost.count_ones())) {
        let heard: Vec<_> = (0..7)
            .filter(|at| lost >> at & 1 == 0)
            .map(|at| &frames[at])
            .collect();
        let expected = if heard.len() == 5 {
            Ok(Protection::PqMessage)
        } else {
            Err(Reason::Malformed)
        };
        assert_eq!(
            Listener::new(&trust, Protection::Classical).judge(&heard, 0),
            expected
        );
    }
    // Spare pieces make no second message, and all frames once more make a replay.
    let mut listener = Listener::new(&trust, Protection::Classical);
    listener.hear(&frames, 0);
    assert_eq!((listener.deliveries(), listener.verdicts.len()), (1, 1));
    assert_eq!(listener.judge(&frames, 0), Err(Reason::Replay));
}

#[test]
fn a_coded_attestation_needs_fewer_messages_under_loss() {
    let pki = pki("partial:ml-dsa-65");
    let trust = trust(&pki);
    let ticket = pki.ticket().unwrap();
    let messages_needed = |split| {
        let mut sender = configured(ticket.clone(), |config| {
            config.mtu = 1000;
            config.split = split;
            config.schedule = Schedule::Continuous;
        });
        let mut listener = Listener::new(&trust, Protection::Classical);
        // Of six pieces, the second is lost twice over.
        (0..).find(|&n| {
            let frames = cam(&mut sender, n * 100);
            let tag = listener.hear(if n == 1 || n == 7 { &[] } else { &frames }, n * 100);
            listener.verdicts.get(&tag) == Some(&Ok(Protection::PqCertificate))
        })
    };
    assert_eq!(
        (messages_needed(Split::Coded), messages_needed(Split::Plain)),
        (Some(6), Some(13))
    );
}

#[test]
fn structured_blocks_go_to_the_executor_as_they_arrive() {
    for (name, early) in [("hybrid:ml-dsa-87", 5), ("pure:ml-dsa-87", 6)] {
        let pki = pki(name);
        let mut sender = configured(pki.ticket().unwrap(), |config| {
            config.split = Split::Structured
        });
        let mut listener = Listener::new(&trust(&pki), Protection::Classical);
        (0..8).for_each(|n| _ = listener.hear(&cam(&mut sender, n * 100), n * 100));

        let mut absorbed = 0;
        let mut finished = 0;
        for frame in cam(&mut sender, 800) {
            listener
                .receiver
                .receive(&frame, Reception::tagged(99), at(800));
            while let Some(job) = listener.receiver.poll_job() {
                match &job {
                    Job::Absorb(job) => absorbed += job.polynomials.len() / 640,
                    Job::Verify(job) => finished += usize::from(job.stream.is_some()),
                }
                for outcome in listener.executor.execute(&[job]) {
                    listener.receiver.complete(outcome, at(800));
                }
            }
        }
        listener.work(800);
        // Seven polynomials, of which the last one or two go with the verification itself.
        assert_eq!((absorbed, finished), (early, 1), "{name}");
        assert_eq!(listener.verdicts[&99], Ok(Protection::PqMessage), "{name}");
    }
}

#[test]
fn a_block_out_of_range_fails_without_the_others_and_does_not_end_the_wait() {
    let pki = pki("hybrid:ml-dsa-44");
    let mut sender = configured(pki.ticket().unwrap(), |config| {
        config.split = Split::Structured
    });
    let mut listener = Listener::new(&trust(&pki), Protection::PqMessage);
    (0..4).for_each(|n| _ = listener.hear(&cam(&mut sender, n * 100), n * 100));

    for (ms, genuine_follows) in [(400, false), (500, true)] {
        let frames = cam(&mut sender, ms);
        let block = pieces(&frames)
            .into_iter()
            .find(|piece| piece.index == 1)
            .unwrap();
        // A packed coefficient of zero stands for the largest value.
        let bad = continuation(Piece {
            data: &vec![0; block.data.len()],
            ..block
        });
        let tag = listener.hear(&[stripped(&frames[0]), bad], ms);
        assert!(!listener.verdicts.contains_key(&tag));
        listener.hear(if genuine_follows { &frames[..] } else { &[] }, ms);
        listener.finish(ms);
        let expected = if genuine_follows {
            Ok(Protection::PqMessage)
        } else {
            Err(Reason::PqInvalid)
        };
        assert_eq!(listener.verdicts[&tag], expected);
    }
}

#[test]
fn repeating_the_message_puts_it_whole_into_every_frame() {
    let pki = pki("hybrid:ml-dsa-87");
    let mut sender = configured(pki.ticket().unwrap(), |config| {
        config.mtu = 2000;
        config.split = Split::Structured;
        config.repeat_message = true;
    });
    let mut listener = Listener::new(&trust(&pki), Protection::PqMessage);
    (0..5).for_each(|n| _ = listener.hear(&cam(&mut sender, n * 100), n * 100));
    listener.events.clear();

    // Kim and Seo's framing: four blocks at level 5, with two polynomials in each but the last.
    let frames = cam(&mut sender, 500);
    assert_eq!(
        pieces(&frames)
            .iter()
            .map(|piece| piece.data.len())
            .collect::<Vec<_>>(),
        [64 + 83 + 1280, 1280, 1280, 640]
    );
    assert!(
        frames
            .iter()
            .all(|frame| stripped(frame) == stripped(&frames[0]))
    );
    assert_eq!(listener.judge(&frames, 500), Ok(Protection::PqMessage));
    assert_eq!(
        listener
            .events
            .iter()
            .filter(|event| matches!(event, Event::Merged { .. }))
            .count(),
        3
    );
    assert_eq!(listener.judge(&frames[1..2], 500), Err(Reason::Replay));
}

#[test]
fn any_payload_and_limit_give_frames_that_fit_and_sizes_that_add_up() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for name in [
        "classical",
        "partial:falcon-512",
        "hybrid:ml-dsa-44",
        "inline:falcon-512",
        "pure:ml-dsa-44",
    ] {
        let pki = pki(name);
        let trust = trust(&pki);
        let ticket = pki.ticket().unwrap();
        for _ in 0..60 {
            let mtu = random.random_range(100..2400);
            let payload: Vec<u8> = (0..random.random_range(0..3000))
                .map(|_| random.random())
                .collect();
            let mut sender = configured(ticket.clone(), |config| {
                config.mtu = mtu;
                config.split = Split::ALL[random.random_range(0..3)];
                config.redundancy_percent = random.random_range(0..150);
                config.repeat_message = random.random();
            });
            let sent = match sender.send(&Outgoing::new(Psid::CAM, &payload), at(0)) {
                Err(SendError::NoRoomToRepeat { len, .. }) if len + 40 > mtu => continue,
                sent => sent.unwrap(),
            };
            assert!(sent.frames.iter().all(|frame| frame.len() <= mtu));
            assert_eq!(sent.sizes.payload, payload.len());
            assert!(sent.sizes.splitting >= 20 * pieces(&sent.frames).len());
            let mut listener = Listener::new(&trust, Protection::Classical);
            listener.hear(&sent.frames, 0);
            let delivered = |event: &Event| matches!(event, Event::Accepted(delivery) if delivery.payload() == payload);
            assert!(
                listener.events.iter().any(delivered),
                "{name}, {mtu}, {}: {:?}",
                payload.len(),
                listener.events
            );
        }
    }
}

#[test]
fn an_object_over_the_limit_is_refused_by_name() {
    let mut sender = sender(pki("classical").ticket().unwrap());
    let error = sender
        .send(&Outgoing::new(Psid::CAM, &[0; 70_000]), at(0))
        .unwrap_err();
    assert!(
        matches!(
            error,
            SendError::TooLarge {
                what: "message",
                ..
            }
        ),
        "{error}"
    );
}
