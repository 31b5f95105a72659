//! Credentials from bytes and signers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use postroad::encryption::{DecryptionKey, Plaintext, Recipient};
use postroad::*;
use postroad_crypto::SigningKey;

use crate::support::{accepted, hear, issue, now};

fn raw(key: &SigningKey) -> Key {
    Key::from_bytes(&key.to_secret_bytes().unwrap())
}

#[test]
fn raw_keys_of_each_algorithm_sign_at_pq_message() {
    for suite in ["hybrid:falcon-512", "hybrid:ml-dsa-44", "pure:ml-dsa-65"] {
        let it = issue(suite);
        let keys = &it.holder.keys;
        let pq_key = keys.post_quantum.as_ref().map(raw);
        let credentials = Credentials::new(&it.ticket, raw(&keys.signing), pq_key, &[]).unwrap();
        assert_eq!(credentials.suite().to_string(), suite);
        let mut sender = Sender::new(credentials, SenderConfig::default()).unwrap();
        let sent = sender.send(&Outgoing::new(Psid::CAM, b"hello"), now());
        let mut receiver = Receiver::new(it.trust, Policy::requiring(Protection::PqMessage));
        let deliveries = accepted(hear(&mut receiver, &sent.unwrap().frames, now()));
        assert_eq!(deliveries[0].payload(), b"hello", "{suite}");
    }
}

#[test]
fn a_key_that_does_not_belong_is_named() {
    let it = issue("hybrid:falcon-512");
    let other = issue("hybrid:falcon-512");
    let own = || raw(&it.holder.keys.signing);
    let own_pq = || it.holder.keys.post_quantum.as_ref().map(raw);
    let other_pq = other.holder.keys.post_quantum.as_ref().map(raw);
    for (key, pq_key, phrase) in [
        (
            raw(&other.holder.keys.signing),
            own_pq(),
            "ticket's key is not",
        ),
        (own(), other_pq, "post-quantum key is not"),
        (own(), None, "falcon-512"),
        (Key::from_bytes(b"hello"), own_pq(), "PKCS #8"),
    ] {
        let error = Credentials::new(&it.ticket, key, pq_key, &[]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Usage);
        assert!(error.to_string().contains(phrase), "{error}");
    }
}

#[test]
fn a_failing_post_quantum_signer_loses_that_message_alone() {
    let it = issue("hybrid:falcon-512");
    let is_broken = Arc::new(AtomicBool::new(false));
    let signer = {
        let is_broken = Arc::clone(&is_broken);
        let key = it.holder.keys.post_quantum.clone().unwrap();
        move |input: &SignerInput<'_>| match is_broken.load(Ordering::Relaxed) {
            true => Err(SignerError::failed("the bus is busy")),
            false => key.sign(input.message()).map_err(SignerError::failed),
        }
    };
    let key = raw(&it.holder.keys.signing);
    let pq_key = Key::from_signer(signer);
    let credentials = Credentials::new(&it.ticket, key, Some(pq_key), &[]).unwrap();
    let mut sender = Sender::new(credentials, SenderConfig::default()).unwrap();
    let mut receiver = Receiver::new(it.trust, Policy::requiring(Protection::PqMessage));

    let mut heard = Vec::new();
    for number in 0..3 {
        is_broken.store(number == 1, Ordering::Relaxed);
        let at = now() + Duration::from_millis(100) * number.into();
        match sender.send(&Outgoing::new(Psid::CAM, &[number]), at) {
            Ok(sent) => heard.extend(accepted(hear(&mut receiver, &sent.frames, at))),
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::Signer(SignerFailure::Failed));
                assert!(error.to_string().contains("the bus is busy"));
            }
        }
    }
    assert_eq!(
        Vec::from_iter(heard.iter().map(|it| it.payload()[0])),
        [0, 2]
    );
    let event = sender.poll_event();
    assert!(matches!(
        event,
        Some(SenderEvent::SigningFailed { lost: 1, .. })
    ));
    assert_eq!(sender.poll_event(), None);
}

#[test]
fn keys_from_bytes_decrypt_and_ecies_is_never_chosen_unasked() {
    let it = issue("partial:falcon-512");
    let keys = &it.holder.keys;
    let [ecies, kem] = [&keys.ecies, &keys.kem].map(|key| key.as_ref().unwrap().to_secret_bytes());
    let ecies = ecies.unwrap();
    let kem = kem.unwrap();
    let key = DecryptionKey::new(&it.ticket, Some(&ecies), Some(&kem)).unwrap();
    let recipient = Recipient::new(&it.ticket, &it.trust, now()).unwrap();
    let scheme = recipient.best_scheme().unwrap();
    assert_eq!(scheme.to_string(), "ml-kem-768+p256");
    let message = recipient.encrypt(scheme, b"secret").unwrap();
    assert_eq!(
        key.decrypt(&message),
        Ok(Plaintext::Unsigned(b"secret".into()))
    );

    let classical = issue("classical");
    let error = DecryptionKey::new(&classical.ticket, Some(&ecies), None).unwrap_err();
    assert!(error.to_string().contains("not the one that was certified"));
    let recipient = Recipient::new(&classical.ticket, &classical.trust, now()).unwrap();
    let error = recipient.best_scheme().unwrap_err();
    assert!(error.to_string().contains("only ecies-p256"), "{error}");
}
