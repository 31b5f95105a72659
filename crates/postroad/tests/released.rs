//! A program written against release 0.1, which names every public item with its type.
//!
//! It must compile and pass for ever. Add to it with each release, and change nothing in it.

#![cfg(feature = "files")]

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use postroad::encryption::{DecryptionKey, Plaintext, Recipient, Scheme};
use postroad::*;

type Result<T> = std::result::Result<T, Error>;

fn now() -> Time64 {
    "2026-12-01T12:00:00Z".parse().unwrap()
}

fn named<T>(name: &str) -> T
where
    T: Copy + Debug + Display + Eq + Hash + FromStr<Err: std::error::Error + Send + Sync + 'static>,
{
    let value: T = name.parse().unwrap();
    assert_eq!(value.to_string(), name);
    value
}

fn shared<T: Debug + Send + Sync + 'static>() {}

#[test]
fn names_and_values() {
    assert_eq!(named::<Suite>("classical"), Suite::CLASSICAL);
    for mode in ["partial", "hybrid", "inline", "pure"] {
        let algorithms = "falcon-512 falcon-1024 ml-dsa-44 ml-dsa-65 ml-dsa-87 slh-dsa-shake-128s";
        for algorithm in algorithms.split(' ') {
            let suite: Suite = named(&format!("{mode}:{algorithm}"));
            assert_eq!(suite.is_compatible(), ["partial", "hybrid"].contains(&mode));
            assert!(suite.protection() > Protection::Classical);
        }
    }
    assert_eq!(named::<Scheme>("ml-kem-768+p256"), Scheme::default());
    let schemes = "ml-kem-512 ml-kem-768 ml-kem-1024 newhope-512-cca newhope-1024-cca ecies-p256 ecies-brainpool-p256";
    for name in schemes.split(' ') {
        let scheme: Scheme = named(name);
        assert_eq!(scheme.is_post_quantum(), !name.starts_with("ecies"));
    }
    assert_eq!(
        ["classical", "pq-certificate", "pq-message"].map(named::<Protection>),
        [
            Protection::Classical,
            Protection::PqCertificate,
            Protection::PqMessage
        ]
    );
    assert_eq!(
        ["plain", "structured", "coded"].map(named::<Split>),
        [Split::Plain, Split::Structured, Split::Coded]
    );
    assert_eq!(
        ["continuous", "periodic", "adaptive"].map(named::<Schedule>),
        [Schedule::Continuous, Schedule::Periodic, Schedule::Adaptive]
    );
    let states = [
        SignatureState::Valid,
        SignatureState::Invalid,
        SignatureState::Unchecked,
    ];
    assert_eq!(
        states.map(SignatureState::name),
        ["valid", "invalid", "unchecked"]
    );
    assert_eq!("x".parse::<Suite>().unwrap_err().kind(), ErrorKind::Usage);

    assert_eq!(
        [Psid::CAM, Psid::DENM, Psid::BSM],
        [Psid(36), Psid(37), Psid(32)]
    );
    assert_eq!(HashedId8([0xab; 8]).to_string(), "abababababababab");
    assert_eq!(now().to_unix_micros(), 1_796_126_400_000_000);
    assert_eq!(Time64::from_unix_micros(1_796_126_400_000_000), now());
    assert_eq!(now() + Duration::from_secs(1), Time64(now().0 + 1_000_000));
    assert_eq!(Time64::from(Time32(1)), Time64(1_000_000));
    shared::<(Sender, Receiver, TrustStore, Tickets, TestPki, Event, Error)>();
    shared::<(Credentials, Certificate, Recipient, DecryptionKey)>();
}

