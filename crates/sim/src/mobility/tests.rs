mod sumo_csv;
mod tables;

use std::io::Write;

use proptest::prelude::*;

use super::*;
use crate::scenario::{Layout, TraceUnits};

fn layout(layout: Layout, vehicles: usize) -> Arc<dyn Mobility> {
    let scenario = Scenario {
        vehicles: Some(vehicles),
        ..Scenario::for_layout(layout)
    };
    Source::load(&scenario).unwrap().for_run(&scenario, 7)
}

fn load_with(
    bytes: &[u8],
    adjust: impl FnOnce(&mut Scenario),
) -> Result<(Arc<Recording>, String), FileError> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    let mut scenario = Scenario {
        trace: Some(file.path().into()),
        ..Scenario::default()
    };
    adjust(&mut scenario);
    let source = Source::load(&scenario).map_err(|error| error.0)?;
    Ok((source.recording.unwrap(), source.notes.join(" ")))
}

fn load(bytes: impl AsRef<[u8]>) -> Result<(Arc<Recording>, String), FileError> {
    load_with(bytes.as_ref(), |_| {})
}

fn distance(a: VehicleState, b: VehicleState) -> f64 {
    (a.x_m - b.x_m).hypot(a.y_m - b.y_m)
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

const EXPORT: &str = r#"<?xml version="1.0"?>
<fcd-export>
<timestep time="59"/>
<timestep time="60"><vehicle id="a" x="0" y="5" speed="20" angle="90"/><person id="p"/></timestep>
<timestep time="00:01:01"><vehicle id="a" x="20" y="5"/><vehicle id="b" x="500" y="0"/></timestep>
<timestep time="62"/>
<timestep time="63"/>
<timestep time="64"><vehicle id="a" x="80" y="5"/></timestep>
</fcd-export>"#;

const TABLE: &str = "25,52.5,0,0,90\n26,52.5,0,0,90\n27.5,52.5,0,0,90\n";

#[test]
fn vehicles_drive_where_they_head_and_never_jump() {
    for kind in [Layout::Highway, Layout::Junction, Layout::Platoon] {
        let traffic = layout(kind, 23);
        assert_eq!(traffic.vehicles(), 23);
        for (vehicle, step) in
            (0..23).flat_map(|vehicle| (0..4000).map(move |step| (vehicle, step)))
        {
            let [now, soon, next] = [0.0, 1e-3, 0.05]
                .map(|later| traffic.state(vehicle, step as f64 * 0.05 + later).unwrap());
            assert!(distance(now, next) <= now.speed_mps * 0.05 + 1e-6);
            let (east, north) = now.heading_degrees.to_radians().sin_cos();
            let ahead_m = east * (soon.x_m - now.x_m) + north * (soon.y_m - now.y_m);
            assert!(ahead_m > 0.99e-3 * now.speed_mps, "{kind}: {now:?}");
        }
    }
}

#[test]
fn standing_layouts_and_platoons_have_their_spacing() {
    assert_eq!(layout(Layout::Line, 40).state(3, 9.0).unwrap().x_m, 175.0);
    let bench = layout(Layout::Bench, 10);
    assert_eq!(
        (0..10)
            .filter_map(|vehicle| bench.state(vehicle, 1.2))
            .count(),
        3
    );
    let platoon = layout(Layout::Platoon, 10);
    let gaps = (0..9).map(|vehicle| {
        distance(
            platoon.state(vehicle, 0.0).unwrap(),
            platoon.state(vehicle + 1, 0.0).unwrap(),
        )
    });
    assert!((recording::median(gaps).unwrap() - 15.0).abs() < 1e-6);
}

#[test]
fn buildings_hide_the_crossing_road_until_near_the_junction() {
    let junction = layout(Layout::Junction, 2);
    assert!(junction.is_obstructed([200.0, 0.0], [300.0, 100.0]));
    assert!(junction.is_obstructed([300.0, -100.0], [400.0, 0.0]));
    assert!(!junction.is_obstructed([290.0, 0.0], [300.0, 10.0]));
    assert!(!junction.is_obstructed([0.0, -2.0], [600.0, 2.0]));
    assert!(!layout(Layout::Highway, 2).is_obstructed([900.0, 0.0], [1000.0, 100.0]));
}

#[test]
fn an_export_is_interpolated_and_keeps_absences() {
    let (trace, note) = load(EXPORT).unwrap();
    let x_at = |vehicle, time_s| trace.state(vehicle, time_s).map(|state| state.x_m);
    assert_eq!(
        [0.25, 1.5, 2.5, 4.0].map(|time_s| x_at(0, time_s)),
        [Some(5.0), Some(20.0), None, Some(80.0)]
    );
    assert_eq!([x_at(1, 0.5), x_at(1, 1.0)], [None, Some(500.0)]);
    assert_eq!(trace.end_s(), Some(5.0));
    assert!(
        note.contains("2 vehicles, x and y as metres, a step of 1 s, from its time 60 s"),
        "{note}"
    );
    assert_eq!(load(gzip(EXPORT)).unwrap().0, trace);
    assert_eq!(
        load(format!("\u{feff}{}", EXPORT.replace('\n', "\r\n\r\n")))
            .unwrap()
            .0,
        trace
    );
    assert_eq!(
        load_with(EXPORT.as_bytes(), |scenario| scenario.duration = 0.5)
            .unwrap()
            .0
            .vehicles(),
        1
    );
}

#[test]
fn an_export_cut_anywhere_is_refused() {
    let zipped = gzip(EXPORT);
    for whole in [EXPORT.as_bytes(), &zipped] {
        for length in 0..whole.len() {
            assert!(
                load_with(&whole[..length], |scenario| scenario.duration = 0.1).is_err(),
                "{length}"
            );
        }
    }
}

/// A degree at 45° north is 111,132 m of latitude and 78,847 m of longitude on WGS 84.
#[test]
fn degrees_become_metres() {
    let export = r#"<fcd-export><timestep time="0"><vehicle id="a" x="7" y="45"/><vehicle id="b" x="7.001" y="45.001"/></timestep></fcd-export>"#;
    for (text, vehicle, time_s) in [
        (export, 1, 0.0),
        ("45,7\n45.001,7.001", 0, 5.0),
        ("Lon;Lat\n7;45\n7,001;45,001", 0, 5.0),
    ] {
        let (trace, note) = load_with(text.as_bytes(), |scenario| {
            scenario.road.trace_step_s = Some(5.0)
        })
        .unwrap();
        let state = trace.state(vehicle, time_s).unwrap();
        assert!(
            (state.x_m - 78.847).abs() < 0.002 && (state.y_m - 111.132).abs() < 0.002,
            "{state:?}"
        );
        assert_eq!(trace.origin_degrees(), (45.0, 7.0));
        assert!(note.contains("in degrees"));
    }
}

#[test]
fn distant_lines_are_waypoints() {
    let (trace, note) = load("45,7\n45.001,7\n45.001,7\n45.003,7").unwrap();
    assert!((trace.state(0, 9.0).unwrap().y_m - 9.0 * 110.0 / 3.6).abs() < 1e-6);
    assert!(note.contains("waypoints"));
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let (clean, note) = load(TABLE).unwrap();
    let expected = VehicleState {
        x_m: 25.5,
        y_m: 52.5,
        speed_mps: 10.0,
        heading_degrees: 90.0,
    };
    assert_eq!(clean.state(0, 0.05), Some(expected));
    assert!(note.contains("in metres, a line every 0.1 s"));
    for saved in [
        format!("\u{feff}{}", TABLE.replace('\n', "\r\n")),
        TABLE.replace(',', ";").replace('.', ","),
        TABLE.replace(',', "\t"),
        TABLE.replace(',', "  "),
        TABLE.replace(',', " , ").replace('\n', "\n\n,,,,\n"),
        format!("Drive 3, 12 May\n\nlatitude,longitude,elevation,speed,heading\n{TABLE}# end"),
        "n,Y (m),X (m)\n1,\"52.5\",25\n2,52.5,26\n3,52.5,2.75e1".to_owned(),
    ] {
        assert_eq!(load(&saved).unwrap().0, clean, "{saved}");
    }
}

#[test]
fn a_table_may_hold_times_and_several_vehicles() {
    let (trace, _) = load("time,id,x,y\n7,a,0,0\n7,b,100,0\n9,a,40,0\n9,b,100,10\n").unwrap();
    assert_eq!(
        [0, 1].map(|vehicle| trace.state(vehicle, 1.0).unwrap().x_m),
        [20.0, 100.0]
    );
}

#[test]
fn faults_are_given_with_their_lines() {
    for (text, line, phrase) in [
        (EXPORT.replace("x=\"500\"", "x=\"NaN\""), 5, "x is \"NaN\""),
        (EXPORT.replace("\"63\"", "\"61\""), 7, "does not come after"),
        (EXPORT.replace("id=\"b\"", "id=\"a\""), 5, "twice"),
        (EXPORT.replace("fcd-export", "routes"), 2, "--fcd-output"),
        (EXPORT.replace("</fcd-export>", ""), 9, "cut off"),
        (
            format!("<fcd-export>\n<!--{}", "x".repeat(2 << 20)),
            2,
            "1 MiB",
        ),
        (format!("{TABLE}\n\n28,5"), 6, "cut off"),
        (TABLE.replace("25,", "2S,"), 1, "column 1 is \"2S\""),
        (TABLE.replace("26,", "inf,"), 2, "column 1"),
        (TABLE.replace("27.5", "275"), 3, "249 m"),
        (TABLE.replace("25,", "#VALUE!,"), 1, "#VALUE!"),
        (TABLE.replace("26,", "#N/A,"), 2, "#N/A"),
        (String::new(), 1, "no positions"),
    ] {
        let error = load(&text).unwrap_err();
        assert!(
            error.line == Some(line) && error.message.contains(phrase),
            "{phrase}: {error}"
        );
    }
    let error = load_with(b"1,2\n91,2", |scenario| {
        scenario.road.trace_units = TraceUnits::Degrees
    })
    .unwrap_err();
    assert_eq!(error.line, Some(2));
}

#[test]
fn a_folder_has_a_vehicle_for_each_table_in_numeric_order() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("10.csv", "100,0\n101,0"),
        ("2.CSV", "20,0\n21,0"),
        ("._2.csv", "?"),
        ("notes.md", "?"),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let scenario = Scenario {
        trace: Some(folder.path().into()),
        ..Scenario::default()
    };
    let trace = Source::load(&scenario).unwrap().for_run(&scenario, 1);
    assert_eq!(
        [0, 1].map(|vehicle| trace.state(vehicle, 0.0).unwrap().x_m),
        [20.0, 100.0]
    );
    std::fs::write(folder.path().join("11.csv"), "45,7\n45.00001,7").unwrap();
    assert!(
        Source::load(&scenario)
            .err()
            .unwrap()
            .to_string()
            .contains("--trace-units")
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_trace_is_refused_or_stays_finite(is_export: bool, place: prop::sample::Index, junk in "[-0-9e.,;\"<>/\n a]{0,4}") {
        let mut text = String::from(if is_export { EXPORT } else { TABLE });
        let at = place.index(text.len());
        text.replace_range(at..=at, &junk);
        if let Ok((trace, _)) = load(text) {
            for state in (0..50).filter_map(|step| trace.state(0, f64::from(step) * 0.05)) {
                prop_assert!((state.x_m + state.y_m + state.speed_mps + state.heading_degrees).is_finite());
            }
        }
    }
}

#[test]
fn reading_ends_long_after_the_simulated_time_and_in_an_export_without_vehicles() {
    let read = |text: &str| {
        let scenario = Scenario::default();
        let mut notes = Vec::new();
        let recording = fcd::read(
            "t.xml".as_ref(),
            text.as_bytes(),
            &scenario,
            2000,
            &mut notes,
        );
        recording.map(|recording| (recording, notes.join(" ")))
    };
    let step =
        |time| format!("<timestep time='{time}'><vehicle id='a' x='{time}' y='0'/></timestep>\n");
    let steps: String = (0..1000).map(step).collect();

    let (recording, notes) = read(&format!("<fcd-export>{steps}")).unwrap();
    assert_eq!(recording.state(0, 9.5).unwrap().x_m, 9.5);
    assert!(notes.contains("checked only up to line"), "{notes}");

    let error = read(&format!(
        "<fcd-export>{}",
        steps.replace("vehicle", "person")
    ))
    .unwrap_err();
    assert!(error.message.contains("no vehicle in the last"), "{error}");
}
