use postroad_station::{Event, Policy, Protection, Reception, Split};
use postroad_wire::trailer::{ObjectKind, ObjectName, Piece};
use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::*;

/// Most are the well-formed start of an object that never ends.
fn false_piece(random: &mut ChaCha8Rng, noise: &[u8]) -> Vec<u8> {
    use ObjectKind::*;
    let kind = [
        Attestation,
        CoSignature,
        Message,
        MessageHead,
        MessageSignature,
    ][random.random_range(0..5)];
    let piece_len = [1, 40, 576, 1400][random.random_range(0..4)];
    let object = ObjectName {
        kind,
        subject: random.random(),
        check: random.random(),
        len: [
            piece_len,
            piece_len * 2,
            piece_len * 40,
            2420,
            random.random(),
        ][random.random_range(0..5)],
        split: Split::ALL[random.random_range(0..3)],
        piece_len,
    };
    let index = if random.random() { 0 } else { random.random() };
    continuation(Piece {
        object,
        index,
        data: &noise[random.random_range(0..500)..][..piece_len.into()],
    })
}

#[test]
fn a_million_false_pieces_stay_within_the_cap_and_harm_no_neighbour() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    let mut noise = [0; 2000];
    random.fill_bytes(&mut noise);
    let pkis = ["partial:ml-dsa-65", "hybrid:ml-dsa-44", "pure:ml-dsa-44"].map(pki);
    let trust = store(
        pkis.iter()
            .flat_map(|pki| pki.trust_files())
            .map(|file| file.1),
    );
    let mut senders = pkis
        .each_ref()
        .map(|pki| configured(pki.ticket().unwrap(), |_| {}));
    let mut listener = Listener::new(&trust, Protection::Classical);

    // Between two messages comes more than the pool for unclaimed pieces can hold.
    let (mut pieces_sent, mut last) = (0, [0; 3]);
    for ms in (0..2000).step_by(100) {
        for (sender, last) in senders.iter_mut().zip(&mut last) {
            *last = listener.hear(&cam(sender, ms), ms);
            for _ in 0..17_000 {
                listener.receiver.receive(
                    &false_piece(&mut random, &noise),
                    Reception::tagged(0),
                    at(ms),
                );
                assert!(listener.receiver.usage().memory_bytes < Policy::default().memory_bytes);
                while let Some(event) = listener.receiver.poll_event() {
                    assert!(matches!(event, Event::Rejected(_)), "{event:?}");
                }
                pieces_sent += 1;
            }
        }
    }
    assert!(pieces_sent >= 1_000_000);
    assert_eq!(listener.deliveries(), 60);
    let protections = [
        Protection::PqCertificate,
        Protection::PqMessage,
        Protection::PqMessage,
    ];
    assert_eq!(last.map(|tag| listener.verdicts[&tag]), protections.map(Ok));

    listener.finish(2000);
    assert!(listener.receiver.usage().memory_bytes < 200_000);
}

#[test]
fn strangers_are_evicted_before_verified_neighbours() {
    let (ours, theirs) = (pki("classical"), pki("classical"));
    let mut policy = Policy::default();
    policy.max_signers = 8;
    let mut listener = Listener::with_policy(&trust(&ours), policy);
    let mut neighbours = [0; 6].map(|_| sender(ours.ticket().unwrap()));
    neighbours
        .iter_mut()
        .for_each(|sender| _ = listener.hear(&cam(sender, 0), 0));
    for _ in 0..50 {
        listener.hear(&cam(&mut sender(theirs.ticket().unwrap()), 50), 50);
        assert!(listener.receiver.usage().signers <= 9);
    }
    // These name their tickets by digest.
    neighbours
        .iter_mut()
        .for_each(|sender| _ = listener.hear(&cam(sender, 100), 100));
    assert_eq!(listener.deliveries(), 12);
}

#[test]
fn without_an_executor_the_oldest_messages_are_shed_and_none_goes_unreported() {
    let pki = pki("hybrid:falcon-512");
    let frame = cam(&mut sender(pki.ticket().unwrap()), 0).remove(0);
    let mut policy = Policy::default();
    policy.memory_bytes = 1 << 20;
    let mut listener = Listener::with_policy(&trust(&pki), policy);
    for tag in 0..5000 {
        listener
            .receiver
            .receive(&frame, Reception::tagged(tag), at(0));
        assert!(listener.receiver.usage().memory_bytes < 1 << 20);
    }
    assert!(!listener.receiver.has_room());
    listener.finish(0);
    assert_eq!((listener.verdicts.len(), listener.deliveries()), (5000, 1));
    assert_eq!(
        listener.verdicts[&0],
        Err(postroad_station::Reason::Overloaded)
    );
}

#[test]
fn damaged_traffic_in_any_order_never_panics_and_leaves_nothing_behind() {
    let mut random = ChaCha8Rng::seed_from_u64(4);
    for name in ["hybrid:ml-dsa-44", "inline:falcon-512", "pure:ml-dsa-44"] {
        let pki = pki(name);
        let mut sender = configured(pki.ticket().unwrap(), |config| {
            config.split = Split::Structured
        });
        let frames: Frames = (0..12).flat_map(|n| cam(&mut sender, n * 100)).collect();
        let mut listener = Listener::new(&trust(&pki), Protection::PqCertificate);
        for tag in 0..10_000 {
            let mut frame = frames[random.random_range(0..frames.len())].clone();
            for _ in 0..random.random_range(0..3) {
                let span = if random.random() { 30 } else { frame.len() };
                frame[random.random_range(0..span)] = random.random();
            }
            frame.truncate(random.random_range(0..20 * frame.len()));
            let mut reception = Reception::tagged(tag);
            reception.time_from_message = random.random_ratio(1, 20);
            listener.receiver.receive(&frame, reception, at(1200));
            if random.random() {
                listener.work(1200);
            }
        }
        listener.work(1200);
        listener.finish(1200);
        assert!(listener.deliveries() <= 12, "{name}");
        let usage = listener.receiver.usage();
        assert_eq!((usage.messages, usage.unanswered_jobs), (0, 0), "{name}");
    }
}
