//! Link layers, IP and UDP: everything that can lie outside a V2X packet.

use crate::frame::Layers;
use crate::network;
use postroad_wire::{geonet, wsmp};

const IPV4: u16 = 0x0800;
const ARP: u16 = 0x0806;
const IPV6: u16 = 0x86dd;
const VLAN_TAGS: [u16; 3] = [0x8100, 0x88a8, 0x9100];
/// Below this, an EtherType is the length of an IEEE 802.2 frame.
const FIRST_ETHER_TYPE: u16 = 0x0600;
const SNAP: [u8; 6] = [0xaa, 0xaa, 3, 0, 0, 0];
const UDP: u8 = 17;
const FCS_LEN: usize = 4;
pub const DAMAGED: &str = "damaged frame";
const IP_FRAGMENT: &str = "IP fragment";

/// `None` if the link type, a `LINKTYPE_` number, is not one that we read.
pub fn decode(link_type: u16, bytes: &[u8]) -> Option<Layers> {
    let layers = match link_type {
        0 | 108 => bytes.get(4..).and_then(ip),
        1 => ethernet(bytes),
        12 | 14 | 101 | 228 | 229 => ip(bytes),
        105 => wlan(bytes, false),
        113 => linux_cooked(bytes),
        127 => radiotap(bytes),
        147..=162 => Some(network::stored(bytes).unwrap_or(Layers::other("user-defined link"))),
        192 => le16(bytes, 2).and_then(|len| wlan(bytes.get(len.into()..)?, false)),
        276 => linux_cooked_2(bytes),
        _ => return None,
    };
    Some(layers.unwrap_or(Layers::other(DAMAGED)))
}

/// Ethernet inside something else. It may hold no further tunnel, which bounds the recursion.
pub fn v2x_ethernet(bytes: &[u8]) -> Layers {
    let is_v2x = be16(bytes, 12)
        .and_then(|ether_type| without_vlans(ether_type, &bytes[14..]))
        .is_some_and(|(ether_type, _)| matches!(ether_type, geonet::ETHER_TYPE | wsmp::ETHER_TYPE));
    is_v2x
        .then(|| ethernet(bytes))
        .flatten()
        .unwrap_or(Layers::other("Ethernet"))
}

/// The body of an 802.11 frame inside something else, as transceivers pass it on.
pub fn v2x_llc(bytes: &[u8]) -> Layers {
    match bytes.strip_prefix(&SNAP).and_then(|rest| be16(rest, 0)) {
        Some(geonet::ETHER_TYPE) => network::geonetworking(&bytes[8..]),
        Some(wsmp::ETHER_TYPE) => network::wsmp(&bytes[8..]),
        _ => Layers::other("LLC"),
    }
}

// From here on, `None` means that a header is cut short.

pub fn ethernet(bytes: &[u8]) -> Option<Layers> {
    Some(by_ether_type(be16(bytes, 12)?, &bytes[14..])?.sent_by(address(bytes, 6)))
}

fn without_vlans(mut ether_type: u16, mut payload: &[u8]) -> Option<(u16, &[u8])> {
    while VLAN_TAGS.contains(&ether_type) {
        (ether_type, payload) = (be16(payload, 2)?, &payload[4..]);
    }
    Some((ether_type, payload))
}

fn by_ether_type(ether_type: u16, payload: &[u8]) -> Option<Layers> {
    let (mut ether_type, mut payload) = without_vlans(ether_type, payload)?;
    if ether_type < FIRST_ETHER_TYPE && payload.starts_with(&SNAP) {
        (ether_type, payload) = without_vlans(be16(payload, 6)?, &payload[8..])?;
    }
    Some(match ether_type {
        geonet::ETHER_TYPE => network::geonetworking(payload),
        wsmp::ETHER_TYPE => network::wsmp(payload),
        IPV4 | IPV6 => ip(payload)?,
        ARP => Layers::other("ARP"),
        _ => Layers::other("other EtherType"),
    })
}

fn linux_cooked(bytes: &[u8]) -> Option<Layers> {
    let source = address(bytes, 6).filter(|_| be16(bytes, 4) == Some(6));
    Some(by_device(be16(bytes, 2)?, be16(bytes, 14)?, &bytes[16..])?.sent_by(source))
}

fn linux_cooked_2(bytes: &[u8]) -> Option<Layers> {
    let payload = bytes.get(20..)?;
    let source = address(bytes, 12).filter(|_| bytes[11] == 6);
    Some(by_device(be16(bytes, 8)?, be16(bytes, 0)?, payload)?.sent_by(source))
}

