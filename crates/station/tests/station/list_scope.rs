//! Whom a list can reach, and whose lists count.

use postroad_pki::{Edition, Holder, Profile, TestPki, revoked_hashes};
use postroad_station::{Protection, Reason, Suite, TrustStore};
use postroad_wire::lists::{HashCrl, List, TrustCommand, TrustEntry, TrustList, TrustListKind};
use postroad_wire::{HashedId3, HashedId8, Psid, PsidSsp, Ssp};

use crate::lists::{add, edition, manager, root_entry};
use crate::support::*;

const ACCEPTED: Verdict = Ok(Protection::Classical);
const REVOKED: Verdict = Err(Reason::Revoked);

/// Signs hash-based lists of one series, in its issuer's name or in its own.
fn list_signer(issuer: &Holder, is_craca: bool, series: u8) -> Holder {
    let ssp = Ssp::Opaque(vec![0, 1, u8::from(!is_craca), 1, 1, 0, series]);
    let profile = Profile {
        app_permissions: vec![PsidSsp {
            psid: Psid::IEEE_CRL,
            ssp: Some(ssp),
        }],
        ..Profile::ticket(at(0))
    };
    issuer.issue_to(&profile, classical_keys()).unwrap()
}

fn hash_crl(craca: HashedId8, series: u16, revoked: &Holder) -> HashCrl {
    HashCrl {
        series,
        craca,
        issue_date: at(0).to_time32(),
        next_crl: at(9000).to_time32(),
        priority: None,
        is_full: true,
        serial: 1,
        entries: revoked_hashes(&revoked.certificate).collect(),
    }
}

fn signed(signer: &Holder, list: HashCrl) -> Vec<u8> {
    signer.sign_list(&List::HashCrl(list), at(0)).unwrap()
}

fn ticket_in_series(pki: &TestPki, craca: HashedId3, series: u16) -> Holder {
    changed_ticket(pki, |tbs| (tbs.craca_id, tbs.crl_series) = (craca, series))
}

fn verdict(trust: &TrustStore, ticket: &Holder) -> Verdict {
    settled_verdict(trust, Protection::Classical, ticket.credentials().unwrap())
}

#[test]
fn a_list_reaches_only_certificates_of_its_craca_and_series() {
    let pki = pki("classical");
    let root = pki.root.id();
    let other = HashedId3([1, 2, 3]);
    let signer = list_signer(&pki.root, false, 7);
    for (craca, series, expected) in [
        (root.into(), 7, REVOKED),
        (root.into(), 3, ACCEPTED),
        (other, 7, ACCEPTED),
        (HashedId3::default(), 0, ACCEPTED),
    ] {
        let mut trust = trust(&pki);
        let ticket = ticket_in_series(&pki, craca, series);
        assert_eq!(
            add(&mut trust, &signed(&signer, hash_crl(root, 7, &ticket))),
            ACCEPTED
        );
        assert_eq!(
            verdict(&trust, &ticket),
            expected,
            "{craca}, series {series}"
        );
    }
}

#[test]
fn a_list_beyond_its_signers_ssp_or_without_a_later_next_date_is_refused() {
    let pki = pki("classical");
    let root = pki.root.id();
    let ticket = ticket_in_series(&pki, root.into(), 7);
    let list = hash_crl(root, 7, &ticket);
    let due_at_once = HashCrl {
        next_crl: list.issue_date,
        ..list.clone()
    };
    for (signer, list, reason) in [
        (
            list_signer(&pki.root, false, 8),
            list.clone(),
            Reason::NotPermitted,
        ),
        (
            list_signer(&pki.root, true, 7),
            list.clone(),
            Reason::NotPermitted,
        ),
        (
            pki.authorisation.clone(),
            hash_crl(root, 0, &ticket),
            Reason::NotPermitted,
        ),
        (
            list_signer(&pki.root, false, 7),
            due_at_once,
            Reason::Malformed,
        ),
    ] {
        let mut trust = trust(&pki);
        assert_eq!(add(&mut trust, &signed(&signer, list)), Err(reason));
        assert_eq!(verdict(&trust, &ticket), ACCEPTED);
    }
}

#[test]
fn no_list_revokes_upwards() {
    let pki = pki("classical");
    let delegate = list_signer(&pki.root, false, 0);
    let lists = [
        signed(&delegate, hash_crl(pki.root.id(), 0, &pki.root)),
        signed(
            &pki.authorisation,
            hash_crl(pki.authorisation.id(), 0, &pki.root),
        ),
    ];
    for list in lists {
        let mut trust = trust(&pki);
        assert_eq!(add(&mut trust, &list), ACCEPTED);
        assert_eq!(
            verdict(&trust, &pki.holder(&pki.ticket_profile).unwrap()),
            ACCEPTED
        );
    }
}