#[test]
fn times_places_and_constants() {
    let (unix_s, second) = (1_796_126_400_i64, Duration::from_secs(1));
    let time: Time32 = now().to_time32();
    assert_eq!(
        (time, time.to_time64()),
        (
            Time32::from_unix_seconds(unix_s),
            Time64::from_unix_seconds(unix_s)
        )
    );
    assert_eq!(
        [time.to_unix_seconds(), now().to_unix_seconds()],
        [unix_s; 2]
    );
    assert_eq!(
        (now().since(now() - second), Time64::MAX + second),
        (second, Time64::MAX)
    );
    let early: parse::ParseTimeError = "2003-01-01T00:00:00Z".parse::<Time64>().unwrap_err();
    assert!(matches!(early, parse::ParseTimeError::Before2004));

    let place = Location {
        latitude: 480_000_000,
        longitude: -110_000_000,
    };
    assert_eq!(
        Location::from_degrees(place.latitude_degrees(), place.longitude_degrees()),
        place
    );
    assert!(place.is_known() && !Location::UNKNOWN.is_known());
    assert_eq!(
        HashedId8::from_hash(&[0, 1, 2, 3, 4, 5, 6, 7, 8]),
        HashedId8([1, 2, 3, 4, 5, 6, 7, 8])
    );
    let lists = [
        Psid::IEEE_CRL,
        Psid::CRL,
        Psid::CERTIFICATE_REQUEST,
        Psid::CTL,
    ];
    assert_eq!(lists.map(|psid| psid.0), [256, 622, 623, 624]);
    assert!(
        Psid::CAM
            .name()
            .is_some_and(|name| name.eq_ignore_ascii_case("cam"))
    );

    assert_eq!(
        Protection::ALL.map(Protection::name),
        ["classical", "pq-certificate", "pq-message"]
    );
    assert!(Split::ALL.iter().any(|split| split.name() == "coded"));
    assert!(
        Schedule::ALL
            .iter()
            .any(|schedule| schedule.name() == "adaptive")
    );
    assert_eq!(Backend::Tuned.name(), "tuned");
    assert!(SenderConfig::MTU_RANGE.contains(&100) && SenderConfig::MTU_RANGE.contains(&65_535));
    shared::<(
        parse::UnknownBackend,
        parse::UnknownProtection,
        parse::UnknownSchedule,
        parse::UnknownSplit,
    )>();
}

#[test]
fn reasons() {
    use Reason::*;
    let undecided = [UnknownSigner, UnknownIssuer, Overloaded];
    assert_eq!(
        undecided.map(Reason::name),
        ["unknown-signer", "unknown-issuer", "overloaded"]
    );
    assert!(
        undecided
            .iter()
            .all(|it| it.is_undecided() && it.verdict() == "undecided")
    );
    let rejected = [
        Malformed,
        Unsupported,
        Unsigned,
        Stale,
        FromFuture,
        Replay,
        BadSignature,
        BadCertificateSignature,
        CertificateExpired,
        CertificateNotYetValid,
        NotPermitted,
        OutsideRegion,
        InconsistentChain,
        Revoked,
        UntrustedRoot,
        PqMissing,
        PqInvalid,
    ];
    assert_eq!(
        rejected.map(|reason| reason.to_string()).join(" "),
        "malformed unsupported unsigned stale from-future replay bad-signature \
         bad-certificate-signature certificate-expired certificate-not-yet-valid not-permitted \
         outside-region inconsistent-chain revoked untrusted-root pq-missing pq-invalid"
    );
}

