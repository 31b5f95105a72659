//! Revocation by linkage value.

use postroad_crypto::linkage;
use postroad_pki::{Edition, Holder, Profile, TestPki, VehicleSeeds};
use postroad_station::{Protection, Reason, Rejection, TrustStore};
use postroad_wire::lists::{LinkageCrl, List};
use postroad_wire::{CertificateId, HeaderInfo, Ieee1609Dot2Data, LinkageData, Psid};

use crate::support::*;

const REVOKED: Verdict = Err(Reason::Revoked);
const ACCEPTED: Verdict = Ok(Protection::Classical);

fn ticket(pki: &TestPki, id: CertificateId) -> Holder {
    let profile = Profile {
        id,
        ..pki.ticket_profile.clone()
    };
    pki.implicit_holder(&profile).unwrap()
}

fn list(pki: &TestPki, revoked: &[VehicleSeeds], period: u16) -> Vec<u8> {
    let edition = Edition::new(at(0), 1);
    pki.authorisation
        .linkage_crl(revoked, period, 0, edition)
        .unwrap()
}

fn changed(pki: &TestPki, list: &[u8], change: impl FnOnce(&mut LinkageCrl)) -> Vec<u8> {
    let (message, _) = Ieee1609Dot2Data::decode(list).unwrap();
    let Some(Ok(List::LinkageCrl(mut list))) = List::in_message(message.signed().unwrap()) else {
        panic!("no list");
    };
    change(&mut list);
    pki.authorisation
        .sign_list(&List::LinkageCrl(list), at(0))
        .unwrap()
}

fn trusting(pki: &TestPki, lists: &[&[u8]]) -> TrustStore {
    let files = pki.trust_files().into_iter().map(|(_, bytes)| bytes);
    store(files.chain(lists.iter().map(|it| it.to_vec())))
}

fn listener(pki: &TestPki, lists: &[&[u8]]) -> Listener {
    Listener::new(&trusting(pki, lists), Protection::Classical)
}

fn verdict(listener: &mut Listener, ticket: &Holder, ms: u64) -> Verdict {
    let frame = signed_by(ticket, b"body", &HeaderInfo::new(Psid::BSM, at(ms)));
    let tag = listener.hear(&[frame], ms);
    listener.verdicts[&tag]
}

fn crowd(len: usize, period: u16) -> Vec<VehicleSeeds> {
    (0..len).map(|_| VehicleSeeds::random(period)).collect()
}

#[test]
fn one_entry_revokes_every_ticket_from_its_period_on_and_none_before() {
    let pki = pki("classical");
    let revoked = VehicleSeeds::random(10);
    let honest = VehicleSeeds::random(10);
    let mut listener = listener(&pki, &[&list(&pki, &[revoked], 13)]);
    let mut judge = |id| verdict(&mut listener, &ticket(&pki, id), 0);
    for period in 10..=20 {
        let expected = if (13..=19).contains(&period) {
            REVOKED
        } else {
            ACCEPTED
        };
        for index in [0, 7, 19] {
            assert_eq!(
                judge(revoked.ticket_id(period, index)),
                expected,
                "{period}"
            );
        }
        assert_eq!(judge(revoked.ticket_id(period, 20)), ACCEPTED);
        assert_eq!(judge(honest.ticket_id(period, 0)), ACCEPTED);
    }
}

#[test]
fn a_group_entry_revokes_by_the_index_that_the_ticket_names() {
    let pki = pki("classical");
    let group = VehicleSeeds::random(4);
    let list = changed(&pki, &list(&pki, &[], 4), |list| {
        list.groups.push(group.entry(4).unwrap().seeds);
    });
    let mut listener = listener(&pki, &[&list]);
    let value = linkage::value(&group.seeds.map(|it| it.after(2)), 70_000);
    for (period, index, expected) in [
        (6, 70_000u32, REVOKED),
        (6, 70_001, ACCEPTED),
        (5, 70_000, ACCEPTED),
    ] {
        let id = CertificateId::Linkage(LinkageData {
            i_cert: period,
            linkage_value: [1; 9],
            group: Some((index.to_be_bytes(), value)),
        });
        assert_eq!(verdict(&mut listener, &ticket(&pki, id), 0), expected);
    }
}

