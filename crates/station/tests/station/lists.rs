use postroad_crypto::SignatureAlgorithm;
use postroad_crypto::ecdsa::negate_s;
use postroad_pki::{Edition, Holder, KeySpec, Keys, Profile, TestPki};
use postroad_station::{Protection, Reason, Reception, Suite, TrustStore};
use postroad_wire::Certificate;
use postroad_wire::lists::{List, TrustCommand, TrustEntry, TrustList, TrustListKind};

use crate::forgers::broken;
use crate::support::*;

pub fn edition(sequence: u32) -> Edition {
    Edition::new(at(u64::from(sequence) * 1000), sequence)
}

pub fn add(trust: &mut TrustStore, bytes: &[u8]) -> Verdict {
    trust
        .add_all([bytes])
        .remove(0)
        .result
        .map_err(|rejection| rejection.reason())
}

pub fn manager(suite: Suite) -> (Holder, Frames) {
    let keys = Keys::generate(KeySpec::authority(suite)).unwrap();
    let manager = Holder::self_signed(
        suite.mode(),
        &Profile::trust_list_manager("TLM", at(0)),
        keys,
    )
    .unwrap();
    let files = files_of(&manager);
    (manager, files)
}

pub fn root_entry(pki: &TestPki) -> TrustEntry {
    TrustEntry::Root {
        certificate: pki.root.certificate.clone(),
        successor_to: None,
    }
}

#[test]
fn both_kinds_of_revocation_list_work_in_every_mode() {
    for name in [
        "classical",
        "partial:falcon-512",
        "hybrid:ml-dsa-44",
        "inline:falcon-512",
        "pure:ml-dsa-44",
    ] {
        let pki = pki(name);
        let ticket = pki.ticket().unwrap();
        let other = pki.ticket().unwrap();
        let verdicts = |list: Vec<u8>| {
            let mut trust = trust(&pki);
            let worth = if name == "classical" {
                Protection::Classical
            } else {
                Protection::PqMessage
            };
            assert_eq!(add(&mut trust, &list), Ok(worth), "{name}");
            [&ticket, &other]
                .map(|ticket| settled_verdict(&trust, Protection::Classical, ticket.clone()))
        };
        let revoked = Err(Reason::Revoked);
        let accepted = Ok(suite(name).protection());
        assert_eq!(
            verdicts(
                pki.authorisation
                    .hash_crl(&[ticket.ticket().clone()], edition(1))
                    .unwrap()
            ),
            [revoked, accepted]
        );
        assert_eq!(
            verdicts(
                pki.root
                    .etsi_crl(
                        std::slice::from_ref(&pki.authorisation.certificate),
                        edition(1)
                    )
                    .unwrap()
            ),
            [revoked; 2]
        );
    }
}

#[test]
fn one_root_cannot_revoke_anothers_authority() {
    let ours = pki("classical");
    let theirs = pki("classical");
    let list = theirs
        .root
        .etsi_crl(
            std::slice::from_ref(&ours.authorisation.certificate),
            edition(1),
        )
        .unwrap();
    let trust = store(
        [
            root_files(&theirs),
            vec![list],
            ours.trust_files().into_iter().map(|file| file.1).collect(),
        ]
        .concat(),
    );
    assert_eq!(
        settled_verdict(&trust, Protection::Classical, ours.ticket().unwrap()),
        Ok(Protection::Classical)
    );
}

#[test]
fn a_new_ecdsa_signature_does_not_escape_revocation() {
    for name in ["classical", "inline:falcon-512"] {
        let pki = pki(name);
        let ticket = pki.holder(&pki.ticket_profile).unwrap();
        let mut trust = trust(&pki);
        add(
            &mut trust,
            &pki.authorisation
                .hash_crl(std::slice::from_ref(&ticket.certificate), edition(1))
                .unwrap(),
        )
        .unwrap();

        let (_, s) = ticket.certificate.signature().unwrap().r_and_s().unwrap();
        let negated = ticket
            .certificate
            .canonical_with_s(&negate_s(SignatureAlgorithm::EcdsaP256, s).unwrap());
        let mut disguises = vec![Certificate::decode(&negated.unwrap()).unwrap()];
        if name != "classical" {
            disguises.push(
                pki.authorisation
                    .sign_certificate(ticket.certificate.tbs())
                    .unwrap(),
            );
        }
        for certificate in disguises {
            assert_ne!(certificate, ticket.certificate);
            let disguised = Holder {
                certificate,
                ..ticket.clone()
            }
            .credentials()
            .unwrap();
            assert_eq!(
                settled_verdict(&trust, Protection::Classical, disguised),
                Err(Reason::Revoked),
                "{name}"
            );
        }
    }
}

