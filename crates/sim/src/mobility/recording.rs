//! Recorded positions, and the movement between them.

use super::{Mobility, VehicleState};

/// No vehicle is this fast: such a leg is a jump, or a wrong reading of the file.
pub(super) const IMPOSSIBLE_SPEED_MPS: f64 = 200.0;

/// One recorded position: x points east and y north, in metres once the trace is projected.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Sample {
    pub time_s: f64,
    pub x: f64,
    pub y: f64,
    /// Where the trace gives none, these two follow from the positions.
    pub speed_mps: Option<f32>,
    pub heading_degrees: Option<f32>,
    /// The vehicle was off the road just before.
    pub enters: bool,
}

impl Sample {
    pub fn at(time_s: f64, x: f64, y: f64) -> Self {
        Self {
            time_s,
            x,
            y,
            speed_mps: None,
            heading_degrees: None,
            enters: false,
        }
    }

    pub fn distance_to(&self, other: &Self) -> f64 {
        libm::hypot(other.x - self.x, other.y - self.y)
    }

    pub fn speed_to(&self, next: &Self) -> f64 {
        self.distance_to(next) / (next.time_s - self.time_s)
    }
}

/// One vehicle's samples, in order of time.
pub(super) type Track = Vec<Sample>;

#[derive(Debug, PartialEq)]
pub(super) struct Recording {
    tracks: Vec<Track>,
    /// How long the last sample before a vehicle leaves still holds.
    step_s: f64,
    origin_degrees: Option<(f64, f64)>,
    /// The time on the trace's own clock that is zero here.
    clock_start_s: f64,
}

impl Recording {
    pub fn new(mut tracks: Vec<Track>, step_s: f64, origin_degrees: Option<(f64, f64)>) -> Self {
        tracks.iter_mut().for_each(|track| fill_in_motion(track));
        Self {
            tracks,
            step_s,
            origin_degrees,
            clock_start_s: 0.0,
        }
    }

    pub fn starting_at(self, clock_start_s: f64) -> Self {
        Self {
            clock_start_s,
            ..self
        }
    }

    /// A road that is still filling gives a kinder answer than the trace's traffic deserves.
    ///
    /// The run lasts `length_s` from `from_s` on. `left_out` more vehicles enter after it, and were not kept.
    pub fn note_on_late_entries(
        &self,
        from_s: f64,
        length_s: f64,
        left_out: usize,
    ) -> Option<String> {
        /// Recorders that were started together still differ by a little.
        const SAME_START_S: f64 = 1.0;
        let spans_s = || {
            (0..self.tracks.len())
                .map(|vehicle| self.span_s(vehicle))
                .filter(|span| span[1] > from_s)
        };
        let entering_before =
            |time_s: f64| spans_s().filter(|span| span[0] < from_s + time_s).count();
        let at_start = entering_before(SAME_START_S.min(length_s));
        let by_the_end = entering_before(length_s);
        let afterwards = spans_s().count() - by_the_end + left_out;
        let later = match (by_the_end - at_start, afterwards) {
            (0, 0) => return None,
            (during, 0) => format!("{during} more during the run"),
            (0, after) => format!("{after} more only after the run"),
            (during, after) => format!("{during} more during the run, and {after} only after it"),
        };
        Some(format!(
            "Vehicles enter this trace late: {at_start} on the road in the run's first second, {later}. \
             If the road is still filling, begin later with --trace-start."
        ))
    }

    pub fn bytes(&self) -> usize {
        self.tracks
            .iter()
            .map(|track| size_of_val(&track[..]))
            .sum()
    }
}

fn fill_in_motion(track: &mut [Sample]) {
    let mut speed = 0.0;
    let mut heading = 0.0;
    for index in 0..track.len() {
        let here = track[index];
        if let Some(next) = track.get_mut(index + 1) {
            next.enters |= here.speed_to(next) > IMPOSSIBLE_SPEED_MPS;
            if !next.enters {
                speed = here.speed_to(next);
                if speed > 0.0 {
                    heading = libm::atan2(next.x - here.x, next.y - here.y).to_degrees();
                }
            }
        }
        track[index].speed_mps.get_or_insert(speed as f32);
        track[index].heading_degrees.get_or_insert(heading as f32);
    }
}

impl Mobility for Recording {
    fn vehicles(&self) -> usize {
        self.tracks.len()
    }

    fn state(&self, vehicle: usize, time_s: f64) -> Option<VehicleState> {
        // Decimal times are not exact, and a vehicle must not flicker out between two of them.
        const SLACK_S: f64 = 1e-6;
        let track = &self.tracks[vehicle];
        let passed = track.partition_point(|sample| sample.time_s <= time_s + SLACK_S);
        let last = track[..passed].last()?;
        let (x_m, y_m) = match track.get(passed).filter(|next| !next.enters) {
            Some(next) => {
                let share = (time_s - last.time_s) / (next.time_s - last.time_s);
                (
                    last.x + share * (next.x - last.x),
                    last.y + share * (next.y - last.y),
                )
            }
            None if time_s <= last.time_s + self.step_s + SLACK_S => (last.x, last.y),
            None => return None,
        };
        Some(VehicleState {
            x_m,
            y_m,
            speed_mps: last.speed_mps.map_or(0.0, f64::from),
            heading_degrees: last
                .heading_degrees
                .map_or(0.0, f64::from)
                .rem_euclid(360.0),
        })
    }

    fn span_s(&self, vehicle: usize) -> [f64; 2] {
        let track = &self.tracks[vehicle];
        match track.first().zip(track.last()) {
            Some((first, last)) => [first.time_s, last.time_s + self.step_s],
            None => [0.0, 0.0],
        }
    }

    fn clock_start_s(&self) -> f64 {
        self.clock_start_s
    }

    fn end_s(&self) -> Option<f64> {
        let last_s = self
            .tracks
            .iter()
            .filter_map(|track| track.last())
            .map(|sample| sample.time_s);
        Some(((last_s.fold(0.0, f64::max) + self.step_s) * 1e6).round() / 1e6)
    }

    fn true_origin_degrees(&self) -> Option<(f64, f64)> {
        self.origin_degrees
    }
}

pub(super) fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}
