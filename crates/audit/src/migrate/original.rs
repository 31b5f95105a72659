//! What is kept of each message in the user's capture.

use std::time::Duration;

use postroad_capture::application::MessageFrame;
use postroad_capture::{Body, Frame, NetworkHeader, etsi121};
use postroad_station::signing::{hash, hashed_id8};
use postroad_wire::geonet::{self, BasicHeader};
use postroad_wire::network::Network;
use postroad_wire::{
    Certificate, CertificateId, Content, HashAlgorithm, HashedId8, Ieee1609Dot2Data, Location,
    Psid, PsidSsp, SignedData, Signer, Ssp, Time32, Time64, wsmp,
};

pub(super) struct Original {
    /// Its number in the capture.
    pub frame: u64,
    pub source: Source,
    pub address: Option<[u8; 6]>,
    pub network: Network,
    pub basic_header: BasicHeader,
    pub psid: Psid,
    pub payload: Vec<u8>,
    pub generated: Option<Time64>,
    /// From its generation to its `expiryTime`.
    pub lifetime: Option<Duration>,
    pub location: Option<Location>,
    pub has_certificate: bool,
    /// Of its ticket, if that came with it.
    pub permissions: Vec<PsidSsp>,
    /// The id of its ticket, if that came with it and is implicit.
    pub implicit_id: Option<CertificateId>,
    /// How long its ticket is valid, if that came with it.
    pub ticket_lifetime: Option<Duration>,
    /// Whether it was secured under ETSI TS 103 097 v1.2.1.
    pub is_etsi121: bool,
    /// With its network header.
    pub packet_len: usize,
    /// Of a signed message: the same for all its copies.
    pub id: Option<[u8; 16]>,
}

/// Who sent a message. A new ticket is a new source, as it is meant to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Source {
    Ticket(HashedId8),
    Unsigned(Option<[u8; 6]>),
}

impl Original {
    /// `None` unless the frame holds an application's bytes in the clear, and its network can
    /// name that application.
    pub fn in_frame(frame: &Frame) -> Option<Self> {
        let original = match &frame.body {
            Body::Secured(bytes) if etsi121::has_version(bytes) => Self::etsi121(frame, bytes),
            Body::Secured(bytes) => match Ieee1609Dot2Data::decode(bytes).ok()?.0.content {
                Content::Signed(signed) => Self::signed(frame, &signed, bytes.len()),
                Content::Unsecured(payload) => Self::unsigned(frame, payload.to_vec(), bytes.len()),
                _ => None,
            },
            Body::Unsecured(body) => {
                Self::unsigned(frame, [&frame.inner_headers[..], body].concat(), body.len())
            }
            _ => None,
        };
        original.filter(|it| it.network != Network::Wsmp || wsmp::can_name(it.psid))
    }

    /// Revocation and trust lists are an authority's, and mean nothing under a vehicle's ticket.
    pub fn is_list(&self) -> bool {
        matches!(self.psid, Psid::CRL | Psid::CTL | Psid::IEEE_CRL)
    }

    fn signed(frame: &Frame, signed: &SignedData<'_>, len: usize) -> Option<Self> {
        let (ticket, certificate) = match signed.signer {
            Signer::Digest(id) => (id, None),
            Signer::Certificates(chain) => {
                let certificate = Certificate::decode(chain.first()).ok()?;
                (hashed_id8(&certificate), Some(certificate))
            }
            Signer::SelfSigned => return None,
        };
        let header = &signed.header;
        let id = hash(
            HashAlgorithm::Sha256,
            &[&ticket.0, &signed.canonical_tbs_data()],
        );
        Some(Self {
            source: Source::Ticket(ticket),
            generated: header.generation_time,
            lifetime: header
                .expiry_time
                .zip(header.generation_time)
                .map(|(end, start)| end.since(start)),
            location: header.generation_location.map(|place| place.location),
            has_certificate: certificate.is_some(),
            implicit_id: (certificate.as_ref().filter(|it| it.is_implicit()))
                .map(|it| it.tbs().id.clone()),
            ticket_lifetime: certificate
                .as_ref()
                .map(|ticket| Duration::from_micros(ticket.tbs().validity.duration.as_micros())),
            permissions: certificate
                .map(|ticket| ticket.tbs().app_permissions.clone())
                .unwrap_or_default(),
            id: id.first_chunk().copied(),
            ..Self::new(
                frame,
                header.psid,
                signed.payload.unsecured_data()?.to_vec(),
                len,
            )
        })
    }

