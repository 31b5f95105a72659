//! GeoNetworking (ETSI EN 302 636-4-1) and the Basic Transport Protocol (EN 302 636-5-1).
//!
//! A basic header comes first. In a secured packet a signed message follows it, and the other
//! headers start that message's payload; in an unsecured one they follow directly.

use crate::coer::{Problem, Reader, Result, Writer};
use crate::{Location, Psid, Time64};
use alloc::vec::Vec;

pub const ETHER_TYPE: u16 = 0x8947;
pub const BASIC_HEADER_LEN: usize = 4;
/// The common header, the single-hop header and BTP: what precedes a CAM inside the signature.
pub const SINGLE_HOP_HEADERS_LEN: usize = 40;
/// The length field has 16 bits, and counts the BTP header too.
pub const MAX_BODY_LEN: usize = u16::MAX as usize - BTP_LEN;
pub const CAM_PORT: u16 = 2001;
/// Where continuation frames go: far from the ports that ETSI TS 103 248 assigns.
pub const CONTINUATION_PORT: u16 = 49_232;

const VERSION: u8 = 1;
const NEXT_COMMON: u8 = 1;
const NEXT_SECURED: u8 = 2;
const NEXT_BTP_A: u8 = 1;
const NEXT_BTP_B: u8 = 2;
const BTP_LEN: usize = 4;
const LIFETIME_ONE_SECOND: u8 = 0x05;
const TYPE_SINGLE_HOP: u8 = 0x50;
const TRAFFIC_CLASS_BEST_EFFORT: u8 = 2;
const FLAG_MOBILE: u8 = 0x80;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BasicHeader {
    /// 0 or 1; what we read of the two is laid out alike.
    pub version: u8,
    pub secured: bool,
    pub lifetime: u8,
    pub remaining_hops: u8,
}

impl BasicHeader {
    pub const SECURED_SINGLE_HOP: Self = Self {
        version: VERSION,
        secured: true,
        lifetime: LIFETIME_ONE_SECOND,
        remaining_hops: 1,
    };

    /// Also returns what follows the header.
    pub fn decode(packet: &[u8]) -> Result<(Self, &[u8])> {
        const FIELD: &str = "GeoNetworking basic header";
        let mut reader = Reader::new(packet);
        let [first, _, lifetime, remaining_hops] = reader.array(FIELD)?;
        let problem = match (first >> 4, first & 0x0f) {
            (version @ 0..=VERSION, next @ (NEXT_COMMON | NEXT_SECURED)) => {
                let header = Self {
                    version,
                    secured: next == NEXT_SECURED,
                    lifetime,
                    remaining_hops,
                };
                return Ok((header, reader.rest()));
            }
            (0..=VERSION, _) => Problem::Unsupported("names an unknown next header"),
            (version, _) => Problem::UnknownVersion(version),
        };
        Err(reader.error_behind(BASIC_HEADER_LEN, FIELD, problem))
    }

    pub fn encode(&self) -> [u8; BASIC_HEADER_LEN] {
        let next = if self.secured {
            NEXT_SECURED
        } else {
            NEXT_COMMON
        };
        [
            self.version << 4 | next,
            0,
            self.lifetime,
            self.remaining_hops,
        ]
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PacketKind {
    Beacon,
    Unicast,
    Anycast,
    AreaBroadcast,
    SingleHop,
    MultiHop,
    LocationRequest,
    LocationReply,
}

impl PacketKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Beacon => "beacon",
            Self::Unicast => "geo-unicast",
            Self::Anycast => "geo-anycast",
            Self::AreaBroadcast => "geo-broadcast",
            Self::SingleHop => "single-hop broadcast",
            Self::MultiHop => "multi-hop broadcast",
            Self::LocationRequest => "location request",
            Self::LocationReply => "location reply",
        }
    }

    /// With the bytes of the extended header before and after the source's position vector.
    fn from_header_type(header_type: u8) -> Option<(Self, usize, usize)> {
        Some(match header_type {
            0x10 => (Self::Beacon, 0, 0),
            0x20 => (Self::Unicast, 4, 20),
            0x30..=0x32 => (Self::Anycast, 4, 16),
            0x40..=0x42 => (Self::AreaBroadcast, 4, 16),
            TYPE_SINGLE_HOP => (Self::SingleHop, 0, 4),
            0x51 => (Self::MultiHop, 4, 0),
            0x60 => (Self::LocationRequest, 4, 8),
            0x61 => (Self::LocationReply, 4, 20),
            _ => return None,
        })
    }
}

