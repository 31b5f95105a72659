use postroad_assess::{Assessment, Basis, Finding, Requirements, assess};
use postroad_model::device::Device;

pub fn assessed(device: &str, basis: Basis) -> Assessment {
    assess(
        Device::load(device).unwrap(),
        Requirements::default(),
        basis,
        &[],
    )
    .unwrap()
}

pub fn finding<'a>(assessment: &'a Assessment, name: &str) -> &'a Finding {
    let mut results = assessment.results.iter();
    results
        .find(|finding| finding.candidate.name == name)
        .unwrap_or_else(|| panic!("no {name}"))
}

/// A profile with these rows of JSON.
pub fn device(rows: &str) -> Device {
    serde_json::from_str(&format!(r#"{{"results": [{rows}]}}"#)).unwrap()
}
