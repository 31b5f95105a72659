//! What other programs write to the live station and the PKI service. HTTP itself is hyper's and ureq's to read.

use postroad_pki::Hierarchy;
use postroad_pki::files::PkiFolder;
use postroad_pki::settings::Settings;
use postroad_pki_service::{Duties, Request, Service, archive};
use postroad_station::Suite;
use postroad_wire::Time32;
use postroad_wire::enrolment::{Link, LinkMessage, RootPolicy};
use postroad_wire::lists::{TrustList, TrustListKind};
use tempfile::TempDir;

use crate::input::{Input, counted, seed};
use crate::samples::at;

thread_local! {
    /// Not a static, whose folder would never be removed.
    static SERVICE: (Service, TempDir) = {
        let folder = tempfile::tempdir().unwrap();
let settings = Settings::new(Suite::CLASSICAL);
        let files = PkiFolder::reserve(&folder.path().join("pki")).unwrap();
        let hierarchy = Hierarchy::generate(&settings, at(0)).unwrap();
        let pki = PkiFolder::create(files, &settings, &hierarchy, None).unwrap();
        (Service::open(pki, Duties::Both, None).unwrap(), folder)
    };
}

pub fn seeds() -> [Vec<u8>; 8] {
    let link = LinkMessage::Root(Link {
        expiry: Time32(1),
        certificate_hash: vec![7; 32],
        post_quantum_key: Some([9; 32]),
    });
    let policy = RootPolicy {
        post_quantum_key: [3; 32],
        required_from: None,
    };
    let list = TrustList {
        kind: TrustListKind::Root,
        next_update: Time32(5),
        is_full: true,
        sequence: 1,
        commands: Vec::new(),
    };
    [
        seed(&[2], "$GPRMC,120000,A,4806.000,N,01136.000,E,20.0,90.0\n"),
        seed(&[2], "$GNGGA,120000.50,4806.000,S,01136.000,W,1,08\r\n"),
        seed(
            &[2],
            r#"{"class":"TPV","mode":3,"lat":48.1,"lon":11.6,"speed":2,"track":90}"#,
        ),
        seed(
            &[3],
            "ca fe\n{\"psid\": 37, \"payload\": \"00\", \"radius\": 500}\n",
        ),
        seed(&[4, 0], counted(b"/getsettings?a")),
        seed(&[5], link.encode()),
        seed(&[5], policy.add_to(list)),
        seed(
            &[6],
            archive::zip([("7_0".into(), vec![1; 40]), ("7_A".into(), vec![2])]),
        ),
    ]
}

/// NMEA, and the reports of gpsd.
pub fn nmea(input: &mut Input<'_>) -> Option<()> {
    let check = |fix: postroad_live::Fix| {
        assert!(fix.location.latitude_degrees().abs() <= 90.0, "{fix:?}");
        assert!(fix.location.longitude_degrees().abs() <= 180.0, "{fix:?}");
        let mut motion = fix.speed_mps.iter().chain(&fix.heading_degrees);
        assert!(motion.all(|it| it.is_finite() && *it >= 0.0), "{fix:?}");
    };
    let text = input.rest();
    let fixes = postroad_live::nmea_fixes(text).chain(postroad_live::gpsd_fix(text));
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

/// No path or body is the service's own fault.
pub fn requests(input: &mut Input<'_>) -> Option<()> {
    let [is_post, ..] = input.flags();
    let request = Request {
        method: if is_post { "POST" } else { "GET" }.into(),
        path: String::from_utf8_lossy(input.counted()).into(),
        content_type: "application/x-its-request".into(),
        authorization: None,
        body: input.rest().into(),
    };
    let status = SERVICE.with(|(service, _)| service.handle(&request).status);
    // The PKI here has fixed dates, so by the real clock it may be unhealthy.
    assert!(status < 500 || request.path.contains("health"), "{status}");
    (status == 200).then_some(())
}

/// What a vehicle reads of a root before it has checked a signature.
pub fn responses(input: &mut Input<'_>) -> Option<()> {
    let payload = input.rest();
    let link = LinkMessage::decode(payload).ok();
    if let Some(link) = &link {
        assert_eq!(LinkMessage::decode(&link.encode()).as_ref(), Ok(link));
    }
    (link.is_some() || RootPolicy::in_list(payload).is_some()).then_some(())
}

/// The zip file in which a vehicle of the US profile downloads its tickets. Nothing in it is compressed.
pub fn download(input: &mut Input<'_>) -> Option<()> {
    let bytes = input.rest();
    let answers = archive::unpack(bytes, 7)?;
    assert!(answers.iter().all(|(_, it)| it.len() <= bytes.len()));
    (!answers.is_empty()).then_some(())
}
