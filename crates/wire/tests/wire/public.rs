//! The types that the `postroad` crate hands to users: no value of theirs may panic or spoil a message.

use postroad_wire::*;

#[test]
fn what_is_off_the_globe_is_unknown() {
    for (latitude, longitude) in [
        (f64::NAN, 11.0),
        (48.0, f64::INFINITY),
        (90.1, 0.0),
        (0.0, -180.1),
    ] {
        assert_eq!(
            Location::from_degrees(latitude, longitude),
            Location::UNKNOWN
        );
    }
    let corner = Location::from_degrees(-90.0, -180.0);
    assert_eq!(
        (corner.latitude, corner.longitude),
        (-900_000_000, -1_799_999_999)
    );
}

#[test]
fn any_location_gives_a_readable_message() {
    let at = |latitude, longitude| Location {
        latitude,
        longitude,
    };
    let signature = Signature::new(Algorithm::EcdsaP256, &[1; 64][..]).unwrap();
    for (given, sent) in [
        (at(i32::MIN, i32::MAX), Location::UNKNOWN),
        (at(5, -1_800_000_000), at(5, 1_800_000_000)),
        (
            at(-900_000_000, 1_800_000_000),
            at(-900_000_000, 1_800_000_000),
        ),
    ] {
        let header = HeaderInfo {
            generation_location: Some(given.into()),
            ..HeaderInfo::default()
        };
        let tbs_data = encode_tbs_data(&Payload::unsecured(b""), &header);
        let bytes = encode_signed(
            HashAlgorithm::Sha256,
            &tbs_data,
            &Signer::SelfSigned,
            &signature,
        );
        let (message, _) = Ieee1609Dot2Data::decode(&bytes).unwrap();
        assert_eq!(
            message.signed().unwrap().header.generation_location,
            Some(sent.into())
        );
    }
}

#[test]
fn an_identifier_is_cut_from_a_hash_of_any_length() {
    let hash: Vec<u8> = (1..=32).collect();
    assert_eq!(HashedId8::from_hash(&hash).to_string(), "191a1b1c1d1e1f20");
    assert_eq!(
        HashedId8::from_hash(&hash[..2]).to_string(),
        "0000000000000102"
    );
    assert_eq!(HashedId8::from_hash(&[]), HashedId8([0; 8]));
}

#[test]
fn a_date_after_the_last_time32_is_refused_rather_than_moved() {
    assert_eq!("2140-02-07T06:28:10Z".parse(), Ok(Time32(u32::MAX)));
    assert_eq!(
        "2140-02-07T06:28:11Z".parse::<Time32>(),
        Err(ParseTimeError::TooLate)
    );
}
