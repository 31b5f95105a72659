//! What is kept of each message in the user's capture.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use postroad_capture::{Body, Frame, NetworkHeader};
use postroad_station::signing::{hash, hashed_id8};
use postroad_wire::geonet::{self, BasicHeader};
use postroad_wire::network::Network;
use postroad_wire::{
    Certificate, Content, HashAlgorithm, HashedId8, Ieee1609Dot2Data, Location, Psid, PsidSsp,
    SignedData, Signer, Time64, wsmp,
};

/// Signed messages remembered: the ten minutes for which a DENM is repeated, on a busy channel.
const DUPLICATE_WINDOW: usize = 1 << 19;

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
    pub is_implicit: bool,
    /// With its network header.
    pub packet_len: usize,
    /// Of a signed message: the same for all its copies.
    id: Option<[u8; 16]>,
}

/// Who sent a message. A new ticket is a new source, as it is meant to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Source {
    Ticket(HashedId8),
    Unsigned(Option<[u8; 6]>),
}

impl Original {
    /// `None` unless the frame holds an application's bytes in the clear, and its network can
    /// name that application.
    pub fn in_frame(frame: &Frame) -> Option<Self> {
        let original = match &frame.body {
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
            is_implicit: certificate.as_ref().is_some_and(Certificate::is_implicit),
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

    fn unsigned(frame: &Frame, payload: Vec<u8>, len: usize) -> Option<Self> {
        let psid = match frame.network {
            Some(NetworkHeader::Wsmp { psid, .. }) => psid?,
            _ => geonet::psid_of_port(geonet::Packet::decode(&payload).ok()?.port?)?,
        };
        let original = Self::new(frame, psid, payload, len);
        let location = geonet::source_position(&original.payload).filter(|_| psid == Psid::DENM);
        Some(Self {
            location,
            ..original
        })
    }

    fn new(frame: &Frame, psid: Psid, payload: Vec<u8>, len: usize) -> Self {
        // Hex lines and raw files have no network header, so the payload must tell.
        let inner = geonet::Packet::decode(&payload)
            .ok()
            .filter(|_| psid != Psid::BSM);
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
        let address = frame
            .source
            .or_else(|| inner?.source.address.last_chunk().copied());
        Self {
            frame: frame.number,
            source: Source::Unsigned(address),
            address,
            network,
            basic_header,
            psid,
            generated: None,
            lifetime: None,
            location: None,
            has_certificate: false,
            permissions: Vec::new(),
            is_implicit: false,
            packet_len: header_len + len,
            id: None,
            payload,
        }
    }
}

/// Repeated and forwarded copies, which a receiver would reject as replays.
#[derive(Default)]
pub(super) struct Duplicates {
    seen: HashSet<[u8; 16]>,
    oldest_first: VecDeque<[u8; 16]>,
}

impl Duplicates {
    pub fn has_seen(&mut self, original: &Original) -> bool {
        let Some(id) = original.id else { return false };
        if !self.seen.insert(id) {
            return true;
        }
        if self.oldest_first.len() == DUPLICATE_WINDOW
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.seen.remove(&oldest);
        }
        self.oldest_first.push_back(id);
        false
    }
}
