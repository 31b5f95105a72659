//! `postroad inspect`.

use postroad_pki::{Edition, Profile};
use postroad_station::signing::hashed_id8;
use postroad_wire::CertificateId;
use postroad_wire::lists::TrustEntry;
use serde_json::Value;

use crate::support::Sandbox;
use crate::verify::traffic::{Traffic, start};

fn size(node: &Value) -> u64 {
    node["bytes"].as_u64().unwrap_or(0)
}

/// Children fit in their parent. What a piece completes has no size of its own, and is exempt.
fn assert_sizes_nest(node: &Value) {
    let children = node["children"].as_array().map_or(&[][..], Vec::as_slice);
    assert!(
        node.get("bytes").is_none() || children.iter().map(size).sum::<u64>() <= size(node),
        "{node}"
    );
    children.iter().for_each(assert_sizes_nest);
}

#[test]
fn the_parts_of_a_frame_add_up() {
    const ETHERNET_HEADER_LEN: u64 = 14;
    for suite in [
        "classical",
        "hybrid:falcon-512",
        "inline:falcon-512",
        "pure:ml-dsa-44",
    ] {
        let traffic = Traffic::new(suite, 4);
        let document = traffic
            .sandbox
            .run("inspect air.pcapng --json")
            .exits(0)
            .json();
        let frames = document["frames"].as_array().unwrap();
        assert_eq!(
            (document["format"].as_u64(), frames.len()),
            (Some(1), traffic.frames().count())
        );
        for frame in frames {
            let parts = frame["parts"].as_array().unwrap();
            assert_eq!(
                ETHERNET_HEADER_LEN + parts.iter().map(size).sum::<u64>(),
                size(frame),
                "{suite}"
            );
            parts.iter().for_each(assert_sizes_nest);
        }
    }
}

#[test]
fn split_objects_are_shown_where_they_become_whole() {
    let text = Traffic::new("hybrid:ml-dsa-44", 5)
        .sandbox
        .run("inspect air.hex")
        .exits(0)
        .stdout;
    for phrase in [
        "─ attestation\n",
        "verification key: ml-dsa-44",
        "co-signature: of the size of ml-dsa-44",
    ] {
        assert!(text.contains(phrase), "no {phrase:?} in {text}");
    }
    let traffic = Traffic::new("pure:ml-dsa-44", 1);
    let last = traffic.frames().count();
    let text = traffic
        .sandbox
        .run(&format!("inspect air.hex --frame {last}"))
        .exits(0)
        .stdout;
    assert!(
        text.contains("CAM: station 7 at 48.00000 N 11.00000 E") && !text.contains("frame 1,"),
        "{text}"
    );
    traffic
        .sandbox
        .run("inspect air.hex --frame 99")
        .fails_with(&["no frame 99"]);
}

#[test]
fn a_certificate_and_a_trust_list_give_their_ids() {
    let Traffic { sandbox, pki, .. } = Traffic::new("classical", 0);
    let certificate = pki.authorisation.certificate.clone();
    let id = hashed_id8(&certificate).to_string();
    assert_eq!(
        sandbox
            .run("inspect trust/authorisation.oer --json")
            .exits(0)
            .json()["hashed_id8"],
        id
    );
    let entry = TrustEntry::AuthorisationAuthority {
        certificate,
        access_point: "https://aa.example".into(),
    };
    sandbox.write(
        "ctl.oer",
        pki.root
            .trust_list(vec![entry], Edition::new(start(), 1))
            .unwrap(),
    );
    let list = sandbox.run("inspect ctl.oer --json").exits(0).json();
    assert_eq!(
        (&list["kind"], &list["certificates"][0]["hashed_id8"]),
        (&"trust-list".into(), &id.into())
    );
}

#[test]
fn a_link_certificate_shows_its_successors_fingerprint() {
    let shown = Sandbox::with_sample("format-1-fleet")
        .run("inspect pki/links/root-2.oer")
        .exits(0)
        .stdout;
    let fingerprint = "79b9bd7ab1229cda9a6b2eeebdc2b74f0a4a122190237d5b53bfa07ce366d77f";
    assert!(
        shown.contains("link certificate") && shown.contains(fingerprint),
        "{shown}"
    );
}

#[test]
fn a_name_reaches_the_terminal_only_as_inert_text() {
    let Traffic { sandbox, pki, .. } = Traffic::new("classical", 0);
    let name = "a\u{1b}[2J\nb\u{202e}";
    let profile = Profile {
        id: CertificateId::Name(name.into()),
        ..pki.ticket_profile.clone()
    };
    sandbox.write(
        "named.oer",
        pki.holder(&profile).unwrap().certificate.as_bytes(),
    );
    let text = sandbox.run("inspect named.oer").exits(0).stdout;
    assert!(
        text.contains("[2J") && !text.contains(['\u{1b}', '\u{202e}']) && !text.contains("\nb"),
        "{text}"
    );
    assert_eq!(
        sandbox.run("inspect named.oer --json").exits(0).json()["name"],
        name
    );
}

