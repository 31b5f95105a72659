//! Lonc's tables III and VI to VIII, and the cost of splitting.

use postroad_assess::{Assessment, Share};

use super::verdicts::{is_signature, name};
use crate::number::{fixed, percent};
use crate::{Band, Cell, Table};

fn banded(assessment: &Assessment, bytes: impl Into<Option<usize>>) -> Cell {
    let [orange, red] = assessment.requirements.size.band_bytes;
    let bytes = bytes.into();
    Cell::from(bytes).band(bytes.map(|bytes| match bytes {
        _ if bytes > red => Band::Bad,
        _ if bytes > orange => Band::Poor,
        _ => Band::Good,
    }))
}

pub(super) fn certificates(assessment: &Assessment) -> Table {
    let mut table = Table::new([
        "Algorithm",
        "Ticket\nA, B or C",
        "Authority\nA, B or C",
        "Ticket\nD",
        "Authority\nD",
        "Ticket\nE",
        "Authority\nE",
    ]);
    let baseline = assessment.baseline;
    table.row([
        "no cryptography (type A)".into(),
        banded(assessment, baseline.at_bare),
        banded(assessment, baseline.aa_bare),
    ]);
    for finding in assessment.results.iter().filter(is_signature) {
        let sizes = &finding.candidate.sizes;
        let certificates = [
            sizes.at_single,
            sizes.aa_single,
            sizes.at_hybrid,
            sizes.aa_hybrid,
            sizes.at_partial,
            sizes.aa_partial,
        ];
        table.row(
            [name(finding)]
                .into_iter()
                .chain(certificates.map(|bytes| banded(assessment, bytes))),
        );
    }
    table
}

pub(super) fn signed_messages(assessment: &Assessment) -> Table {
    messages(assessment, true, &["Signature"])
}

pub(super) fn encrypted_messages(assessment: &Assessment) -> Table {
    let is_attested = assessment
        .results
        .iter()
        .any(|finding| finding.candidate.sizes.at_attested_key.is_some());
    let headings = [
        "Ciphertext",
        "Ticket\nwith key",
        "Ticket with\nattested key",
    ];
    messages(assessment, false, &headings[..2 + usize::from(is_attested)])
}

fn messages(assessment: &Assessment, signed: bool, own_headings: &[&str]) -> Table {
    let fixed = ["Algorithm", "Public\nkey", "Private\nkey"]
        .iter()
        .chain(own_headings)
        .map(ToString::to_string);
    let payloads = assessment.requirements.size.payload_bytes.iter();
    let mut table =
        Table::new(fixed.chain(payloads.map(|payload| format!("Payload\nof {payload}"))));
    for finding in assessment
        .results
        .iter()
        .filter(|finding| is_signature(finding) == signed)
    {
        let sizes = &finding.candidate.sizes;
        let own = [
            sizes.signature.or(sizes.ciphertext).into(),
            banded(assessment, sizes.at_with_key),
            banded(assessment, sizes.at_attested_key),
        ];
        let mut row = vec![
            name(finding),
            sizes.public_key.into(),
            sizes.private_key.into(),
        ];
        row.extend(own.into_iter().take(own_headings.len()));
        row.extend(
            sizes
                .messages
                .iter()
                .map(|&(_, bytes)| banded(assessment, bytes)),
        );
        table.row(row);
    }
    table
}

pub(super) fn shares(assessment: &Assessment, ratio: fn(Share) -> f64) -> Table {
    let kinds = [
        "Signed",
        "Encrypted",
        "Signed and\nencrypted",
        "Signed, with\ncertificate",
        "Both, with\ncertificate",
    ];
    let mut table = Table::new(["Algorithm"].into_iter().chain(kinds));
    for shares in &assessment.shares {
        let cell = |share: Share| {
            let text = format!(
                "{} ({})",
                fixed(share.bytes as f64, 0),
                percent(ratio(share), 1)
            );
            Cell::shown_as(share.bytes as f64, text)
                .band((share.of_frame > 1.0).then_some(Band::Bad))
        };
        table.row(
            [Cell::text(super::short_name(shares.signature))]
                .into_iter()
                .chain(shares.messages.map(cell)),
        );
    }
    table
}

pub(super) fn shares_in_full(assessment: &Assessment) -> Table {
    let mut table = Table::new([
        "signature",
        "kem",
        "message",
        "bytes",
        "of_frame",
        "of_small_message",
    ]);
    for shares in &assessment.shares {
        for share in shares.messages {
            table.row([
                Cell::text(shares.signature),
                shares.kem.into(),
                share.kind.into(),
                share.bytes.into(),
                share.of_frame.into(),
                share.of_small_message.into(),
            ]);
        }
    }
    table
}

pub(super) fn splitting(assessment: &Assessment) -> Table {
    let mut table = Table::new([
        "algorithm",
        "mode",
        "largest_object_bytes",
        "frames_per_message",
        "messages_per_attestation",
        "frames_per_s",
        "bytes_per_s",
        "duty_cycle",
    ]);
    let traffic = &assessment.requirements.traffic;
    let within = |value, limit| {
        if value <= limit {
            Band::Good
        } else {
            Band::Bad
        }
    };
    for finding in &assessment.results {
        for mode in &finding.with_splitting.modes {
            let mut row = vec![
                finding.candidate.name.into(),
                mode.mode.into(),
                mode.largest_object_bytes.into(),
            ];
            row.extend(mode.load.iter().flat_map(|load| {
                [
                    load.frames_per_message.into(),
                    load.messages_per_attestation.into(),
                    Cell::from(load.frames_per_s)
                        .band(within(load.frames_per_s, traffic.frames_per_s)),
                    load.bytes_per_s.into(),
                    Cell::percent(load.duty_cycle, 2)
                        .band(within(100.0 * load.duty_cycle, traffic.duty_cycle_percent)),
                ]
            }));
            table.row(row);
        }
    }
    table
}

/// A row for each algorithm, with the keys of the JSON as headings.
pub(super) fn in_full(assessment: &Assessment) -> Table {
    let fixed = [
        "algorithm",
        "verdict",
        "verdict_with_splitting",
        "reasons",
        "sizes_estimated",
        "public_key",
        "private_key",
        "signature",
        "ciphertext",
        "at_single",
        "aa_single",
        "at_hybrid",
        "aa_hybrid",
        "at_partial",
        "aa_partial",
        "at_with_key",
        "at_attested_key",
    ];
    let payloads = assessment
        .requirements
        .size
        .payload_bytes
        .iter()
        .map(|payload| format!("payload_{payload}"));
    let mut table = Table::new(fixed.map(String::from).into_iter().chain(payloads));
    for finding in &assessment.results {
        let candidate = &finding.candidate;
        let sizes = &finding.candidate.sizes;
        let mut row = vec![
            Cell::text(candidate.name),
            finding.judgement.verdict.name().into(),
            finding.with_splitting.judgement.verdict.name().into(),
            finding.judgement.reasons.join("; ").into(),
            Cell::text(candidate.is_estimated),
            sizes.public_key.into(),
            sizes.private_key.into(),
        ];
        let optional = [
            sizes.signature,
            sizes.ciphertext,
            sizes.at_single,
            sizes.aa_single,
            sizes.at_hybrid,
            sizes.aa_hybrid,
            sizes.at_partial,
            sizes.aa_partial,
            sizes.at_with_key,
            sizes.at_attested_key,
        ];
        row.extend(optional.map(Cell::from));
        row.extend(sizes.messages.iter().map(|&(_, bytes)| bytes.into()));
        table.row(row);
    }
    table
}
