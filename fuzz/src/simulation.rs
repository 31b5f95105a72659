//! The files that only a simulation reads: SUMO's polygons and networks, and a capture as the vehicles' traffic.

use postroad_sim::scenario_file::{parse_value, with_setting};
use postroad_sim::{Control, Scenario};

use crate::capture::pcapng;
use crate::input::{Input, Reader, dispatch, explained, seed};
use crate::samples::{self, PKIS};
use crate::scratch::Scratch;

const READERS: [Reader; 3] = [buildings, streets, traffic];
/// Two vehicles that pass each other, in metres and in degrees.
const TRACES: [&str; 2] = [
    "id,time,x,y\na,0,0,0\nb,0,200,9\na,5,100,0\nb,5,100,9\n",
    "id,time,lat,lon\na,0,52,13\nb,0,52,13.003\na,5,52,13.001\nb,5,52,13.002\n",
];

pub fn run(input: &[u8]) -> bool {
    dispatch(&READERS, input)
}

pub fn seeds() -> Vec<Vec<u8>> {
    let in_metres = "<additional><poly type='building' shape='50,-20 90,-20 90,20,3 50,20'/>\
        <poly shape='0,30 9,30 9,40'/><poly type='water' shape='0,0 1,1'/></additional>";
    let in_degrees =
        "<poly type='building' geo='true' shape='13.001,51.999 13.002,51.999 13.002,52.001'/>";
    let network = "<net><edge id='e'><lane id='l' width='3' shape='0,0 100,0 200,9'/></edge></net>";
    vec![
        seed(&[0, 0], in_metres),
        seed(&[0, 0], samples::gzip(in_metres.as_bytes())),
        seed(&[0, 1], in_degrees),
        seed(&[1, 0], network),
        seed(&[2], pcapng(&samples::frames(&PKIS[0], 12))),
    ]
}

fn buildings(input: &mut Input<'_>) -> Option<()> {
    town("buildings", input)
}

fn streets(input: &mut Input<'_>) -> Option<()> {
    town("net", input)
}

/// Unsigned frames are enough to try the line of sight.
fn town(key: &str, input: &mut Input<'_>) -> Option<()> {
    let scratch = Scratch::new("trace.csv", input.pick(&TRACES));
    let file = scratch.add("town.xml", input.rest());
    simulate(&[
        ("trace", scratch.path.to_str()?),
        (key, file.to_str()?),
        ("raw_frames", "1x100"),
    ])
}

fn traffic(input: &mut Input<'_>) -> Option<()> {
    let scratch = Scratch::new("capture", input.rest());
    simulate(&[
        ("traffic", scratch.path.to_str()?),
        ("suites", "['classical']"),
        ("vehicles", "2"),
    ])
}

/// What loads can be simulated, or says why not.
fn simulate(settings: &[(&str, &str)]) -> Option<()> {
    let briefly = [("duration", "0.3"), ("warm_up", "0"), ("threads", "1")];
    let mut scenario = Scenario::default();
    for (key, value) in settings.iter().chain(&briefly) {
        scenario = with_setting(&scenario, key, parse_value(value)).unwrap();
    }
    let results = explained(postroad_sim::simulate(&scenario, Control::default()))?;
    serde_json::to_string(&results).unwrap();
    Some(())
}
