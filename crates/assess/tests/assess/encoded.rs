//! Encoded sizes and duty cycles against what the PKI issues and the sender sends.

use std::time::Duration;

use postroad_assess::{Assessment, Basis, Requirements, Verdict, assess};
use postroad_crypto::KemAlgorithm;
use postroad_model::airtime::{LINK_HEADER_BYTES, OfdmMode};
use postroad_model::device::Device;
use postroad_pki::{Holder, TestPki};
use postroad_station::{ClockReading, Outgoing, Sender, SenderConfig, Suite};
use postroad_wire::geonet::{BASIC_HEADER_LEN, SINGLE_HOP_HEADERS_LEN};
use postroad_wire::{Psid, Time64};

use crate::support::{assessed, finding};

const NOW: Time64 = Time64(700_000_000_000_000);
const LATTICE: [&str; 5] = [
    "falcon-512",
    "falcon-1024",
    "ml-dsa-44",
    "ml-dsa-65",
    "ml-dsa-87",
];

fn pki(suite: &str) -> TestPki {
    TestPki::new(suite.parse::<Suite>().unwrap(), NOW).unwrap()
}

fn len(holder: &Holder) -> Option<usize> {
    Some(
        holder.certificate.as_bytes().len()
            + holder
                .attestation
                .as_ref()
                .map_or(0, |it| it.as_bytes().len()),
    )
}

fn issued(suite: &str) -> [Option<usize>; 2] {
    let pki = pki(suite);
    [
        len(&pki.holder(&pki.ticket_profile).unwrap()),
        len(&pki.authorisation),
    ]
}

#[test]
fn certificates_are_as_long_as_issued_ones() {
    let assessment = assessed("rpi4", Basis::Encoded);
    let baseline = assessment.baseline;
    assert_eq!(
        [Some(baseline.at_classical), Some(baseline.aa_classical)],
        issued("classical")
    );
    for name in LATTICE {
        let sizes = &finding(&assessment, name).candidate.sizes;
        assert_eq!(
            [sizes.at_partial, sizes.aa_partial],
            issued(&format!("partial:{name}")),
            "{name}"
        );
        assert_eq!(
            [sizes.at_hybrid, sizes.aa_hybrid],
            issued(&format!("hybrid:{name}")),
            "{name}"
        );
        assert_eq!(
            [sizes.at_single, sizes.aa_single],
            issued(&format!("pure:{name}")),
            "{name}"
        );
    }

    let mut pki = pki("partial:falcon-512");
    pki.ticket_keys.kem = Some(KemAlgorithm::MlKem512);
    let with_key = len(&pki.holder(&pki.ticket_profile).unwrap());
    assert_eq!(
        finding(&assessment, "ml-kem-512")
            .candidate
            .sizes
            .at_attested_key,
        with_key
    );
}

#[test]
fn messages_are_as_long_as_sent_ones() {
    let assessment = assessed("rpi4", Basis::Encoded);
    for (name, suite) in [
        ("ecdsa-p256", "classical"),
        ("falcon-512", "pure:falcon-512"),
        ("ml-dsa-65", "pure:ml-dsa-65"),
    ] {
        let mut config = SenderConfig::default();
        config.mtu = 60_000;
        let mut sender = Sender::new(pki(suite).ticket().unwrap(), config).unwrap();
        let mut send = |payload| {
            sender
                .send(&Outgoing::new(Psid::CAM, &vec![0; payload]), NOW)
                .unwrap()
                .frames[0]
                .len()
        };
        // The first message carries the ticket.
        send(1);
        for &(payload, bytes) in &finding(&assessment, name).candidate.sizes.messages {
            assert_eq!(bytes, send(payload), "{name}");
        }
    }
}

#[test]
fn an_estimate_has_its_relatives_overheads() {
    let assessment = assessed("rpi4", Basis::Encoded);
    let overheads = |name| {
        let candidate = &finding(&assessment, name).candidate;
        let sizes = &candidate.sizes;
        let output = candidate
            .sizes
            .signature
            .or(candidate.sizes.ciphertext)
            .unwrap();
        let ticket = sizes.at_hybrid.or(sizes.at_with_key).unwrap() - sizes.signature.unwrap_or(0);
        (
            candidate.is_estimated,
            ticket - sizes.public_key,
            sizes.messages[0].1 - output,
        )
    };
    for (estimated, encoded) in [("mayo-3", "ml-dsa-44"), ("hqc-128", "ml-kem-1024")] {
        let (is_estimated, ticket, message) = overheads(encoded);
        assert!(!is_estimated);
        assert_eq!(overheads(estimated), (true, ticket, message));
    }
}

