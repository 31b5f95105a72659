//! What other programs write to the live station, the PKI service and its client.

use postroad_pki::Hierarchy;
use postroad_pki::files::PkiFolder;
use postroad_pki::settings::Settings;
use postroad_pki_service::{Duties, Service, script};
use postroad_station::Suite;
use tempfile::TempDir;

use crate::input::{Input, seed};
use crate::samples::at;

const REQUESTS: &str = "GET / HTTP/1.1\r\nHost: pki\r\n\r\nGET /getctl/00?a HTTP/1.1\r\n\r\n\
    POST /enrolment HTTP/1.1\r\nContent-Type: application/x-its-request\r\nContent-Length: 2\r\n\r\n\x03\x02";
/// Longer heads are refused or not as the segments fall.
const MAX_HEAD_LEN: usize = 8 << 10;

thread_local! {
    /// Not a static, whose folder would never be removed.
    static SERVICE: (Service, TempDir) = {
        let (folder, settings) = (tempfile::tempdir().unwrap(), Settings::new(Suite::CLASSICAL));
        let files = PkiFolder::reserve(&folder.path().join("pki")).unwrap();
        let hierarchy = Hierarchy::generate(&settings, at(0)).unwrap();
        let pki = PkiFolder::create(files, &settings, &hierarchy, None).unwrap();
        (Service::open(pki, Duties::Both, None).unwrap(), folder)
    };
}

pub fn seeds() -> [Vec<u8>; 5] {
    [
        seed(&[2], "$GPRMC,120000,A,4806.000,N,01136.000,E,20.0,90.0\n"),
        seed(&[2], "$GNGGA,120000.50,4806.000,S,01136.000,W,1,08\r\n"),
        seed(&[3], "ca fe\n{\"psid\": 37, \"payload\": \"00\"}\n"),
        seed(&[4, 9], REQUESTS),
        seed(&[5, 9], serve(REQUESTS.as_bytes(), usize::MAX)),
    ]
}

pub fn nmea(input: &mut Input<'_>) -> Option<()> {
    let check = |fix: postroad_live::Fix| {
        assert!(fix.location.latitude_degrees().abs() <= 90.0, "{fix:?}");
        assert!(fix.location.longitude_degrees().abs() <= 180.0, "{fix:?}");
        let mut motion = fix.speed_mps.iter().chain(&fix.heading_degrees);
        assert!(motion.all(|it| it.is_finite() && *it >= 0.0), "{fix:?}");
    };
    let fixes = postroad_live::nmea_fixes(input.rest());
    fixes.map(check).reduce(|(), ()| ())
}

/// Each line is taken, or answered with one line of JSON.
pub fn application(input: &mut Input<'_>) -> Option<()> {
    let written = input.rest();
    let (payloads, answers) = postroad_live::application_payloads(written);
    let lines = written.split(|byte| *byte == b'\n');
    let lines = lines.filter(|line| !line.trim_ascii().is_empty());
    assert_eq!(payloads.len() + answers.len(), lines.count());
    for answer in &answers {
        assert_eq!(answer.lines().count(), 1);
        serde_json::from_str::<serde_json::Value>(answer).unwrap();
    }
    answers.is_empty().then_some(())
}

/// The statuses do not depend on how the bytes are cut into segments.
pub fn requests(input: &mut Input<'_>) -> Option<()> {
    let (segment_len, bytes) = segments(input)?;
    let [whole, cut] = [usize::MAX, segment_len].map(|len| {
        let responses = script::responses(&serve(bytes, len), usize::MAX);
        Vec::from_iter(responses.into_iter().map(|(status, _)| status))
    });
    assert_eq!(whole, cut);
    assert!(whole.iter().all(|status| *status < 500), "{whole:?}");
    whole.contains(&200).then_some(())
}

pub fn responses(input: &mut Input<'_>) -> Option<()> {
    let (segment_len, bytes) = segments(input)?;
    let responses = script::responses(bytes, usize::MAX);
    assert_eq!(responses, script::responses(bytes, segment_len));
    (!responses.is_empty()).then_some(())
}

fn segments<'a>(input: &mut Input<'a>) -> Option<(usize, &'a [u8])> {
    let (segment_len, bytes) = (usize::from(input.byte()) + 1, input.rest());
    (bytes.len() < MAX_HEAD_LEN).then_some((segment_len, bytes))
}

fn serve(requests: &[u8], segment_len: usize) -> Vec<u8> {
    SERVICE.with(|(service, _)| script::serve(service, requests, segment_len))
}
