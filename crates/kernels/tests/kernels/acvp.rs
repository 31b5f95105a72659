//! NIST's ML-DSA verification cases.

use postroad_kernels::Path;
use postroad_kernels::ml_dsa::{Accumulator, Parameters, PreparedKey};
use serde_json::Value;

fn read(name: &str) -> Value {
    let folder = std::env::var("POSTROAD_TEST_DATA").expect("POSTROAD_TEST_DATA names the data");
    let text = std::fs::read_to_string(format!("{folder}/vectors/acvp/{name}")).unwrap();
    serde_json::from_str(&text).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn bytes(value: &Value) -> Vec<u8> {
    hex::decode(value.as_str().unwrap()).unwrap()
}

fn prepare(path: Path, group: &Value, public_key: &Value) -> PreparedKey {
    let parameters = match group["parameterSet"].as_str().unwrap() {
        "ML-DSA-44" => Parameters::MlDsa44,
        "ML-DSA-65" => Parameters::MlDsa65,
        "ML-DSA-87" => Parameters::MlDsa87,
        other => panic!("unknown parameter set {other}"),
    };
    PreparedKey::on_path(path, parameters, &bytes(public_key)).unwrap()
}

#[test]
#[ignore = "needs POSTROAD_TEST_DATA"]
fn internal_interface() {
    let file = read("ML-DSA-sigVer-internal.json");
    for path in Path::available() {
        let mut cases = 0;
        for group in list(&file["testGroups"]) {
            let key = prepare(path, group, &group["pk"]);
            for case in list(&group["tests"]) {
                let result =
                    key.verify_internal(&bytes(&case["message"]), &bytes(&case["signature"]));
                assert_eq!(
                    result.is_ok(),
                    case["testPassed"],
                    "case {} on {path:?}: {result:?}",
                    case["tcId"]
                );
                cases += 1;
            }
        }
        assert_eq!(cases, 45);
    }
}

#[test]
#[ignore = "needs POSTROAD_TEST_DATA"]
fn external_and_external_mu_interfaces() {
    let (prompts, answers) = (
        read("ML-DSA-2026-prompt.json"),
        read("ML-DSA-2026-expectedResults.json"),
    );
    let prompts = list(&prompts)
        .iter()
        .find(|set| set["mode"] == "sigVer")
        .unwrap();
    let answers = list(&answers)
        .iter()
        .find(|set| set["vsId"] == prompts["vsId"])
        .unwrap();
    let answers: Vec<_> = list(&answers["testGroups"])
        .iter()
        .flat_map(|group| list(&group["tests"]))
        .collect();
    for path in Path::available() {
        let mut cases = 0;
        for group in list(&prompts["testGroups"]) {
            for case in list(&group["tests"]) {
                let key = prepare(path, group, &case["pk"]);
                let signature = bytes(&case["signature"]);
                let valid = if group["externalMu"] == true {
                    let mu = bytes(&case["mu"]).try_into().unwrap();
                    let valid = key.verify_mu(&mu, &signature).is_ok();
                    assert_eq!(verifies_backwards(&key, &mu, &signature), valid);
                    valid
                } else {
                    key.verify_with_context(
                        &bytes(&case["message"]),
                        &bytes(&case["context"]),
                        &signature,
                    )
                    .is_ok()
                };
                let answer = answers
                    .iter()
                    .find(|answer| answer["tcId"] == case["tcId"])
                    .unwrap();
                assert_eq!(
                    valid, answer["testPassed"],
                    "case {} on {path:?}",
                    case["tcId"]
                );
                cases += 1;
            }
        }
        assert_eq!(cases, 6);
    }
}

fn verifies_backwards(key: &PreparedKey, mu: &[u8; 64], signature: &[u8]) -> bool {
    let parts = key.parameters().split(signature).unwrap();
    let polynomials = parts.polynomials.chunks(key.parameters().polynomial_len());
    let mut accumulator = Accumulator::new(key);
    polynomials
        .enumerate()
        .rev()
        .all(|(index, bytes)| accumulator.absorb(key, index, bytes).is_ok())
        && accumulator
            .finish_mu(key, mu, parts.challenge, parts.hints)
            .is_ok()
}
