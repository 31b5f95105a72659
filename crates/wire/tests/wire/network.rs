use crate::strategies::{bytes, config, location};
use postroad_wire::cam::{self, Cam};
use postroad_wire::geonet::{self, BasicHeader, PacketKind, PositionVector};
use postroad_wire::network::{Headers, Network, WrapError};
use postroad_wire::trailer::{self, Entry};
use postroad_wire::{Location, Psid, Time64, wsmp};
use proptest::prelude::*;

#[test]
fn psids_have_the_encodings_of_ieee_1609_12() {
    let known: [(u32, &[u8]); 6] = [
        (0x20, &[0x20]),
        (0x82, &[0x80, 0x02]),
        (0x407f, &[0xbf, 0xff]),
        (0x4080, &[0xc0, 0, 0]),
        (0x20_4097, &[0xe0, 0, 0, 0x17]),
        (0x1020_407f, &[0xef, 0xff, 0xff, 0xff]),
    ];
    for (psid, encoded) in known {
        let packet = [&[3, 0], encoded, &[1, 0xaa]].concat();
        assert_eq!(wsmp::encode(Psid(psid), &[0xaa]).unwrap(), packet);
        assert_eq!(
            wsmp::Packet::decode(&packet).unwrap().psid,
            Some(Psid(psid))
        );
    }
    assert_eq!(wsmp::encode(Psid(0x1020_4080), &[]), None);
    assert_eq!(wsmp::encode(Psid::BSM, &[0; wsmp::MAX_DATA_LEN + 1]), None);
}

#[test]
fn wsmp_options_and_padding_are_passed_over() {
    let packets: [&[u8]; 3] = [
        &[
            0x0b, 2, 15, 1, 172, 16, 1, 12, 1, 0x20, 1, 4, 1, 9, 2, 3, 0x80, 0, 0,
        ],
        &[2, 0x20, 15, 1, 172, 128, 0, 2, 3, 0x80, 0, 0],
        &[2, 0x20, 129, 0, 4, 0x81, 0x01, 3, 0x80, 0, 0],
    ];
    for packet in packets {
        let read = wsmp::Packet::decode(packet).unwrap();
        assert_eq!((read.psid, read.data), (Some(Psid::BSM), &[3, 0x80][..]));
    }
}

#[test]
fn every_kind_of_packet_gives_its_source_position() {
    let place = Location::from_degrees(-33.9, 151.2);
    let single_hop = geonet::single_hop(
        &PositionVector::new([1; 6], Time64(0), place),
        2002,
        b"body",
    );
    let (vector, transport) = (&single_hop[8..32], &single_hop[36..]);
    for (header_type, before, total) in [
        (0x10, 0, 24),
        (0x20, 4, 48),
        (0x31, 4, 44),
        (0x42, 4, 44),
        (0x51, 4, 28),
        (0x60, 4, 36),
        (0x61, 4, 48),
    ] {
        let common = [0x20, header_type, 0, 0, 0, 8, 1, 0];
        let packet = [
            &common,
            &[0; 48][..before],
            vector,
            &[0; 48][..total - before - 24],
            transport,
        ]
        .concat();
        assert_eq!(geonet::source_position(&packet), Some(place));
        assert_eq!(geonet::Packet::decode(&packet).unwrap().payload, b"body");
    }
    assert_eq!(geonet::source_position(&[0x20; 60]), None);
}

#[test]
fn ports_and_psids_name_the_same_applications() {
    assert_eq!(geonet::psid_of_port(2002), Some(Psid::DENM));
    assert_eq!(geonet::port_of_psid(Psid::CAM), Some(2001));
    assert_eq!(geonet::psid_of_port(geonet::CONTINUATION_PORT), None);
}

fn continuation_frame() -> Vec<u8> {
    let mut frame = Vec::new();
    trailer::append(&mut frame, &[Entry::Request(&[[9; 8]])]);
    frame
}

#[test]
fn messages_go_to_their_application_and_continuation_frames_to_our_own() {
    let source = PositionVector::new([2; 6], Time64(0), Location::UNKNOWN);
    let (message, frame) = ([3, 0x81], continuation_frame());
    let wave = Headers::new(Network::Wsmp, Psid::BSM, source);
    assert_eq!(wave.wrap(&message).unwrap(), [3, 0, 0x20, 2, 3, 0x81]);
    assert_eq!(wave.wrap(&frame).unwrap()[..3], [3, 0, 0x7f]);

    let mut europe = Headers::new(Network::GeoNetworking, Psid::DENM, source);
    europe.basic.remaining_hops = 9;
    assert_eq!(europe.wrap(&message).unwrap(), [0x12, 0, 5, 9, 3, 0x81]);
    assert_eq!(
        europe.wrap(&frame).unwrap(),
        geonet::continuation_packet(&source, &frame)
    );
}

#[test]
fn what_a_header_cannot_state_is_an_error() {
    let headers = |network, psid| Headers::new(network, psid, PositionVector::default());
    for (network, most) in [(Network::GeoNetworking, 65_531), (Network::Wsmp, 16_383)] {
        let mut frame = continuation_frame();
        frame.resize(most, 0);
        assert!(headers(network, Psid::CAM).wrap(&frame).is_ok());
        frame.push(0);
        assert_eq!(
            headers(network, Psid::CAM).wrap(&frame),
            Err(WrapError::TooLong {
                network,
                len: most + 1
            })
        );
    }
    let psid = Psid(u32::MAX);
    assert_eq!(
        headers(Network::Wsmp, psid).wrap(&[3]),
        Err(WrapError::Psid(psid))
    );
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn continuation_packets(place in location(), speed_cm_s in -16_384..16_384i16, trailer in bytes(0..=200)) {
        let source = PositionVector { speed_cm_s, heading_decidegrees: 900, ..PositionVector::new([2; 6], Time64(1 << 50), place) };
        let packet = geonet::continuation_packet(&source, &trailer);
        let (basic, rest) = BasicHeader::decode(&packet).unwrap();
        let read = geonet::Packet::decode(rest).unwrap();
        prop_assert!(!basic.secured);
        prop_assert_eq!((read.kind, read.source, read.port), (PacketKind::SingleHop, source, Some(geonet::CONTINUATION_PORT)));
        prop_assert_eq!((read.headers_len, read.payload), (geonet::SINGLE_HOP_HEADERS_LEN, &trailer[..]));
    }

    #[test]
    fn wsmp_packets(psid in 0..0x1020_4080u32, data in bytes(0..=300)) {
        let packet = wsmp::encode(Psid(psid), &data).unwrap();
        let read = wsmp::Packet::decode(&packet).unwrap();
        prop_assert_eq!((read.psid, read.data), (Some(Psid(psid)), &data[..]));
        prop_assert_eq!(read.header_len, wsmp::header_len(Psid(psid), data.len()));
    }

    #[test]
    fn cams(id in any::<u32>(), place in location(), speed in proptest::option::of(0..16_383u16), heading in proptest::option::of(0..3600u16), len in 0..300usize) {
        let sent = Cam { speed_cm_s: speed, heading_decidegrees: heading, ..Cam::new(id, Time64(id.into()), place) };
        let encoded = sent.encode(len);
        prop_assert_eq!(encoded.len(), len.max(cam::MIN_LEN));
        prop_assert_eq!(Cam::decode(&encoded), Ok(sent));
    }
}