#[test]
fn a_delta_adds_and_a_later_list_withdraws_nothing() {
    let pki = pki("classical");
    let vehicles = crowd(3, 0);
    let tickets = Vec::from_iter(vehicles.iter().map(|it| ticket(&pki, it.ticket_id(2, 0))));
    let full = list(&pki, &vehicles[..1], 1);
    let delta = changed(&pki, &list(&pki, &vehicles[1..2], 1), |list| {
        list.is_full = false;
        list.index = 1;
    });
    let mut listener = listener(&pki, &[&full]);
    let judge = |listener: &mut Listener, ms| {
        Vec::from_iter(tickets.iter().map(|it| verdict(listener, it, ms)))
    };
    assert_eq!(judge(&mut listener, 0), [REVOKED, ACCEPTED, ACCEPTED]);
    listener
        .receiver
        .set_trust(&trusting(&pki, &[&delta, &full]))
        .unwrap();
    assert_eq!(judge(&mut listener, 1), [REVOKED, REVOKED, ACCEPTED]);
    listener
        .receiver
        .set_trust(&trusting(&pki, &[&list(&pki, &vehicles[2..], 2)]))
        .unwrap();
    assert_eq!(judge(&mut listener, 2), [REVOKED; 3]);
    let back = listener.receiver.set_trust(&trusting(&pki, &[&full]));
    assert!(matches!(back, Err(Rejection::Superseded { .. })));
}

#[test]
fn a_list_reaches_only_the_tickets_that_name_its_authority_and_series() {
    let (pki, other) = (pki("classical"), pki("classical"));
    let vehicle = VehicleSeeds::random(0);
    let mut trust = trusting(&pki, &[&list(&pki, &[vehicle], 0)]);
    trust.add_all(other.trust_files().iter().map(|(_, bytes)| &bytes[..]));
    let mut listener = Listener::new(&trust, Protection::Classical);
    let id = vehicle.ticket_id(0, 0);
    assert_eq!(
        verdict(&mut listener, &ticket(&other, id.clone()), 0),
        ACCEPTED
    );
    for (series, expected) in [(0, REVOKED), (1, ACCEPTED)] {
        let explicit = changed_ticket(&pki, |tbs| {
            tbs.id = id.clone();
            tbs.craca_id = pki.authorisation.id().into();
            tbs.crl_series = series;
        });
        assert_eq!(verdict(&mut listener, &explicit, 0), expected);
    }
    let beyond_its_ssp = changed(&pki, &list(&pki, &[vehicle], 0), |list| list.series = 1);
    let refusal = trust.check(&beyond_its_ssp, None).result.unwrap_err();
    assert_eq!(refusal.reason(), Reason::NotPermitted);
}

#[test]
fn under_a_post_quantum_issuer_the_list_needs_its_co_signature() {
    let pki = pki("partial:falcon-512");
    let [revoked, honest] = [(); 2].map(|()| VehicleSeeds::random(0));
    let list = list(&pki, &[revoked], 0);
    let refusal = trust(&pki)
        .check(&stripped(&list), None)
        .result
        .unwrap_err();
    assert_eq!(refusal.reason(), Reason::PqMissing);
    let trust = trusting(&pki, &[&list]);
    for (vehicle, expected) in [(revoked, REVOKED), (honest, Ok(Protection::PqCertificate))] {
        let ticket = ticket(&pki, vehicle.ticket_id(3, 5));
        let chain = trust.validate(&ticket.certificate, ticket.attestation.as_ref(), at(0));
        assert_eq!(
            chain.map(|it| it.protection()).map_err(|it| it.reason()),
            expected
        );
        let credentials = ticket.credentials().unwrap();
        assert_eq!(
            settled_verdict(&trust, Protection::PqCertificate, credentials),
            expected
        );
    }
}

