//! Splicing, on certificates and messages put together byte by byte.

use postroad_wire::*;

const X: [u8; 32] = [0x11; 32];
const ODD_Y: [u8; 32] = [0x23; 32];
const R: [u8; 32] = [0x33; 32];
const S: [u8; 32] = [0x44; 32];
const OUTER: [u8; 5] = [0x80, 3, 0, 0x81, 0];

/// With an encryption key, and `extensions` after the verification key.
fn tbs(point: &[u8], extensions: &[u8]) -> Vec<u8> {
    let preamble = if extensions.is_empty() { 0x01 } else { 0x81 };
    let fixed = [preamble, 0x83, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0x86, 0, 1];
    [
        &fixed,
        &[0, 0x80][..],
        point,
        &[0x80, 0x80],
        point,
        extensions,
    ]
    .concat()
}

fn certificate(tbs: &[u8], r: &[u8]) -> Vec<u8> {
    [&OUTER, tbs, &[0x80], r, &S].concat()
}

fn point(form: u8, x: &[u8]) -> Vec<u8> {
    [&[form][..], x, if form == 0x84 { &ODD_Y } else { &[] }].concat()
}

#[test]
fn keys_are_compressed_and_r_is_x_only_and_the_rest_is_kept() {
    let unknown_extension = [3, 7, 0, 0x80, 2, 0xab, 0xcd];
    let canonical_tbs = tbs(&point(0x83, &X), &unknown_extension);
    let canonical = certificate(&canonical_tbs, &point(0x80, &R));
    for (key_form, r_form) in [
        (0x83, 0x80),
        (0x84, 0x80),
        (0x83, 0x82),
        (0x84, 0x83),
        (0x84, 0x84),
    ] {
        let received = certificate(
            &tbs(&point(key_form, &X), &unknown_extension),
            &point(r_form, &R),
        );
        let read = Certificate::decode(&received).unwrap();
        assert_eq!(
            (read.as_bytes(), read.canonical()),
            (&received[..], &canonical[..])
        );
        assert_eq!(read.canonical_tbs(), canonical_tbs);
        assert_eq!(
            read.verification_key().unwrap().as_bytes(),
            [&[3], &X[..]].concat()
        );
        assert_eq!(
            read.canonical_with_s(&[9; 32]).unwrap(),
            [&canonical[..canonical.len() - 32], &[9; 32]].concat()
        );
        assert_eq!(read.canonical_with_s(&[9; 48]), None);
    }
}

#[test]
fn removing_the_alternative_signature_keeps_later_extensions() {
    let alt_signature = [
        &[0x82, 0x02, 0x9e, 0x85, 0x82, 0x02, 0x9a][..],
        &[0x39; 666],
    ]
    .concat();
    let extensions = [&[2, 1, 0x06][..], &alt_signature, &[1, 0xee]].concat();
    let read = Certificate::decode(&certificate(
        &tbs(&point(0x84, &X), &extensions),
        &point(0x80, &R),
    ))
    .unwrap();
    assert_eq!(
        read.canonical_tbs_without_alt_signature().unwrap(),
        tbs(&point(0x83, &X), &[2, 1, 0x02, 1, 0xee])
    );
}

#[test]
fn something_else_in_the_inline_places_is_skipped() {
    let extensions = [2, 2, 0x0c, 1, 0xaa, 2, 0x85, 0];
    let read = Certificate::decode(&certificate(
        &tbs(&point(0x83, &X), &extensions),
        &point(0x80, &R),
    ))
    .unwrap();
    assert_eq!(
        (&read.tbs().alt_verification_key, &read.tbs().alt_signature),
        (&None, &None)
    );
}

#[test]
fn the_unsigned_type_field_cannot_be_changed() {
    let mut bytes = certificate(&tbs(&point(0x83, &X), &[]), &point(0x80, &R));
    bytes[2] = 1;
    assert!(
        Certificate::decode(&bytes)
            .unwrap_err()
            .to_string()
            .contains("is implicit but")
    );
}

#[test]
fn only_the_headers_key_is_compressed_in_tbs_data() {
    let tbs_data = |form| {
        [
            &[0x40, 3, 0x80, 1, 0x55, 0x82, 1, 36, 0x80, 0, 0x80][..],
            &point(form, &X),
            &[2, 3, 0x08, 1, 7],
        ]
        .concat()
    };
    let message = [
        &[3, 0x81, 0][..],
        &tbs_data(0x84),
        &[0x82, 0x80],
        &point(0x82, &R),
        &S,
    ]
    .concat();
    let (message, _) = Ieee1609Dot2Data::decode(&message).unwrap();
    let signed = message.signed().unwrap();
    assert_eq!(signed.tbs_data, tbs_data(0x84));
    assert_eq!(signed.canonical_tbs_data(), tbs_data(0x83));
    assert_eq!(signed.signature.r_and_s(), Some((&R[..], &S[..])));
}
