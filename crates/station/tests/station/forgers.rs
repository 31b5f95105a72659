//! The forger holds every ECDSA private key of the chain, and no post-quantum one.

use postroad_crypto::hash::sha256;
use postroad_pki::{Holder, KeySpec, Keys, Profile, TestPki};
use postroad_station::signing::{hashed_id8, message_id};
use postroad_station::{Certified, Credentials, Outgoing, Protection, Reason, TrustStore};
use postroad_wire::attestation::{Attestation, Claims};
use postroad_wire::trailer::{ObjectKind, ObjectName, Piece, Split};
use postroad_wire::{Certificate, Ieee1609Dot2Data, Psid};

use crate::support::*;

const HYBRID: &str = "hybrid:falcon-512";

/// The holder as the forger has it: the real ECDSA key, and a post-quantum key of its own.
pub fn broken(holder: &Holder) -> Holder {
    let own = Keys::generate(KeySpec::authority(suite(HYBRID)))
        .unwrap()
        .post_quantum;
    Holder {
        keys: Keys {
            post_quantum: own,
            ..holder.keys.clone()
        },
        ..holder.clone()
    }
}

pub fn whole_object(kind: ObjectKind, subject: [u8; 8], data: &[u8]) -> Vec<u8> {
    let check = sha256(&[data])[..3].try_into().unwrap();
    let len = data.len() as u16;
    let object = ObjectName {
        kind,
        subject,
        check,
        len,
        split: Split::Plain,
        piece_len: len,
    };
    continuation(Piece {
        object,
        index: 0,
        data,
    })
}

pub fn over_the_air(subject: &Certificate, attestation: &Attestation) -> Vec<u8> {
    whole_object(
        ObjectKind::Attestation,
        hashed_id8(subject).0,
        attestation.as_bytes(),
    )
}

/// Sends a first message with all the evidence at once, before it and after it.
fn attempt(trust: &TrustStore, ticket: Credentials, evidence: &[Vec<u8>]) -> Verdict {
    let message = cam(&mut configured(ticket, |config| config.mtu = 20_000), 0);
    Listener::new(trust, Protection::PqMessage).judge(&[evidence, &message, evidence].concat(), 0)
}

fn without_post_quantum_parts(ticket: &Credentials) -> Credentials {
    let certified = Certified {
        certificate: ticket.ticket().clone(),
        attestation: None,
    };
    Credentials::new(certified, ticket.key().clone(), None, Vec::new()).unwrap()
}

#[test]
fn the_honest_holder_gets_through_where_the_attempts_below_fail() {
    let pki = pki(HYBRID);
    assert_eq!(
        attempt(&trust(&pki), pki.ticket().unwrap(), &[]),
        Ok(Protection::PqMessage)
    );
}

#[test]
fn a_message_without_its_trailer_gets_nowhere_and_does_not_shut_out_the_original() {
    let pki = pki("hybrid:ml-dsa-44");
    for require in Protection::ALL {
        let mut sender = sender(pki.ticket().unwrap());
        let mut listener = Listener::new(&trust(&pki), require);
        (0..4).for_each(|n| _ = listener.hear(&cam(&mut sender, n * 100), n * 100));

        let alone = if require == Protection::PqMessage {
            Err(Reason::PqMissing)
        } else {
            Ok(Protection::PqCertificate)
        };
        assert_eq!(
            listener.judge(&[stripped(&cam(&mut sender, 400)[0])], 400),
            alone
        );

        // The original follows while the copy still waits, and after it has given up.
        for (ms, delay) in [(500, 10), (1000, 500)] {
            let frames = cam(&mut sender, ms);
            let before = listener.deliveries();
            let copy = listener.hear(&[stripped(&frames[0])], ms);
            let original = listener.hear(&frames, ms + delay);
            let verdicts = [copy, original].map(|tag| listener.verdicts.get(&tag).copied());
            assert!(
                verdicts.contains(&Some(Ok(Protection::PqMessage))),
                "{require}: {verdicts:?}"
            );
            assert_eq!(listener.deliveries(), before + 1);
        }
    }
}

