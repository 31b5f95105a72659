//! SUMO's polygon files, for buildings, and its networks, for the streets of the road view.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::atomic::AtomicBool;

use flate2::bufread::MultiGzDecoder;
use postroad_files::{FileError, open, utf8_reader};
use postroad_host::memory::Allowance;
use quick_xml::events::{BytesStart, Event};

use super::bounds::{Cancellable, Counted};
use super::buildings::bounding_box;
use super::coordinates::{self, LARGEST_COORDINATE};
use super::fcd::{DEEPEST_NESTING, MOST_IDLE_BYTES};
use super::recording::Sample;
use super::trace::{quoted, short_name};
use super::{Buildings, Mobility, Outline, RoadSegment};

/// Of text, once unpacked. A city of millions has a tenth of this.
const LARGEST_FILE_BYTES: u64 = 4 << 30;
/// A corner, and its walls in the index.
const CORNER_BYTES: usize = 150;
/// SUMO's default.
const LANE_WIDTH_M: f64 = 3.2;
/// A town that lies further than this from all traffic belongs to another map.
const NEARBY_M: f64 = 500.0;

const IN_DEGREES: &str = "the trace is in degrees, and this file in the network's metres; export the trace without --fcd-output.geo";

/// Takes the polygons whose type contains "building" or, if there are none, those without a type.
pub(super) fn buildings(
    path: &Path,
    traffic: &dyn Mobility,
    cancel: Option<&AtomicBool>,
    notes: &mut Vec<String>,
) -> Result<Buildings, FileError> {
    let origin = traffic.true_origin_degrees();
    let mut typed = Vec::new();
    let mut untyped = Vec::new();
    let mut polygons = 0;
    let mut other_type = None;
    let mut memory = Allowance::of_this_process();
    for_each_element(path, "poly", cancel, |tag| {
        polygons += 1;
        let kind = attribute(tag, "type")?.unwrap_or_default().to_lowercase();
        let kept: &mut Vec<Outline> = match kind.trim() {
            building if building.contains("building") => &mut typed,
            "" | "unknown" => &mut untyped,
            _ => {
                other_type.get_or_insert(kind);
                return Ok(());
            }
        };
        let outline = outline(tag, origin)?;
        (memory.take(outline.len() * CORNER_BYTES))
            .map_err(|shortage| format!("the town {shortage}; cut it down"))?;
        kept.extend((outline.len() >= 3).then_some(outline));
        Ok(())
    })?;

    let (outlines, which) = match typed.is_empty() {
        false => (typed, "those whose type contains \"building\""),
        true => (untyped, "those without a type"),
    };
    if outlines.is_empty() {
        let problem = match other_type {
            Some(kind) => format!(
                "no polygon's type contains \"building\" (one is {}); use polyconvert's --type-file or --type",
                quoted(&kind)
            ),
            None => "this has no <poly> with three corners; make it with SUMO's polyconvert".into(),
        };
        return Err(FileError::new(path, problem));
    }
    check_place(path, outlines.iter().flatten().copied(), traffic)?;
    notes.push(format!(
        "Took {} of the {polygons} polygons in {} as buildings: {which}.",
        outlines.len(),
        short_name(path)
    ));
    Ok(Buildings::new(outlines))
}

/// A segment for each straight part of each lane.
pub(super) fn streets(
    path: &Path,
    traffic: &dyn Mobility,
    cancel: Option<&AtomicBool>,
) -> Result<Vec<RoadSegment>, FileError> {
    if traffic.true_origin_degrees().is_some() {
        return Err(FileError::new(path, IN_DEGREES));
    }
    let mut segments = Vec::new();
    let mut memory = Allowance::of_this_process();
    for_each_element(path, "lane", cancel, |tag| {
        let width = attribute(tag, "width")?;
        let width_m = width.map_or(Ok(LANE_WIDTH_M), |text| number(&text))?;
        let points = shape(tag)?;
        (memory.take(points.len() * CORNER_BYTES))
            .map_err(|shortage| format!("the network {shortage}; leave it out"))?;
        segments.extend(points.windows(2).map(|ends| RoadSegment {
            from_m: ends[0],
            to_m: ends[1],
            width_m: width_m.abs(),
        }));
        Ok(())
    })?;
    if segments.is_empty() {
        let problem = "this has no <lane>; give the .net.xml file that SUMO drove on";
        return Err(FileError::new(path, problem));
    }
    check_place(path, segments.iter().map(|road| road.from_m), traffic)?;
    Ok(segments)
}

/// A file of another network would leave every line of sight clear, and nothing would show it.
fn check_place(
    path: &Path,
    points: impl Iterator<Item = [f64; 2]>,
    traffic: &dyn Mobility,
) -> Result<(), FileError> {
    let first_place = |vehicle| {
        let state = traffic.state(vehicle, traffic.span_s(vehicle)[0])?;
        Some([state.x_m, state.y_m])
    };
    let ends = traffic.roads().into_iter();
    let places = (0..traffic.vehicles())
        .filter_map(first_place)
        .chain(ends.flat_map(|road| [road.from_m, road.to_m]));
    let (Some(town), Some(driven)) = (bounding_box(points), bounding_box(places)) else {
        return Ok(());
    };
    let gap_m =
        |axis: usize| (town[0][axis] - driven[1][axis]).max(driven[0][axis] - town[1][axis]);
    match gap_m(0).max(gap_m(1)) {
        ..=NEARBY_M => Ok(()),
        gap_m => Err(FileError::new(
            path,
            format_args!(
                "this lies {gap_m:.0} m from where the vehicles start; is it of the same network? polyconvert needs --net-file"
            ),
        )),
    }
}

