//! No key goes out before its time, whatever the host and its clock do.

use std::collections::BTreeMap;

use postroad_crypto::short_hash::step_down;
use postroad_station::delayed_keys::{SEGMENT_LEN, salt_of};
use postroad_station::{ClockFault, SenderEvent};
use postroad_wire::tree::Node;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

/// All keys of the segments in use, with their indices.
fn all_keys(ticket: &Credentials) -> BTreeMap<Node, u32> {
    let salt = salt_of(ticket.key().public_key());
    let mut keys = BTreeMap::new();
    for segment in ticket.delayed_keys().unwrap().segments() {
        let last = (segment + 1) * SEGMENT_LEN - 1;
        let ms = schedule(ticket).release_time(last).since(at(0)).as_millis() as u64;
        let mut sender = configured(ticket.clone(), |_| {});
        tagged_cam(&mut sender, ms - 40);
        set_clock(&mut sender, ms);
        let [Entry::Key(top)] = entries(&sender.flush_key().unwrap())[..] else {
            panic!()
        };
        let mut key = top.key;
        for index in (last + 1 - SEGMENT_LEN..=last).rev() {
            keys.insert(key, index);
            key = step_down(&salt, index, key, 1);
        }
    }
    keys
}

/// The latest key among any 16 bytes of the frames: beside a tag, alone, or in a path.
fn latest_key_in(frames: &[Vec<u8>], keys: &BTreeMap<Node, u32>) -> Option<u32> {
    let windows = frames.iter().flat_map(|frame| frame.windows(16));
    windows.filter_map(|bytes| keys.get(bytes).copied()).max()
}

fn fault_of(sender: &mut Sender) -> Option<ClockFault> {
    std::iter::from_fn(|| sender.poll_event()).find_map(|event| match event {
        SenderEvent::DelayedKeysStopped { fault, .. } => Some(fault),
        _ => None,
    })
}

#[test]
fn no_frame_and_no_path_holds_an_unreleased_key() {
    let mut random = ChaCha8Rng::seed_from_u64(18);
    for name in [TESLA, PROMPT] {
        let ticket = tesla_pki(name).ticket().unwrap();
        let keys = all_keys(&ticket);
        let schedule = schedule(&ticket);
        let mut sender = configured(ticket, |config| config.schedule = Schedule::Continuous);
        let mut ms = BOUNDARY_MS - 10_000;
        let mut shown = 0;
        while ms < BOUNDARY_MS + 10_000 {
            ms += random.random_range(1..60);
            set_clock(&mut sender, ms);
            let frames = match random.random_range(0..5) {
                0 => Vec::from_iter(sender.flush_key()),
                1 => Vec::from_iter(sender.poll_key()),
                // As with `--at` in the future.
                2 => cam(&mut sender, ms + random.random_range(1..120_000)),
                _ => cam(&mut sender, ms),
            };
            let latest = latest_key_in(&frames, &keys);
            assert!(latest <= schedule.newest_released(at(ms)), "at {ms}");
            assert!(latest <= sender.credentials().delayed_keys().unwrap().record.highest);
            shown += u32::from(latest.is_some());
        }
        assert!(shown > 200, "{shown}");
    }
}

#[test]
fn a_clock_that_nobody_has_vouched_for_releases_nothing() {
    let (mut sender, _) = pair(PROMPT);
    assert_eq!(tag_in(&cam(&mut sender, 0)[0]), None);
    assert_eq!((sender.next_deadline(), sender.flush_key()), (None, None));
}

#[test]
fn a_pseudonyms_last_key_waits_for_its_time_and_never_follows_the_change() {
    let pki = tesla_pki(TESLA);
    let [first, second] = [(); 2].map(|()| pki.ticket().unwrap());
    let mut listener = listener(&trust(&pki), Protection::PqMessage);
    let mut sender = configured(first.clone(), |_| {});
    let last = listener.hear(&tagged_cam(&mut sender, 20), 20);
    assert_eq!(sender.last_key_time(), Some(at(100)));
    set_clock(&mut sender, 99);
    assert_eq!(sender.flush_key(), None);
    set_clock(&mut sender, 100);
    listener.hear(&[sender.flush_key().unwrap()], 100);
    assert_eq!((listener.deliveries(), sender.last_key_time()), (1, None));
    assert_eq!(listener.verdicts[&last], Ok(Protection::PqMessage));

    tagged_cam(&mut sender, 200);
    sender.change_pseudonym(second);
    let after = [tagged_cam(&mut sender, 300), keys_due(&mut sender, 2000)].concat();
    assert_eq!(latest_key_in(&after, &all_keys(&first)), None);
}

#[test]
fn a_step_of_the_clock_stops_the_keys_of_this_ticket_and_the_next() {
    let pki = tesla_pki(PROMPT);
    let [first, second] = [(); 2].map(|()| pki.ticket().unwrap());
    for time_ms in [60_000, 1115, 1085, 0] {
        let mut sender = configured(first.clone(), |_| {});
        tagged_cam(&mut sender, 1000);
        sender.declare_clock(ClockReading::new(at(time_ms), Duration::from_millis(1100)));
        assert_eq!(fault_of(&mut sender), Some(ClockFault::Stepped));
        assert_eq!(
            (tag_in(&cam(&mut sender, time_ms)[0]), sender.flush_key()),
            (None, None)
        );

        let mut restarted = configured(sender.credentials().clone(), |_| {});
        assert_eq!(tag_in(&tagged_cam(&mut restarted, 70_000)[0]), None);
        assert_eq!(fault_of(&mut restarted), Some(ClockFault::Earlier));

        sender.change_pseudonym(second.clone());
        assert_eq!(fault_of(&mut sender), Some(ClockFault::Stepped));
        assert_eq!(tag_in(&tagged_cam(&mut sender, 70_000)[0]), None);
    }
}

#[test]
fn small_steps_do_not_add_up_and_ordinary_drift_is_no_step() {
    for (gain_us, fault) in [(50, None), (5000, Some(ClockFault::Stepped))] {
        let (mut sender, _) = pair(TESLA);
        for n in 0..1000 {
            let time = at(100 * n) + Duration::from_micros(gain_us * n);
            sender.declare_clock(ClockReading::new(time, Duration::from_millis(100 * n)));
        }
        assert_eq!(fault_of(&mut sender), fault);
    }
}

#[test]
fn a_restart_behind_the_record_stops_the_keys_for_good() {
    let (mut sender, _) = pair(TESLA);
    tagged_cam(&mut sender, 5000);
    for (restart_ms, fault) in [(5000, None), (4999, Some(ClockFault::BehindReleasedKey))] {
        let mut restarted = configured(sender.credentials().clone(), |_| {});
        let frames = tagged_cam(&mut restarted, restart_ms);
        assert_eq!(fault_of(&mut restarted), fault);
        assert_eq!(tag_in(&frames[0]).is_some(), fault.is_none());
        assert_eq!(
            tag_in(&tagged_cam(&mut restarted, 9000)[0]).is_some(),
            fault.is_none()
        );
    }
}
