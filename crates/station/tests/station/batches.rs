//! Batch paths in place of attestations.

use postroad_pki::{BatchMember, Edition, Holder, KeySpec, Keys, Profile, TestPki};
use postroad_station::batches::list_input;
use postroad_station::encryption::{Received, sign_whole, verify_whole};
use postroad_station::rejection::Gap;
use postroad_station::signing::{self, hashed_id8};
use postroad_station::{
    Credentials, Event, Outgoing, Protection, Reason, Rejection, Schedule, Sender, TrustStore,
};
use postroad_wire::Psid;
use postroad_wire::attestation::Claims;
use postroad_wire::batch::{Batch, BatchList, BatchPath};
use postroad_wire::trailer::{self, Entry, ObjectKind};

use crate::forgers::whole_object;
use crate::support::*;

const BATCHED: &str = "partial:ml-dsa-44+batch";

fn kinds(frames: &[Vec<u8>]) -> Vec<ObjectKind> {
    pieces(frames).iter().map(|it| it.object.kind).collect()
}

fn authorities(pki: &TestPki) -> Frames {
    [files_of(&pki.root), files_of(&pki.authorisation)].concat()
}

/// A ticket that only the authority's ECDSA key has signed.
fn minted(pki: &TestPki) -> Holder {
    let keys = classical_keys();
    let tbs = pki.ticket_profile.to_be_signed(&keys.public().unwrap());
    Holder {
        certificate: pki.authorisation.sign_certificate(&tbs).unwrap(),
        attestation: None,
        keys,
        chain: Vec::new(),
        supplements: Default::default(),
    }
}

fn member(ticket: &Holder) -> BatchMember {
    BatchMember {
        certificate: ticket.certificate.clone(),
        claims: Claims::new(ticket.id()),
    }
}

/// The verdict on a ticket's first message, with a path before and after it.
fn with_path(trust: &TrustStore, ticket: &Holder, path: &BatchPath) -> Verdict {
    let path = whole_object(ObjectKind::BatchPath, ticket.id().0, &path.encode());
    let message = stripped(&cam(&mut sender(ticket.credentials().unwrap()), 0)[0]);
    Listener::new(trust, Protection::PqCertificate).judge(&[&path, &message, &path], 0)
}

#[test]
fn one_short_path_protects_the_first_message_under_every_mode() {
    for (name, longest) in [(BATCHED, 280), ("hybrid:falcon-512+batch", 1190)] {
        let pki = pki(name);
        let mut tickets = [(); 3].map(|()| pki.unsealed(&pki.ticket_profile).unwrap());
        pki.seal(&mut tickets).unwrap();
        for ticket in tickets.map(|it| it.credentials().unwrap()) {
            assert_eq!(ticket.suite(), suite(name));
            assert!(ticket.round_len() <= longest, "{}", ticket.round_len());
            let frames = cam(&mut configured(ticket, |config| config.mtu = 3000), 0);
            assert!(!kinds(&frames).contains(&ObjectKind::Attestation));
            let wanted = suite(name).protection();
            assert_eq!(
                Listener::new(&trust(&pki), wanted).judge(&frames, 0),
                Ok(wanted)
            );
        }
    }
}

#[test]
fn a_message_signed_for_encryption_needs_no_batch_list() {
    for (name, protection) in [
        (BATCHED, Protection::PqCertificate),
        ("hybrid:falcon-512+batch", Protection::PqMessage),
        ("tesla:falcon-512+batch", Protection::PqCertificate),
    ] {
        let pki = pki(name);
        let ticket = pki.ticket().unwrap();
        assert!(ticket.suite().is_batched(), "{name}");
        let frame = sign_whole(ticket, &Outgoing::new(Psid::CAM, b"hello"), at(0)).expect(name);
        let trust = store(authorities(&pki));
        let delivery = verify_whole(&frame, trust, protection, Received::At(at(0))).expect(name);
        assert_eq!(delivery.payload(), b"hello");
        assert_eq!(delivery.protection(), protection, "{name}");
    }
}