/// The long position vector of a packet's source.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct PositionVector {
    /// Two bytes that hold the station type, then the link address.
    pub address: [u8; 8],
    /// TAI milliseconds since 2004, modulo 2^32.
    pub timestamp_ms: u32,
    pub location: Location,
    pub accurate: bool,
    /// 15 bits, signed.
    pub speed_cm_s: i16,
    /// Clockwise from north.
    pub heading_decidegrees: u16,
}

impl PositionVector {
    /// Of a passenger car that stands still; set speed and heading afterwards.
    pub fn new(link_address: [u8; 6], time: Time64, location: Location) -> Self {
        const PASSENGER_CAR: u8 = 5;
        let mut address = [PASSENGER_CAR << 2, 0, 0, 0, 0, 0, 0, 0];
        address[2..].copy_from_slice(&link_address);
        let timestamp_ms = (time.0 / 1000) as u32;
        Self {
            address,
            timestamp_ms,
            location,
            accurate: location.is_known(),
            ..Self::default()
        }
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        const FIELD: &str = "GeoNetworking source position";
        let address = reader.array(FIELD)?;
        let timestamp_ms = reader.u32(FIELD)?;
        let location = Location {
            latitude: reader.i32(FIELD)?,
            longitude: reader.i32(FIELD)?,
        };
        let speed = reader.u16(FIELD)?;
        Ok(Self {
            address,
            timestamp_ms,
            location,
            accurate: speed >> 15 == 1,
            speed_cm_s: (speed << 1) as i16 >> 1,
            heading_decidegrees: reader.u16(FIELD)?,
        })
    }

    fn write(&self, writer: &mut Writer) {
        writer.bytes(&self.address);
        writer.u32(self.timestamp_ms);
        self.location.write(writer);
        let speed = self.speed_cm_s.clamp(-0x4000, 0x3fff) as u16 & 0x7fff;
        writer.u16(u16::from(self.accurate) << 15 | speed);
        writer.u16(self.heading_decidegrees);
    }
}

/// A packet from its common header on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Packet<'a> {
    pub kind: PacketKind,
    pub traffic_class: u8,
    pub source: PositionVector,
    /// The BTP destination port, if BTP follows.
    pub port: Option<u16>,
    /// Where `payload` starts.
    pub headers_len: usize,
    /// As long as the common header says; links may pad beyond it.
    pub payload: &'a [u8],
}

impl<'a> Packet<'a> {
    pub fn decode(input: &'a [u8]) -> Result<Self> {
        let mut reader = Reader::new(input);
        let (mut packet, next, mut len) = Self::read_headers(&mut reader)?;
        if matches!(next, NEXT_BTP_A | NEXT_BTP_B) && len >= BTP_LEN {
            packet.port = Some(reader.u16("BTP header")?);
            reader.u16("BTP header")?;
            len -= BTP_LEN;
        }
        packet.headers_len = reader.position();
        packet.payload = reader.bytes("GeoNetworking payload", len)?;
        Ok(packet)
    }

