//! What a capture holds, with link and network headers taken off.

use postroad_wire::geonet::BasicHeader;
use postroad_wire::network::Network;
use postroad_wire::{DecodeError, Psid, Time64};

/// One packet of a capture, one hex line, or one raw file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// From 1, as Wireshark counts.
    pub number: u64,
    /// Where in a text file.
    pub line: Option<u64>,
    /// When it was captured, if that is known and after 2003.
    pub time: Option<Time64>,
    /// The sender's link address.
    pub source: Option<[u8; 6]>,
    /// Bytes captured, all headers included.
    pub len: usize,
    pub network: Option<NetworkHeader>,
    /// Of an unsecured GeoNetworking packet, the headers that signing would cover: common to BTP.
    pub inner_headers: Vec<u8>,
    pub body: Body,
}

impl Frame {
    /// The payload of a UDP datagram, if it is V2X traffic. The frame has no number or time.
    pub fn from_datagram(bytes: &[u8]) -> Option<Self> {
        crate::network::datagram(bytes).map(|layers| layers.into_frame(bytes.len()))
    }

    /// A frame as a packet socket gives it. It has no number or time.
    pub fn from_ethernet(bytes: &[u8]) -> Self {
        crate::link::ethernet(bytes)
            .unwrap_or(Layers::other(crate::link::DAMAGED))
            .into_frame(bytes.len())
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Body {
    /// An IEEE 1609.2 message and whatever follows it. Not yet decoded, so perhaps malformed.
    Secured(Vec<u8>),
    /// A trailer alone.
    Continuation(Vec<u8>),
    /// An application's bytes, sent with no security header.
    Unsecured(Vec<u8>),
    /// Only in hex and raw files. Not yet decoded.
    Certificate(Vec<u8>),
    /// Only in hex and raw files. Not yet decoded.
    Attestation(Vec<u8>),
    /// V2X traffic whose network header cannot be read.
    Malformed(DecodeError),
    /// Other traffic, and a word for it.
    Other(&'static str),
}

impl Body {
    /// What a receiver takes: a secured message or a continuation frame.
    pub fn for_receiver(&self) -> Option<&[u8]> {
        match self {
            Self::Secured(bytes) | Self::Continuation(bytes) => Some(bytes),
            _ => None,
        }
    }
}

/// The network header outside the signature.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NetworkHeader {
    /// Only an unsecured packet shows its port, and has more than its basic header in `len`.
    GeoNetworking {
        basic: BasicHeader,
        port: Option<u16>,
        len: usize,
    },
    Wsmp {
        version: u8,
        psid: Option<Psid>,
        len: usize,
    },
}

impl NetworkHeader {
    pub fn encoded_len(&self) -> usize {
        match *self {
            Self::GeoNetworking { len, .. } | Self::Wsmp { len, .. } => len,
        }
    }

    pub fn network(&self) -> Network {
        match self {
            Self::GeoNetworking { .. } => Network::GeoNetworking,
            Self::Wsmp { .. } => Network::Wsmp,
        }
    }
}

/// What the layers of one frame come to.
#[derive(Debug)]
pub(crate) struct Layers {
    pub source: Option<[u8; 6]>,
    pub network: Option<NetworkHeader>,
    pub inner_headers: Vec<u8>,
    pub body: Body,
}

impl Layers {
    pub fn other(traffic: &'static str) -> Self {
        Body::Other(traffic).into()
    }

    /// An inner link header, as in a tunnel, knows the sender better.
    pub fn sent_by(self, source: Option<[u8; 6]>) -> Self {
        Self {
            source: self.source.or(source),
            ..self
        }
    }

    pub fn into_frame(self, len: usize) -> Frame {
        let Self {
            source,
            network,
            inner_headers,
            body,
        } = self;
        Frame {
            number: 0,
            line: None,
            time: None,
            source,
            len,
            network,
            inner_headers,
            body,
        }
    }
}

impl From<Body> for Layers {
    fn from(body: Body) -> Self {
        Self {
            source: None,
            network: None,
            inner_headers: Vec::new(),
            body,
        }
    }
}
