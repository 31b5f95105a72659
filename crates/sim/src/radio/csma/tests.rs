use super::*;
use crate::results::Cause;
use crate::scenario::Fading;
use crate::time::MILLISECOND;
use crate::world::tests::parked;

/// Sends 1000-byte frames at (sender, time) without fading; gives each start and its receptions.
fn play(xs: &[f64], gap: Nanos, sends: &[(usize, Nanos)]) -> Vec<(Nanos, Vec<Reception>)> {
    let mut scenario = Scenario::default();
    scenario.channel.fading = Some(Fading::None);
    let world = parked(&xs.iter().map(|&x| [x, 0.0]).collect::<Vec<_>>());
    let phy = Phy::ieee80211p(&scenario).unwrap();
    let mut csma = Csma::new(&scenario, phy, gap, xs.len(), 1);
    let frame = Frame {
        message: 0,
        index: 0,
        bytes: 1000,
    };
    let mut reports = Vec::new();
    for &(sender, time) in sends {
        while csma.next_time().is_some_and(|next| next < time) {
            csma.step(&world, &mut reports);
        }
        csma.send(sender, &[frame], time);
    }
    while csma.next_time().is_some() {
        csma.step(&world, &mut reports);
    }
    let ended = reports.into_iter().map(|report| match report {
        Report::Ended {
            started,
            receptions,
            ..
        } => (started, receptions),
        Report::Dropped(_) => panic!("a frame was dropped"),
    });
    ended.collect()
}

#[test]
fn a_station_waits_for_a_frame_that_it_hears() {
    let frames = play(&[0.0, 100.0], 0, &[(0, 0), (1, 500 * MICROSECOND)]);
    assert_eq!(frames[0].1, [(1, Ok(()))]);
    assert_eq!(frames[1].1, [(0, Ok(()))]);
    let backoff = frames[1].0 - frames[0].0 - (1384 + 110) * MICROSECOND;
    assert!(backoff.is_multiple_of(13 * MICROSECOND) && backoff <= 15 * 13 * MICROSECOND);
}

#[test]
fn hidden_stations_collide_between_them() {
    let frames = play(&[0.0, 300.0, 600.0], 0, &[(0, 0), (2, 500 * MICROSECOND)]);
    assert_eq!(frames[0].1, [(1, Err(Cause::Collision))]);
    assert_eq!(frames[1].1, [(1, Err(Cause::Collision))]);
}

#[test]
fn of_frames_that_start_together_a_much_stronger_one_is_heard() {
    let frames = play(&[0.0, 10.0, 300.0], 0, &[(2, 0), (0, 0)]);
    assert_eq!(
        frames[0].1,
        [(0, Err(Cause::HalfDuplex)), (1, Err(Cause::Collision))]
    );
    assert_eq!(frames[1].1, [(2, Err(Cause::HalfDuplex)), (1, Ok(()))]);
}

#[test]
fn frames_keep_their_gap_and_do_not_expire_in_it() {
    let frames = play(&[0.0, 100.0], 25 * MILLISECOND, &[(0, 0); 8]);
    for pair in frames.windows(2) {
        assert!(pair[1].0 - pair[0].0 >= 25 * MILLISECOND + 1384 * MICROSECOND);
    }
}
