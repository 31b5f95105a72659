//! Text that is read as it comes: traces of vehicles' movement, NMEA, gpsd, applications' lines, and the PKI's paths.

mod peers;

use postroad_sim::Scenario;
use postroad_sim::mobility::Source;
use postroad_sim::scenario::TraceUnits;

use crate::input::{Input, Reader, counted, dispatch, explained, seed};
use crate::samples::gzip;
use crate::scratch::Scratch;

const READERS: [Reader; 7] = [
    trace,
    trace_folder,
    peers::nmea,
    peers::application,
    peers::requests,
    peers::responses,
    peers::download,
];
const TRACES: [&str; 6] = [
    "<?xml version='1.0'?>\n<fcd-export>\n\
     <timestep time='60'><vehicle id='a' x='0' y='5' speed='20' angle='90'/></timestep>\n\
     <timestep time='00:01:01'><vehicle id='a' x='20' y='5'/><vehicle id='b' x='500' y='0'/></timestep>\n\
     <timestep time='62'/><timestep time='63'><vehicle id='a' x='80' y='5'/></timestep>\n</fcd-export>",
    "<fcd-export><timestep time='0'><vehicle id='a' x='11.60001' y='48.10001' speed='7'/></timestep>\
     <timestep time='1'><vehicle id='a' x='11.60011' y='48.10001' speed='7'/></timestep></fcd-export>",
    "25,52.5,0,0,90\n26,52.5,0,0,90\n27.5,52.5,0,0,90\n",
    "Latitude (deg)\tLongitude (deg)\n48.10001\t11.60001\n48.10002\t11.60002\n48.10003\t11.60003\n",
    "time;id;x;y\n0;a;0,5;1\n0;b;9;1\n1;a;20,5;1\n1;b;19;1\n",
    "timestep_time,vehicle_id,vehicle_x,vehicle_y\r\n0,a,1,2\r\n0.5,a,6,2\r\n",
];

pub fn run(input: &[u8]) -> bool {
    dispatch(&READERS, input)
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::from(TRACES.map(|trace| seed(&[0, 0], trace)));
    let utf16 = "\u{feff}".encode_utf16().chain(TRACES[4].encode_utf16());
    seeds.push(seed(
        &[0, 0],
        Vec::from_iter(utf16.flat_map(u16::to_le_bytes)),
    ));
    seeds.push(seed(&[0, 0], gzip(TRACES[0].as_bytes())));
    for table in &TRACES[2..] {
        seeds.push(seed(
            &[1, 0],
            [counted(table.as_bytes()), table.as_bytes().into()].concat(),
        ));
    }
    seeds.extend(peers::seeds());
    seeds
}

fn scenario(input: &mut Input<'_>) -> Scenario {
    let [metres, degrees, few, stepped, short, ..] = input.flags();
    let mut scenario = Scenario::default();
    scenario.road.trace_units = match (metres, degrees) {
        (true, _) => TraceUnits::Metres,
        (_, true) => TraceUnits::Degrees,
        _ => TraceUnits::Auto,
    };
    scenario.vehicles = few.then_some(2);
    scenario.road.trace_step_s = stepped.then_some(0.5);
    scenario.duration = if short { 0.5 } else { 10.0 };
    scenario
}

fn trace(input: &mut Input<'_>) -> Option<()> {
    let mut scenario = scenario(input);
    let scratch = Scratch::new("trace", input.rest());
    scenario.trace = Some(scratch.path.clone());
    check_movement(&scenario)
}

fn trace_folder(input: &mut Input<'_>) -> Option<()> {
    let mut scenario = scenario(input);
    let scratch = Scratch::new("0.csv", input.counted());
    scratch.add("1.csv", input.rest());
    scenario.trace = Some(scratch.folder.path().into());
    check_movement(&scenario)
}

/// Wherever a vehicle is, the simulator can calculate with it.
pub fn check_movement(scenario: &Scenario) -> Option<()> {
    let mobility = explained(Source::load(scenario))?.for_run(scenario, 1);
    let (end_s, (north, east)) = (mobility.end_s().unwrap_or(10.0), mobility.origin_degrees());
    assert!(end_s.is_finite() && end_s >= 0.0, "{end_s}");
    assert!(north.abs() <= 90.0 && east.is_finite(), "{north}, {east}");
    for vehicle in 0..mobility.vehicles().min(8) {
        let times = [0.0, 0.05, 0.5, 1.0, 2.5, end_s / 2.0, end_s];
        for state in times
            .into_iter()
            .filter_map(|time_s| mobility.state(vehicle, time_s))
        {
            let values = [state.x_m, state.y_m, state.speed_mps, state.heading_degrees];
            assert!(values.iter().all(|value| value.is_finite()), "{state:?}");
        }
    }
    Some(())
}