#[test]
fn a_revoked_signers_list_does_not_count_whichever_comes_first() {
    let pki = pki("classical");
    let delegate = list_signer(&pki.root, false, 7);
    let ticket = ticket_in_series(&pki, pki.root.id().into(), 7);
    let backdated = signed(&delegate, hash_crl(pki.root.id(), 7, &ticket));
    let revocation = pki
        .root
        .etsi_crl(&[delegate.certificate], edition(5))
        .unwrap();

    let mut together = trust(&pki);
    let findings = together.add_all([&backdated[..], &revocation]);
    assert_eq!(
        findings[0].result.as_ref().unwrap_err().reason(),
        Reason::Revoked
    );
    assert_eq!(verdict(&together, &ticket), ACCEPTED);

    let mut in_turn = trust(&pki);
    add(&mut in_turn, &backdated).unwrap();
    assert_eq!(verdict(&in_turn, &ticket), REVOKED);
    add(&mut in_turn, &revocation).unwrap();
    assert_eq!(verdict(&in_turn, &ticket), ACCEPTED);
}

#[test]
fn revoking_an_authority_covers_every_signing_of_it() {
    for name in ["classical", "partial:falcon-512", "inline:falcon-512"] {
        let mut pki = pki(name);
        let mut trust = trust(&pki);
        // As the first release wrote it: with the HashedId8 of one signing, and nothing else.
        let list = postroad_wire::lists::EtsiCrl {
            this_update: at(0).to_time32(),
            next_update: at(9000).to_time32(),
            entries: vec![pki.authorisation.id()],
        };
        add(
            &mut trust,
            &pki.root.sign_list(&List::EtsiCrl(list), at(0)).unwrap(),
        )
        .unwrap();

        pki.authorisation.certificate = pki
            .root
            .sign_certificate(pki.authorisation.certificate.tbs())
            .unwrap();
        let ticket = pki.holder(&pki.ticket_profile).unwrap();
        let frame = signed_with_chain(&ticket, &pki.authorisation, 0);
        assert_eq!(
            Listener::new(&trust, Protection::Classical).judge(&[frame], 0),
            REVOKED,
            "{name}"
        );
    }
}

#[test]
fn deleting_a_list_manager_withdraws_its_roots() {
    let pki = pki("classical");
    let ((first, files), (second, _)) = (manager(Suite::CLASSICAL), manager(Suite::CLASSICAL));
    let entry = || TrustEntry::Manager {
        certificate: second.certificate.clone(),
        successor_to: None,
        access_point: String::new(),
    };
    let lists = vec![
        first.trust_list(vec![entry()], edition(1)).unwrap(),
        second
            .trust_list(vec![entry(), root_entry(&pki)], edition(9))
            .unwrap(),
        pki.authorisation.certificate.as_bytes().to_vec(),
    ];
    let delta = TrustList {
        kind: TrustListKind::Manager,
        next_update: at(9000).to_time32(),
        is_full: false,
        sequence: 2,
        commands: vec![TrustCommand::DeleteCertificate(second.id())],
    };
    let ticket = pki.holder(&pki.ticket_profile).unwrap();
    for deletion in [
        first.sign_list(&List::Trust(delta), at(2000)),
        first.trust_list(Vec::new(), edition(2)),
    ] {
        let mut trust = store([&files[..], &lists].concat());
        assert_eq!(verdict(&trust, &ticket), ACCEPTED);
        add(&mut trust, &deletion.unwrap()).unwrap();
        assert_eq!(verdict(&trust, &ticket), Err(Reason::UntrustedRoot));
    }
}

#[test]
fn a_list_from_before_the_keys_were_known_counts_as_its_signatures_then_show() {
    let pki = pki("partial:falcon-512");
    let attested = pki.holder(&pki.ticket_profile).unwrap();
    let unattested = pki.classical_ticket().unwrap();
    let named = [attested.certificate.clone(), unattested.ticket().clone()];
    let co_signed = pki
        .authorisation
        .hash_crl(&named, Edition::new(at(0), 1))
        .unwrap();
    let (attestations, certificates): (Vec<_>, Vec<_>) = pki
        .trust_files()
        .into_iter()
        .partition(|(name, _)| name.ends_with(".att"));

    for (list, of_attested) in [
        (stripped(&co_signed), Ok(Protection::PqCertificate)),
        (co_signed, REVOKED),
    ] {
        let mut trust = store(certificates.iter().map(|file| file.1.clone()).chain([list]));
        assert_eq!(verdict(&trust, &attested), REVOKED);
        trust.add_all(attestations.iter().map(|file| &file.1[..]));
        assert_eq!(verdict(&trust, &attested), of_attested);
        assert_eq!(
            settled_verdict(&trust, Protection::Classical, unattested.clone()),
            REVOKED
        );
    }
}
