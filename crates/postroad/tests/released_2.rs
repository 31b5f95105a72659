//! A program written against the second release, which names every public item that `released.rs` does not.
//!
//! It must compile and pass for ever, so change nothing in it. A later release adds a file beside it.

#![cfg(all(feature = "enrolment", feature = "simulation"))]

use std::fmt::Debug;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use postroad::capture::{Capture, Frame};
use postroad::encryption::{DecryptionKey, Recipient, Scheme};
use postroad::enrolment::{Round, Settings, Vehicle};
use postroad::network::{Fix, Framer, Message, Network, port_and_body};
use postroad::simulation::{Results, Row, Scenario};
use postroad::*;

type Result<T> = std::result::Result<T, Error>;

fn now() -> Time64 {
    "2026-12-01T12:00:00Z".parse().unwrap()
}

fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

fn sample(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn shared<T: Debug + Send + Sync + 'static>() {}

fn value<T: Clone + Debug + PartialEq + Send + Sync + 'static>() {}

fn error<T: std::error::Error>() {}

#[test]
fn names_and_values() {
    for name in [
        "partial:ml-dsa-44+batch",
        "hybrid:falcon-512+batch",
        "tesla:falcon-512",
        "tesla:ml-dsa-65+batch+prompt",
    ] {
        let suite: Suite = name.parse().unwrap();
        assert_eq!(suite.to_string(), name);
        assert!(suite.is_compatible());
    }
    assert_eq!(Reason::OffProfile.name(), "off-profile");
    assert_eq!(
        [MessageEvidence::DelayedKey, MessageEvidence::Signature].map(MessageEvidence::name),
        ["delayed-key", "signature"]
    );
    let failures = [
        SignerFailure::Failed,
        SignerFailure::TimedOut,
        SignerFailure::WrongSignature,
    ];
    assert_eq!(
        failures.map(SignerFailure::name),
        ["failed", "timed-out", "wrong-signature"]
    );
    let faults = [
        ClockFault::Stepped,
        ClockFault::BehindReleasedKey,
        ClockFault::Earlier,
    ];
    assert!(faults.iter().all(|it| !it.to_string().is_empty()));
    for (network, name, ether_type) in [
        (Network::GeoNetworking, "geonetworking", 0x8947_u16),
        (Network::Wsmp, "wsmp", 0x88dc),
    ] {
        assert_eq!(name.parse(), Ok(network));
        assert_eq!(
            (network.to_string(), network.ether_type()),
            (name.into(), ether_type)
        );
    }
    assert_ne!(ErrorKind::Service, ErrorKind::Refused);
    assert!(SenderConfig::KEY_MARGIN_802_11 < SenderConfig::KEY_MARGIN_SIDELINK);

    shared::<(
        Key,
        Framer,
        Message<'static>,
        Scenario,
        Results,
        Settings,
        Round,
    )>();
    value::<(Frame, Row, Fix, Verification, ClockReading, SignerError)>();
    error::<Refusal>();
    error::<SignerError>();
    error::<ClockFault>();
}

#[test]
fn delayed_keys() -> Result<()> {
    let pki = TestPki::new("tesla:falcon-512+prompt".parse()?, now())?;
    let mut config = SenderConfig::default();
    config.key_margin = SenderConfig::KEY_MARGIN_802_11;
    config.fallback_interval = Duration::from_secs(5);
    config.header_bitmap_bits = SenderConfig::default().header_bitmap_bits;
    let mut sender = Sender::new(pki.ticket()?, config)?;
    assert_eq!(sender.credentials().ticket().id(), sender.ticket_id());
    let mut policy = Policy::requiring(Protection::PqMessage);
    policy.clock_bound = Some(ms(5));
    let mut receiver = Receiver::new(pki.trust(), policy);
    let mut reception = Reception::default();
    reception.time_is_assumed = false;

    let mut events = Vec::new();
    for elapsed in (0..20).map(|tick| ms(100 * tick)) {
        let reading = ClockReading::read(|| now() + elapsed, || elapsed);
        let ClockReading {
            time, monotonic, ..
        } = reading;
        assert_eq!(reading, ClockReading::new(time, monotonic));
        sender.declare_clock(reading);
        let sent = sender.send(&Outgoing::new(Psid::CAM, b"here"), time)?;
        let tag_bytes: usize = sent.sizes.delayed_key;
        assert!(tag_bytes > 0);
        for frame in sent.frames {
            events.extend(receiver.receive(&frame, reception, time));
        }
        let due: Time64 = sender.next_deadline().unwrap();
        assert!(sender.last_key_time().is_some());
        sender.declare_clock(ClockReading::new(due, due.since(now())));
        let key: Vec<u8> = sender.poll_key().unwrap();
        events.extend(receiver.receive(&key, reception, due));
    }
    let left: Option<Vec<u8>> = sender.flush_key();
    assert_eq!(left, None);
    let evidence = events.iter().filter_map(|event| match event {
        Event::Accepted(delivery) => delivery.evidence(),
        Event::Upgraded { evidence, .. } => *evidence,
        _ => None,
    });
    assert_eq!(Vec::from_iter(evidence), [MessageEvidence::DelayedKey; 20]);

    sender.declare_clock(ClockReading::new(now() + ms(60_000), ms(2000)));
    let Some(SenderEvent::DelayedKeysStopped { ticket, fault, .. }) = sender.poll_event() else {
        panic!("the clock's step went unnoticed")
    };
    assert_eq!((ticket, fault), (sender.ticket_id(), ClockFault::Stepped));
    // Only a ticket from a folder has a record.
    let _: fn(&mut Tickets, &Sender) -> Result<()> = Tickets::keep_record;
    Ok(())
}

#[test]
fn keys_held_elsewhere() -> Result<()> {
    struct Unplugged;
    impl Signer for Unplugged {
        fn sign(&self, input: &SignerInput<'_>) -> std::result::Result<Vec<u8>, SignerError> {
            assert!(!input.message().is_empty() && input.digest().len() == 32);
            Err(SignerError::failed("unplugged"))
        }
    }
    assert_eq!(
        SignerError::timed_out("slow").failure(),
        SignerFailure::TimedOut
    );
    let pki = TestPki::new(Suite::CLASSICAL, now())?;
    let ticket = pki.ticket_with_encryption()?.0.ticket();
    let key = Key::from_signer(TimeLimited::new(Unplugged, Duration::from_secs(60)));
    let mut sender = Sender::new(
        Credentials::new(&ticket, key, None, &[])?,
        SenderConfig::default(),
    )?;
    let refusal = sender.send(&Outgoing::new(Psid::CAM, b"here"), now());
    assert_eq!(
        refusal.unwrap_err().kind(),
        ErrorKind::Signer(SignerFailure::Failed)
    );
    let Some(SenderEvent::SigningFailed {
        psid,
        generation_time,
        failure,
        lost,
        ..
    }) = sender.poll_event()
    else {
        panic!("the failure went unnoticed")
    };
    assert_eq!(
        (psid, generation_time, failure, lost),
        (Psid::CAM, now(), SignerFailure::Failed, 1_u32)
    );

    // These bytes are a key, but not the ticket's.
    assert!(Credentials::new(&ticket, Key::from_bytes(&[1; 32]), None, &[]).is_err());
    assert!(DecryptionKey::new(&ticket, Some(&[1; 32]), None).is_err());
    let pki = TestPki::new("partial:ml-dsa-44".parse()?, now())?;
    let ticket = pki.ticket_with_encryption()?.0.ticket();
    let best: Scheme = Recipient::new(&ticket, &pki.trust(), now())?.best_scheme()?;
    assert_eq!(best, Scheme::default());
    Ok(())
}

#[test]
fn framing_captures_and_threads() -> Result<()> {
    let pki = TestPki::new(Suite::CLASSICAL, now())?;
    let mut sender = Sender::new(pki.ticket()?, SenderConfig::default())?;
    let mut framer = Framer::new(Network::GeoNetworking, [2, 0, 0, 0, 0, 1]);
    let place = Location::from_degrees(48.1, 11.6);
    let fix = Fix::new(place, None, None);
    let Fix {
        location,
        speed_mps,
        heading_degrees,
        ..
    } = Fix::from(place);
    assert_eq!(
        (location, speed_mps, heading_degrees),
        (place, Some(0.0_f64), None::<f64>)
    );
    let cam: Vec<u8> = framer.cam(fix, now());
    let mut message = Message::new(Psid::CAM, &cam);
    assert_eq!((message.psid, message.body), (Psid::CAM, &cam[..]));
    message.port = Some(2001_u16);
    message.radius_m = None::<u16>;
    message.expiry = None::<Time64>;
    message.with_certificate = true;
    let packets: Vec<Vec<u8>> = framer.send(&mut sender, &message, Some(fix), now())?;
    let _: Result<Vec<u8>> = framer.wrap_key(b"key", Some(fix), now());

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("drive.hex");
    fs::write(&path, hex::encode(&packets[0])).unwrap();
    let mut capture = Capture::open([path]);
    let frame: Frame = capture.next().unwrap()?;
    assert_eq!(
        (capture.warnings(), capture.passed_over()),
        (&[][..], 0_u64)
    );
    assert_eq!(
        (frame.number, frame.time, frame.source, frame.network),
        (
            1_u64,
            None::<Time64>,
            None::<[u8; 6]>,
            Some(Network::GeoNetworking)
        )
    );
    assert_eq!(
        Network::GeoNetworking.frame_in(&packets[0]),
        Some(&frame.bytes[..])
    );

    let mut verification = Verification::default();
    verification.backend = Backend::Tuned;
    verification.threads = NonZeroUsize::new(2).unwrap();
    verification.prepared_key_bytes = 1_usize << 20;
    let mut policy = Policy::default();
    policy.strict = true;
    let mut receiver = Receiver::with_verification(pki.trust(), policy, &verification)?;
    let mut events = receiver.receive(&frame.bytes, frame.reception(), now());
    events.extend(receiver.flush());
    let Event::Accepted(delivery) = &events[0] else {
        panic!("{events:?}")
    };
    assert_eq!(port_and_body(delivery.payload()), Some((2001, &cam[..])));
    let mut events = receiver.receive_with_data(&frame.bytes, b"", frame.reception(), now());
    events.extend(receiver.flush());
    assert!(
        matches!(&events[..], [Event::Rejected(it)] if it.reason() == Reason::Replay && !it.is_repeat())
    );
    Ok(())
}

/// Its service is on a port that this test holds and then hangs up on.
#[test]
fn enrolment() -> Result<()> {
    let service = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut settings = Settings::new("tickets");
    settings.url = Some(format!("http://{}", service.local_addr().unwrap()));
    std::thread::spawn(move || service.incoming().for_each(drop));
    settings.tickets = None::<PathBuf>;
    settings.stock = 1_u32;
    settings.passphrase = None::<String>;
    settings.root_fingerprints = Vec::<[u8; 32]>::new();
    settings.tls_trust = None::<PathBuf>;
    settings.tls_certificate = None::<PathBuf>;
    settings.require_pq_tls = false;
    let mut vehicle = Vehicle::open(sample("pki-service/tests/samples/format-1/car"), settings)?;
    let round = vehicle.maintain();
    let done = round.map(|it: Round| -> (u32, Vec<String>, Vec<String>) {
        (it.tickets, it.trust_files, it.warnings)
    });
    assert_eq!(done.unwrap_err().kind(), ErrorKind::Service);
    assert!(vehicle.pause() > Duration::ZERO);
    Ok(())
}

#[test]
fn simulation() -> Result<()> {
    let mut scenario = Scenario::load("bench")?;
    scenario.set("vehicles", "2")?.set("duration", "1")?;
    let Results {
        rows, notes, json, ..
    } = scenario.run(&[Suite::CLASSICAL])?;
    let _: Vec<String> = notes;
    let json: String = json;
    assert!(json.contains("\"results\""));
    let Row {
        suite,
        verdict,
        airtime_ratio,
        channel_busy_ratio,
        delivery_ratio,
        enforced_in_time_ratio,
        ..
    } = rows[0].clone();
    let _: (Option<String>, [Option<f64>; 2]) = (verdict, [airtime_ratio, enforced_in_time_ratio]);
    assert_eq!(suite, "classical");
    assert!(channel_busy_ratio > 0.0_f64 && delivery_ratio > Some(0.0_f64));
    Ok(())
}
