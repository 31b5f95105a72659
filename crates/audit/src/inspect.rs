//! Takes frames apart, and checks nothing.

mod application;
mod certificate;
mod etsi121;
mod facts;
mod link;
mod list;
mod message;
mod node;
mod permissions;
mod post_quantum;
mod scms;
mod small_evidence;

pub use application::Application;
pub use facts::{CertificateFacts, Facts};
pub use node::Node;

use postroad_capture::etsi121::has_version as is_etsi121;
use postroad_capture::{Body, Frame, NetworkHeader};
use postroad_wire::attestation::Attestation;
use postroad_wire::batch;
use postroad_wire::{Certificate, DecodeError, Ieee1609Dot2Data};
use serde::Serialize;

use post_quantum::Trailers;

/// A tree can take some hundred times the memory of its bytes.
const MAX_FRAME_LEN: usize = 1 << 20;

/// One frame, taken apart. Text in it may come from a certificate: escape it before showing it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Item {
    pub frame: u64,
    pub line: Option<u64>,
    pub time: Option<String>,
    pub source: Option<String>,
    #[serde(flatten)]
    pub facts: Facts,
    /// The network header, if any, then the content and whatever follows it.
    pub parts: Vec<Node>,
}

/// Remembers pieces, so that a split object is shown at the frame that completes it.
#[derive(Debug, Default)]
pub struct Inspector {
    trailers: Trailers,
}

impl Inspector {
    pub fn inspect(&mut self, frame: &Frame) -> Item {
        let mut facts = Facts {
            kind: kind(&frame.body),
            bytes: frame.len,
            ..Facts::default()
        };
        let mut parts: Vec<Node> = frame.network.iter().map(network_header).collect();
        if frame.len > MAX_FRAME_LEN && !matches!(frame.body, Body::Other(_)) {
            let limit_mib = MAX_FRAME_LEN >> 20;
            parts.push(facts.fail(&format_args!(
                "over {limit_mib} MiB, the most that is taken apart"
            )));
        } else if let Err(error) = self.content(&frame.body, &mut facts, &mut parts) {
            parts.push(facts.fail(&error));
        }
        let skipped = frame.skipped.iter();
        parts.extend(skipped.map(|it| Node::new("not read", it.kind).sized(it.len)));
        Item {
            frame: frame.number,
            line: frame.line,
            time: frame.time.map(|time| time.to_string()),
            source: frame.source.map(|address| link_address(&address)),
            facts,
            parts,
        }
    }

    /// For a frame that is not to be shown, and may still hold pieces of what is.
    pub fn pass_over(&mut self, frame: &Frame) {
        let rest = match &frame.body {
            Body::Secured(bytes) => {
                Ieee1609Dot2Data::decode(bytes).map_or(&[][..], |(_, rest)| rest)
            }
            Body::Continuation(bytes) => bytes,
            _ => return,
        };
        self.trailers.describe(rest, &mut Facts::default());
    }

    fn content(
        &mut self,
        body: &Body,
        facts: &mut Facts,
        parts: &mut Vec<Node>,
    ) -> Result<(), DecodeError> {
        match body {
            Body::Secured(bytes) if is_etsi121(bytes) => {
                let (node, rest) = etsi121::message(bytes, facts)?;
                parts.push(node);
                parts.extend(self.trailers.describe(rest, facts));
            }
            Body::Certificate(bytes) if is_etsi121(bytes) => {
                parts.push(etsi121::lone_certificate(bytes, facts)?)
            }
            Body::Secured(bytes) => {
                let (node, rest) = message::describe(bytes, facts)?;
                parts.push(node);
                parts.extend(self.trailers.describe(rest, facts));
            }
            Body::Continuation(bytes) => parts.extend(self.trailers.describe(bytes, facts)),
            Body::Unsecured(bytes) => parts.push(application::describe("payload", bytes, facts)),
            Body::Certificate(bytes) => {
                let certificate = Certificate::decode(bytes)?;
                facts.certificate = Some(CertificateFacts::new(&certificate, None));
                parts.push(certificate::describe("certificate", &certificate));
            }
            Body::Attestation(bytes) => {
                let attestation = Attestation::decode(bytes)?;
                facts.subject = Some(attestation.claims().subject.to_string());
                parts.push(post_quantum::attestation(&attestation));
            }
            Body::Batch(bytes) => parts.push(small_evidence::batch_file(bytes, facts)?),
            Body::Malformed(error) => return Err(*error),
            Body::Fragment => parts.push(Node::new(
                "IP fragment",
                "its datagram is shown at the frame that completes it",
            )),
            Body::Other(traffic) => facts.traffic = Some(traffic),
        }
        Ok(())
    }
}

/// As far as it shows without decoding.
fn kind(body: &Body) -> &'static str {
    match body {
        Body::Secured(_) | Body::Malformed(_) => "message",
        Body::Continuation(_) => "continuation",
        Body::Unsecured(_) => "unsecured",
        Body::Certificate(_) => "certificate",
        Body::Attestation(_) => "attestation",
        Body::Batch(bytes) if bytes.first() == Some(&batch::PATH_MARKER) => "batch-path",
        Body::Batch(_) => "batch-list",
        Body::Fragment => "fragment",
        Body::Other(_) => "other",
    }
}

fn network_header(header: &NetworkHeader) -> Node {
    let node = match *header {
        NetworkHeader::GeoNetworking { basic, port, .. } => {
            let security = if basic.secured {
                "secured"
            } else {
                "unsecured"
            };
            let port = port
                .map(|port| format!(", BTP port {port}"))
                .unwrap_or_default();
            let version = basic.version;
            let hops = basic.remaining_hops;
            Node::new(
                "GeoNetworking",
                format_args!("version {version}, {security}, hop limit {hops}{port}"),
            )
        }
        NetworkHeader::Wsmp { version, psid, .. } => {
            let psid = psid
                .map(|psid| format!(", PSID {}", permissions::psid(psid)))
                .unwrap_or_default();
            Node::new("WSMP", format_args!("version {version}{psid}"))
        }
    };
    node.sized(header.encoded_len())
}

fn link_address(bytes: &[u8]) -> String {
    bytes
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect::<Vec<_>>()
        .join(":")
}
