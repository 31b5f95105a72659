//! Buildings, their files, and where a trace begins.

use std::path::{Path, PathBuf};

use postroad_sim::results::Cause;
use postroad_sim::{Control, Results, simulate};
use serde_json::{Value, json};

use crate::support::{built_in, run};

const HOUSE: &str =
    r#"<poly id="a" type="building.yes" shape="20,-30 180,-30 180,30 20,30 20,-30"/>"#;

fn write(folder: &Path, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    std::fs::write(folder.join(name), content).unwrap();
    folder.join(name)
}

fn study(mut settings: Value) -> Result<Results, String> {
    settings["raw_frames"] = "1x100".into();
    simulate(&built_in("highway", settings), Control::default()).map_err(|error| error.to_string())
}

/// Two vehicles that stand 200 m apart.
fn with_polygons(polygons: Option<&[u8]>) -> Result<Results, String> {
    let folder = tempfile::tempdir().unwrap();
    let rows = "id,time,x,y\na,0,0,0\nb,0,200,0\na,5,0,0\nb,5,200,0\n";
    study(json!({
        "trace": write(folder.path(), "t.csv", rows),
        "buildings": polygons.map(|bytes| write(folder.path(), "b.xml", bytes)),
        "road": {"trace_units": "metres"},
        "duration": 2,
    }))
}

fn additional(polygons: &str) -> Vec<u8> {
    format!("<?xml version=\"1.0\"?>\n<additional>\n{polygons}\n</additional>\n").into_bytes()
}

#[test]
fn a_building_blocks_the_way_and_a_trace_without_any_says_so() {
    let says_so = |results: &Results| results.notes.iter().any(|it| it.contains("no buildings"));
    let open = with_polygons(None).unwrap();
    assert!(says_so(&open) && open.results[0].delivery_ratio.unwrap() > 0.8);

    let park = HOUSE.replace("building.yes", "leisure.park");
    let aside = HOUSE.replace("-30", "10");
    let beside = with_polygons(Some(&additional(&format!("{park}{aside}")))).unwrap();
    assert!(beside.results[0].delivery_ratio.unwrap() > 0.8);
    assert!(
        beside
            .notes
            .iter()
            .any(|it| it.contains("1 of the 2 polygons"))
    );

    let text = String::from_utf8(additional(HOUSE)).unwrap();
    let utf16 = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16: Vec<u8> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let untyped = additional(&HOUSE.replace(r#"type="building.yes""#, ""));
    for file in [text.as_bytes(), &utf16, &untyped] {
        let blocked = with_polygons(Some(file)).unwrap();
        assert!(!says_so(&blocked));
        assert_eq!(blocked.results[0].lost[&Cause::WeakSignal], 40);
    }
}

#[test]
fn a_faulty_polygon_file_is_refused_with_its_cause() {
    let changed = |from, to| additional(&HOUSE.replace(from, to));
    let far = r#"<poly type="building" shape="9000,0 9010,0 9010,10"/>"#;
    for (file, expected) in [
        (changed("180,30", "180;30"), "line 3: the point \"180;30\""),
        (
            changed("180,30", "NaN,30"),
            "line 3: \"NaN\" is not a number",
        ),
        (
            changed("id=", "geo='1' id="),
            "line 3: this polygon is in degrees",
        ),
        (changed("building.yes", "water"), "one is \"water\""),
        (additional(far), "8800 m from where the vehicles start"),
        (format!("<additional>{HOUSE}").into_bytes(), "cut off"),
        ("<a>".repeat(99).into_bytes(), "nested too deeply"),
        (Vec::new(), "has no <poly>"),
    ] {
        let error = with_polygons(Some(&file)).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn polygons_in_degrees_stand_where_a_trace_in_degrees_drives() {
    let folder = tempfile::tempdir().unwrap();
    // The trace starts at the very place where roads in metres are put, and is in degrees all the same.
    let rows = "id,time,lat,lon\na,0,48,11\nb,0,48,11.003\na,5,48,11\nb,5,48,11.003\n";
    let shape = "11.0005,47.9997 11.0025,47.9997 11.0025,48.0003 11.0005,48.0003";
    let with = |attributes| {
        let polygon = format!(r#"<poly type="building" {attributes} shape="{shape}"/>"#);
        study(json!({
            "trace": write(folder.path(), "t.csv", rows),
            "buildings": write(folder.path(), "b.xml", additional(&polygon)),
            "duration": 1,
        }))
    };
    assert_eq!(
        with("geo='true'").unwrap().results[0].delivery_ratio,
        Some(0.0)
    );
    assert!(with("").unwrap_err().contains("the trace is in degrees"));
}

#[test]
fn a_trace_can_be_begun_later() {
    let folder = tempfile::tempdir().unwrap();
    let rows = "id,time,x,y\na,0,0,0\na,60,600,0\nb,50,520,0\nb,60,620,0\n";
    let trace = write(folder.path(), "t.csv", rows);
    let from = |start_s: f64| {
        study(json!({"trace": trace, "duration": 2, "road": {"trace_start_s": start_s}}))
    };
    assert_eq!(from(0.0).unwrap().results[0].deliveries, 0);
    assert_eq!(from(55.0).unwrap().results[0].by_distance[0].deliveries, 40);
    assert!(from(999.0).unwrap_err().contains("has ended by then"));
}

#[test]
fn in_the_city_vehicles_hear_along_streets_and_not_across_blocks() {
    let scenario = built_in("city", json!({"raw_frames": "1x300", "duration": 1}));
    let town = run(&scenario);
    let ratio = |bin: usize| town.by_distance[bin].message_ratio.unwrap();
    assert!(ratio(0) > 0.9 && (0.03..0.4).contains(&ratio(7)));
    let playback = town.playback.unwrap();
    assert_eq!((playback.buildings.len(), playback.roads.len()), (25, 12));
    let is_in_a_street = |value: &f32| (value + 4.0).rem_euclid(150.0) < 8.0;
    for position in playback.steps.iter().flat_map(|step| &step.positions) {
        assert!(position.unwrap()[..2].iter().any(is_in_a_street));
    }
}
