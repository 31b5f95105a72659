use postroad_crypto::KemAlgorithm;
use postroad_pki::{Holder, KeySpec, Keys, TestPki};
use postroad_station::encryption::*;
use postroad_station::{
    Backend, Event, InlineExecutor, Outgoing, Policy, Receiver, Reception, Suite,
};
use postroad_wire::{Psid, encode_unsecured};

use crate::support::{now, suite, suites, trust_of, validate};

pub fn holder_for(pki: &TestPki, scheme: Scheme) -> (Holder, Recipient) {
    let (ecies, kem) = scheme.keys();
    let keys = Keys::generate(KeySpec {
        ecies,
        kem,
        ..pki.ticket_keys
    })
    .unwrap();
    let holder = pki
        .authorisation
        .issue_to(&pki.ticket_profile, keys)
        .unwrap();
    let recipient = Recipient::new(&validate(&trust_of(pki), &holder).unwrap());
    (holder, recipient)
}

fn pki() -> TestPki {
    TestPki::new(suite("partial:ml-dsa-44"), now()).unwrap()
}

#[test]
fn every_scheme_reaches_its_holder_alone_and_takes_a_reply() {
    let pki = pki();
    for scheme in Scheme::ALL {
        assert_eq!(scheme.name().to_uppercase().parse(), Ok(scheme));
        let ((holder, recipient), (other, _)) =
            (holder_for(&pki, scheme), holder_for(&pki, scheme));
        let sent = recipient.encrypt(scheme, b"question").unwrap();
        let opened = decrypt(&sent.message, holder.decryption_keys()).unwrap();
        assert_eq!(
            (&opened.plaintext[..], opened.scheme),
            (&b"question"[..], scheme)
        );
        assert_eq!(
            opened.key.as_bytes().len(),
            if scheme.is_post_quantum() { 32 } else { 16 }
        );
        assert_eq!(
            *decrypt_reply(&encrypt_reply(&opened.key, b"answer").unwrap(), &sent.key).unwrap(),
            b"answer"
        );
        let wrong_keys = DecryptionKeys {
            certificate: &holder.certificate,
            ..other.decryption_keys()
        };
        assert!(decrypt(&sent.message, wrong_keys).is_err());
    }
}

#[test]
fn any_changed_missing_or_extra_byte_fails() {
    let pki = pki();
    for scheme in [Scheme::MlKem768P256, Scheme::MlKem512, Scheme::EciesP256] {
        let (holder, recipient) = holder_for(&pki, scheme);
        let message = recipient
            .encrypt(scheme, &encode_unsecured(b"secret"))
            .unwrap()
            .message;
        let fails = |bytes: &[u8]| decrypt(bytes, holder.decryption_keys()).is_err();
        for at in 0..message.len() {
            let mut changed = message.clone();
            changed[at] ^= 1;
            // The standard's ECIES uses only x, so the sign of its ephemeral point changes nothing.
            const SIGN_OF_ECIES_POINT: usize = 14;
            assert_eq!(
                fails(&changed),
                (scheme, at) != (Scheme::EciesP256, SIGN_OF_ECIES_POINT),
                "{scheme}, byte {at}"
            );
            assert!(fails(&message[..at]));
        }
        assert!(fails(&[&message[..], &[0]].concat()));
    }
}

/// The derivation as docs/encryption.md gives it, from the bytes of a message.
#[test]
fn the_hybrid_key_is_the_documented_hash() {
    use sha3::{Digest, Sha3_256};
    let (holder, recipient) = holder_for(&pki(), Scheme::MlKem768P256);
    let sent = recipient.encrypt(Scheme::MlKem768P256, b"").unwrap();
    assert_eq!(
        (&sent.message[..5], &sent.message[13..17]),
        (&[3, 0x82, 1, 1, 0x82][..], &[0xb0, 0x82, 0x04, 0x61][..])
    );
    let (ciphertext, point) = sent.message[17..17 + 1121].split_at(1088);
    let (kem, ecdh) = (holder.keys.kem.unwrap(), holder.keys.ecies.unwrap());
    let ephemeral = postroad_crypto::KemPublicKey::new(KemAlgorithm::EciesP256, point).unwrap();
    let input = [
        &kem.decapsulate(ciphertext).unwrap()[..],
        &ecdh.agree(&ephemeral).unwrap(),
        ciphertext,
        point,
        kem.public_key().bytes(),
        ecdh.public_key().bytes(),
        &postroad_crypto::hash::sha512(&[holder.certificate.canonical()]),
        b"postroad encryption\x30",
    ];
    assert_eq!(sent.key.as_bytes(), &Sha3_256::digest(input.concat())[..]);
}

#[test]
fn a_kem_key_counts_only_under_post_quantum_signatures_all_the_way() {
    let pki = pki();
    let (holder, _) = holder_for(&pki, Scheme::MlKem768P256);
    let mut ecdsa_only = postroad_station::TrustStore::new();
    for authority in [&pki.root, &pki.authorisation] {
        ecdsa_only
            .add_certificate(authority.certificate.clone())
            .unwrap();
    }
    assert!(validate(&ecdsa_only, &holder).is_err());
    let stripped = Holder {
        attestation: None,
        ..holder
    };
    let recipient = Recipient::new(&validate(&trust_of(&pki), &stripped).unwrap());
    assert_eq!(
        recipient.encrypt(Scheme::default(), b"").unwrap_err(),
        EncryptError::NoKemKey(KemAlgorithm::MlKem768)
    );
}

#[test]
fn a_signed_message_keeps_its_protection_inside_the_ciphertext() {
    for suite in suites() {
        let pki = TestPki::new(suite, now()).unwrap();
        let scheme = if suite == Suite::CLASSICAL {
            Scheme::EciesP256
        } else {
            Scheme::default()
        };
        let (holder, recipient) = holder_for(&pki, scheme);
        let payload = [7; 5000];
        let signed = sign_whole(
            pki.ticket().unwrap(),
            &Outgoing::new(Psid::CAM, &payload),
            now(),
        )
        .unwrap();
        let opened = decrypt(
            &recipient.encrypt(scheme, &signed).unwrap().message,
            holder.decryption_keys(),
        )
        .unwrap();

        let mut receiver = Receiver::new(trust_of(&pki), Policy::requiring(suite.protection()));
        receiver.receive(&opened.plaintext, Reception::tagged(0), now());
        InlineExecutor::new(Backend::Library).run(&mut receiver, now());
        let mut events = std::iter::from_fn(|| receiver.poll_event());
        assert!(
            events.any(|event| matches!(event, Event::Accepted(it) if it.payload() == payload)),
            "{suite}"
        );
    }
}

#[test]
fn a_payload_that_leaves_no_room_for_its_attestation_is_refused() {
    let outgoing = Outgoing::new(Psid::CAM, &[0; 64_000]);
    assert_eq!(
        sign_whole(pki().ticket().unwrap(), &outgoing, now()),
        Err(WholeError::TooLong(64_000))
    );
}
