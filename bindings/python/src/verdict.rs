//! A receiver's events and a capture's verdicts as dicts. All have the same keys, so that a list of them is a table.

use postroad::{Delivery, Event, HashedId8, Location, MessageEvidence, PayloadKind, Protection};
use postroad_audit::verify::Record;
use postroad_station::Departures;
use pyo3::prelude::*;

use crate::seconds;

#[derive(Default, IntoPyObject)]
pub struct Verdict {
    frame: u64,
    verdict: &'static str,
    reason: Option<&'static str>,
    signature: &'static str,
    protection: Option<&'static str>,
    evidence: Option<&'static str>,
    signer: Option<String>,
    psid: Option<u32>,
    generation_time: Option<f64>,
    payload: Option<Vec<u8>>,
    ssp: Option<Vec<u8>>,
    detail: Option<String>,
    kind: &'static str,
    payload_kind: Option<&'static str>,
    latitude: Option<f64>,
    longitude: Option<f64>,
    may_rise: bool,
    repeat: bool,
    findings: Vec<&'static str>,
    file: Option<String>,
}

impl Verdict {
    pub fn of_events(events: Vec<Event>, every_event: bool) -> Vec<Self> {
        let is_wanted = |event: &Event| match event {
            Event::Accepted(_) | Event::Upgraded { .. } | Event::Rejected(_) => true,
            _ => every_event,
        };
        let wanted = events.into_iter().filter(is_wanted);
        wanted.filter_map(Self::of_event).collect()
    }

    /// Frames from memory have an empty path.
    pub fn of_record(record: Record) -> Self {
        let rejection = record.result.as_ref().err();
        let file = record.place.file.display().to_string();
        let verdict = Self {
            reason: rejection.map(|rejection| rejection.reason().name()),
            signature: record.signature.name(),
            protection: record.result.as_ref().ok().map(|level| level.name()),
            evidence: record.evidence.map(MessageEvidence::name),
            signer: record.signer.map(|signer| signer.to_string()),
            psid: record.psid.map(|psid| psid.0),
            generation_time: record.generation_time.map(seconds),
            detail: rejection.map(ToString::to_string),
            kind: record.kind.name(),
            repeat: record.is_repeat(),
            findings: names(record.findings),
            file: (!file.is_empty()).then_some(file),
            ..Self::bare(record.verdict(), record.place.frame)
        };
        match record.content {
            Some(it) => verdict.with_content(it.payload, it.payload_kind, it.ssp, it.position),
            None => verdict,
        }
    }

    fn of_event(event: Event) -> Option<Self> {
        Some(match event {
            Event::Accepted(delivery) => Self::accepted(delivery),
            Event::Upgraded {
                tag,
                signer,
                protection,
                evidence,
                ..
            } => Self {
                signature: "valid",
                evidence: evidence.map(MessageEvidence::name),
                ..Self::bare("upgraded", tag).under(signer, protection)
            },
            Event::Rejected(refusal) => Self {
                reason: Some(refusal.reason().name()),
                signature: refusal.signature().name(),
                signer: refusal.signer().map(|signer| signer.to_string()),
                psid: refusal.psid().map(|psid| psid.0),
                generation_time: refusal.generation_time().map(seconds),
                detail: Some(refusal.to_string()),
                repeat: refusal.is_repeat(),
                ..Self::bare(refusal.reason().verdict(), refusal.tag())
            },
            Event::Settled { tag, .. } => Self::bare("settled", tag),
            Event::Merged { tag, .. } => Self::bare("merged", tag),
            Event::TicketProtected {
                signer, protection, ..
            } => Self {
                kind: "certificate",
                ..Self::bare("ticket-protected", 0).under(signer, protection)
            },
            _ => return None,
        })
    }

    fn accepted(delivery: Delivery) -> Self {
        let bare = Self::bare("accepted", delivery.tag());
        let verdict = Self {
            signature: "valid",
            evidence: delivery.evidence().map(MessageEvidence::name),
            psid: Some(delivery.psid().0),
            generation_time: Some(seconds(delivery.generation_time())),
            may_rise: delivery.may_rise(),
            findings: names(delivery.departures()),
            ..bare.under(delivery.signer(), delivery.protection())
        };
        let ssp = delivery.ssp().map(Vec::from);
        let kind = delivery.payload_kind();
        let position = delivery.position();
        verdict.with_content(delivery.into_payload(), kind, ssp, position)
    }

    fn bare(verdict: &'static str, frame: u64) -> Self {
        Self {
            frame,
            verdict,
            signature: "unchecked",
            kind: "message",
            ..Self::default()
        }
    }

    fn under(self, signer: HashedId8, protection: Protection) -> Self {
        Self {
            signer: Some(signer.to_string()),
            protection: Some(protection.name()),
            ..self
        }
    }

    fn with_content(
        self,
        payload: Vec<u8>,
        kind: PayloadKind,
        ssp: Option<Vec<u8>>,
        position: Option<Location>,
    ) -> Self {
        Self {
            payload: Some(payload),
            payload_kind: Some(match kind {
                PayloadKind::Data => "data",
                PayloadKind::Secured => "secured",
                _ => "external",
            }),
            ssp,
            latitude: position.map(|it| it.latitude_degrees()),
            longitude: position.map(|it| it.longitude_degrees()),
            ..self
        }
    }
}

fn names(departures: Departures) -> Vec<&'static str> {
    departures.iter().map(|it| it.name()).collect()
}
