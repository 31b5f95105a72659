//! Link layers: everything that can lie outside a V2X packet.
//!
//! A frame may hold several packets. Within this module, `None` means that a header is cut short.

mod guess;
mod ip;
mod traffic;
mod wlan;

pub use guess::{ending, guess};
pub use ip::{datagram, transport};

use crate::frame::{Body, Layers, sent_by};
use crate::{network, search};
use postroad_wire::{geonet, wsmp};

// The `LINKTYPE_` numbers of pcap.
const LOOPBACK: u16 = 0;
pub const ETHERNET: u16 = 1;
const RAW_IP: u16 = 101;
const WLAN: u16 = 105;
const OPENBSD_LOOPBACK: u16 = 108;
const LINUX_COOKED: u16 = 113;
const PRISM: u16 = 119;
const RADIOTAP: u16 = 127;
const FIRST_USER_DEFINED: u16 = 147;
const LAST_USER_DEFINED: u16 = 162;
const AVS: u16 = 163;
const PPI: u16 = 192;
const RAW_IPV4: u16 = 228;
const RAW_IPV6: u16 = 229;
const EXPORTED_PDU: u16 = 252;
const LINUX_COOKED_2: u16 = 276;

const IPV4: u16 = 0x0800;
const IPV6: u16 = 0x86dd;
const VLAN_TAGS: [u16; 3] = [0x8100, 0x88a8, 0x9100];
/// Below this, an EtherType is the length of an IEEE 802.2 frame.
const FIRST_ETHER_TYPE: u16 = 0x0600;
const SNAP: [u8; 6] = [0xaa, 0xaa, 3, 0, 0, 0];
pub const DAMAGED: &str = "damaged frame";

/// How many more link headers may lie within one another. It bounds the recursion through tunnels.
#[derive(Clone, Copy)]
pub struct Depth(u8);

impl Depth {
    pub const TOP: Self = Self(4);
}

/// At least one packet, or `None` if the link type is not one that we read.
pub fn decode(link_type: u16, bytes: &[u8], depth: Depth) -> Option<Vec<Layers>> {
    let Some(depth) = depth.0.checked_sub(1).map(Depth) else {
        return Some(other("tunnel nested too deeply"));
    };
    let found = match link_type {
        LOOPBACK | OPENBSD_LOOPBACK => bytes.get(4..).and_then(|packet| ip::packet(packet, depth)),
        ETHERNET => ethernet(bytes, depth),
        // Some systems have written their own number for raw IP, 12 or 14, into the file.
        12 | 14 | RAW_IP | RAW_IPV4 | RAW_IPV6 => ip::packet(bytes, depth),
        WLAN => wlan::frame(bytes, false, depth),
        LINUX_COOKED => linux_cooked(bytes, depth),
        PRISM | AVS => wlan::prism_or_avs(bytes, depth),
        RADIOTAP => wlan::radiotap(bytes, depth),
        FIRST_USER_DEFINED..=LAST_USER_DEFINED => {
            Some(any_layer(bytes, "user-defined link", depth))
        }
        PPI => wlan::ppi(bytes, depth),
        EXPORTED_PDU => exported_pdu(bytes, depth),
        LINUX_COOKED_2 => linux_cooked_2(bytes, depth),
        _ => return None,
    };
    Some(found.unwrap_or_else(|| other(DAMAGED)))
}

fn other(traffic: &'static str) -> Vec<Layers> {
    vec![Layers::other(traffic)]
}

/// For links that do not say what they carry.
fn any_layer(bytes: &[u8], otherwise: &'static str, depth: Depth) -> Vec<Layers> {
    let found = datagram(bytes, depth);
    if !found.is_empty() {
        return found;
    }
    match crate::stored::credential(bytes) {
        Some((_, body)) => vec![body(bytes.to_vec()).into()],
        None => guess(bytes, depth).unwrap_or_else(|| other(otherwise)),
    }
}

