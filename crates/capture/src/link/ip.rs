//! IP and UDP, and the tunnels in which forwarders pass V2X packets on.

use super::{
    AVS, DAMAGED, Depth, ETHERNET, PRISM, WLAN, be16, by_ether_type, decode, guess, other, traffic,
};
use crate::fragments::{DatagramId, Fragment};
use crate::frame::Layers;
use crate::search::{self, HEADER_LIMIT};
use crate::unread::UNKNOWN_HEADER;

const ICMP: u8 = 1;
const TCP: u8 = 6;
const UDP: u8 = 17;
const IPV6_FRAGMENT: u8 = 44;
const GRE: u8 = 47;
const ICMPV6: u8 = 58;
/// Hop-by-hop options, routing, and destination options.
const IPV6_OPTION_HEADERS: [u8; 3] = [0, 43, 60];
const IPV6_HEADER_LEN: usize = 40;
const TZSP_PORT: u16 = 37_008;

pub fn packet(bytes: &[u8], depth: Depth) -> Option<Vec<Layers>> {
    match bytes.first()? >> 4 {
        4 => ipv4(bytes, depth),
        6 => ipv6(bytes, depth),
        _ => None,
    }
}

/// RFC 791, 3.1.
fn ipv4(bytes: &[u8], depth: Depth) -> Option<Vec<Layers>> {
    let header: &[u8; 20] = bytes.first_chunk()?;
    let header_len = usize::from(header[0] & 0x0f) * 4;
    let protocol = header[9];
    let fragment_field = be16(header, 6)?;
    if fragment_field & 0x3fff == 0 {
        return Some(transport(protocol, bytes.get(header_len..)?, depth));
    }
    Some(fragment(Fragment {
        datagram: DatagramId::new(&header[12..], be16(header, 4)?.into(), protocol),
        offset: usize::from(fragment_field & 0x1fff) * 8,
        is_last: fragment_field & 0x2000 == 0,
        data: bytes.get(header_len..be16(header, 2)?.into())?.to_vec(),
    }))
}

/// RFC 8200, 3 and 4.5.
fn ipv6(bytes: &[u8], depth: Depth) -> Option<Vec<Layers>> {
    let (header, rest) = bytes.split_at_checked(IPV6_HEADER_LEN)?;
    let (protocol, payload) = without_ipv6_options(header[6], rest)?;
    if protocol != IPV6_FRAGMENT {
        return Some(transport(protocol, payload, depth));
    }
    let [protocol, _, high, low, id @ ..]: [u8; 8] = *payload.first_chunk()?;
    let options_len = rest.len() - payload.len();
    Some(fragment(Fragment {
        datagram: DatagramId::new(&header[8..], u32::from_be_bytes(id), protocol),
        offset: usize::from(u16::from_be_bytes([high, low]) & !7),
        is_last: low & 1 == 0,
        data: rest.get(options_len + 8..be16(header, 4)?.into())?.to_vec(),
    }))
}

fn without_ipv6_options(mut next: u8, mut payload: &[u8]) -> Option<(u8, &[u8])> {
    while IPV6_OPTION_HEADERS.contains(&next) {
        let [following, len] = *payload.first_chunk()?;
        next = following;
        payload = payload.get(8 + 8 * usize::from(len)..)?;
    }
    Some((next, payload))
}

fn fragment(fragment: Fragment) -> Vec<Layers> {
    vec![Layers {
        fragment: Some(Box::new(fragment)),
        ..Layers::other("IP fragment")
    }]
}

/// The payload of a whole IP datagram. Gives at least one packet.
pub fn transport(protocol: u8, payload: &[u8], depth: Depth) -> Vec<Layers> {
    let found = match protocol {
        UDP => udp(payload, depth),
        TCP => tcp_payload(payload).map(|data| other(traffic::of_tcp_payload(data))),
        GRE => gre(payload, depth),
        ICMP | ICMPV6 => Some(other("ICMP")),
        _ => Some(other("IP")),
    };
    found.unwrap_or_else(|| other(DAMAGED))
}

fn tcp_payload(segment: &[u8]) -> Option<&[u8]> {
    segment.get(usize::from(segment.get(12)? >> 4) * 4..)
}

