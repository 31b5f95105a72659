//! From tables to a recording, also where they state neither times nor units, as V2Verifier's do not.
//!
//! V2Verifier's own samples disagree with its documentation, so there the reading is chosen from the numbers, and
//! stated. Speed and heading columns are not used: in those samples they contradict the positions.

use postroad_files::FileError;

use super::coordinates;
use super::recording::{IMPOSSIBLE_SPEED_MPS, Recording, Sample, Track, median};
use super::table::{Clock, TraceTable};
use super::trace::{count_vehicles, short_name};
use crate::scenario::{Road, Scenario, TraceUnits};

const DOCUMENTED_STEP_S: f64 = 0.1;
/// Faster than this at the documented step, lines are taken as a route's waypoints.
const FASTEST_TRAFFIC_MPS: f64 = 70.0;

#[derive(Clone, Copy, PartialEq)]
enum Timing {
    Recorded,
    Frames { step_s: f64 },
    Step { step_s: f64 },
    Waypoints { speed_kmh: f64 },
}

pub(super) fn read(
    mut tables: Vec<TraceTable>,
    scenario: &Scenario,
    notes: &mut Vec<String>,
) -> Result<Recording, FileError> {
    let in_degrees = choose_units(&tables, scenario.road.trace_units)?;
    if in_degrees {
        tables.iter_mut().try_for_each(to_longitude_and_latitude)?;
    }
    let mut tracks: Vec<Track> = tables
        .iter_mut()
        .flat_map(|table| table.tracks.drain(..))
        .collect();
    let origin = if in_degrees {
        coordinates::project(&mut tracks)
    } else {
        None
    };
    let timing = choose_timing(&tables, &tracks, &scenario.road)?;
    let step_s = set_times(&mut tracks, timing);
    let places = tables
        .iter()
        .flat_map(|table| table.lines.iter().map(move |lines| (table, lines)));
    for (track, (table, lines)) in tracks.iter_mut().zip(places) {
        if let Some((index, problem)) = find_jump(track, timing) {
            return Err(FileError::at_line(&table.path, lines[index], problem));
        }
        // A repeated waypoint takes no time.
        track.dedup_by(|next, last| next.time_s <= last.time_s);
    }
    tracks.truncate(scenario.vehicles.unwrap_or(usize::MAX));

    let name = scenario
        .trace
        .as_deref()
        .map(short_name)
        .unwrap_or_default();
    let units = if in_degrees {
        "latitude and longitude in degrees"
    } else {
        "x and y in metres"
    };
    let pace = match timing {
        Timing::Recorded => format!("times from the time column, usually {step_s} s apart"),
        Timing::Frames { step_s } => format!("a frame every {step_s} s"),
        Timing::Step { step_s } => format!("a line every {step_s} s"),
        Timing::Waypoints { speed_kmh } => format!(
            "lines as waypoints driven at {speed_kmh} km/h (road.speed_kmh), being too far apart for 0.1 s"
        ),
    };
    let vehicles = count_vehicles(tracks.len());
    notes.push(match columns_taken(&tables) {
        None => format!(
            "Read {name} as V2Verifier traces: {vehicles}, the first two columns as {units}, {pace}. \
             --trace-columns, --trace-units and --trace-step set another reading."
        ),
        Some(columns) => format!(
            "Read {name} by its header: {vehicles}, {units}, {pace}. The columns taken are {columns}. \
             --trace-columns, --trace-units and --trace-step set another reading."
        ),
    });
    let recording = Recording::new(tracks, step_s, origin);
    let from_s = scenario.road.trace_start_s.unwrap_or(0.0);
    notes.extend(recording.note_on_late_entries(
        from_s,
        scenario.warm_up_s() + scenario.duration,
        0,
    ));
    Ok(recording)
}

/// `None` if no table has a header.
fn columns_taken(tables: &[TraceTable]) -> Option<String> {
    const MOST_READINGS_SHOWN: usize = 5;
    tables.iter().find(|table| table.columns.is_some())?;
    let mut readings: Vec<(&str, &TraceTable)> = Vec::new();
    for table in tables {
        let columns = table.columns.as_deref().unwrap_or("the first two");
        if readings.len() < MOST_READINGS_SHOWN && readings.iter().all(|known| known.0 != columns) {
            readings.push((columns, table));
        }
    }
    let with_file = |(columns, table): &(&str, &TraceTable)| {
        format!("{columns} (as in {})", short_name(&table.path))
    };
    Some(match readings[..] {
        [(columns, _)] => columns.to_owned(),
        _ => Vec::from_iter(readings.iter().map(with_file)).join("; "),
    })
}

/// Whether a table is in degrees. `None` if nothing in it tells.
fn is_in_degrees(table: &TraceTable) -> Option<bool> {
    /// In degrees, tens of kilometres from each line to the next.
    const LONGEST_LEG: f64 = 0.25;
    if table.stated_in_degrees.is_some() {
        return table.stated_in_degrees;
    }
    if table.columns.is_none() || !table.x_is_latitude {
        return coordinates::look_like_degrees(&table.tracks);
    }
    // The header says latitude and longitude. But V2Verifier calls its metres that too, and has no times.
    let lengths = legs(&table.tracks).map(|(from, to)| from.distance_to(to));
    let usual_leg = median(lengths.filter(|&length| length > 0.0));
    Some(table.clock != Clock::None || usual_leg.is_none_or(|length| length < LONGEST_LEG))
}