    /// Also returns the next header's number and the payload's length.
    fn read_headers(reader: &mut Reader<'a>) -> Result<(Self, u8, usize)> {
        const FIELD: &str = "GeoNetworking common header";
        let [next, header_type, traffic_class, _, len_high, len_low, _, _] = reader.array(FIELD)?;
        let (Some((kind, before, after)), 0..=3) =
            (PacketKind::from_header_type(header_type), next >> 4)
        else {
            return Err(reader.error_behind(8, FIELD, Problem::Unsupported("has an unknown type")));
        };
        reader.bytes("GeoNetworking extended header", before)?;
        let source = PositionVector::read(reader)?;
        reader.bytes("GeoNetworking extended header", after)?;
        let packet = Self {
            kind,
            traffic_class,
            source,
            port: None,
            headers_len: 0,
            payload: &[],
        };
        Ok((
            packet,
            next >> 4,
            u16::from_be_bytes([len_high, len_low]).into(),
        ))
    }
}

/// Each application's BTP port (ETSI TS 103 248) with its PSID (TS 102 965).
const APPLICATIONS: [(u16, u32); 9] = [
    (CAM_PORT, 36),
    (2002, 37),
    (2003, 138),
    (2004, 137),
    (2006, 139),
    (2007, 140),
    (2008, 637),
    (2009, 639),
    (2018, 638),
];

pub fn psid_of_port(port: u16) -> Option<Psid> {
    APPLICATIONS
        .iter()
        .find(|known| known.0 == port)
        .map(|known| Psid(known.1))
}

pub fn port_of_psid(psid: Psid) -> Option<u16> {
    APPLICATIONS
        .iter()
        .find(|known| known.1 == psid.0)
        .map(|known| known.0)
}

/// Where the sender says that it is, if a signed payload starts with GeoNetworking's headers.
pub fn source_position(secured_payload: &[u8]) -> Option<Location> {
    Some(Packet::decode(secured_payload).ok()?.source.location).filter(Location::is_known)
}

/// The payload to sign for a single-hop broadcast: [`SINGLE_HOP_HEADERS_LEN`] bytes, then `body`.
///
/// # Panics
/// If `body` exceeds [`MAX_BODY_LEN`].
pub fn single_hop(source: &PositionVector, port: u16, body: &[u8]) -> Vec<u8> {
    let mut writer = Writer::with_capacity(SINGLE_HOP_HEADERS_LEN + body.len());
    write_single_hop(&mut writer, source, port, body);
    writer.into_bytes()
}

/// A whole packet around a signed message and its trailer.
pub fn secured_packet(secured: &[u8]) -> Vec<u8> {
    [&BasicHeader::SECURED_SINGLE_HOP.encode(), secured].concat()
}

/// A whole unsecured packet around a continuation frame. Panics as [`single_hop`] does.
pub fn continuation_packet(source: &PositionVector, trailer: &[u8]) -> Vec<u8> {
    let mut writer =
        Writer::with_capacity(BASIC_HEADER_LEN + SINGLE_HOP_HEADERS_LEN + trailer.len());
    writer.bytes(
        &BasicHeader {
            secured: false,
            ..BasicHeader::SECURED_SINGLE_HOP
        }
        .encode(),
    );
    write_single_hop(&mut writer, source, CONTINUATION_PORT, trailer);
    writer.into_bytes()
}

fn write_single_hop(writer: &mut Writer, source: &PositionVector, port: u16, body: &[u8]) {
    writer.bytes(&[
        NEXT_BTP_B << 4,
        TYPE_SINGLE_HOP,
        TRAFFIC_CLASS_BEST_EFFORT,
        FLAG_MOBILE,
    ]);
    writer.u16(u16::try_from(BTP_LEN + body.len()).expect("a body fits a GeoNetworking packet"));
    let maximum_hops = 1;
    writer.bytes(&[maximum_hops, 0]);
    source.write(writer);
    let media_dependent = 0;
    let port_info = 0;
    writer.u32(media_dependent);
    writer.u16(port);
    writer.u16(port_info);
    writer.bytes(body);
}