#[test]
fn signing_and_verifying() -> Result<()> {
    let (pki, place) = (
        TestPki::new(named("hybrid:falcon-512"), now())?,
        Location::from_degrees(48.1, 11.6),
    );
    let mut config = SenderConfig::default();
    (config.mtu, config.split, config.schedule) = (1428_usize, Split::Plain, Schedule::Continuous);
    (config.redundancy_percent, config.repeat_message) = (0_u16, false);
    (config.certificate_interval, config.answer_interval) = (Duration::ZERO, Duration::ZERO);
    let mut sender = Sender::new(pki.ticket()?, config)?;
    let credentials: Credentials = pki.ticket()?;
    let (ticket, suite): (Certificate, Suite) = (credentials.ticket(), credentials.suite());
    sender.change_pseudonym(credentials);
    let changed = sender.poll_event();
    assert!(
        matches!(changed, Some(SenderEvent::PseudonymChanged { ticket: id, .. }) if id == ticket.id())
    );
    assert_eq!((sender.ticket_id(), sender.suite()), (ticket.id(), suite));

    let mut policy = Policy::requiring(Protection::Classical);
    policy.required_from = Some(RequiredFrom {
        time: Time32(u32::MAX),
        protection: Protection::PqMessage,
    });
    [
        policy.cam_age,
        policy.bsm_age,
        policy.other_age,
        policy.future_tolerance,
    ] = [Duration::from_secs(2); 4];
    [policy.piece_wait, policy.total_wait] = [Duration::from_secs(1); 2];
    [policy.max_signers, policy.memory_bytes] = [16_usize, 1 << 20];
    (policy.require, policy.forensic, policy.legacy) = (Protection::Classical, false, false);
    let mut receiver = Receiver::with_backend(TrustStore::new(), policy, Backend::Library);
    assert!(receiver.set_trust(&pki.trust())?.is_empty());

    let mut outgoing = Outgoing::new(Psid::DENM, b"ice");
    (
        outgoing.location,
        outgoing.expiry,
        outgoing.with_certificate,
    ) = (Some(place), Some(now() + Duration::from_secs(1)), true);
    let (mut events, mut first_frame): (Vec<Event>, _) = (Vec::new(), None);
    for tag in 0..8 {
        let time = now() + Duration::from_millis(100 * tag);
        sender.listen(&mut receiver);
        let Transmission {
            frames,
            message_frames,
            sizes,
            ..
        } = sender.send(&outgoing, time)?;
        let Sizes {
            payload,
            headers,
            certificate,
            signature,
            co_signature,
            attestation,
            splitting,
            ..
        } = sizes;
        let total =
            payload + headers + certificate + signature + co_signature + attestation + splitting;
        assert_eq!((frames.concat().len(), message_frames), (total, 1));
        assert!(!is_continuation(&frames[0]));
        let mut reception = Reception::tagged(tag);
        (reception.position, reception.time_from_message) = (Some(place), false);
        events.extend(
            frames
                .iter()
                .flat_map(|frame| receiver.receive(frame, reception, time)),
        );
        first_frame.get_or_insert(frames[0].clone());
    }
    let Usage {
        signers,
        messages,
        unanswered_jobs,
        memory_bytes,
        ..
    } = receiver.usage();
    assert!(signers > 0 && messages == 0 && unanswered_jobs == 0 && memory_bytes < 1 << 20);
    let deadline: Option<Time64> = receiver.next_deadline();
    assert!(receiver.advance(deadline.unwrap()).is_empty() && receiver.finish().is_empty());

    let Event::Accepted(first) = events[0].clone() else {
        panic!("{events:?}")
    };
    assert_eq!(
        (first.tag(), first.psid(), first.signer()),
        (0, Psid::DENM, ticket.id())
    );
    assert_eq!(
        (first.protection(), first.may_rise()),
        (Protection::Classical, true)
    );
    assert_eq!(
        (first.generation_time(), first.position()),
        (now(), Some(place))
    );
    assert_eq!(
        (first.payload(), first.payload_kind()),
        (&b"ice"[..], PayloadKind::Data)
    );
    assert!(![PayloadKind::Secured, PayloadKind::External].contains(&first.payload_kind()));
    assert_eq!(first.ticket(), ticket.as_bytes());
    assert!(first.ssp().is_some_and(|ssp: &[u8]| !ssp.is_empty()));
    assert_eq!(Delivery::into_payload(first), b"ice");
    let of_the_first = events.iter().filter_map(|event| match *event {
        Event::TicketProtected {
            signer, protection, ..
        } => Some(("protected", Some((signer, protection)))),
        Event::Upgraded {
            tag: 0,
            signer,
            protection,
            ..
        } => Some(("upgraded", Some((signer, protection)))),
        Event::Settled { tag: 0, .. } => Some(("settled", None)),
        Event::Merged { tag: 0, .. } => Some(("merged", None)),
        _ => None,
    });
    let of_the_first: Vec<_> = of_the_first.collect();
    let best = Some((ticket.id(), Protection::PqMessage));
    assert_eq!(of_the_first[0], ("protected", best));
    assert!(of_the_first.ends_with(&[("upgraded", best), ("settled", None)]));

    let mut stranger =
        Receiver::with_backend(TrustStore::default(), Policy::default(), Backend::Tuned);
    let events = stranger.receive(&first_frame.unwrap(), Reception::default(), now());
    let [Event::Rejected(refusal)] = &events[..] else {
        panic!("{events:?}")
    };
    let refusal: &Refusal = refusal;
    assert_eq!(
        (refusal.tag(), refusal.reason(), refusal.signature()),
        (0, Reason::UnknownIssuer, SignatureState::Valid)
    );
    assert_eq!(
        (refusal.signer(), refusal.psid(), refusal.generation_time()),
        (Some(ticket.id()), Some(Psid::DENM), Some(now()))
    );
    Ok(())
}

