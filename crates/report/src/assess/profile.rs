//! A device profile.

use postroad_model::device::Device;

use crate::{Cell, Table};

/// One line that says whose figures these are.
pub fn describe_device(device: &Device) -> String {
    let hardware = device
        .cpu
        .as_ref()
        .map(|cpu| format!(", {cpu}"))
        .unwrap_or_default();
    let source = device
        .source
        .as_ref()
        .map(|source| format!(": {source}"))
        .unwrap_or_default();
    format!(
        "{}{hardware}; {} figures{source}",
        device.name,
        device.origin.name()
    )
}

/// Every figure of a profile, a row for each operation.
pub fn profile_table(device: &Device) -> Table {
    let mut table = Table::new([
        "Algorithm",
        "Operation",
        "Message\n(bytes)",
        "Median\n(µs)",
        "p99\n(µs)",
        "Mean\n(µs)",
        "Deviation\n(µs)",
        "Per\nsecond",
        "Samples",
    ]);
    for timing in &device.results {
        let spread = timing.spread;
        table.row([
            Cell::text(timing.algorithm),
            Cell::text(timing.operation),
            timing.message_bytes.into(),
            spread.median_us.into(),
            spread.p99_us.into(),
            timing.mean_us.into(),
            spread.variance_us2.map(f64::sqrt).into(),
            timing.per_s().into(),
            spread.samples.into(),
        ]);
    }
    table
}
