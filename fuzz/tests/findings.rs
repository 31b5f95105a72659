//! What the fuzzer has found, each cut down to its cause. A harness panics if the fault is back.

use postroad_crypto::{SignatureAlgorithm, SigningKey};
use postroad_fuzz::Target;
use postroad_pki::{TestPki, default_permission};
use postroad_station::{Outgoing, Sender, SenderConfig};
use postroad_wire::{Psid, Time64, encode_unsecured, wsmp};

/// Whether the target accepts an input that starts with these choices.
fn accepts(target: &str, choices: &[u8], body: impl AsRef<[u8]>) -> bool {
    (Target::named(target).unwrap().run)(&[choices, body.as_ref()].concat())
}

#[test]
fn migrate_signs_no_list_with_a_vehicles_ticket() {
    let is_migrated = |psid| {
        let packet = wsmp::encode(psid, &encode_unsecured(b"list")).unwrap();
        accepts("capture", &[2], hex::encode(packet) + "\n")
    };
    let psids = [Psid::BSM, Psid::CRL, Psid::CTL, Psid::IEEE_CRL];
    assert_eq!(psids.map(is_migrated), [true, false, false, false]);
}

#[test]
fn migrate_copies_no_expiry_that_makes_a_message_invalid() {
    let now = Time64::from_unix_seconds(1_796_126_400);
    let pki = TestPki::new("classical".parse().unwrap(), now).unwrap();
    for expiry in [now, Time64(now.0 - 1)] {
        let mut sender = Sender::new(pki.ticket().unwrap(), SenderConfig::default()).unwrap();
        let mut outgoing = Outgoing::new(Psid::BSM, b"here");
        outgoing.expiry = Some(expiry);
        let frame = &sender.send(&outgoing, now).unwrap().frames[0];
        assert!(accepts("capture", &[2], hex::encode(frame) + "\n"));
    }
}

#[test]
fn migrate_copies_no_permission_twice() {
    let now = Time64::from_unix_seconds(1_796_126_400);
    let pki = TestPki::new("classical".parse().unwrap(), now).unwrap();
    let mut profile = pki.ticket_profile.clone();
    profile.app_permissions = [Psid::CAM, Psid::DENM].map(default_permission).into();
    let ticket = pki.holder(&profile).unwrap().credentials().unwrap();
    let mut sender = Sender::new(ticket, SenderConfig::default()).unwrap();
    let sent = sender.send(&Outgoing::new(Psid::CAM, b"here"), now);
    let frame = hex::encode(&sent.unwrap().frames[0]);
    // The second permission's preamble and PSID.
    let twice = frame.replacen("800125", "800124", 1);
    assert_ne!(twice, frame);
    assert!(accepts("capture", &[2], twice + "\n"));
}

/// Signing with one never ended.
#[test]
fn a_damaged_falcon_key_is_refused() {
    for algorithm in [
        SignatureAlgorithm::Falcon512,
        SignatureAlgorithm::Falcon1024,
    ] {
        let secret = SigningKey::generate(algorithm)
            .unwrap()
            .to_secret_bytes()
            .unwrap();
        let loads = |secret: &[u8]| SigningKey::from_secret_bytes(algorithm, secret).is_ok();
        assert!(loads(&secret));
        for at in (0..secret.len()).step_by(23) {
            let mut damaged = secret.clone();
            damaged[at] ^= 1;
            assert!(!loads(&damaged), "{algorithm}, byte {at}");
        }
        // The last polynomial has a byte for each coefficient, and the first byte says how many.
        let mut wiped = secret.clone();
        wiped[secret.len() - (1 << (secret[0] & 15))..].fill(0);
        assert!(!loads(&wiped), "{algorithm}");
    }
}

/// In a file without timestamps, the damaged line's verdict came first.
#[test]
fn verify_keeps_a_split_messages_verdict_in_its_place() {
    let now = Time64::from_unix_seconds(1_796_126_400);
    let pki = TestPki::new("pure:falcon-512".parse().unwrap(), now).unwrap();
    let mut sender = Sender::new(pki.ticket().unwrap(), SenderConfig::default()).unwrap();
    let sent = sender.send(&Outgoing::new(Psid::CAM, b"here"), now);
    let frames = sent.unwrap().frames;
    assert!(frames.len() > 1);
    let lines = String::from_iter(frames.iter().map(|frame| hex::encode(frame) + "\n"));
    assert!(accepts("capture", &[1], lines + "038100\n"));
}

/// After this script a timer is overdue, and `advance` to the same time would not fire it.
#[test]
fn a_receivers_deadline_is_never_the_present() {
    let script = "0008020008000e00010803010508004500050801320608010009000108030105080240000508013288\
                  1d1eecf001000000000000070e000108030105";
    assert!(accepts("receiver", &[], hex::decode(script).unwrap()));
}

/// A line without a time follows the one before by 100 ms, so the same bytes come at the same time twice.
#[test]
fn migrate_makes_no_replay_when_time_goes_back() {
    let now = Time64::from_unix_seconds(1_796_126_400);
    let pki = TestPki::new("classical".parse().unwrap(), now).unwrap();
    let unsigned = hex::encode(wsmp::encode(Psid::BSM, &encode_unsecured(b"here")).unwrap());
    let lines = [(); 2].map(|()| {
        let mut sender = Sender::new(pki.ticket().unwrap(), SenderConfig::default()).unwrap();
        let sent = sender
            .send(&Outgoing::new(Psid::BSM, b"there"), now)
            .unwrap();
        format!("{}\n{unsigned}\n{unsigned}\n", hex::encode(&sent.frames[0]))
    });
    assert!(accepts("capture", &[2], lines.concat()));
}
