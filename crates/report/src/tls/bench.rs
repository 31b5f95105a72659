//! The handshake benchmark as a table, a CSV file and a page.

use postroad_tls::bench::{Results, Row};
use serde_json::Value;

use crate::{Axis, Band, BarChart, Cell, Page, Table, number};

/// Below this share of the time, a server or a link was not what limited the rate.
const SATURATED: f64 = 0.8;
/// Fewer handshakes than this have no 99th percentile but their maximum.
const FEW_HANDSHAKES: u64 = 100;

/// One sentence on how the run was set up.
pub fn conditions(results: &Results) -> String {
    let place = match &results.server {
        Some(address) => format!("against {address}"),
        None => "on loopback".into(),
    };
    let clients = results.clients;
    let seconds = results.seconds;
    let link = results.link;
    let clients = number::counted(clients, "client");
    let mut text = format!("Full handshakes by {clients} {place}, {seconds} s a pair");
    if let Some(bandwidth) = link.bandwidth_mbps {
        text += &format!(", sharing {bandwidth} Mbit/s");
    }
    if link.delay_ms > 0.0 {
        text += &format!(", delayed {} ms each way", link.delay_ms);
    }
    text + "."
}

pub fn table(results: &Results) -> Table {
    let mut table = Table::new([
        "Key\nexchange",
        "Signature",
        "Handshakes\nper s",
        "Ratio",
        "p50\n(ms)",
        "p99\n(ms)",
        "Bytes",
        "Failed",
        "Server\nCPU (µs)",
        "Client\nCPU (µs)",
    ]);
    let rounded = |value: f64| Cell::shown_as(value, number::rounded(value));
    for row in &results.rows {
        table.row([
            Cell::text(row.pair.key_exchange),
            Cell::text(row.pair.signature),
            rounded(row.handshakes_per_s),
            row.ratio.map(rounded).into(),
            row.p50_ms.map(rounded).into(),
            row.p99_ms.map(rounded).into(),
            row.handshake_bytes.into(),
            Cell::from(row.failures).band((row.failures > 0).then_some(Band::Bad)),
            row.server_cpu_us.map(rounded).into(),
            row.client_cpu_us.map(rounded).into(),
        ]);
    }
    table
}

/// The rows of the JSON document, under the same names.
pub fn csv(results: &Results, format: u32) -> String {
    let as_fields = |row| match serde_json::to_value(row) {
        Ok(Value::Object(fields)) => Some(fields),
        _ => None,
    };
    let rows: Vec<_> = results.rows.iter().filter_map(as_fields).collect();
    let mut table = Table::new(rows.iter().take(1).flat_map(|fields| fields.keys()));
    for fields in &rows {
        table.row(fields.values().map(|value| match value {
            Value::String(text) => Cell::text(text),
            Value::Bool(flag) => Cell::text(flag),
            Value::Object(failure) => failure.get("message").and_then(Value::as_str).into(),
            other => other.as_f64().into(),
        }));
    }
    table.into_versioned_csv(format)
}

/// What a reader must know before trusting the table. They may quote the server.
pub fn remarks(results: &Results) -> Vec<String> {
    let mut remarks = Vec::new();
    for row in &results.rows {
        let pair = row.pair;
        if let Some(failure) = &row.first_failure {
            remarks.push(format!("{pair}: the first failure was that {failure}."));
        }
        if row.clients < results.clients {
            remarks.push(format!(
                "{pair} ran with {} clients, since more would only have queued.",
                row.clients
            ));
        }
        if row.handshakes < FEW_HANDSHAKES {
            let count = row.handshakes;
            remarks.push(format!(
                "{pair} rests on few handshakes ({count}); raise --seconds for more."
            ));
        }
    }
    let fills_link = |row: &Row| {
        let mbit_s = row.handshakes_per_s * row.server_bytes.unwrap_or(0) as f64 * 8e-6;
        results
            .link
            .bandwidth_mbps
            .is_some_and(|limit| mbit_s >= SATURATED * limit)
    };
    let unexplained = results.rows.iter().filter(|row| !fills_link(row));
    let least_busy = unexplained.min_by(|a, b| a.server_busy.total_cmp(&b.server_busy));
    if let Some(row) = least_busy.filter(|row| row.server_busy < SATURATED) {
        remarks.push(format!(
            "The server ran for as little as {} of the time, so the clients, the network or other programs set the rate. Compare its CPU column instead.",
            number::percent(row.server_busy, 0)
        ));
    }
    if results.rows.iter().any(|row| row.experimental) {
        remarks.push("Falcon's code points and OIDs are experimental.".into());
    }
    remarks
}

pub fn page(results: &Results) -> String {
    let mut page = Page::new("Post-quantum TLS 1.3 handshakes", conditions(results));
    let or_missing = |value: Option<f64>| value.unwrap_or(f64::NAN);
    let bytes = |count: Option<u64>| or_missing(count.map(|count| count as f64));
    let chart = |mut chart: BarChart, values: &dyn Fn(&Row) -> [f64; 2]| {
        for row in &results.rows {
            chart.row(row.pair, values(row));
        }
        chart
    };

    page.section("Handshakes per second");
    let axis = Axis::linear("Ratio to the first row").reference(1.0, "baseline");
    let series = ["As measured", "Per second of server CPU"];
    page.chart(&chart(
        BarChart::grouped("Handshake rate", axis, series),
        &|row| [row.ratio, row.server_cpu_ratio].map(or_missing),
    ));
    page.table(&table(results));
    for remark in remarks(results) {
        page.note(remark);
    }

    page.section("What a handshake costs");
    let axis = Axis::log("Microseconds");
    page.chart(&chart(
        BarChart::grouped("Processor time", axis, ["Server", "Client"]),
        &|row| [row.server_cpu_us, row.client_cpu_us].map(or_missing),
    ));
    let series = ["From the server", "From the client"];
    page.chart(&chart(
        BarChart::stacked("Size", Axis::linear("Bytes"), series),
        &|row| [row.server_bytes, row.client_bytes].map(bytes),
    ));

    page.section("Method").list([
        "Each client opens a TCP connection, makes a full handshake, waits for the server to close, and starts again. No session is resumed.",
        "The server sends one certificate, signed by a root of the same algorithm. The client checks it, its name, its dates and the handshake's signature.",
        "Latency runs from opening the connection until the client has verified the server, and includes waiting behind other clients.",
        "Processor time is per handshake, the kernel's included. Bytes are TLS records, without TCP and IP headers.",
        "The ratio to X25519 with RSA follows the paper “Evaluating Post-Quantum Cryptography on Embedded Systems: A Performance Analysis”.",
    ]);
    page.finish()
}