#[test]
fn an_issuer_with_a_post_quantum_key_cannot_list_with_ecdsa_alone() {
    let pki = pki("hybrid:falcon-512");
    let (manager, manager_files) = manager(suite("hybrid:falcon-512"));
    let authority = [pki.authorisation.certificate.clone()];
    let stranger = crate::support::pki("inline:falcon-512");
    let lists = |root: &Holder, manager: &Holder| {
        [
            root.etsi_crl(&authority, edition(1)).unwrap(),
            root.hash_crl(&authority, edition(1)).unwrap(),
            manager
                .trust_list(vec![root_entry(&stranger)], edition(1))
                .unwrap(),
        ]
    };
    let ecdsa_only = lists(&pki.root, &manager).map(|list| (stripped(&list), Reason::PqMissing));
    let forged = lists(&broken(&pki.root), &broken(&manager)).map(|list| (list, Reason::PqInvalid));
    for (list, reason) in ecdsa_only.into_iter().chain(forged) {
        // The list comes first, so that it could be judged before the attestations are known.
        let ours = pki
            .trust_files()
            .into_iter()
            .chain(stranger.trust_files().into_iter().skip(1))
            .map(|file| file.1);
        let files: Frames = [list]
            .into_iter()
            .chain(ours)
            .chain(manager_files.clone())
            .collect();
        let mut trust = TrustStore::new();
        let finding = trust.add_all(files.iter().map(Vec::as_slice)).remove(0);
        assert_eq!(finding.result.unwrap_err().reason(), reason);
        assert_eq!(
            settled_verdict(&trust, Protection::PqMessage, pki.ticket().unwrap()),
            Ok(Protection::PqMessage)
        );
        assert!(
            settled_verdict(&trust, Protection::Classical, stranger.ticket().unwrap()).is_err()
        );
    }
}

#[test]
fn a_root_is_worth_no_more_than_the_list_that_names_it() {
    let pki = pki("pure:falcon-512");
    for (name, protection) in [
        ("classical", Protection::Classical),
        ("hybrid:ml-dsa-44", Protection::PqMessage),
    ] {
        let (manager, mut files) = manager(suite(name));
        let authority = TrustEntry::AuthorisationAuthority {
            certificate: pki.authorisation.certificate.clone(),
            access_point: String::new(),
        };
        files.push(pki.root.trust_list(vec![authority], edition(0)).unwrap());
        files.push(
            manager
                .trust_list(vec![root_entry(&pki)], edition(1))
                .unwrap(),
        );
        assert_eq!(
            settled_verdict(&store(files), Protection::Classical, pki.ticket().unwrap()),
            Ok(protection)
        );
    }
}

#[test]
fn a_root_cannot_make_another_an_anchor() {
    let ours = pki("classical");
    let theirs = pki("classical");
    let commands = vec![TrustCommand::Add(root_entry(&theirs))];
    let list = TrustList {
        kind: TrustListKind::Manager,
        next_update: at(9000).to_time32(),
        is_full: true,
        sequence: 1,
        commands,
    };
    let list = ours.root.sign_list(&List::Trust(list), at(0)).unwrap();
    assert_eq!(add(&mut trust(&ours), &list), Err(Reason::NotPermitted));
}

#[test]
fn lists_never_go_back() {
    let pki = pki("classical");
    let (manager, files) = manager(Suite::CLASSICAL);
    let older = manager
        .trust_list(vec![root_entry(&pki)], edition(255))
        .unwrap();
    let newer = manager.trust_list(Vec::new(), edition(256)).unwrap();
    let with = |lists: &[&Vec<u8>]| {
        let mut trust = store(files.iter().chain(lists.iter().copied()).cloned());
        trust.learn(pki.authorisation.certificate.clone());
        trust
    };
    let verdict =
        |trust: &TrustStore| settled_verdict(trust, Protection::Classical, pki.ticket().unwrap());
    assert_eq!(verdict(&with(&[&older])), Ok(Protection::Classical));
    assert_eq!(
        verdict(&with(&[&newer, &older])),
        Err(Reason::UntrustedRoot)
    );
    assert_eq!(add(&mut with(&[&newer]), &older), Err(Reason::Stale));
    assert!(
        Listener::new(&with(&[&newer]), Protection::Classical)
            .receiver
            .set_trust(&with(&[&older]))
            .is_err()
    );
}

#[test]
fn a_change_of_trust_reaches_cached_chains_and_messages_in_the_executor() {
    let pki = pki("hybrid:falcon-512");
    let mut revoking = trust(&pki);
    add(
        &mut revoking,
        &pki.root
            .etsi_crl(
                std::slice::from_ref(&pki.authorisation.certificate),
                edition(0),
            )
            .unwrap(),
    )
    .unwrap();
    let kept = Ok(Protection::PqMessage);
    let emptied = Err(Reason::UntrustedRoot);
    for (new, verdict) in [
        (trust(&pki), kept),
        (revoking, Err(Reason::Revoked)),
        (TrustStore::new(), emptied),
    ] {
        let mut sender = sender(pki.ticket().unwrap());
        let mut listener = Listener::new(&trust(&pki), Protection::PqMessage);
        (0..3).for_each(|n| _ = listener.hear(&cam(&mut sender, n * 100), n * 100));
        listener
            .receiver
            .receive(&cam(&mut sender, 300)[0], Reception::tagged(99), at(300));
        listener.receiver.set_trust(&new).unwrap();
        listener.work(300);
        assert_eq!(listener.verdicts[&99], verdict);
    }
}
