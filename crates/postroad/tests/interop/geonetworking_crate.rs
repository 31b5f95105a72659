use geonetworking::ieee1609dot2::Ieee1609Dot2Data;
use geonetworking::{Decode, Packet, Validate, ValidationResult};
use postroad_wire::geonet;

use crate::{COMPATIBLE, INCOMPATIBLE, Traffic, source};

fn verifies(frame: &[u8]) -> bool {
    Ieee1609Dot2Data::decode(frame)
        .is_ok_and(|message| message.decoded.validate() == Ok(ValidationResult::Success))
}

#[test]
fn it_verifies_the_compatible_suites_with_their_trailers() {
    for suite in COMPATIBLE {
        let traffic = Traffic::new(suite);
        assert!(verifies(&traffic.with_ticket[0]), "{suite}");
        assert!(!verifies(&traffic.tampered()), "{suite}");
        let packet = geonet::secured_packet(&traffic.with_ticket[0]);
        assert_eq!(
            Packet::decode(&packet[..]).unwrap().decoded.validate(),
            Ok(ValidationResult::Success),
            "{suite}"
        );
    }
}

#[test]
fn it_passes_over_continuation_frames() {
    let traffic = Traffic::new("hybrid:ml-dsa-44");
    assert!(traffic.with_ticket.len() > 1);
    for frame in &traffic.with_ticket[1..] {
        let packet = geonet::continuation_packet(&source(), frame);
        let packet = Packet::decode(&packet[..]).unwrap().decoded;
        assert!(matches!(
            packet.validate(),
            Ok(ValidationResult::NotApplicable { .. })
        ));
        assert!(matches!(packet, Packet::Unsecured { payload, .. } if payload.ends_with(frame)));
    }
}

#[test]
fn it_skips_the_inline_extension_and_cannot_verify_pure() {
    assert_eq!(
        INCOMPATIBLE.map(|suite| verifies(&Traffic::new(suite).with_ticket[0])),
        [true, false]
    );
}