/// RFC 2784 and 2890, as switches use it to mirror a port.
fn gre(bytes: &[u8], depth: Depth) -> Option<Vec<Layers>> {
    const BRIDGED_ETHERNET: u16 = 0x6558;
    const ERSPAN: u16 = 0x88be;
    const HAS_SEQUENCE_NUMBER: u8 = 0x10;
    let flags = *bytes.first()?;
    // A checksum, a key and a sequence number take four bytes each.
    let payload = bytes.get(4 + 4 * (flags & 0xb0).count_ones() as usize..)?;
    match be16(bytes, 2)? {
        // ERSPAN's type II has a header of its own.
        ERSPAN if flags & HAS_SEQUENCE_NUMBER != 0 => decode(ETHERNET, payload.get(8..)?, depth),
        ERSPAN | BRIDGED_ETHERNET => decode(ETHERNET, payload, depth),
        ether_type => by_ether_type(ether_type, payload, Depth(depth.0.checked_sub(1)?)),
    }
}

fn udp(bytes: &[u8], depth: Depth) -> Option<Vec<Layers>> {
    let ports = [be16(bytes, 0)?, be16(bytes, 2)?];
    let end = usize::from(be16(bytes, 4)?).min(bytes.len());
    let payload = bytes.get(8..end)?;
    if ports.contains(&TZSP_PORT)
        && let Some(found) = tzsp(payload, depth)
    {
        return Some(found);
    }
    let service = traffic::of_udp_ports(ports);
    // On the port of another service, only a packet that chance cannot explain counts.
    if let Some(service) = service
        && !search::find(payload, HEADER_LIMIT).is_some_and(|found| found.is_certain)
    {
        return Some(other(service));
    }
    let found = datagram(payload, depth);
    Some(match found.is_empty() {
        true => other(traffic::of_udp_payload(payload)),
        false => found,
    })
}

/// The V2X packets in the payload of a UDP datagram. Most datagrams have none.
pub fn datagram(bytes: &[u8], depth: Depth) -> Vec<Layers> {
    let at_start = search::packets(bytes, 0);
    if !at_start.is_empty() {
        return at_start;
    }
    let has_v2x = |found: &Vec<Layers>| found.iter().any(Layers::is_v2x);
    if let Some(found) = tzsp(bytes, depth).or_else(|| guess(bytes, depth))
        && has_v2x(&found)
    {
        return found;
    }
    let behind_header = search::packets(bytes, HEADER_LIMIT);
    if !behind_header.is_empty() {
        return behind_header;
    }
    Vec::from_iter(immediate_forward(bytes).or_else(|| search::bare_etsi_message(bytes)))
}

/// The TaZmen Sniffer Protocol, in which routers stream what they hear: a header, tags, and the frame.
fn tzsp(bytes: &[u8], depth: Depth) -> Option<Vec<Layers>> {
    const PADDING: u8 = 0;
    const END_OF_TAGS: u8 = 1;
    let [1, 0 | 1, 0, encapsulation, ref tags @ ..] = *bytes else {
        return None;
    };
    let link_type = match encapsulation {
        1 => ETHERNET,
        18 => WLAN,
        119 => PRISM,
        126 => super::RADIOTAP,
        127 => AVS,
        _ => return None,
    };
    let mut rest = tags;
    loop {
        rest = match *rest {
            [END_OF_TAGS, ref frame @ ..] => return decode(link_type, frame, depth),
            [PADDING, ..] => &rest[1..],
            [_, len, ..] => rest.get(2 + usize::from(len)..)?,
            _ => return None,
        };
    }
}

/// The text in which US roadside units are handed a message to send: lines of `Key=value`, one of them `Payload=HEX`.
fn immediate_forward(bytes: &[u8]) -> Option<Layers> {
    let text = str::from_utf8(bytes).ok()?;
    let digits = text
        .lines()
        .find_map(|line| line.strip_prefix("Payload="))?;
    let payload = crate::parse_hex_line(digits).ok()?;
    let mut layers = search::find(&payload, 0)?.read(&payload);
    layers.skip(UNKNOWN_HEADER, text.len() - digits.len());
    Some(layers)
}
