use super::scheduler::{Persistence, Scheduler};
use super::sensing::{Resource, Rules, Sensing};
use super::*;
use crate::radio::{lte_v2x, nr_v2x};
use crate::random::Random;

const RULES: Rules = Rules {
    subchannels: 4,
    period: 100,
    selection_window: 100,
    sensing_window: 1000,
    threshold_mw: 1e-9,
    candidate_share: 0.2,
    ranks_by_energy: false,
};
const PERSISTENCE: Persistence = Persistence {
    counter_scale: 1,
    keep_probability: 0.0,
};

#[test]
fn transport_blocks_have_the_published_sizes() {
    let mut scenario = Scenario::default();
    let lte = lte_v2x::configure(&scenario).unwrap();
    assert_eq!(lte.framing().largest_frame_bytes, 2124);
    let widths = [389, 390, 597, 598, 775, 1063, 1064].map(|bytes| lte.carrier(bytes).1);
    assert_eq!(widths, [2, 3, 3, 4, 4, 5, 6]);
    for (mcs, estimate) in [(9, 928), (16, 1793), (28, 3905)] {
        scenario.sidelink.mcs = Some(mcs);
        let largest = nr_v2x::configure(&scenario)
            .unwrap()
            .framing()
            .largest_frame_bytes;
        assert!(largest.abs_diff(estimate) * 100 < estimate, "{largest}");
    }
}

#[test]
fn a_reservation_lasts_five_to_fifteen_messages_unless_one_outgrows_it() {
    let mut random = Random::new(1, "test");
    for _ in 0..50 {
        let mut scheduler = Scheduler::default();
        let mut schedule = |width, turn: u32| {
            let rules = (&RULES, &PERSISTENCE);
            scheduler
                .schedule(rules, (0, width), 100 * turn, &mut random)
                .unwrap()
        };
        assert_eq!(schedule(1, 0).resource.width, 1);
        let wide = schedule(3, 1).resource;
        assert_eq!(wide.width, 3);
        let mut uses = 1;
        loop {
            let grant = schedule(1, 1 + uses);
            let slot = wide.slot + 100 * uses;
            assert_eq!(grant.resource, Resource { slot, ..wide });
            uses += 1;
            if !grant.reserves {
                break;
            }
        }
        assert!((5..=15).contains(&uses));
    }
}

#[test]
fn when_all_is_reserved_the_weakest_reservations_are_reused() {
    let mut sensing = Sensing::default();
    for slot in 0..100 {
        let resource = Resource {
            slot,
            first: 0,
            width: 4,
        };
        sensing.hear(&RULES, resource, if slot < 25 { 1e-8 } else { 1e-5 }, true);
    }
    let mut random = Random::new(1, "test");
    for _ in 0..50 {
        let chosen = sensing.select(&RULES, (100, 2), &[], &mut random).unwrap();
        assert!((100..125).contains(&chosen.slot));
    }
}