/// `device` is Linux's `ARPHRD_` number. Monitoring devices pass on their own headers.
fn by_device(device: u16, protocol: u16, payload: &[u8]) -> Option<Layers> {
    match device {
        803 => radiotap(payload),
        _ => by_ether_type(protocol, payload),
    }
}

fn radiotap(bytes: &[u8]) -> Option<Layers> {
    const HAS_FCS: u8 = 0x10;
    const PADDED: u8 = 0x20;
    const BAD_FCS: u8 = 0x40;
    let (header, mut frame) = bytes.split_at_checked(le16(bytes, 2)?.into())?;
    let flags = radiotap_flags(header)?;
    if flags & BAD_FCS != 0 {
        return Some(Layers::other("frame with a bad checksum"));
    }
    if flags & HAS_FCS != 0 {
        frame = &frame[..frame.len().checked_sub(FCS_LEN)?];
    }
    wlan(frame, flags & PADDED != 0)
}

/// The flags follow a chain of presence words and, if there is one, an aligned 8-byte timer.
fn radiotap_flags(header: &[u8]) -> Option<u8> {
    let present = *header.get(4)?;
    let mut at = 8;
    while header.get(at - 1)? & 0x80 != 0 {
        at += 4;
    }
    if present & 1 != 0 {
        at = at.next_multiple_of(8) + 8;
    }
    if present & 2 != 0 {
        header.get(at).copied()
    } else {
        Some(0)
    }
}

fn wlan(bytes: &[u8], padded: bool) -> Option<Layers> {
    let [kind, flags] = *bytes.first_chunk()?;
    let (is_data, is_empty, has_qos) = (kind & 0x0c == 0x08, kind & 0x40 != 0, kind & 0x80 != 0);
    if !is_data || is_empty {
        return Some(Layers::other("802.11 without data"));
    }
    if flags & 0x40 != 0 {
        return Some(Layers::other("encrypted 802.11"));
    }
    let (source_at, mut len) = match flags & 0x03 {
        0 | 1 => (10, 24usize),
        2 => (16, 24),
        _ => (24, 30),
    };
    if has_qos {
        let has_ht_control = flags & 0x80 != 0;
        len += if has_ht_control { 6 } else { 2 };
    }
    let payload = bytes.get(if padded { len.next_multiple_of(4) } else { len }..)?;
    // Europe puts a SNAP header before the EtherType; IEEE 1609.3 has dropped it.
    let payload = payload.strip_prefix(&SNAP).unwrap_or(payload);
    Some(by_ether_type(be16(payload, 0)?, &payload[2..])?.sent_by(address(bytes, source_at)))
}

fn ip(bytes: &[u8]) -> Option<Layers> {
    const IPV6_FRAGMENT: u8 = 44;
    let (protocol, payload) = match bytes.first()? >> 4 {
        4 if be16(bytes, 6)? & 0x3fff != 0 => return Some(Layers::other(IP_FRAGMENT)),
        4 => (
            *bytes.get(9)?,
            bytes.get(usize::from(bytes[0] & 0x0f) * 4..)?,
        ),
        6 => without_ipv6_options(*bytes.get(6)?, bytes.get(40..)?)?,
        _ => return None,
    };
    match protocol {
        UDP => udp(payload),
        IPV6_FRAGMENT => Some(Layers::other(IP_FRAGMENT)),
        _ => Some(Layers::other("IP")),
    }
}

fn without_ipv6_options(mut next: u8, mut payload: &[u8]) -> Option<(u8, &[u8])> {
    while matches!(next, 0 | 43 | 60) {
        let [following, len] = *payload.first_chunk()?;
        (next, payload) = (following, payload.get(8 + 8 * usize::from(len)..)?);
    }
    Some((next, payload))
}

fn udp(bytes: &[u8]) -> Option<Layers> {
    let end = usize::from(be16(bytes, 4)?).min(bytes.len());
    Some(network::datagram(bytes.get(8..end)?).unwrap_or(Layers::other("UDP")))
}

fn address(bytes: &[u8], at: usize) -> Option<[u8; 6]> {
    bytes.get(at..)?.first_chunk().copied()
}

fn be16(bytes: &[u8], at: usize) -> Option<u16> {
    bytes
        .get(at..)?
        .first_chunk()
        .copied()
        .map(u16::from_be_bytes)
}

fn le16(bytes: &[u8], at: usize) -> Option<u16> {
    be16(bytes, at).map(u16::swap_bytes)
}