/// The memory of the expansions shows how far they have come.
#[test]
fn the_next_period_is_expanded_in_slices_before_its_first_ticket() {
    let pki = pki("classical");
    let revoked = crowd(2000, 0);
    let mut listener = listener(&pki, &[&list(&pki, &revoked, 0)]);
    let memory = |listener: &Listener| listener.receiver.trust().linkage_memory();
    let honest = VehicleSeeds::random(0);
    assert_eq!(
        verdict(&mut listener, &ticket(&pki, honest.ticket_id(0, 0)), 0),
        ACCEPTED
    );
    let one_period = memory(&listener);
    let mut slices = 0;
    while let Some(deadline) = listener.receiver.next_deadline() {
        listener.receiver.advance(deadline);
        slices += 1;
    }
    assert!((40..60).contains(&slices), "{slices}");
    let two_periods = memory(&listener);
    assert!(two_periods - one_period >= 2000 * 20 * 9);
    for vehicle in [revoked[0], revoked[1999]] {
        assert_eq!(
            verdict(&mut listener, &ticket(&pki, vehicle.ticket_id(1, 19)), 5000),
            REVOKED
        );
    }
    // No more than the first slice of the period after that has been touched, or none of it.
    assert!(memory(&listener) - two_periods < 2000);
}

#[test]
fn memory_stays_that_of_three_periods_through_lists_and_periods() {
    let pki = pki("classical");
    let revoked = crowd(500, 0);
    let mut listener = listener(&pki, &[]);
    for period in 0..10 {
        let trust = trusting(&pki, &[&list(&pki, &revoked, period)]);
        listener.receiver.set_trust(&trust).unwrap();
        let ticket = ticket(&pki, revoked[499].ticket_id(period, 0));
        assert_eq!(verdict(&mut listener, &ticket, period.into()), REVOKED);
        let memory = listener.receiver.trust().linkage_memory();
        assert!(memory < 500 * (56 + 3 * 20 * 11), "{period}: {memory}");
    }
}

#[test]
fn a_ticket_that_has_signed_nothing_starts_no_expansion() {
    let pki = pki("partial:falcon-512");
    let mut listener = listener(&pki, &[&list(&pki, &crowd(10, 0), 0)]);
    let before = listener.receiver.trust().linkage_memory();
    let mut forged = ticket(&pki, VehicleSeeds::random(0).ticket_id(9, 0));
    forged.keys = classical_keys();
    let mut sender = sender(forged.credentials().unwrap());
    assert_eq!(
        listener.judge(&cam(&mut sender, 0), 0),
        Err(Reason::BadSignature)
    );
    let unproven = listener
        .receiver
        .trust()
        .validate(&forged.certificate, None, at(0));
    assert!(matches!(unproven, Err(Rejection::UnprovenImplicit(_))));
    assert_eq!(listener.receiver.trust().linkage_memory(), before);
}

#[test]
fn a_list_beyond_the_cap_is_refused_and_changes_nothing() {
    let pki = pki("classical");
    let mut revoked = crowd(3_000_000 / 255 + 1, 0);
    revoked
        .iter_mut()
        .for_each(|it| it.tickets_per_period = 255);
    let mut trust = trust(&pki);
    let findings = trust.add_all([&list(&pki, &revoked, 0)[..]]);
    let refusal = findings[0].result.clone().unwrap_err().to_string();
    assert!(refusal.contains("3,000,000 linkage values"), "{refusal}");
    assert_eq!(trust.linkage_memory(), 0);
    assert!(
        trust
            .check(&list(&pki, &revoked[1..], 0), None)
            .result
            .is_ok()
    );
}
