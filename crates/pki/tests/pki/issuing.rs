use std::time::Duration;

use postroad_pki::{Error, KeySpec, Keys, Profile, TestPki};
use postroad_station::{Mode, Suite};
use postroad_wire::Psid;

use crate::support::{now, suite, suites};

#[test]
fn tickets_are_of_the_suite_asked_for_and_have_fresh_keys() {
    for suite in suites() {
        let pki = TestPki::new(suite, now()).unwrap();
        let [first, second] = [(); 2].map(|()| pki.ticket().unwrap());
        assert_eq!(first.suite(), suite);
        assert_ne!(first.key().public_key(), second.key().public_key());
        assert_eq!(
            first.attestation().is_some(),
            matches!(suite.mode(), Mode::Partial | Mode::Hybrid)
        );
    }
}

#[test]
fn a_default_ticket_lasts_a_week_from_an_hour_ago() {
    let ticket = TestPki::new(Suite::CLASSICAL, now())
        .unwrap()
        .ticket()
        .unwrap();
    let tbs = ticket.ticket().tbs();
    assert_eq!(
        tbs.validity.start.to_time64(),
        "2026-12-01T11:00:00Z".parse().unwrap()
    );
    assert_eq!(tbs.validity.end(), "2026-12-08T11:00:00Z".parse().unwrap());
    let psids: Vec<_> = tbs
        .app_permissions
        .iter()
        .map(|permission| permission.psid)
        .collect();
    assert_eq!(psids, [Psid::BSM, Psid::CAM, Psid::DENM]);
}

#[test]
fn a_profile_is_cut_to_its_issuers_validity() {
    let outer = Profile::ticket(now()).validity;
    let day = Duration::from_secs(24 * 3600);
    let cut = Profile::ticket(now() + day)
        .within(&outer)
        .unwrap()
        .validity;
    assert_eq!(
        (cut.start.to_time64(), cut.end()),
        (outer.start.to_time64() + day, outer.end())
    );
    assert_eq!(Profile::ticket(now() + 7 * day).within(&outer), None);
}

#[test]
fn a_classical_authority_refuses_post_quantum_keys_rather_than_drop_them() {
    let pki = TestPki::new(Suite::CLASSICAL, now()).unwrap();
    let keys = Keys::generate(KeySpec::ticket(suite("hybrid:ml-dsa-44"))).unwrap();
    assert_eq!(
        pki.authorisation
            .issue_to(&pki.ticket_profile, keys)
            .unwrap_err(),
        Error::ClassicalIssuer
    );
}
