use postroad_wire::coer::{self, Reader};
use postroad_wire::enrolment::Proofs;
use postroad_wire::lists::{List, TrustCommand, TrustList, TrustListKind};
use postroad_wire::*;

#[test]
fn numbers_have_the_encodings_of_x_696() {
    for (len, bytes) in [
        (0, &[0][..]),
        (127, &[0x7f]),
        (128, &[0x81, 0x80]),
        (256, &[0x82, 1, 0]),
        (65_536, &[0x83, 1, 0, 0]),
    ] {
        assert_eq!(coer::encode(|writer| writer.length(len)), bytes);
        assert_eq!(Reader::new(bytes).length("x"), Ok(len));
    }
    for (value, bytes) in [
        (0, &[1, 0][..]),
        (-1, &[1, 0xff]),
        (128, &[2, 0, 0x80]),
        (-128, &[1, 0x80]),
        (-129, &[2, 0xff, 0x7f]),
    ] {
        assert_eq!(coer::encode(|writer| writer.signed(value)), bytes);
        assert_eq!(Reader::new(bytes).signed("x"), Ok(value));
    }
    for (value, bytes) in [(0, &[1, 0][..]), (128, &[1, 0x80]), (623, &[2, 2, 0x6f])] {
        assert_eq!(coer::encode(|writer| writer.unsigned(value)), bytes);
        assert_eq!(Reader::new(bytes).unsigned("x"), Ok(value));
    }
}

#[test]
fn second_spellings_are_refused() {
    let errors = [
        Reader::new(&[0x81, 0x7f]).length("x").unwrap_err(),
        Reader::new(&[0x82, 0, 0x80]).length("x").unwrap_err(),
        Reader::new(&[0x80]).length("x").unwrap_err(),
        Reader::new(&[2, 0, 5]).unsigned("x").unwrap_err(),
        Reader::new(&[2, 0xff, 0xff]).signed("x").unwrap_err(),
        Reader::new(&[0x81]).preamble::<1>("x").unwrap_err(),
        Reader::new(&[1]).boolean("x").unwrap_err(),
    ];
    assert_eq!(
        errors.map(|error| error.problem),
        [Problem::NotCanonical; 7]
    );
}

#[test]
fn an_error_in_an_open_type_names_its_place_in_the_whole() {
    let mut reader = Reader::new(&[9, 2, 7, 7, 0xff]);
    reader.u8("first").unwrap();
    let error = reader
        .open_type("outer", |reader| reader.u32("inner"))
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "inner at byte 2 is cut short, with 2 of 4 bytes"
    );
}

#[test]
fn the_field_after_unknown_extensions_is_read() {
    let mut reader = Reader::new(&[3, 6, 0x80, 0x40, 1, 0x11, 2, 0xaa, 0xbb, 0x42]);
    let mut known = None;
    let read = |index, reader: &mut Reader<'_>| {
        if index == 0 {
            known = Some(reader.u8("known")?);
        }
        Ok(())
    };
    reader.extensions("x", read).unwrap();
    assert_eq!((known, reader.rest()), (Some(0x11), &[0x42][..]));
}

#[test]
fn a_quantity_beyond_the_input_is_refused_at_once() {
    let error = Reader::new(&[4, 0xff, 0xff, 0xff, 0xff])
        .sequence_of("x", |_| Ok(0u8))
        .unwrap_err();
    assert!(matches!(error.problem, Problem::Truncated { left: 0, .. }));
}

#[test]
fn messages_nest_eight_deep() {
    let signature = Signature::new(Algorithm::EcdsaP256, &[1; 64][..]).unwrap();
    let mut message = encode_unsecured(b"core");
    for depth in 1..=9 {
        let payload = Payload {
            data: Some(InnerData::Secured(&message)),
            external_hash: None,
        };
        let tbs_data = encode_tbs_data(&payload, &HeaderInfo::default());
        message = encode_signed(
            HashAlgorithm::Sha256,
            &tbs_data,
            &Signer::SelfSigned,
            &signature,
        );
        let problem = Ieee1609Dot2Data::decode(&message)
            .err()
            .map(|error| error.problem);
        assert_eq!(problem, (depth == 9).then_some(Problem::TooDeep));
    }
}

#[test]
fn later_standards_are_unsupported_rather_than_malformed() {
    for (bytes, unsupported) in [
        (&[2, 0x80, 0][..], true),
        (&[3, 0x84, 0], true),
        (&[3, 0x81, 2], true),
        (&[3, 0x01], false),
    ] {
        assert_eq!(
            Ieee1609Dot2Data::decode(bytes)
                .unwrap_err()
                .is_unsupported(),
            unsupported
        );
    }
}

#[test]
fn a_trust_list_has_at_most_16384_entries() {
    let with_entries = |count| {
        let list = List::Trust(TrustList {
            kind: TrustListKind::Root,
            next_update: Time32(0),
            is_full: false,
            sequence: 0,
            commands: vec![TrustCommand::DeleteDistributionCentre(String::new()); count],
        });
        List::decode(Psid::CTL, &list.encode()).map(|decoded| assert!(decoded == list))
    };
    assert_eq!(with_entries(16_384), Ok(()));
    assert_eq!(
        with_entries(16_385).unwrap_err().to_string(),
        "ctlCommands at byte 14 has more than 16384 entries"
    );
}

#[test]
fn newer_request_proofs_are_refused_by_name() {
    assert_eq!(
        Proofs::decode(&[0xf0, 2, 7]).unwrap_err().to_string(),
        "the RequestProofs is format 2; this release reads up to 1"
    );
}
