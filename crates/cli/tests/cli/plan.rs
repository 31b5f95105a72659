//! `postroad plan`, on roads so small that it is quick.

use std::net::{TcpListener, UdpSocket};

use serde_json::Value;

use crate::pki::Serving;
use crate::support::{Sandbox, test_data};

const SMALL: &str = "[roads]
messages = 8
light = { vehicles = 2, length_m = 100, speed_kmh = 120 }
usual = { vehicles = 3, length_m = 100, speed_kmh = 120 }
jammed = { vehicles = 4, length_m = 100, speed_kmh = 120 }
";

fn plan(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.write("small.toml", SMALL);
    let command = format!("plan --config small.toml --out p --json {arguments}");
    sandbox.run(&command).exits(0).json()
}

fn row<'a>(document: &'a Value, suite: &Value) -> &'a Value {
    let rows = document["results"].as_array().unwrap();
    rows.iter().find(|row| row["suite"] == *suite).unwrap()
}

#[test]
fn its_figures_are_those_of_simulate_and_migrate() {
    let sandbox = Sandbox::new();
    sandbox
        .run("simulate --suite classical --vehicles 3 --duration 3 --pcap today.pcapng --out s")
        .exits(0);
    let plan = plan(&sandbox, "today.pcapng");
    assert_eq!(plan["situation"]["region"], "eu");
    assert_eq!(plan["situation"]["traffic_from"], "captures");
    let suite = &plan["recommendation"]["suite"];
    let name = suite.as_str().unwrap();
    assert!(
        sandbox
            .read("p/report.html")
            .contains(&format!("Adopt {name}"))
    );

    let simulated = sandbox
        .run("simulate --scenario p/usual.toml --out s --json")
        .exits(0)
        .json();
    for candidate in plan["results"].as_array().unwrap() {
        let road = &candidate["roads"][1];
        let own = row(&simulated, &candidate["suite"]);
        assert_eq!(road["verdict"], own["verdict"], "{}", candidate["suite"]);
        assert_eq!(road["airtime_ratio"], own["airtime_ratio"]);
        assert_eq!(road["in_time_ratio"], own["enforced"]["in_time_ratio"]);
    }
    let migrate = format!("migrate today.pcapng --suite {name} --schedule adaptive --out m --json");
    let migrated = sandbox.run(&migrate).exits(0).json();
    let airtime = |when: &str| migrated["results"][0][when]["airtime_s"].as_f64().unwrap();
    let ratio = row(&plan, suite)["capture_airtime_ratio"].as_f64().unwrap();
    assert!((ratio - airtime("after") / airtime("before")).abs() < 1e-9);

    let again = sandbox.run("plan today.pcapng --config p/plan.toml --out q --json");
    assert_eq!(again.exits(0).json(), plan);
}

#[test]
fn its_commands_take_a_classical_vehicle_to_the_recommended_suite() {
    for arguments in [
        "",
        "--no-trusted-clocks",
        "--region us --radio dsrc --break-time 30d",
    ] {
        let sandbox = Sandbox::new();
        let plan = plan(&sandbox, arguments);
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap();
        let neighbour = UdpSocket::bind("127.0.0.1:0").unwrap();
        let peer = neighbour.local_addr().unwrap();
        let mut service = None;
        let mut output = String::new();
        for step in plan["steps"].as_array().unwrap() {
            let command = step["command"]
                .as_str()
                .unwrap()
                .strip_prefix("postroad ")
                .unwrap();
            if command == "pki serve pilot &" {
                service = Some(Serving::with(
                    &sandbox,
                    &format!("pilot --listen {address}"),
                ));
                continue;
            }
            let command = command
                .replace(
                    "pki init pilot",
                    &format!("pki init pilot --url http://{address}"),
                )
                .replace("--count 20", "--count 2")
                .replace(
                    "--gpsd --interface wlan0",
                    &format!(
                        "--position 48,11 --listen 127.0.0.1:0 --peer {peer} --duration 1 --json"
                    ),
                );
            output = sandbox.run(&command).exits(0).stdout;
        }
        assert!(service.is_some());
        let suite = plan["recommendation"]["suite"].to_string();
        assert!(output.contains(&suite), "no {suite} in {output}");
    }
}

#[test]
fn it_says_so_when_nothing_fits() {
    let sandbox = Sandbox::new();
    sandbox.write("small.toml", SMALL);
    let run = sandbox.run(
        "plan --config small.toml --latency-budget 1 --device rpi3 --no-trusted-clocks --out p",
    );
    assert!(run.exits(0).stdout.contains("Nothing fits."));
    let plan: Value = serde_json::from_str(&sandbox.read("p/results.json")).unwrap();
    assert_eq!(plan["recommendation"]["suite"], Value::Null);
    assert_eq!(
        plan["recommendation"]["earliest_cut_over_year"],
        Value::Null
    );
    assert!(!sandbox.read("p/report.html").contains("Carrying it out"));
}

#[test]
fn bad_input_is_named_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("empty.hex", "00\n");
    for (arguments, phrase) in [
        ("--updatable-share 60", "--updatable-share"),
        ("--start-year 2010", "--first-sales-year"),
        ("--latency-budget 0", "--latency-budget"),
        ("--device rpi9", "rpi4"),
        ("missing.pcap", "missing.pcap"),
        ("empty.hex", "empty.hex"),
        ("-", "save this one to a file"),
    ] {
        sandbox
            .run(&format!("plan --out p {arguments}"))
            .fails_with(&[phrase]);
    }
    assert!(!sandbox.path("p").exists());
}

#[test]
#[ignore = "needs the outside test data"]
fn real_captures_give_their_region_and_radio() {
    for (capture, region, radio) in [
        ("lab-cam.pcapng", "eu", "its-g5"),
        ("us-bsm.hex", "us", "dsrc"),
    ] {
        let capture = test_data("captures").join(capture);
        let situation = &plan(&Sandbox::new(), capture.to_str().unwrap())["situation"];
        assert_eq!([&situation["region"], &situation["radio"]], [region, radio]);
        assert_eq!(situation["ticket_lifetime_from"], "captures");
    }
}
