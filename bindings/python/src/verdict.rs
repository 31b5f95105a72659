//! A receiver's events as dicts. All have the same keys, so that a list of them is a table.

use postroad::{Event, Time64};
use pyo3::prelude::*;

#[derive(Default, IntoPyObject)]
pub struct Verdict {
    frame: u64,
    verdict: &'static str,
    reason: Option<&'static str>,
    signature: &'static str,
    protection: Option<&'static str>,
    signer: Option<String>,
    psid: Option<u32>,
    generation_time: Option<f64>,
    payload: Option<Vec<u8>>,
    ssp: Option<Vec<u8>>,
    detail: Option<String>,
}

impl Verdict {
    pub fn all(events: Vec<Event>) -> Vec<Self> {
        events.into_iter().filter_map(Self::of).collect()
    }

    fn of(event: Event) -> Option<Self> {
        let seconds = |time: Time64| time.to_unix_micros() as f64 / 1e6;
        Some(match event {
            Event::Accepted(delivery) => Self {
                frame: delivery.tag(),
                verdict: "accepted",
                signature: "valid",
                protection: Some(delivery.protection().name()),
                signer: Some(delivery.signer().to_string()),
                psid: Some(delivery.psid().0),
                generation_time: Some(seconds(delivery.generation_time())),
                ssp: delivery.ssp().map(Vec::from),
                payload: Some(delivery.into_payload()),
                ..Self::default()
            },
            Event::Upgraded {
                tag,
                signer,
                protection,
                ..
            } => Self {
                frame: tag,
                verdict: "upgraded",
                signature: "valid",
                protection: Some(protection.name()),
                signer: Some(signer.to_string()),
                ..Self::default()
            },
            Event::Rejected(refusal) => Self {
                frame: refusal.tag(),
                verdict: refusal.reason().verdict(),
                reason: Some(refusal.reason().name()),
                signature: refusal.signature().name(),
                signer: refusal.signer().map(|signer| signer.to_string()),
                psid: refusal.psid().map(|psid| psid.0),
                generation_time: refusal.generation_time().map(seconds),
                detail: Some(refusal.to_string()),
                ..Self::default()
            },
            _ => return None,
        })
    }
}