    fn etsi121(frame: &Frame, bytes: &[u8]) -> Option<Self> {
        /// The most that IEEE 1609.2's `BitmapSsp` holds.
        const LONGEST_BITMAP: usize = 31;
        let (message, _) = etsi121::Message::decode(bytes).ok()?;
        let payload = message.payload.to_vec();
        let certificate = message.certificate();
        let ticket = match (message.payload_kind, &message.signer) {
            (etsi121::PayloadKind::Unsecured, _) => {
                return Self::unsigned(frame, payload, bytes.len());
            }
            (etsi121::PayloadKind::Signed, Some(etsi121::Signer::Digest(id))) => *id,
            (etsi121::PayloadKind::Signed, _) => certificate?.hashed_id8(),
            _ => return None,
        };
        let psid = message.psid.or_else(|| psid_of_payload(&payload))?;
        let permission = |&(psid, ssp): &(Psid, Option<&[u8]>)| PsidSsp {
            psid,
            ssp: ssp.map(|ssp| match ssp.len() {
                ..=LONGEST_BITMAP => Ssp::Bitmap(ssp.into()),
                _ => Ssp::Opaque(ssp.into()),
            }),
        };
        let span = |start: Option<Time64>, end: Option<Time64>| Some(end?.since(start?));
        Some(Self {
            source: Source::Ticket(ticket),
            generated: message.generation_time,
            lifetime: span(message.generation_time, message.expiry_time),
            location: message.generation_location.filter(Location::is_known),
            has_certificate: certificate.is_some(),
            permissions: certificate.map_or(Vec::new(), |it| {
                it.permissions.iter().map(permission).collect()
            }),
            ticket_lifetime: certificate.and_then(|it| {
                span(
                    it.valid_from.map(Time32::to_time64),
                    it.valid_until.map(Time32::to_time64),
                )
            }),
            is_etsi121: true,
            id: hash(HashAlgorithm::Sha256, &[message.signed_bytes])
                .first_chunk()
                .copied(),
            ..Self::new(frame, psid, payload, bytes.len())
        })
    }

    fn unsigned(frame: &Frame, payload: Vec<u8>, len: usize) -> Option<Self> {
        let psid = match frame.network {
            Some(NetworkHeader::Wsmp { psid, .. }) => psid?,
            _ => psid_of_payload(&payload)?,
        };
        let original = Self::new(frame, psid, payload, len);
        let location = match psid {
            Psid::DENM => geonet::source_position(&original.payload),
            _ => None,
        };
        Some(Self {
            location,
            ..original
        })
    }

    fn new(frame: &Frame, psid: Psid, payload: Vec<u8>, len: usize) -> Self {
        // Hex lines and raw files have no network header, so the payload must tell.
        let inner = match psid {
            Psid::BSM => None,
            _ => geonet::Packet::decode(&payload).ok(),
        };
        let (network, header_len) = match (frame.network, &inner) {
            (Some(header), _) => (header.network(), header.encoded_len()),
            (None, Some(_)) => (Network::GeoNetworking, geonet::BASIC_HEADER_LEN),
            (None, None) => (Network::Wsmp, wsmp::header_len(psid, len)),
        };
        let basic_header = match frame.network {
            Some(NetworkHeader::GeoNetworking { basic, .. }) => BasicHeader {
                secured: true,
                ..basic
            },
            _ => BasicHeader::SECURED_SINGLE_HOP,
        };
        // Behind a forwarder every frame has the forwarder's link address, so the sender's own claim comes first.
        let claimed = match inner {
            Some(packet) => packet.source.address.last_chunk().copied(),
            None => MessageFrame::read(&payload)
                .and_then(|message| message.temporary_id())
                .map(|[a, b, c, d]| [0x02, 0, a, b, c, d]),
        };
        let address = frame.source.or(claimed);
        Self {
            frame: frame.number,
            source: Source::Unsigned(claimed.or(address)),
            address,
            network,
            basic_header,
            psid,
            generated: None,
            lifetime: None,
            location: None,
            has_certificate: false,
            permissions: Vec::new(),
            implicit_id: None,
            ticket_lifetime: None,
            is_etsi121: false,
            packet_len: header_len + len,
            id: None,
            payload,
        }
    }
}

/// The application that a GeoNetworking packet or a J2735 message belongs to.
fn psid_of_payload(payload: &[u8]) -> Option<Psid> {
    match MessageFrame::read(payload) {
        Some(message) => Some(message.psid),
        None => geonet::psid_of_port(geonet::Packet::decode(payload).ok()?.port?),
    }
}