#[test]
fn a_leaf_added_after_sealing_gets_nothing() {
    let pki = pki(BATCHED);
    let honest = pki.holder(&pki.ticket_profile).unwrap();
    let trust = trust(&pki);
    let real = honest.supplements.batch_path.clone().unwrap();
    assert_eq!(
        with_path(&trust, &honest, &real),
        Ok(Protection::PqCertificate)
    );

    let late = minted(&pki);
    let in_its_place = BatchPath {
        claims: Claims::new(late.id()),
        ..real.clone()
    };
    // The sibling leaf is unused, and its path is nearly known.
    let beside_it = BatchPath {
        index: real.index ^ 1,
        ..in_its_place.clone()
    };
    let shortened = BatchPath {
        index: real.index >> 1,
        siblings: real.siblings[1..].to_vec(),
        ..in_its_place.clone()
    };
    let sealer = pki.authorisation.sealer().unwrap();
    let mut resealed = sealer.seal(&[member(&late)]).unwrap().paths.remove(0);
    resealed.batch = real.batch;
    for path in [real, in_its_place, beside_it, shortened, resealed] {
        assert_eq!(with_path(&trust, &late, &path), Err(Reason::PqInvalid));
    }
}

#[test]
fn a_path_vouches_for_no_other_claims() {
    let pki = pki("hybrid:falcon-512+batch");
    let honest = pki.holder(&pki.ticket_profile).unwrap();
    let mut path = honest.supplements.batch_path.clone().unwrap();
    let own = Keys::generate(pki.ticket_keys).unwrap().public().unwrap();
    path.claims.verification_key = own.post_quantum.verification;
    assert_eq!(
        with_path(&trust(&pki), &honest, &path),
        Err(Reason::PqInvalid)
    );
}

#[test]
fn a_batch_list_counts_only_under_an_authenticated_post_quantum_key() {
    let pki = pki(BATCHED);
    let authority = &pki.authorisation;
    let forged = minted(&pki);
    let sealed = authority
        .sealer()
        .unwrap()
        .seal(&[member(&forged)])
        .unwrap();
    let signed_with = |key| {
        let signer = (authority.id(), &authority.certificate);
        let input = |algorithm| list_input(algorithm, signer, &[sealed.batch]);
        let list = BatchList {
            authority: authority.id(),
            batches: vec![sealed.batch],
            signature: signing::sign(key, input).unwrap(),
        };
        list.encode()
    };
    let own = Keys::generate(KeySpec::authority(suite(BATCHED))).unwrap();
    let real_key = authority.keys.post_quantum.as_ref().unwrap();
    let unattested = [
        root_files(&pki),
        vec![authority.certificate.as_bytes().to_vec()],
    ]
    .concat();
    let revocation = pki.root.etsi_crl(
        std::slice::from_ref(&authority.certificate),
        Edition::new(at(0), 1),
    );
    let revoked = [authorities(&pki), vec![revocation.unwrap()]].concat();
    for (files, list, reason) in [
        (
            authorities(&pki),
            signed_with(&authority.keys.signing),
            Some(Reason::Malformed),
        ),
        (
            authorities(&pki),
            signed_with(own.post_quantum.as_ref().unwrap()),
            Some(Reason::PqInvalid),
        ),
        (unattested, signed_with(real_key), Some(Reason::PqMissing)),
        (revoked, signed_with(real_key), Some(Reason::Revoked)),
        (authorities(&pki), signed_with(real_key), None),
    ] {
        let mut trust = TrustStore::new();
        let findings = trust.add_all([&list].into_iter().chain(&files).map(Vec::as_slice));
        assert_eq!(
            findings[0].result.as_ref().err().map(Rejection::reason),
            reason
        );
        assert_eq!(
            with_path(&trust, &forged, &sealed.paths[0]).is_ok(),
            reason.is_none()
        );
    }
}