/// In the plane of the traffic, which has an `origin` if its trace was in degrees.
fn outline(tag: &BytesStart, origin: Option<(f64, f64)>) -> Result<Outline, String> {
    let geo = attribute(tag, "geo")?.unwrap_or_default().to_lowercase();
    let is_in_degrees = matches!(geo.trim(), "1" | "true" | "yes" | "on" | "x");
    let corners = shape(tag)?;
    match (is_in_degrees, origin) {
        (false, None) => Ok(corners),
        (false, Some(_)) => Err(IN_DEGREES.into()),
        (true, None) => Err("this polygon is in degrees, and the traffic in metres; convert it with polyconvert --net-file".into()),
        (true, Some((latitude, longitude))) => {
            // The projection starts from the first point.
            let points = [[longitude, latitude]].into_iter().chain(corners);
            let mut tracks = [points.map(|[x, y]| Sample::at(0.0, x, y)).collect::<Vec<_>>()];
            coordinates::project(&mut tracks);
            Ok(tracks[0][1..].iter().map(|at| [at.x, at.y]).collect())
        }
    }
}

/// Points as `x,y x,y`, each perhaps with a height.
fn shape(tag: &BytesStart) -> Result<Vec<[f64; 2]>, String> {
    let text = attribute(tag, "shape")?.ok_or("this element has no shape")?;
    let point = |text: &str| match text.split(',').collect::<Vec<_>>()[..] {
        [x, y] | [x, y, _] => Ok([number(x)?, number(y)?]),
        _ => Err(format!("the point {} is not x,y", quoted(text))),
    };
    text.split_whitespace().map(point).collect()
}

fn number(text: &str) -> Result<f64, String> {
    match text.trim().parse::<f64>() {
        Ok(value) if value.abs() <= LARGEST_COORDINATE => Ok(value),
        _ => Err(format!(
            "{} is not a number from -{LARGEST_COORDINATE} to {LARGEST_COORDINATE}",
            quoted(text)
        )),
    }
}

fn attribute(tag: &BytesStart, name: &str) -> Result<Option<String>, String> {
    // The parser's own check for repeats takes quadratic time.
    for found in tag.attributes().with_checks(false) {
        let found = found.map_err(|error| format!("this is not well-formed XML: {error}"))?;
        if found.key.0 == name {
            return Ok(Some(found.value.into_owned()));
        }
    }
    Ok(None)
}

/// Streams an XML file, which may be packed with gzip. A problem is reported with its line.
fn for_each_element(
    path: &Path,
    name: &str,
    cancel: Option<&AtomicBool>,
    mut visit: impl FnMut(&BytesStart) -> Result<(), String>,
) -> Result<(), FileError> {
    let mut stored = BufReader::new(Cancellable(open(path)?, cancel));
    let start = stored.fill_buf();
    let plain: Box<dyn Read> = match start.map_err(|error| FileError::reading(path, &error))? {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(stored)),
        _ => Box::new(stored),
    };
    let text = BufReader::new(utf8_reader(plain).take(LARGEST_FILE_BYTES));
    let mut reader = quick_xml::Reader::from_reader(Counted::new(text));
    let mut buffer = Vec::new();
    let mut depth = 0;
    let mut idle_bytes = 0;
    loop {
        let line = reader.get_ref().line;
        idle_bytes += reader.get_mut().next_item();
        // So that a wrong or endless file is refused in seconds.
        if idle_bytes > MOST_IDLE_BYTES {
            let problem = format!("there is no <{name}> in 256 MiB; is it the right file?");
            return Err(FileError::at_line(path, line, problem));
        }
        let mut visit = |tag: &BytesStart| {
            if tag.name().0 != name {
                return Ok(());
            }
            idle_bytes = 0;
            visit(tag)
        };
        buffer.clear();
        let outcome = match reader.read_event_into(&mut buffer) {
            Ok(Event::Eof) if depth == 0 => return Ok(()),
            Ok(Event::Eof) => Err("the file is cut off here, or larger than 4 GiB".into()),
            Ok(Event::Start(_)) if depth == DEEPEST_NESTING => {
                Err("elements are nested too deeply for a file of SUMO's".into())
            }
            Ok(Event::Start(tag)) => {
                depth += 1;
                visit(&tag)
            }
            Ok(Event::Empty(tag)) => visit(&tag),
            Ok(Event::End(_)) => {
                depth = depth.saturating_sub(1);
                Ok(())
            }
            Ok(_) => Ok(()),
            Err(quick_xml::Error::Io(error)) => Err(format!("cannot read: {error}")),
            Err(error) => Err(format!("this is not well-formed XML: {error}")),
        };
        outcome.map_err(|problem| FileError::at_line(path, line, problem))?;
    }
}