#[test]
fn a_copy_with_an_altered_piece_does_not_shut_out_the_original() {
    let pki = pki("hybrid:ml-dsa-44");
    let mut sender = sender(pki.ticket().unwrap());
    let mut listener = Listener::new(&trust(&pki), Protection::PqMessage);
    (0..4).for_each(|n| _ = listener.hear(&cam(&mut sender, n * 100), n * 100));
    let frames = cam(&mut sender, 400);
    let mut altered = frames[0].clone();
    *altered.last_mut().unwrap() ^= 1;
    assert_eq!(
        listener.hear(&[altered], 400) + 1,
        listener.hear(&frames, 401)
    );
    assert_eq!(listener.deliveries(), 5);
}

#[test]
fn a_broken_ticket_key_forges_only_up_to_pq_certificate() {
    let pki = pki(HYBRID);
    let ticket = pki.ticket().unwrap();
    let evidence = over_the_air(ticket.ticket(), ticket.attestation().unwrap());
    let forged = cam(&mut sender(without_post_quantum_parts(&ticket)), 0).remove(0);
    for (require, verdict) in [
        (Protection::PqCertificate, Ok(Protection::PqCertificate)),
        (Protection::PqMessage, Err(Reason::PqMissing)),
    ] {
        assert_eq!(
            Listener::new(&trust(&pki), require).judge(&[&forged, &evidence], 0),
            verdict
        );
    }
}

#[test]
fn a_co_signature_cannot_be_moved_to_another_message() {
    let pki = pki(HYBRID);
    let ticket = pki.ticket().unwrap();
    let genuine = cam(&mut sender(ticket.clone()), 0);
    let co_signature = pieces(&genuine)
        .into_iter()
        .find(|piece| piece.object.kind == ObjectKind::CoSignature)
        .unwrap();

    let outgoing = Outgoing::new(Psid::CAM, b"emergency braking");
    let forged = sender(without_post_quantum_parts(&ticket))
        .send(&outgoing, at(0))
        .unwrap()
        .frames
        .remove(0);
    let (data, _) = Ieee1609Dot2Data::decode(&forged).unwrap();
    let subject = message_id(data.signed().unwrap().tbs_data, ticket.ticket())[..8]
        .try_into()
        .unwrap();
    let frames = [
        over_the_air(ticket.ticket(), ticket.attestation().unwrap()),
        forged.clone(),
        whole_object(ObjectKind::CoSignature, subject, co_signature.data),
    ];
    assert_eq!(
        Listener::new(&trust(&pki), Protection::PqMessage).judge(&frames, 0),
        Err(Reason::PqInvalid)
    );
}

#[test]
fn an_attestation_cannot_be_moved_to_another_ticket() {
    // An insider: the forger's own genuine ticket, and a second one minted with more permissions.
    let pki = pki(HYBRID);
    let genuine = pki.holder(&pki.ticket_profile).unwrap();
    let attestation = genuine.attestation.clone().unwrap();
    let mut tbs = genuine.certificate.tbs().clone();
    tbs.app_permissions
        .push(postroad_pki::default_permission(Psid(137)));
    let minted = broken(&pki.authorisation).sign_certificate(&tbs).unwrap();

    let claims = Claims {
        subject: hashed_id8(&minted),
        ..attestation.claims().clone()
    };
    let renamed = Attestation::assemble(&claims, attestation.signature()).unwrap();
    let evidence = [over_the_air(&minted, &attestation)];
    let forged = Holder {
        certificate: minted,
        attestation: Some(renamed),
        ..genuine
    };
    assert_eq!(
        attempt(&trust(&pki), forged.credentials().unwrap(), &evidence),
        Err(Reason::PqInvalid)
    );
}

#[test]
fn a_minted_ticket_has_no_valid_attestation() {
    for (name, reason) in [
        (HYBRID, Reason::PqInvalid),
        ("inline:falcon-512", Reason::PqInvalid),
    ] {
        let mut pki = pki(name);
        let trust = trust(&pki);
        pki.authorisation = broken(&pki.authorisation);
        assert_eq!(
            settled_verdict(&trust, Protection::PqCertificate, pki.ticket().unwrap()),
            Err(reason)
        );
        assert_eq!(
            settled_verdict(&trust, Protection::Classical, pki.ticket().unwrap()),
            Ok(Protection::Classical)
        );
    }
}