/// Whether the tables are in degrees.
fn choose_units(tables: &[TraceTable], units: TraceUnits) -> Result<bool, FileError> {
    if units != TraceUnits::Auto {
        return Ok(units == TraceUnits::Degrees);
    }
    let mut readings = tables
        .iter()
        .filter_map(|table| Some((table, is_in_degrees(table)?)));
    let Some((first, in_degrees)) = readings.next() else {
        // All are parked, so only the distances between them can tell.
        let tracks: Vec<Track> = tables
            .iter()
            .flat_map(|table| table.tracks.iter().map(|track| vec![track[0]]))
            .collect();
        return Ok(coordinates::look_like_degrees(&tracks) == Some(true));
    };
    let name = |in_degrees| if in_degrees { "degrees" } else { "metres" };
    match readings.find(|&(_, other)| other != in_degrees) {
        None => Ok(in_degrees),
        Some((other, _)) => Err(FileError::new(
            &other.path,
            format_args!(
                "this seems to be in {}, but {} in {}; keep one kind in the folder, or set --trace-units",
                name(!in_degrees),
                short_name(&first.path),
                name(in_degrees)
            ),
        )),
    }
}

fn to_longitude_and_latitude(table: &mut TraceTable) -> Result<(), FileError> {
    for (sample, &line) in table
        .tracks
        .iter_mut()
        .flatten()
        .zip(table.lines.iter().flatten())
    {
        if table.x_is_latitude {
            (sample.x, sample.y) = (sample.y, sample.x);
        }
        if !coordinates::is_on_the_globe(sample) {
            let problem = format!(
                "latitude {} and longitude {} are not on the globe; if they are metres, set --trace-units metres",
                sample.y, sample.x
            );
            return Err(FileError::at_line(&table.path, line, problem));
        }
    }
    Ok(())
}

fn legs(tracks: &[Track]) -> impl Iterator<Item = (&Sample, &Sample)> {
    tracks
        .iter()
        .flat_map(|track| track.iter().zip(&track[1..]))
}

fn choose_timing(
    tables: &[TraceTable],
    tracks: &[Track],
    road: &Road,
) -> Result<Timing, FileError> {
    let clock = tables[0].clock;
    let odd_one = tables.iter().find(|table| table.clock != clock);
    match (odd_one, clock, road.trace_step_s) {
        (None, Clock::Frames(known_s), given_s) => {
            let step_s = given_s.or(known_s).unwrap_or(DOCUMENTED_STEP_S);
            return Ok(Timing::Frames { step_s });
        }
        (_, _, Some(step_s)) => return Ok(Timing::Step { step_s }),
        (Some(other), ..) => {
            let untimed = if clock == Clock::Seconds {
                other
            } else {
                &tables[0]
            };
            return Err(FileError::new(
                &untimed.path,
                "this has no time column, but others in the folder have; add one, or set --trace-step",
            ));
        }
        (None, Clock::Seconds, _) => return Ok(Timing::Recorded),
        (None, Clock::None, _) => {}
    }
    let lengths_m = legs(tracks).map(|(from, to)| from.distance_to(to));
    let usual_m = median(lengths_m.filter(|&length_m| length_m > 0.0)).unwrap_or(0.0);
    Ok(match usual_m / DOCUMENTED_STEP_S > FASTEST_TRAFFIC_MPS {
        true => Timing::Waypoints {
            speed_kmh: road.speed_kmh.max(1.0),
        },
        false => Timing::Step {
            step_s: DOCUMENTED_STEP_S,
        },
    })
}

/// Makes times count from zero, and returns how long a track's last sample holds.
fn set_times(tracks: &mut [Track], timing: Timing) -> f64 {
    let start_s = tracks
        .iter()
        .map(|track| track[0].time_s)
        .fold(f64::INFINITY, f64::min);
    for track in tracks.iter_mut() {
        let mut last = track[0];
        let mut driven_m = 0.0;
        for (index, sample) in track.iter_mut().enumerate() {
            driven_m += last.distance_to(sample);
            last = *sample;
            sample.time_s = match timing {
                // Unix times are too large to be exact, and would not give what the same times from zero give.
                Timing::Recorded => to_microseconds(sample.time_s - start_s),
                Timing::Frames { step_s } => (sample.time_s - start_s) * step_s,
                Timing::Step { step_s } => index as f64 * step_s,
                Timing::Waypoints { speed_kmh } => driven_m / (speed_kmh / 3.6),
            };
        }
    }
    match timing {
        Timing::Recorded | Timing::Frames { .. } => {
            let gaps_s = legs(tracks).map(|(from, to)| to.time_s - from.time_s);
            median(gaps_s).map_or(1.0, to_microseconds)
        }
        Timing::Step { step_s } => step_s,
        Timing::Waypoints { .. } => DOCUMENTED_STEP_S,
    }
}

fn to_microseconds(seconds: f64) -> f64 {
    (seconds * 1e6).round() / 1e6
}

/// A position that no vehicle could reach, which is how a mistyped or cut-off number shows.
fn find_jump(track: &Track, timing: Timing) -> Option<(usize, String)> {
    let lengths_m = || track.windows(2).map(|leg| leg[0].distance_to(&leg[1]));
    let usual_m = median(lengths_m().filter(|&length_m| length_m > 0.0))?;
    let index = track.windows(2).position(|leg| match timing {
        Timing::Waypoints { .. } => leg[0].distance_to(&leg[1]) > (50.0 * usual_m).max(5000.0),
        _ => leg[0].speed_to(&leg[1]) > IMPOSSIBLE_SPEED_MPS,
    })?;
    let length_m = track[index].distance_to(&track[index + 1]);
    let problem = format!(
        "this position is {length_m:.0} m from the one before, too far for one step; mend it, or set --trace-columns, --trace-units or --trace-step"
    );
    Some((index + 1, problem))
}