fn ethernet(bytes: &[u8], depth: Depth) -> Option<Vec<Layers>> {
    let found = by_ether_type(be16(bytes, 12)?, &bytes[14..], depth)?;
    Some(sent_by(found, address(bytes, 6)))
}

/// The EtherType and payload beneath any VLAN tags and SNAP header.
fn innermost(mut ether_type: u16, mut payload: &[u8]) -> Option<(u16, &[u8])> {
    loop {
        let header_len = match ether_type {
            _ if VLAN_TAGS.contains(&ether_type) => 4,
            ..FIRST_ETHER_TYPE if payload.starts_with(&SNAP) => 8,
            _ => return Some((ether_type, payload)),
        };
        ether_type = be16(payload, header_len - 2)?;
        payload = &payload[header_len..];
    }
}

fn by_ether_type(ether_type: u16, payload: &[u8], depth: Depth) -> Option<Vec<Layers>> {
    let (ether_type, payload) = innermost(ether_type, payload)?;
    Some(match ether_type {
        geonet::ETHER_TYPE => vec![network::geonetworking(payload)],
        wsmp::ETHER_TYPE => vec![network::wsmp(payload)],
        IPV4 | IPV6 => ip::packet(payload, depth)?,
        _ => match traffic::of_ether_type(ether_type) {
            Some(traffic) => other(traffic),
            // Some modems pass packets on under an EtherType of their own.
            None => match search::packets(payload, search::HEADER_LIMIT) {
                found if found.is_empty() => other("other EtherType"),
                found => found,
            },
        },
    })
}

fn linux_cooked(bytes: &[u8], depth: Depth) -> Option<Vec<Layers>> {
    let address_len = be16(bytes, 4)?;
    let source = if address_len == 6 {
        address(bytes, 6)
    } else {
        None
    };
    let found = by_device(be16(bytes, 2)?, be16(bytes, 14)?, &bytes[16..], depth)?;
    Some(sent_by(found, source))
}

fn linux_cooked_2(bytes: &[u8], depth: Depth) -> Option<Vec<Layers>> {
    let payload = bytes.get(20..)?;
    let address_len = bytes[11];
    let source = if address_len == 6 {
        address(bytes, 12)
    } else {
        None
    };
    let found = by_device(be16(bytes, 8)?, be16(bytes, 0)?, payload, depth)?;
    Some(sent_by(found, source))
}

/// `device` is Linux's `ARPHRD_` number. Monitoring devices pass on their own headers.
fn by_device(device: u16, protocol: u16, payload: &[u8], depth: Depth) -> Option<Vec<Layers>> {
    match device {
        801 => wlan::frame(payload, false, depth),
        802 => wlan::prism_or_avs(payload, depth),
        803 => wlan::radiotap(payload, depth),
        _ => by_ether_type(protocol, payload, depth),
    }
}

/// What Wireshark's "Export PDUs" writes: tags, of which one names the dissector for the rest.
fn exported_pdu(mut bytes: &[u8], depth: Depth) -> Option<Vec<Layers>> {
    const END_OF_TAGS: u16 = 0;
    const DISSECTOR_NAME: u16 = 12;
    let mut name: &[u8] = &[];
    loop {
        let tag = be16(bytes, 0)?;
        let len = usize::from(be16(bytes, 2)?);
        let (value, rest) = bytes[4..].split_at_checked(len)?;
        bytes = rest;
        match tag {
            END_OF_TAGS => break,
            DISSECTOR_NAME => name = value.split(|&byte| byte == 0).next()?,
            _ => {}
        }
    }
    match name {
        b"gnw" => Some(vec![network::geonetworking(bytes)]),
        b"wsmp" => Some(vec![network::wsmp(bytes)]),
        b"ieee1609dot2.data" => Some(vec![Body::Secured(bytes.to_vec()).into()]),
        b"its" => Some(vec![Body::Unsecured(bytes.to_vec()).into()]),
        b"http" => Some(other(traffic::of_tcp_payload(bytes))),
        _ => Some(any_layer(bytes, "exported PDU of another protocol", depth)),
    }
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