#[test]
fn a_pure_ticket_under_an_ecdsa_signature_is_only_classical() {
    for name in ["classical", HYBRID] {
        let pki = pki(name);
        let keys = Keys::generate(KeySpec::ticket(suite("pure:ml-dsa-44"))).unwrap();
        let certificate = pki
            .authorisation
            .sign_certificate(&pki.ticket_profile.to_be_signed(&keys.public().unwrap()))
            .unwrap();
        let ticket = Holder {
            certificate,
            attestation: None,
            keys,
            chain: Vec::new(),
            supplements: Default::default(),
        }
        .credentials()
        .unwrap();
        assert_eq!(
            attempt(&trust(&pki), ticket.clone(), &[]),
            Err(Reason::PqMissing)
        );
        assert_eq!(
            settled_verdict(&trust(&pki), Protection::Classical, ticket),
            Ok(Protection::Classical)
        );
    }
}

/// A whole hierarchy below the broken root, and a store that has heard of its authority.
fn forged_hierarchy(genuine: &TestPki, trusted: Frames) -> (TestPki, TrustStore) {
    let mut forged = pki(HYBRID);
    forged.root = broken(&genuine.root);
    let profile = Profile::authorisation_authority("forged", at(0));
    forged.authorisation = forged
        .root
        .issue_to(&profile, forged.authorisation.keys)
        .unwrap();
    let mut trust = store(trusted);
    trust.learn(forged.authorisation.certificate.clone());
    (forged, trust)
}

#[test]
fn a_forged_authority_with_its_own_post_quantum_key_counts_for_nothing() {
    for name in [HYBRID, "inline:falcon-512"] {
        let genuine = pki(name);
        let (forged, trust) = forged_hierarchy(&genuine, root_files(&genuine));
        let authority = &forged.authorisation;
        let evidence: Frames = authority
            .attestation
            .iter()
            .map(|a| over_the_air(&authority.certificate, a))
            .collect();
        assert_eq!(
            attempt(&trust, forged.ticket().unwrap(), &evidence),
            Err(Reason::PqInvalid),
            "{name}"
        );
    }
}

#[test]
fn a_root_attestation_from_the_air_counts_for_nothing() {
    let genuine = pki(HYBRID);
    let bare_root = vec![genuine.root.certificate.as_bytes().to_vec()];
    for (trusted, reason) in [
        (bare_root, Reason::PqMissing),
        (root_files(&genuine), Reason::PqInvalid),
    ] {
        let (forged, trust) = forged_hierarchy(&genuine, trusted);
        let root = &forged.root;
        let authority = &forged.authorisation;
        let key =
            postroad_station::key::wire_key(root.keys.post_quantum.as_ref().unwrap().public_key());
        let claims = Claims {
            verification_key: key,
            ..Claims::new(root.id())
        };
        let evidence = [
            over_the_air(
                &root.certificate,
                &root.attest(&root.certificate, &claims).unwrap(),
            ),
            over_the_air(
                &authority.certificate,
                authority.attestation.as_ref().unwrap(),
            ),
        ];
        assert_eq!(
            attempt(&trust, forged.ticket().unwrap(), &evidence),
            Err(reason)
        );
    }
}

#[test]
fn no_changed_byte_is_accepted_at_the_level_that_it_protects() {
    for name in [
        "classical",
        "partial:falcon-512",
        HYBRID,
        "inline:falcon-512",
        "pure:falcon-512",
    ] {
        let pki = pki(name);
        let trust = trust(&pki);
        let ticket = pki.ticket().unwrap();
        let level = ticket.suite().protection();
        let frame = cam(&mut configured(ticket, |config| config.mtu = 6000), 0).remove(0);
        assert_eq!(Listener::new(&trust, level).judge(&[&frame], 0), Ok(level));

        let place = |part: &[u8]| part.as_ptr().addr() - frame.as_ptr().addr();
        let frames = std::slice::from_ref(&frame);
        let mut parts = vec![Ieee1609Dot2Data::decode(&frame).unwrap().0.bytes];
        parts.extend(pieces(frames).iter().map(|piece| piece.data));
        for at in parts
            .into_iter()
            .flat_map(|part| place(part)..place(part) + part.len())
        {
            let mut changed = frame.clone();
            changed[at] ^= 0x10;
            assert!(
                Listener::new(&trust, level).judge(&[changed], 0).is_err(),
                "{name}: byte {at}"
            );
        }
    }
}