#[test]
fn trust_and_encryption() -> Result<()> {
    let pki = TestPki::new(named("hybrid:ml-dsa-44"), now())?;
    let (credentials, key): (Credentials, DecryptionKey) = pki.ticket_with_encryption()?;
    let ticket = credentials.ticket();
    let mut trust = TrustStore::new();
    let added: Vec<Result<Protection>> = trust.add(pki.trust_material());
    assert!(added.iter().all(Result::is_ok));
    assert_eq!(trust.validate(&ticket, now())?, Protection::PqMessage);

    let recipient = Recipient::new(&ticket, &trust, now())?;
    assert_eq!(recipient.schemes()[0], Scheme::default());
    let outgoing = Outgoing::new(Psid::CAM, b"toll");
    let mut message =
        recipient.sign_and_encrypt(Scheme::default(), &pki.ticket()?, &outgoing, now())?;
    let Plaintext::Secured(frame) = key.decrypt(&message)? else {
        panic!("not signed")
    };
    let mut receiver = Receiver::new(trust.clone(), Policy::requiring(Protection::PqMessage));
    let events = receiver.receive(&frame, Reception::default(), now());
    assert!(
        matches!(events.last(), Some(Event::Accepted(delivery)) if delivery.payload() == b"toll")
    );
    *message.last_mut().unwrap() ^= 1;
    assert_eq!(
        key.decrypt(&message).unwrap_err().kind(),
        ErrorKind::Undecryptable
    );

    // Without its attestation the ticket has no KEM key, and nothing falls back to ECIES.
    let bare = Recipient::new(
        &Certificate::decode(ticket.as_bytes(), None)?,
        &trust,
        now(),
    )?;
    assert_eq!(
        bare.encrypt(Scheme::default(), b"").unwrap_err().kind(),
        ErrorKind::Usage
    );
    let message = bare.encrypt(named("ecies-p256"), b"toll")?;
    assert_eq!(key.decrypt(&message)?, Plaintext::Unsigned(b"toll".into()));
    let damaged = Certificate::decode(&ticket.as_bytes()[..20], ticket.attestation());
    assert_eq!(
        damaged.unwrap_err().kind(),
        ErrorKind::NotAccepted(Reason::Malformed)
    );
    Ok(())
}

#[test]
fn files() -> Result<()> {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../pki/tests/samples/format-1");
    let (trust, warnings): (TrustStore, Vec<Error>) =
        TrustStore::load([samples.join("pki/trust")])?;
    assert_eq!(warnings, []);
    let ticket = Certificate::load(samples.join("tickets/2.oer"))?;
    assert_eq!(trust.validate(&ticket, now())?, Protection::PqMessage);

    let mut tickets = Tickets::new(samples.join("tickets"), Some("Prüfung"));
    let ids = [(); 4].map(|()| tickets.next_valid(now()).unwrap().ticket().id());
    assert_eq!((ids[2], ids[3]), (ticket.id(), ids[0]));

    let key = samples.join("tickets/2.key");
    assert_eq!(
        DecryptionKey::load(&key, None).unwrap_err().kind(),
        ErrorKind::File
    );
    let message = std::fs::read(samples.join("to-ticket-2.bin")).unwrap();
    let plaintext = DecryptionKey::load(&key, Some("Prüfung"))?.decrypt(&message)?;
    assert_eq!(plaintext, Plaintext::Unsigned(b"kept for ever".into()));
    Ok(())
}