/// Frames, bytes and airtime in a second, as the sender makes them.
fn sent(suite: &str, requirements: &Requirements, seconds: u32) -> [f64; 3] {
    let mut config = SenderConfig::default();
    config.mtu = requirements.size.frame_bytes;
    let mut pki = pki(suite);
    pki.key_window = Some(NOW..NOW + Duration::from_secs(seconds.into()));
    let mut sender = Sender::new(pki.ticket().unwrap(), config).unwrap();
    let payload = vec![0; requirements.traffic.payload_bytes];
    let mut totals = [0.0; 3];
    let reading = |ms| ClockReading::new(NOW + ms, ms);
    for tick in 0..10 * seconds {
        let elapsed = Duration::from_millis(100) * tick;
        sender.declare_clock(reading(elapsed));
        let outgoing = Outgoing::new(Psid::CAM, &payload);
        let mut frames = sender.send(&outgoing, NOW + elapsed).unwrap().frames;
        sender.declare_clock(reading(elapsed + Duration::from_millis(99)));
        frames.extend(sender.poll_key());
        for frame in frames {
            let unsecured_headers = if frame[0] == 3 {
                0
            } else {
                SINGLE_HOP_HEADERS_LEN
            };
            let on_air = LINK_HEADER_BYTES + BASIC_HEADER_LEN + unsecured_headers + frame.len();
            totals[0] += 1.0;
            totals[1] += frame.len() as f64;
            totals[2] += OfdmMode::default().airtime_us(on_air) as f64 / 1e6;
        }
    }
    totals.map(|total| total / f64::from(seconds))
}

fn assert_load_is_the_senders(assessment: &Assessment, name: &str) {
    for mode in &finding(assessment, name).with_splitting.modes {
        let suite = match (&mode.own_verdict, mode.mode) {
            (Some(own), _) => own.suite.clone(),
            (None, "classical") => "classical".to_owned(),
            (None, mode) => format!("{mode}:{name}"),
        };
        let load = mode.load.unwrap();
        let counted = [load.frames_per_s, load.bytes_per_s, load.duty_cycle];
        let real = sent(&suite, &assessment.requirements, 3);
        let worst = counted
            .iter()
            .zip(real)
            .map(|(counted, real)| (counted / real - 1.0).abs())
            .fold(0.0, f64::max);
        println!("{suite}: {:.1}%", 100.0 * worst);
        assert!(
            worst < 0.01,
            "{suite}, {:?}: {counted:?}, but sent {real:?}",
            assessment.requirements.traffic
        );
    }
}

#[test]
fn the_load_with_splitting_is_the_senders() {
    for (frame_bytes, payload_bytes) in [(1428, 160), (1428, 1120), (2000, 480)] {
        let mut requirements = Requirements::default();
        (
            requirements.size.frame_bytes,
            requirements.traffic.payload_bytes,
        ) = (frame_bytes, payload_bytes);
        let assessment = assess(
            Device::load("rpi4").unwrap(),
            requirements,
            Basis::Encoded,
            &[],
        )
        .unwrap();
        for name in LATTICE.into_iter().chain(["ecdsa-p256"]) {
            assert_load_is_the_senders(&assessment, name);
        }
    }
}

#[test]
fn batches_and_delayed_keys_are_level_1_and_need_only_ecdsa_to_be_quick() {
    let verdicts = |requirements| {
        let device = Device::load("epyc-zen3").unwrap();
        let assessment = assess(device, requirements, Basis::Encoded, &[]).unwrap();
        let split = &finding(&assessment, "slh-dsa-shake-128s").with_splitting;
        let own = split.modes.iter().flat_map(|mode| &mode.own_verdict);
        let fitting = own.filter(|own| own.judgement.verdict == Verdict::Fits);
        (
            split.judgement.verdict,
            Vec::from_iter(fitting.map(|own| own.suite.clone())),
        )
    };
    let fitting = [
        "partial:slh-dsa-shake-128s+batch",
        "tesla:slh-dsa-shake-128s+batch",
        "tesla:slh-dsa-shake-128s",
        "tesla:slh-dsa-shake-128s+batch+prompt",
    ];
    let mut requirements = Requirements::default();
    assert_eq!(
        verdicts(requirements.clone()),
        (Verdict::Fails, fitting.map(String::from).to_vec())
    );
    requirements.nist_level = 3;
    let assessment = assess(
        Device::load("epyc-zen3").unwrap(),
        requirements,
        Basis::Encoded,
        &[],
    )
    .unwrap();
    for mode in &finding(&assessment, "ml-dsa-87").with_splitting.modes {
        assert!(mode.own_verdict.iter().all(|own| {
            own.judgement
                .reasons
                .iter()
                .any(|it| it.contains("NIST level"))
        }));
    }
}
