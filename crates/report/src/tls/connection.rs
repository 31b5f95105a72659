//! Certificates and single connections, for the terminal.

use postroad_files::inert;
use postroad_tls::server::{Event, Stats};
use postroad_tls::{Certificate, Negotiated, Signature, Traffic};

use crate::{Cell, Table, number};

/// Certificates with the names of their file and their key's.
pub fn certificate_files<'a>(files: impl Iterator<Item = ([String; 2], &'a Certificate)>) -> Table {
    let mut table = Table::new([
        "Certificate",
        "Key",
        "Subject",
        "Algorithm",
        "Bytes",
        "Ends",
    ]);
    for ([file, key_file], certificate) in files {
        table.row([
            file.into(),
            key_file.into(),
            Cell::text(&certificate.subject),
            Cell::text(&certificate.key),
            certificate.bytes.into(),
            Cell::text(certificate.validity.not_after),
        ]);
    }
    table
}

/// Labelled facts about a client's handshake. They quote the server.
pub fn handshake_facts(
    negotiated: &Negotiated,
    traffic: Traffic,
    handshake_ms: f64,
) -> Vec<(&'static str, String)> {
    let key_exchange = negotiated.key_exchange;
    let signature = negotiated.peer_signature();
    let exchange_class = match key_exchange.is_post_quantum() {
        true => "post-quantum",
        false => "classical",
    };
    let known = signature.and_then(|name| name.parse::<Signature>().ok());
    let signature_class = match known.filter(|known| known.is_post_quantum()) {
        None => "classical",
        Some(_) if !negotiated.peer_is_post_quantum() => "its chain is classical",
        Some(known) if known.is_experimental() => "post-quantum, experimental code point",
        Some(_) => "post-quantum",
    };
    let signature = signature.unwrap_or(number::MISSING);
    let mut facts = vec![
        ("Key exchange", format!("{key_exchange} ({exchange_class})")),
        ("Signature", format!("{signature} ({signature_class})")),
        ("Cipher suite", negotiated.cipher_suite.clone()),
    ];
    facts.extend(negotiated.peer_chain.iter().map(|link| {
        let subject = &link.subject;
        let issuer = &link.issuer;
        let end = link.validity.not_after;
        let text = format!("{subject}, issued by {issuer}, until {end}");
        ("Certificate", text)
    }));
    let time = number::rounded(handshake_ms);
    let retry = match negotiated.hello_retry {
        true => ", with an extra round trip to agree on the key exchange",
        false => "",
    };
    facts.extend([
        ("Sent", format!("{} bytes", traffic.sent)),
        ("Received", format!("{} bytes", traffic.received)),
        ("Handshake", format!("{time} ms{retry}")),
    ]);
    facts
}

/// A server's log line.
pub fn event_line(event: &Event) -> String {
    let line = match event {
        Event::Failure { peer, failure } => format!("{peer}  failed: {failure}"),
        Event::Handshake { peer, negotiated } => {
            let client = negotiated.peer_chain.first();
            let client = client.map(|own| format!(", client {} ({})", own.subject, own.key));
            let key_exchange = negotiated.key_exchange;
            format!("{peer}  {key_exchange}{}", client.unwrap_or_default())
        }
    };
    inert(&line).into_owned()
}

pub fn totals_line(stats: &Stats) -> String {
    format!(
        "Handshakes: {}. Failures: {} ({} timed out, {} evicted). Processor time: {:.2} s.",
        stats.handshakes, stats.failures, stats.timed_out, stats.evicted, stats.cpu_s
    )
}
