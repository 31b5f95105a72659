//! GeoNetworking and WSMP, and telling them apart where no link header says which it is.

use crate::frame::{Body, Layers, NetworkHeader};
use crate::link;
use postroad_wire::geonet::{self, BasicHeader};
use postroad_wire::{DecodeError, Ieee1609Dot2Data, attestation, trailer, wsmp};

/// How far into a UDP payload a vendor's own header may reach.
const VENDOR_HEADER_LIMIT: usize = 256;

pub fn geonetworking(packet: &[u8]) -> Layers {
    read_geonetworking(packet).unwrap_or_else(|error| Body::Malformed(error).into())
}

fn read_geonetworking(packet: &[u8]) -> Result<Layers, DecodeError> {
    let (basic, rest) = BasicHeader::decode(packet)?;
    let (mut port, mut len) = (None, geonet::BASIC_HEADER_LEN);
    let body = if basic.secured {
        Body::Secured(rest.to_vec())
    } else {
        let inner = geonet::Packet::decode(rest).map_err(|error| DecodeError {
            offset: error.offset + len,
            ..error
        })?;
        (port, len) = (inner.port, len + inner.headers_len);
        if port == Some(geonet::CONTINUATION_PORT) && trailer::is_continuation(inner.payload) {
            Body::Continuation(inner.payload.to_vec())
        } else {
            Body::Unsecured(inner.payload.to_vec())
        }
    };
    Ok(Layers {
        network: Some(NetworkHeader::GeoNetworking { basic, port, len }),
        inner_headers: packet[geonet::BASIC_HEADER_LEN..len].to_vec(),
        ..body.into()
    })
}

pub fn wsmp(packet: &[u8]) -> Layers {
    let wsmp::Packet {
        version,
        psid,
        header_len: len,
        data,
    } = match wsmp::Packet::decode(packet) {
        Ok(packet) => packet,
        Err(error) => return Body::Malformed(error).into(),
    };
    let body = if psid == Some(wsmp::CONTINUATION_PSID) && trailer::is_continuation(data) {
        Body::Continuation(data.to_vec())
    } else if data.first() == Some(&postroad_wire::PROTOCOL_VERSION) {
        Body::Secured(data.to_vec())
    } else {
        Body::Unsecured(data.to_vec())
    };
    Layers {
        network: Some(NetworkHeader::Wsmp { version, psid, len }),
        ..body.into()
    }
}

/// A hex line or a raw file. The user says that it is V2X, so its first bytes are enough.
pub fn stored(bytes: &[u8]) -> Option<Layers> {
    if let Some(layers) = tunnelled(bytes) {
        return Some(layers);
    }
    Some(match bytes {
        [3, 0x80..=0xbf, ..] => Body::Secured(bytes.to_vec()).into(),
        [0x80, 3, ..] | [0, 3, 1, ..] => Body::Certificate(bytes.to_vec()).into(),
        [attestation::MARKER, ..] => Body::Attestation(bytes.to_vec()).into(),
        [0x01 | 0x02 | 0x11 | 0x12, 0, ..] => geonetworking(bytes),
        [0x03, 0..=3, ..] | [0x0b | 0x02, ..] => wsmp(bytes),
        _ if trailer::is_continuation(bytes) => Body::Continuation(bytes.to_vec()).into(),
        _ => return None,
    })
}

/// The payload of a UDP datagram, most of which are something else.
pub fn datagram(bytes: &[u8]) -> Option<Layers> {
    tunnelled(bytes).or_else(|| {
        let is_signed =
            |rest: &&[u8]| starts_signed(rest) && Ieee1609Dot2Data::decode(rest).is_ok();
        let mut starts = (1..bytes.len().min(VENDOR_HEADER_LIMIT)).map(|start| &bytes[start..]);
        starts
            .find(is_signed)
            .map(|message| Body::Secured(message.to_vec()).into())
    })
}

/// V2X bytes from any layer, recognised by enough of their content to rule out chance.
fn tunnelled(bytes: &[u8]) -> Option<Layers> {
    if is_message(bytes) {
        return Some(Body::Secured(bytes.to_vec()).into());
    }
    if matches!(trailer::Trailer::read(bytes), Ok(Some(_))) {
        return Some(Body::Continuation(bytes.to_vec()).into());
    }
    let convincing = |layers: &Layers| match (&layers.body, layers.network) {
        (Body::Secured(message), _) => is_message(message),
        (Body::Continuation(_), _) => true,
        (Body::Unsecured(payload), Some(NetworkHeader::GeoNetworking { len, .. })) => {
            bytes.len() == len + payload.len() || layers.source.is_some()
        }
        _ => false,
    };
    let readings = [geonetworking, wsmp, link::v2x_ethernet, link::v2x_llc];
    readings
        .into_iter()
        .map(|read| read(bytes))
        .find(convincing)
}

/// A message that is whole, or starts as nearly every signed one does.
fn is_message(bytes: &[u8]) -> bool {
    starts_signed(bytes)
        || Ieee1609Dot2Data::decode(bytes)
            .is_ok_and(|(message, rest)| rest.is_empty() || message.signed().is_some())
}

fn starts_signed(bytes: &[u8]) -> bool {
    matches!(bytes, [3, 0x81, _, 0x40, 3, 0x80, ..])
}