#[test]
fn what_cannot_be_read_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("cut.oer", [0x80, 3, 0, 0x80, 1, 2]);
    sandbox.run("inspect cut.oer").fails_with(&[
        "cut.oer",
        "unreadable certificate",
        "at byte 4 is cut short",
    ]);
    sandbox.write("two.hex", "0380012a\n038100\n");
    let frames = &sandbox.run("inspect two.hex --json").exits(1).json()["frames"];
    assert_eq!(frames[0]["kind"], "unsecured");
    assert_eq!(
        frames[1]["error"],
        "payload at byte 3 is cut short, with 0 of 1 bytes"
    );
}

fn frames_of(sample: &str) -> Vec<serde_json::Value> {
    let run = Sandbox::new().run_with(["inspect", "-", "--json"], sample.as_bytes());
    run.exits(0).json()["frames"].as_array().unwrap().clone()
}

/// The values are those that went into the sample. Wireshark shows the same for the CAMs and DENMs.
#[test]
fn cams_denms_and_bsms_are_decoded() {
    let frames = frames_of(include_str!(
        "../../../audit/tests/samples/applications.hex"
    ));
    let fields = |frame: usize| &frames[frame]["application"]["fields"];
    let names = Vec::from_iter(frames.iter().map(|frame| &frame["application"]["name"]));
    assert_eq!(names, ["CAM", "CAM", "DENM", "DENM", "BSM"]);

    // The two versions differ in their bits, and not in what they say.
    assert_eq!(fields(0)["cam"], fields(1)["cam"]);
    let parameters = &fields(0)["cam"]["camParameters"];
    let motion = &parameters["highFrequencyContainer"]["basicVehicleContainerHighFrequency"];
    assert_eq!(motion["curvature"]["curvatureValue"], -120);
    assert_eq!(motion["yawRate"]["yawRateValue"], 55);
    let path =
        &parameters["lowFrequencyContainer"]["basicVehicleContainerLowFrequency"]["pathHistory"];
    assert_eq!(path[0]["pathDeltaTime"], 50);

    for denm in [&fields(2)["denm"], &fields(3)["denm"]] {
        assert_eq!(denm["management"]["eventPosition"]["latitude"], 481_000_000);
        assert_eq!(
            denm["situation"]["eventType"],
            serde_json::json!({"causeCode": 3, "subCauseCode": 4})
        );
    }

    let core = &fields(4)["coreData"];
    assert_eq!(
        [&core["long"], &core["angle"], &core["size"]["length"]],
        [-1_047_654_321, -3, 570]
    );
    assert_eq!(
        [&core["id"], &core["transmission"]],
        ["0A0B0C0D", "forwardGears"]
    );
    let safety = &fields(4)["partII"][0]["VehicleSafetyExtensions"];
    assert_eq!(safety["pathHistory"]["crumbData"][0]["lonOffset"], -97);
    assert_eq!(safety["pathPrediction"]["radiusOfCurve"], 500);
}

#[test]
fn etsi_1_2_1_is_taken_apart() {
    let sample = include_str!("../../../audit/tests/samples/etsi-1.2.1.hex");
    let frames = frames_of(sample);
    assert!(frames.iter().all(|frame| frame["etsi_edition"] == "1.2.1"));
    assert_eq!(frames[0]["signer"], frames[1]["signer"]);
    assert_eq!(
        [&frames[0]["signer_form"], &frames[1]["signer_form"]],
        ["certificate", "digest"]
    );
    assert_eq!(frames[1]["generation_time"], "2026-12-01T12:00:00.100Z");
    let chain = &frames[3]["certificates"];
    assert!(sample.contains(&format!(
        "uncompressed key: {}",
        chain[0]["hashed_id8"].as_str().unwrap()
    )));
    assert_eq!(chain[0]["valid_until"], "2026-12-02T11:00:00Z");
    assert_eq!(chain[0]["issuer"], chain[1]["hashed_id8"]);
    assert_eq!(
        [&chain[1]["name"], &frames[3]["application"]["name"]],
        ["Lab authority", "DENM"]
    );
}

#[test]
#[ignore = "needs POSTROAD_TEST_DATA"]
fn the_messages_of_the_us_credential_system_are_taken_apart() {
    for (file, name, detail) in [
        ("EeEcaCertRequestSpdu", "EeEcaCertRequest", "asks for"),
        (
            "DecryptedEeRaCertRequestSpdu",
            "EeRaCertRequest",
            "butterfly expansion",
        ),
        (
            "CertificateManagementInfoStatusSpdu",
            "CertificateManagementInfoStatus",
            "series ffffffffffffff00",
        ),
        (
            "OscmsCertificateChainFileSpdu",
            "CertificateChain",
            "ToBeSignedCtlSignature",
        ),
        ("composite-crl-file", "CompositeCrl", "revocation list"),
    ] {
        let path = crate::support::test_data(&format!("scms/openscms/{file}.dat"));
        let run = Sandbox::new().run(&format!("inspect {} --json", path.display()));
        let run = run.exits(0);
        assert!(
            run.stdout.contains(&format!(r#""scms_message":"{name}""#)),
            "{}",
            run.stdout
        );
        assert!(run.stdout.contains(detail), "{file}");
    }
}