#[test]
fn a_batch_serves_only_its_own_authority_and_period() {
    let pki = pki(BATCHED);
    let sealer = pki.authorisation.sealer().unwrap();
    let ticket = minted(&pki);
    let sealed = sealer.seal(&[member(&ticket)]).unwrap();
    let ended_sooner = Batch {
        end: at(1000).to_time32(),
        ..sealed.batch
    };
    let profile = Profile::authorisation_authority("Another", at(0));
    let keys = Keys::generate(KeySpec::authority(suite(BATCHED))).unwrap();
    let other = pki.root.issue_to(&profile, keys).unwrap();
    for list in [
        sealer.list(vec![ended_sooner]).unwrap(),
        other.sealer().unwrap().list(vec![sealed.batch]).unwrap(),
    ] {
        let trust = store([authorities(&pki), files_of(&other), vec![list]].concat());
        assert!(with_path(&trust, &ticket, &sealed.paths[0]).is_err());
    }
}

#[test]
fn a_listener_without_the_list_is_told_which_batch_it_lacks() {
    let pki = pki(BATCHED);
    let frames = cam(&mut sender(pki.ticket().unwrap()), 0);
    let mut listener = Listener::new(&store(authorities(&pki)), Protection::PqCertificate);
    assert_eq!(listener.judge(&frames, 0), Err(Reason::PqMissing));
    let Some(Event::Rejected(refusal)) = listener.events.last() else {
        panic!()
    };
    assert!(matches!(
        refusal.rejection,
        Rejection::Unprotected {
            gap: Gap::UnknownBatch(..),
            ..
        }
    ));
}

struct Vehicle {
    sender: Sender,
    listener: Listener,
}

fn vehicle(ticket: Credentials, trust: &TrustStore) -> Vehicle {
    Vehicle {
        sender: configured(ticket, |config| config.schedule = Schedule::Adaptive),
        listener: Listener::new(trust, Protection::Classical),
    }
}

#[test]
fn a_stale_receiver_asks_for_the_signed_attestation_and_a_current_one_never_does() {
    let pki = pki(BATCHED);
    let tickets = [(); 2].map(|()| pki.ticket().unwrap());
    for (own_trust, is_stale) in [(trust(&pki), false), (store(authorities(&pki)), true)] {
        let mut one = vehicle(tickets[0].clone(), &trust(&pki));
        let mut other = vehicle(tickets[1].clone(), &own_trust);
        let mut last = 0;
        let mut sent = Vec::new();
        for ms in (0..1000).step_by(100) {
            one.sender.listen(&mut one.listener.receiver);
            let frames = cam(&mut one.sender, ms);
            sent.extend(kinds(&frames));
            last = other.listener.hear(&frames, ms);
            other.sender.listen(&mut other.listener.receiver);
            one.listener.hear(&cam(&mut other.sender, ms + 50), ms + 50);
        }
        assert_eq!(
            other.listener.verdicts[&last],
            Ok(Protection::PqCertificate)
        );
        assert_eq!(sent.contains(&ObjectKind::Attestation), is_stale);
    }
}

#[test]
fn one_requester_draws_a_signed_attestation_every_five_seconds_at_most() {
    let pki = pki("partial:falcon-512+batch");
    let ticket = pki.ticket().unwrap();
    let mut request = Vec::new();
    trailer::append(
        &mut request,
        &[Entry::Request(&[hashed_id8(ticket.ticket()).0])],
    );
    let mut victim = vehicle(ticket, &trust(&pki));
    let mut sent = Vec::new();
    for ms in (0..20_000).step_by(100) {
        victim.listener.hear(&[&request], ms);
        victim.sender.listen(&mut victim.listener.receiver);
        sent.extend(kinds(&cam(&mut victim.sender, ms)));
    }
    let count = |kind| sent.iter().filter(|it| **it == kind).count();
    assert_eq!(
        (count(ObjectKind::Attestation), count(ObjectKind::BatchPath)),
        (4, 4)
    );
}
