use postroad_pki::{Edition, Holder, KeySpec, Keys, Profile, TestPki};
use postroad_station::{Protection, Reason, Suite, TrustStore};
use postroad_wire::Ieee1609Dot2Data;
use postroad_wire::lists::TrustEntry;

use crate::support::{now, suite, suites, trust_of, validate};

fn add(trust: &mut TrustStore, item: &[u8]) -> Result<Protection, Reason> {
    trust
        .add_all([item])
        .remove(0)
        .result
        .map_err(|rejection| rejection.reason())
}

#[test]
fn both_kinds_of_revocation_list_revoke_under_every_mode() {
    for suite in suites() {
        let pki = TestPki::new(suite, now()).unwrap();
        let (mut trust, edition) = (trust_of(&pki), Edition::new(now(), 1));
        let [revoked, spared] = [(); 2].map(|()| pki.holder(&pki.ticket_profile).unwrap());
        let worth = Ok(if suite == Suite::CLASSICAL {
            Protection::Classical
        } else {
            Protection::PqMessage
        });

        let list = pki
            .authorisation
            .hash_crl(std::slice::from_ref(&revoked.certificate), edition)
            .unwrap();
        assert_eq!(add(&mut trust, &list), worth, "{suite}");
        assert_eq!(validate(&trust, &revoked).err(), Some(Reason::Revoked));
        assert_eq!(
            validate(&trust, &spared).unwrap().protection(),
            suite.protection()
        );

        let list = pki
            .root
            .etsi_crl(
                std::slice::from_ref(&pki.authorisation.certificate),
                edition,
            )
            .unwrap();
        assert_eq!(add(&mut trust, &list), worth, "{suite}");
        assert_eq!(validate(&trust, &spared).err(), Some(Reason::Revoked));
    }
}

#[test]
fn a_list_without_its_co_signature_is_a_standard_one_that_is_refused() {
    let pki = TestPki::new(suite("partial:ml-dsa-44"), now()).unwrap();
    let list = pki.root.etsi_crl(&[], Edition::new(now(), 1)).unwrap();
    let standard = Ieee1609Dot2Data::decode(&list).unwrap().0.bytes;
    assert_eq!(add(&mut trust_of(&pki), standard), Err(Reason::PqMissing));
}

#[test]
fn a_managers_list_makes_a_root_trusted() {
    let suite = suite("hybrid:ml-dsa-44");
    let pki = TestPki::new(suite, now()).unwrap();
    let keys = Keys::generate(KeySpec::authority(suite)).unwrap();
    let manager = Holder::self_signed(
        suite.mode(),
        &Profile::trust_list_manager("Manager", now()),
        keys,
    )
    .unwrap();
    let entry = TrustEntry::Root {
        certificate: pki.root.certificate.clone(),
        successor_to: None,
    };
    let list = manager
        .trust_list(vec![entry], Edition::new(now(), 1))
        .unwrap();

    let (mut trust, ticket) = (TrustStore::new(), pki.holder(&pki.ticket_profile).unwrap());
    let attestation = manager.attestation.unwrap();
    trust.add_all([
        manager.certificate.as_bytes(),
        attestation.as_bytes(),
        pki.authorisation.certificate.as_bytes(),
    ]);
    assert!(trust.validate(&ticket.certificate, None, now()).is_err());
    assert_eq!(add(&mut trust, &list), Ok(Protection::PqMessage));
    assert!(trust.validate(&ticket.certificate, None, now()).is_ok());
}
