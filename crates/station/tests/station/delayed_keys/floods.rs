//! False keys, tags and paths in great numbers.

use postroad_station::Reception;
use postroad_wire::batch::BatchPath;
use postroad_wire::trailer::{self, LoneKey, Margin};
use postroad_wire::tree::SegmentPath;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::forgers::whole_object;

/// About the ticket whose latest frame is given, since anything else is dropped at once.
fn false_frame(random: &mut ChaCha8Rng, sender: &Sender, latest: &[u8], ms: u64) -> Vec<u8> {
    let ticket = sender.credentials();
    let id = sender.ticket_id().0;
    let now = schedule(ticket).newest_released(at(ms)).unwrap();
    let mut frame = Vec::new();
    match random.random_range(0..8) {
        0..4 => {
            let index =
                [now + random.random_range(0..5), random.random()][random.random_range(0..2)];
            let key = random.random();
            trailer::append(
                &mut frame,
                &[Entry::Key(LoneKey {
                    ticket: id,
                    index,
                    key,
                })],
            );
        }
        4 | 5 => {
            frame = stripped(latest);
            let tagged = Tagged {
                margin: Margin(random.random()),
                tag: random.random(),
                key: Some(random.random()),
            };
            trailer::append(&mut frame, &[Entry::Tagged(tagged)]);
        }
        6 => {
            let path = SegmentPath {
                segment: now / 2048 + random.random_range(0..3),
                anchor: random.random(),
                siblings: vec![random.random(); 13],
            };
            frame = whole_object(ObjectKind::SegmentPath, id, &path.encode());
        }
        _ => {
            let path = BatchPath {
                siblings: vec![random.random(); 16],
                ..ticket.supplements().batch_path.clone().unwrap()
            };
            frame = whole_object(ObjectKind::BatchPath, id, &path.encode());
        }
    }
    frame
}

#[test]
fn a_million_false_keys_tags_and_paths_stay_within_the_caps_and_harm_no_neighbour() {
    let mut random = ChaCha8Rng::seed_from_u64(18);
    let pki = tesla_pki(TESLA);
    let mut senders = [(); 4].map(|()| configured(pki.ticket().unwrap(), |_| {}));
    let mut listener = listener(&trust(&pki), Protection::PqMessage);
    let mut flooded = 0;
    let mut most_memory = 0;
    // Late in a segment, where a key is furthest from its anchor, and on across the boundary.
    for ms in (BOUNDARY_MS - 2500..BOUNDARY_MS + 500).step_by(100) {
        for sender in &mut senders {
            let frames = tagged_cam(sender, ms);
            listener.hear(&frames, ms);
            for _ in 0..8400 {
                let frame = false_frame(&mut random, sender, &frames[0], ms);
                listener
                    .receiver
                    .receive(&frame, Reception::tagged(0), at(ms));
                while let Some(event) = listener.receiver.poll_event() {
                    assert!(matches!(event, Event::Rejected(_)), "{event:?}");
                }
                flooded += 1;
            }
            most_memory = most_memory.max(listener.receiver.usage().memory_bytes);
        }
    }
    assert!(flooded >= 1_000_000);
    assert_eq!(listener.deliveries(), 4 * 29);
    assert!(most_memory < 1 << 20, "{most_memory}");
    let blocks = listener.receiver.hash_blocks();
    assert!(blocks < 8 * flooded, "{blocks}");
}

#[test]
fn false_keys_far_from_the_anchor_cost_a_bounded_time_and_do_not_hold_up_the_true_one() {
    let mut random = ChaCha8Rng::seed_from_u64(19);
    let (mut sender, mut listener) = pair(TESLA);
    listener.hear(&tagged_cam(&mut sender, 0), 0);
    let ms = 50_000;
    let index = schedule(sender.credentials())
        .newest_released(at(ms))
        .unwrap();
    let message = listener.hear(&[stripped(&tagged_cam(&mut sender, ms - 100)[0])], ms - 100);
    // Keeps the ticket among those that send tags, without giving the receiver a later key.
    let mut frames = tagged_cam(&mut sender, ms);
    let keyless = Tagged {
        key: None,
        ..tag_in(&frames[0]).unwrap()
    };
    frames[0] = stripped(&frames[0]);
    trailer::append(&mut frames[0], &[Entry::Tagged(keyless)]);
    let tagged = listener.hear(&frames, ms);

    let before = listener.receiver.hash_blocks();
    for _ in 0..10_000 {
        let mut frame = Vec::new();
        let ticket = sender.ticket_id().0;
        trailer::append(
            &mut frame,
            &[Entry::Key(LoneKey {
                ticket,
                index,
                key: random.random(),
            })],
        );
        listener.hear(&[frame], ms);
    }
    assert!((1000..=4096).contains(&(listener.receiver.hash_blocks() - before)));
    listener.hear(&tagged_cam(&mut sender, ms + 100), ms + 100);
    assert_eq!(listener.verdicts[&tagged], Ok(Protection::PqMessage));
    assert_eq!(gap_of(&listener, message), Some(Gap::NoTag));
}
