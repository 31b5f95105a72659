//! The built-in devices against the papers' printed tables.

use std::collections::HashMap;
use std::path::Path;

use postroad_crypto::Algorithm;
use postroad_model::device::{Device, Operation};
use postroad_model::transmission::RADIOS;

fn table(name: &str) -> Vec<HashMap<String, String>> {
    let data = std::env::var("POSTROAD_TEST_DATA").expect("POSTROAD_TEST_DATA names the test data");
    let path = Path::new(&data).join("../papers/tables").join(name);
    csv::Reader::from_path(path)
        .unwrap()
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

fn rate(device: &str, algorithm: &str, operation: &str, message_bytes: usize) -> f64 {
    let operation = if operation == "sign" {
        Operation::Sign
    } else {
        Operation::Verify
    };
    let algorithm: Algorithm = algorithm.parse().unwrap();
    Device::built_in(device)
        .unwrap()
        .timing(algorithm, operation, message_bytes)
        .unwrap()
        .per_s()
}

#[test]
fn a_dilithium2_signature_takes_0_84_ms_on_802_11p() {
    assert_eq!(RADIOS[0].name, "802.11p");
    assert_eq!(format!("{:.2}", RADIOS[0].transmission_ms(2420)), "0.84");
}

#[test]
#[ignore = "needs the papers' tables"]
fn chens_service_rates_follow_from_his_times() {
    let rows = table("chen-1-2-times-and-service-rates.csv");
    assert_eq!(rows.len(), 10);
    for row in rows {
        let device = match row["language"].as_str() {
            "C" => "i7-10510u".to_owned(),
            language => format!("i7-10510u-{language}"),
        };
        for operation in ["sign", "verify"] {
            let printed: f64 = row[&format!("{operation}_per_s")].parse().unwrap();
            let error = rate(&device, &row["algorithm"], operation, 0) / printed - 1.0;
            assert!(error.abs() < 0.005, "{device} {operation} {row:?}: {error}");
        }
    }
}

#[test]
#[ignore = "needs the papers' tables"]
fn loncs_devices_hold_her_table_v() {
    let mut cells = 0;
    for mut row in table("lonc-5-operations-per-second.csv") {
        let algorithm = row.remove("algorithm").unwrap();
        for (column, printed) in row {
            let [bytes, operation, device] = column.rsplitn(3, '_').collect::<Vec<_>>()[..] else {
                panic!("unexpected column {column}");
            };
            let ours = rate(
                &device.replace('_', "-"),
                &algorithm,
                operation,
                bytes.parse().unwrap(),
            );
            assert_eq!(format!("{ours:.1}"), printed, "{algorithm} {column}");
            cells += 1;
        }
    }
    assert_eq!(cells, 88);
}
