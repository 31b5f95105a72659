//! Our own output, which several targets start from.

use std::io::Write;
use std::sync::LazyLock;
use std::time::Duration;

use flate2::write::GzEncoder;
use postroad_crypto::SigningKey;
use postroad_pki::settings::Settings;
use postroad_pki::{Edition, TestPki};
use postroad_station::{ClockReading, Outgoing, Sender, SenderConfig, Suite, TrustStore, signing};
use postroad_wire::geonet::{self, PositionVector};
use postroad_wire::{
    Certificate, IdentifiedRegion, Ieee1609Dot2Data, Location, Psid, Rectangle, Region, Signer,
    Subregions, Time64, cam, encode_signed,
};

pub const PARIS: Location = Location {
    latitude: 488_566_000,
    longitude: 23_522_000,
};

/// One of each mode. `pure` and `hybrid` come in both families, as only ML-DSA has a structured split.
pub static PKIS: LazyLock<[TestPki; 7]> = LazyLock::new(|| {
    [
        "classical",
        "partial:falcon-512",
        "hybrid:falcon-512",
        "hybrid:ml-dsa-44",
        "inline:falcon-512",
        "pure:falcon-512",
        "pure:ml-dsa-44",
    ]
    .map(pki)
});

pub const SMALL_EVIDENCE: [&str; 2] = ["tesla:falcon-512+batch+prompt", "tesla:falcon-512"];

/// Milliseconds after the time at which all samples are made.
pub fn at(ms: u64) -> Time64 {
    Time64::from_unix_seconds(1_796_126_400) + Duration::from_millis(ms)
}

pub fn pki(suite: &str) -> TestPki {
    let mut pki = TestPki::new(suite.parse().unwrap(), at(0)).unwrap();
    pki.key_window = Some(at(0)..at(60_000));
    pki
}

/// A sender's message at this time, with any delayed key that was due before it.
pub fn send(sender: &mut Sender, outgoing: &Outgoing<'_>, ms: u64) -> Vec<Vec<u8>> {
    sender.declare_clock(ClockReading::new(at(ms), Duration::from_millis(ms)));
    let mut frames = Vec::from_iter(sender.poll_key());
    frames.extend(sender.send(outgoing, at(ms)).unwrap().frames);
    frames
}

pub fn trust_files(pki: &TestPki) -> Vec<Vec<u8>> {
    pki.trust_files().into_iter().map(|file| file.1).collect()
}

pub fn store(files: &[Vec<u8>]) -> TrustStore {
    let mut store = TrustStore::new();
    for finding in store.add_all(files.iter().map(Vec::as_slice)) {
        assert!(finding.result.is_ok(), "{finding:?}");
    }
    store
}

/// Both kinds of revocation list, and a trust list.
pub fn lists(pki: &TestPki) -> [Vec<u8>; 3] {
    let root = &pki.root;
    let edition = Edition::new(at(0), 1);
    let revoked = [pki.holder(&pki.ticket_profile).unwrap().certificate];
    let authorities = vec![pki.authorisation.certificate.clone()];
    let entries =
        Settings::new(Suite::CLASSICAL).trust_entries(&root.certificate, Vec::new(), authorities);
    [
        root.etsi_crl(&revoked, edition),
        root.hash_crl(&revoked, edition),
        root.trust_list(entries, edition),
    ]
    .map(Result::unwrap)
}

/// One of each kind, all around [`PARIS`].
pub fn regions() -> [Region; 4] {
    let near = |north: i32, east: i32| Location {
        latitude: PARIS.latitude + north * 1_000_000,
        longitude: PARIS.longitude + east * 1_000_000,
    };
    let subregions = vec![Subregions {
        region: 1,
        subregions: vec![2],
    }];
    [
        Region::Circle {
            centre: PARIS,
            radius_m: 5000,
        },
        Region::Rectangles(vec![Rectangle {
            north_west: near(1, -1),
            south_east: near(-1, 1),
        }]),
        Region::Polygon(vec![near(1, 0), near(-1, 1), near(-1, -1)]),
        Region::Identified(vec![
            IdentifiedRegion::Country(250),
            IdentifiedRegion::Regions {
                country: 276,
                regions: vec![1],
            },
            IdentifiedRegion::Subregions {
                country: 56,
                regions: subregions,
            },
        ]),
    ]
}

pub fn source() -> PositionVector {
    PositionVector::new([2, 0, 0, 0, 0, 1], at(0), PARIS)
}

/// A CAM behind its GeoNetworking and BTP headers, as a station signs it.
pub fn cam_payload(station: u32, ms: u64) -> Vec<u8> {
    let body = cam::Cam::new(station, at(ms), PARIS).encode(cam::MIN_LEN);
    geonet::single_hop(&source(), geonet::CAM_PORT, &body)
}

/// The frames of a new vehicle's first CAMs.
pub fn frames(pki: &TestPki, messages: u64) -> Vec<Vec<u8>> {
    let mut sender = Sender::new(pki.ticket().unwrap(), SenderConfig::default()).unwrap();
    let cam = |ms| {
        send(
            &mut sender,
            &Outgoing::new(Psid::CAM, &cam_payload(1, ms)),
            ms,
        )
    };
    (0..messages).map(|n| n * 100).flat_map(cam).collect()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// What a signed message carries.
pub fn payload(message: &[u8]) -> &[u8] {
    let (data, _) = Ieee1609Dot2Data::decode(message).unwrap();
    data.signed().unwrap().payload.unsecured_data().unwrap()
}

/// Signs any bytes as `tbsData`.
pub fn sign(
    tbs_data: &[u8],
    key: &SigningKey,
    certificate: Option<&Certificate>,
    signer: &Signer<'_>,
) -> Vec<u8> {
    let input = |algorithm| signing::primary_input(algorithm, tbs_data, certificate);
    let signature = signing::sign(key, input).unwrap();
    encode_signed(signature.algorithm().hash(), tbs_data, signer, &signature)
}
