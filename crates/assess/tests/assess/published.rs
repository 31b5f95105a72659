//! Lonc's tables and verdicts.

use std::collections::HashMap;
use std::path::Path;

use postroad_assess::{Basis, Requirements, Status, Verdict, assess};

use crate::support::{assessed, device, finding};

#[test]
#[ignore = "needs the papers' tables"]
fn every_cell_of_tables_vi_to_viii_equals_the_printed_one() {
    let assessment = assessed("rpi3", Basis::Published);
    let data = std::env::var("POSTROAD_TEST_DATA").expect("POSTROAD_TEST_DATA names the test data");
    let mut cells = 0;
    for table in ["6-signed-message", "7-certificate", "8-encrypted-message"] {
        let path = Path::new(&data).join(format!("../papers/tables/lonc-{table}-bytes.csv"));
        for row in csv::Reader::from_path(path).unwrap().deserialize() {
            let mut row: HashMap<String, String> = row.unwrap();
            let name = row.remove("algorithm").unwrap();
            let sizes = serde_json::to_value(&finding(&assessment, &name).candidate.sizes).unwrap();
            for (column, printed) in row {
                let is_misprint = name == "Classic McEliece6688128" && column == "public_key";
                let expected = if is_misprint {
                    Some(1_044_992)
                } else {
                    printed.parse().ok()
                };
                assert_eq!(sizes[&column].as_u64(), expected, "{name} {column}");
                cells += usize::from(expected.is_some());
            }
        }
    }
    assert_eq!(cells, 60 + 66 + 90);
}

#[test]
fn the_requirements_lead_to_the_papers_verdicts() {
    let failing = [
        (
            "Falcon-1024",
            "ticket of type E (partial): 1440 bytes, 12 over the limit of 1428",
        ),
        ("Dilithium2", "ticket of type E (partial): 2580 bytes"),
        ("Dilithium3", "ticket of type E (partial): 3453 bytes"),
        ("Dilithium5", "ticket of type E (partial): 4755 bytes"),
        ("SPHINCS+", "under the minimum of 1000"),
        (
            "Kyber1024",
            "ticket with the public key: 1728 bytes, 300 over",
        ),
        ("Classic McEliece", "ticket with the public key"),
        ("BIKE", "encrypted 160-byte payload"),
        ("HQC", "encrypted 160-byte payload"),
    ];
    for device in ["rpi3", "rpi4"] {
        let assessment = assessed(device, Basis::Published);
        let usable = assessment
            .results
            .iter()
            .filter(|finding| finding.judgement.verdict != Verdict::Fails);
        let usable: Vec<_> = usable
            .map(|finding| (finding.candidate.name, finding.judgement.verdict))
            .collect();
        assert_eq!(
            usable,
            ["Falcon-512", "Kyber512", "Kyber768"].map(|name| (name, Verdict::FitsWithLimits))
        );

        for (family, reason) in failing {
            let members: Vec<_> = assessment
                .results
                .iter()
                .filter(|f| f.candidate.name.starts_with(family))
                .collect();
            assert!(!members.is_empty());
            for member in members {
                let mut checks = member.judgement.checks.iter();
                assert!(
                    checks
                        .any(|check| check.status == Status::Fails && check.text.contains(reason)),
                    "{member:?}"
                );
            }
        }
    }
}

#[test]
fn falcon_512s_limits_have_their_margins() {
    let assessment = assessed("rpi3", Basis::Published);
    let unmet = finding(&assessment, "Falcon-512").judgement.unmet();
    let unmet: Vec<_> = unmet
        .iter()
        .map(|check| (check.requirement.as_str(), check.status, check.margin))
        .collect();
    assert_eq!(
        unmet,
        [
            ("ticket-single", Status::Limit, Some(-199.0)),
            ("ticket-hybrid", Status::Limit, Some(-295.0)),
            ("message-1120", Status::Limit, Some(-358.0)),
            ("sign", Status::Unknown, None),
        ]
    );
}

#[test]
fn speed_decides_once_sizes_fit() {
    let verdict = |rows: &str, cores: u32| {
        let mut requirements = Requirements::default();
        requirements.size.frame_bytes = 2304;
        requirements.speed.cores = cores.try_into().unwrap();
        let assessment = assess(device(rows), requirements, Basis::Published, &[]).unwrap();
        finding(&assessment, "Falcon-512").judgement.verdict
    };
    let verify = |per_s| {
        format!(r#"{{"algorithm": "falcon-512", "operation": "verify", "per_s": {per_s}}}"#)
    };
    let both = |sign_us, per_s| {
        format!(
            r#"{{"algorithm": "falcon-512", "operation": "sign", "mean_us": {sign_us}}}, {}"#,
            verify(per_s)
        )
    };
    assert_eq!(verdict(&both(5000, 2000), 1), Verdict::Fits);
    assert_eq!(verdict(&both(5001, 2000), 1), Verdict::Fails);
    assert_eq!(verdict(&both(5000, 1999), 1), Verdict::FitsWithLimits);
    assert_eq!(verdict(&both(5000, 999), 1), Verdict::Fails);
    assert_eq!(verdict(&both(5000, 999), 3), Verdict::Fits);
    assert_eq!(
        verdict(&verify(9000), 1),
        Verdict::FitsWithLimits,
        "signing is unknown"
    );
}

#[test]
fn table_iii_is_reproduced() {
    let assessment = assessed("rpi3", Basis::Published);
    let printed = [
        (64, 4.5, 28.5),
        (64, 4.5, 28.5),
        (128, 9.0, 44.4),
        (160, 11.2, 50.0),
        (224, 15.7, 58.3),
    ];
    assert_eq!(assessment.shares[0].signature, "ECDSA NIST P-256");
    for (share, (bytes, of_frame, of_small_message)) in
        assessment.shares[0].messages.iter().zip(printed)
    {
        assert_eq!(share.bytes, bytes);
        assert!((100.0 * share.of_frame - of_frame).abs() < 0.1, "{share:?}");
        assert!(
            (100.0 * share.of_small_message - of_small_message).abs() < 0.1,
            "{share:?}"
        );
    }
}

#[test]
fn splitting_admits_dilithium_for_tickets_but_not_on_every_message() {
    let assessment = assessed("rpi4", Basis::Published);
    let split = &finding(&assessment, "Dilithium2").with_splitting.judgement;
    assert_eq!(split.verdict, Verdict::FitsWithLimits);
    assert_eq!(
        split.check("partial-duty-cycle").unwrap().status,
        Status::Met
    );
    assert_eq!(
        split.check("hybrid-duty-cycle").unwrap().status,
        Status::Limit
    );

    let mceliece = &finding(&assessment, "Classic McEliece348864").with_splitting;
    assert_eq!(
        (mceliece.judgement.verdict, mceliece.modes[0].load),
        (Verdict::Fails, None)
    );
}
