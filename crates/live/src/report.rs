//! What a running station tells its user and its applications.

use std::collections::BTreeMap;
use std::time::Duration;

use postroad_station::{Delivery, MessageEvidence, Refusal};
use postroad_wire::geonet;
use serde::Serialize;

use crate::Neighbour;

/// Told what happens, on the station's own thread.
pub trait Observer {
    fn line(&mut self, line: &Line);
    /// Twice a second. Neighbours are in the order in which they were first heard.
    fn status(&mut self, _uptime: Duration, _counters: &Counters, _neighbours: &[Neighbour]) {}
}

/// One of the JSON Lines.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Line {
    Started {
        format: u32,
        /// The UDP address in use.
        listen: Option<String>,
    },
    /// A verified message. Under GeoNetworking, `payload` follows the BTP header.
    Message {
        id: u64,
        signer: String,
        psid: u32,
        protection: &'static str,
        may_rise: bool,
        generation_time: String,
        latitude: Option<f64>,
        longitude: Option<f64>,
        port: Option<u16>,
        ssp: Option<String>,
        payload: String,
        /// What gave `pq-message`.
        evidence: Option<&'static str>,
    },
    /// The message with this id has a higher protection now.
    Upgraded {
        id: u64,
        signer: String,
        protection: &'static str,
        evidence: Option<&'static str>,
    },
    /// Never with its payload.
    Rejected {
        id: u64,
        verdict: &'static str,
        reason: &'static str,
        signer: Option<String>,
        psid: Option<u32>,
        detail: String,
    },
    Pseudonym {
        ticket: String,
        suite: String,
    },
    TrustReloaded {
        items: usize,
    },
    /// Tickets or trust files have come from the PKI.
    Maintained {
        tickets: u32,
        files: Vec<String>,
    },
    Warning {
        detail: String,
    },
    /// Only to the application whose line was not sent.
    Error {
        detail: String,
    },
    Summary(Counters),
}

impl Line {
    pub(crate) fn message(delivery: &Delivery, is_geonetworking: bool) -> Self {
        let packet = if is_geonetworking {
            geonet::Packet::decode(delivery.payload()).ok()
        } else {
            None
        };
        Self::Message {
            id: delivery.tag(),
            signer: delivery.signer().to_string(),
            psid: delivery.psid().0,
            protection: delivery.protection().name(),
            may_rise: delivery.may_rise(),
            generation_time: delivery.generation_time().to_string(),
            latitude: delivery
                .position()
                .map(|position| position.latitude_degrees()),
            longitude: delivery
                .position()
                .map(|position| position.longitude_degrees()),
            port: packet.as_ref().and_then(|packet| packet.port),
            evidence: delivery.evidence().map(MessageEvidence::name),
            ssp: delivery.ssp().map(hex::encode),
            payload: hex::encode(packet.map_or(delivery.payload(), |packet| packet.payload)),
        }
    }

    pub(crate) fn rejected(refusal: &Refusal) -> Self {
        let reason = refusal.rejection.reason();
        Self::Rejected {
            id: refusal.tag,
            verdict: reason.verdict(),
            reason: reason.name(),
            signer: refusal.signer.map(|signer| signer.to_string()),
            psid: refusal.psid.map(|psid| psid.0),
            detail: refusal.rejection.to_string(),
        }
    }

    pub(crate) fn warning(detail: impl ToString) -> Self {
        Self::Warning {
            detail: detail.to_string(),
        }
    }

    /// With its line feed.
    pub(crate) fn to_json(&self) -> String {
        serde_json::to_string(self)
            .expect("a line holds only text, numbers and maps with text keys")
            + "\n"
    }
}

/// Since the station started.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Counters {
    pub messages_sent: u64,
    pub frames_sent: u64,
    /// Frames that the link refused.
    pub send_failures: u64,
    pub frames_received: u64,
    /// Frames dropped unread, oldest first, because the station could not keep up.
    pub shed: u64,
    pub accepted: u64,
    /// By reason, undecided ones included. In JSON, `verify` has the same under this name.
    #[serde(rename = "reasons")]
    pub rejected: BTreeMap<&'static str, u64>,
    /// Lines that an application, or the reader of the output, was too slow to get.
    pub lines_dropped: u64,
}
