//! Other people's encodings: written again from our values, they come out as they went in.

use postroad_wire::lists::List;
use postroad_wire::*;
use std::{fs, path::PathBuf};

fn data(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("POSTROAD_TEST_DATA").expect("POSTROAD_TEST_DATA")).join(name)
}

#[test]
#[ignore = "needs POSTROAD_TEST_DATA"]
fn certificates_and_lists() {
    let folders = fs::read_dir(data("certificates"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut certificates = 0;
    let mut lists = 0;
    for file in folders
        .chain([data("cases/trust")])
        .flat_map(|folder| fs::read_dir(folder).unwrap())
    {
        let path = file.unwrap().path();
        let bytes = fs::read(&path).unwrap();
        if let Ok((message, _)) = Ieee1609Dot2Data::decode(&bytes) {
            let signed = message.signed().unwrap();
            let list = List::in_message(signed).unwrap().unwrap();
            assert_eq!(
                list.encode(),
                signed.payload.unsecured_data().unwrap(),
                "{path:?}"
            );
            lists += 1;
        } else {
            let certificate =
                Certificate::decode(&bytes).unwrap_or_else(|error| panic!("{path:?}: {error}"));
            let again = Certificate::assemble(
                certificate.issuer(),
                certificate.tbs(),
                certificate.signature(),
            )
            .unwrap();
            assert_eq!(again.tbs(), certificate.tbs(), "{path:?}");
            assert_eq!(again.canonical(), certificate.canonical(), "{path:?}");
            certificates += 1;
        }
    }
    assert!(
        certificates >= 50 && lists >= 4,
        "{certificates} certificates, {lists} lists"
    );
}

#[test]
#[ignore = "needs POSTROAD_TEST_DATA"]
fn a_fleets_messages() {
    let text = fs::read_to_string(data("captures/us-bsm.hex")).unwrap();
    assert_eq!(text.lines().count(), 511);
    for line in text.lines() {
        let bytes = hex::decode(line).unwrap();
        let (message, _) = Ieee1609Dot2Data::decode(&bytes).unwrap();
        let signed = message.signed().unwrap();
        assert_eq!(signed.header.psid, Psid::BSM);
        assert_eq!(
            encode_tbs_data(&signed.payload, &signed.header),
            signed.tbs_data
        );
        // The vehicle drove in northern Colorado.
        let body = signed.payload.unsecured_data().unwrap();
        let place = position::in_body(Psid::BSM, body).unwrap();
        assert!((40.0..41.0).contains(&place.latitude_degrees()), "{place}");
        assert!(
            (-106.0..-104.0).contains(&place.longitude_degrees()),
            "{place}"
        );
    }
}
