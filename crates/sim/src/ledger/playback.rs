//! Records who hears whom, for a bounded number of vehicles and steps.

use std::ops::Range;

use super::record::Record;
use crate::mobility::Mobility;
use crate::results::{Playback, PlaybackStep, PlaybackVehicle, Role};
use crate::time::{self, MILLISECOND, Nanos};

const MOST_VEHICLES: usize = 60;
const MOST_STEPS: u64 = 50;
/// Steps are multiples of the usual message interval, so that each holds as many messages.
const STEP_UNIT: Nanos = 100 * MILLISECOND;

pub(super) struct Recorder {
    playback: Playback,
    start: Nanos,
    step: Nanos,
    /// Each vehicle's place in the playback, if it has one.
    places: Vec<Option<u8>>,
    /// By step, receiver and sender. The characters sort by merit.
    heard: Vec<u8>,
}

impl Recorder {
    pub(super) fn new(mobility: &dyn Mobility, roles: &[Role], period: &Range<Nanos>) -> Self {
        let step = (period.end - period.start)
            .div_ceil(MOST_STEPS)
            .next_multiple_of(STEP_UNIT);
        let times_s: Vec<_> = period
            .clone()
            .step_by(step as usize)
            .map(time::seconds)
            .collect();
        let chosen = nearest_the_middle(mobility, &times_s);
        let mut places = vec![None; roles.len()];
        for (place, &vehicle) in chosen.iter().enumerate() {
            places[vehicle] = Some(place as u8);
        }
        let step_at = |&time_s: &f64| {
            let position = |&vehicle: &usize| {
                let state = mobility.state(vehicle, time_s)?;
                Some(
                    [state.x_m, state.y_m, state.heading_degrees]
                        .map(|v| (v * 10.0).round() as f32 / 10.0),
                )
            };
            PlaybackStep {
                time_s,
                positions: chosen.iter().map(position).collect(),
                heard: Vec::new(),
            }
        };
        let vehicle = |&number: &usize| PlaybackVehicle {
            number,
            role: roles[number],
        };
        Self {
            playback: Playback {
                step_s: time::seconds(step),
                roads: mobility.roads(),
                vehicles: chosen.iter().map(vehicle).collect(),
                steps: times_s.iter().map(step_at).collect(),
            },
            start: period.start,
            step,
            places,
            heard: vec![b'.'; times_s.len() * chosen.len() * chosen.len()],
        }
    }

    pub(super) fn add(&mut self, record: &Record) {
        let Some(sender) = self.places[record.sender] else {
            return;
        };
        let count = self.playback.vehicles.len();
        let step = ((record.made_at - self.start) / self.step) as usize;
        for delivery in record
            .deliveries
            .iter()
            .filter(|delivery| delivery.frames > 0)
        {
            if let Some(receiver) = self.places[delivery.receiver as usize] {
                let cell = &mut self.heard
                    [(step * count + usize::from(receiver)) * count + usize::from(sender)];
                *cell = delivery
                    .level
                    .map_or(b'0', |level| b'1' + level as u8)
                    .max(*cell);
            }
        }
    }

    pub(super) fn finish(mut self) -> Playback {
        let count = self.playback.vehicles.len();
        let mut rows = self
            .heard
            .chunks(count.max(1))
            .map(|row| String::from_utf8_lossy(row).into_owned());
        for step in &mut self.playback.steps {
            step.heard = rows.by_ref().take(count).collect();
        }
        self.playback
    }
}

/// The vehicles nearest the centre of the traffic, each judged at the middle of its own journey.
fn nearest_the_middle(mobility: &dyn Mobility, times_s: &[f64]) -> Vec<usize> {
    let midway = |vehicle| {
        let states: Vec<_> = times_s
            .iter()
            .filter_map(|&time_s| mobility.state(vehicle, time_s))
            .collect();
        states
            .get(states.len() / 2)
            .map(|state| (vehicle, state.x_m, state.y_m))
    };
    let mut places: Vec<_> = (0..mobility.vehicles()).filter_map(midway).collect();
    let x = places.iter().map(|place| place.1).sum::<f64>() / places.len() as f64;
    let y = places.iter().map(|place| place.2).sum::<f64>() / places.len() as f64;
    places.sort_by(|a, b| {
        (a.1 - x)
            .hypot(a.2 - y)
            .total_cmp(&(b.1 - x).hypot(b.2 - y))
    });
    let mut chosen: Vec<_> = places
        .iter()
        .take(MOST_VEHICLES)
        .map(|place| place.0)
        .collect();
    chosen.sort_unstable();
    chosen
}
