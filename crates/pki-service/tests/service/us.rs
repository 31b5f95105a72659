//! A PKI of the US profile, from its vehicles' requests to their revocation.

mod routes;

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use postroad_crypto::linkage::{self, Seed};
use postroad_pki::Holder;
use postroad_pki::files::Role;
use postroad_pki::files::load_trust;
use postroad_pki::settings::{Settings, System};
use postroad_pki_service::{Client, Endpoint, Error, Maintainer, now, operator, overview};
use postroad_station::{Protection, Reason};
use postroad_wire::lists::{LinkageCrl, List};
use postroad_wire::{CertificateId, Ieee1609Dot2Data, LinkageData, Time64};

use crate::support::{Car, Site, assert_fails, assert_refused, issue};

const WEEK: Duration = Duration::from_secs(7 * 24 * 3600);

fn site_with(suite: &str, change: impl FnOnce(&mut Settings)) -> Site {
    Site::with(suite, |settings| {
        settings.profile = Some(System::Us);
        change(settings);
    })
}

/// With two tickets a period, which is enough for most tests and ten times as quick.
fn site(suite: &str) -> Site {
    site_with(suite, |it| {
        it.us.get_or_insert_default().tickets_per_period = Some(2)
    })
}

pub fn fetch(car: &Car, client: &mut Client, count: u32) -> (Vec<Holder>, Result<(), Error>) {
    let settings = car.vehicle.settings();
    let mut tickets = Vec::new();
    let asked = (settings, settings.ticket_keys());
    let ending = car.vehicle.fetch_us_tickets(
        client,
        &car.credential,
        asked,
        count,
        &AtomicBool::new(false),
        |it| {
            tickets.push(it);
            Ok(())
        },
    );
    (tickets, ending)
}

fn tickets(site: &Site, car: &Car, count: u32) -> Vec<Holder> {
    let (tickets, ending) = fetch(car, &mut site.client(), count);
    ending.unwrap();
    tickets
}

fn linkage_data(ticket: &Holder) -> LinkageData {
    match ticket.certificate.tbs().id {
        CertificateId::Linkage(data) => data,
        ref other => panic!("{other:?}"),
    }
}

/// Whether a receiver with this folder's lists finds each ticket revoked, at a time when it is valid.
fn are_revoked(site: &Site, trust: &str, tickets: &[Holder]) -> Vec<bool> {
    let trust = load_trust([site.path(trust)]).unwrap().store;
    let is_revoked = |ticket: &Holder| {
        let start = ticket.certificate.tbs().validity.start.into();
        let verdict = trust.validate_own(&ticket.certificate, start);
        verdict
            .map_err(|it| assert_eq!(it.reason(), Reason::Revoked))
            .is_err()
    };
    tickets.iter().map(is_revoked).collect()
}

fn published(site: &Site) -> LinkageCrl {
    let bytes = fs::read(site.path("pki/trust/linkage-crl.oer")).unwrap();
    let (message, _) = Ieee1609Dot2Data::decode(&bytes).unwrap();
    match List::in_message(message.signed().unwrap()) {
        Some(Ok(List::LinkageCrl(list))) => list,
        other => panic!("{other:?}"),
    }
}

fn revoke_owner(site: &Site, ticket: &Holder, now: Time64) -> Result<Vec<operator::Owner>, Error> {
    Ok(operator::revoke_owner(&site.pki, &ticket.id().to_string(), None, now)?.0)
}

#[test]
fn one_request_yields_ten_weeks_and_one_entry_revokes_them_from_its_week_on() {
    let site = site_with("partial:falcon-512", |_| ());
    let [bad, good] = ["bad", "good"].map(|name| site.enrolled(name, 1000));
    let held = tickets(&site, &bad, bad.vehicle.usual_us_count().unwrap());
    let metrics = String::from_utf8(site.client().get("metrics").unwrap().unwrap()).unwrap();
    assert!(
        metrics.contains(r#"{route="v3/authorization-certificate",status="202",result="ok"} 1"#),
        "{metrics}"
    );

    let mut weeks = BTreeMap::<u16, u32>::new();
    for ticket in &held {
        let period = linkage_data(ticket).i_cert;
        *weeks.entry(period).or_default() += 1;
        assert!(ticket.certificate.is_implicit());
        assert!(
            ticket
                .certificate
                .tbs()
                .validity
                .contains(now() + WEEK * period.into())
        );
    }
    assert_eq!(weeks, (0..10).map(|week| (week, 20)).collect());
    assert_eq!(
        HashSet::<_>::from_iter(held.iter().map(|it| linkage_data(it).linkage_value)).len(),
        200
    );
    assert_eq!(
        site.verdict("pki/trust", &held[0]),
        Ok(Protection::PqCertificate)
    );
    let innocent = tickets(&site, &good, 1);

    let owners = revoke_owner(&site, &held[0], now() + WEEK * 3).unwrap();
    assert_eq!((&*owners[0].vehicle, owners[0].revoked.len()), ("bad", 140));
    assert_eq!(
        are_revoked(&site, "pki/trust", &held),
        [vec![false; 60], vec![true; 140]].concat()
    );
    assert_eq!(are_revoked(&site, "pki/trust", &innocent), [false]);
    let statuses = overview::tickets(&site.pki, now()).unwrap();
    assert_eq!(
        statuses.iter().filter(|it| it.status == "revoked").count(),
        140
    );
    assert_refused(fetch(&bad, &mut site.client(), 1).1, "unknownits");

    // Whoever ignores the list's period and tries its seeds on every ticket finds the same 140.
    let list = published(&site);
    let [entry] = list.individual[..] else {
        panic!("{list:?}");
    };
    let seeds = [0, 1].map(|at| Seed {
        authority: entry.seeds.authorities[at],
        bytes: entry.seeds.seeds[at],
    });
    let mut derived = HashSet::new();
    for steps in 0..20 {
        linkage::for_each_value(&seeds.map(|it| it.after(steps)), 0..255, |it| {
            derived.extend([it])
        });
    }
    let linked = held
        .iter()
        .map(linkage_data)
        .filter(|it| derived.contains(&it.linkage_value));
    assert_eq!(Vec::from_iter(linked.map(|it| it.i_cert >= 3)), [true; 140]);
}

#[test]
fn no_role_has_what_would_link_a_vehicles_tickets() {
    const NAME: &str = "a-vehicle-with-a-long-name";
    let site = site_with("classical", |_| ());
    let held = tickets(&site, &site.enrolled(NAME, 1000), 20);
    let column = |role: &str, query: &str| -> Vec<Vec<u8>> {
        let database =
            rusqlite::Connection::open(site.path(&format!("pki/state/{role}.sqlite"))).unwrap();
        let mut statement = database.prepare(query).unwrap();
        statement
            .query_map([], |row| row.get(0))
            .unwrap()
            .map(Result::unwrap)
            .collect()
    };
    let holders_of = |secret: &[u8]| {
        let holds = |role: &&str| {
            let files = ["sqlite", "sqlite-wal"]
                .map(|end| fs::read(site.path(&format!("pki/state/{role}.{end}"))));
            files
                .into_iter()
                .flatten()
                .any(|file| file.windows(secret.len()).any(|it| it == secret))
        };
        Vec::from_iter(
            [
                "enrolment",
                "registration",
                "linkage1",
                "linkage2",
                "authorisation",
            ]
            .into_iter()
            .filter(holds),
        )
    };
    assert_eq!(holders_of(NAME.as_bytes()), ["enrolment", "registration"]);
    assert_eq!(
        holders_of(&column("registration", "SELECT id FROM chains")[0]),
        ["registration", "linkage1", "linkage2"]
    );
    for role in ["linkage1", "linkage2"] {
        assert_eq!(
            holders_of(&column(role, "SELECT seed FROM seeds")[0]),
            [role]
        );
    }
    for ticket in &held {
        assert_eq!(
            holders_of(&linkage_data(ticket).linkage_value),
            ["authorisation"]
        );
        assert_eq!(holders_of(&ticket.id().0), ["authorisation"]);
    }
    // The order of its rows follows from the tickets alone, and so tells nothing of who asked together.
    let recorded = column("authorisation", "SELECT id FROM tickets ORDER BY rowid");
    assert!(recorded.len() == 20 && recorded.is_sorted());
}

#[test]
fn a_quota_holds_for_each_period_over_all_requests() {
    let site = site("classical");
    let car = site.enrolled("car", 3);
    let first = tickets(&site, &car, 4);
    let (second, ending) = fetch(&car, &mut site.client(), 6);
    assert_fails(ending, "granted 4 of 6");
    let periods = Vec::from_iter(second.iter().map(|it| linkage_data(it).i_cert));
    assert_eq!(periods, [0, 1, 2, 2]);
    assert_refused(fetch(&car, &mut site.client(), 1).1, "deniedtoomanycerts");
    assert_fails(fetch(&car, &mut site.client(), 400).1, "156 periods");
    assert_eq!(
        overview::vehicles(&site.pki, now()).unwrap()[0].tickets_in_7_days,
        3
    );

    operator::revoke(&site.pki, &[], &["car".into()], None, now()).unwrap();
    assert_eq!(published(&site).individual.len(), 1);
    assert_eq!(
        are_revoked(&site, "pki/trust", &[first, second].concat()),
        [true; 8]
    );
}

#[test]
fn a_classical_fleet_migrates_and_rotates_and_each_issuer_revokes_its_share() {
    let mut site = site("classical");
    let [mut car, mut listener] = ["car", "listener"].map(|name| site.enrolled(name, 9));
    let mut held = tickets(&site, &car, 1);
    let to = |suite: &'static str| {
        move |settings: &mut Settings| settings.suite = Some(suite.parse().unwrap())
    };
    assert_fails(
        site.attest(to("hybrid:ml-dsa-44")),
        "cannot issue hybrid:ml-dsa-44",
    );
    site.attest(to("partial:ml-dsa-44")).unwrap();
    car.upgrade(&mut site.client()).unwrap();
    held.extend(tickets(&site, &car, 1));
    assert_fails(
        site.rotate(Role::Authorisation, Some("hybrid:ml-dsa-44")),
        "cannot issue",
    );
    for role in Role::ALL {
        site.rotate(role, None).unwrap();
    }
    car.update(&mut site.client());
    held.extend(tickets(&site, &car, 1));
    car.credential = car.vehicle.enrol(&mut site.client(), now()).unwrap().holder;
    held.extend(tickets(&site, &car, 1));
    assert_eq!(
        Vec::from_iter(held.iter().map(|it| it.attestation.is_some())),
        [false, true, true, true]
    );

    assert_eq!(
        revoke_owner(&site, &held[0], now()).unwrap()[0]
            .revoked
            .len(),
        4
    );
    listener.update(&mut site.client());
    assert_eq!(are_revoked(&site, "listener/trust", &held), [true; 4]);
    assert_eq!(
        overview::owner_lookups(&site.pki).unwrap()[0]
            .vehicle
            .as_deref(),
        Some("car")
    );
}

#[test]
fn a_vehicle_that_is_registered_anew_gets_new_seeds() {
    let site = site("classical");
    let old = tickets(&site, &site.enrolled("car", 9), 1);
    revoke_owner(&site, &old[0], now()).unwrap();
    let settings = site.pki.settings().clone();
    let vehicle = postroad_pki_service::Vehicle::manufacture(
        &site.pki,
        settings,
        "car",
        &site.path("new"),
        true,
        None,
    )
    .unwrap();
    let credential = vehicle.enrol(&mut site.client(), now()).unwrap().holder;
    let new = tickets(
        &site,
        &Car {
            vehicle,
            credential,
        },
        1,
    );
    assert_eq!(
        are_revoked(&site, "pki/trust", &[old, new].concat()),
        [true, false]
    );
}

#[test]
fn a_lost_database_is_named_and_takes_no_revocation_back() {
    for (lost, phrase) in [
        ("linkage2", "seed is missing"),
        ("registration", "both databases"),
        ("misbehaviour", "restore that database"),
    ] {
        let site = site("classical");
        let [first, second] =
            ["t", "u"].map(|out| issue(&site.pki, &site.path(out), 1, now()).unwrap());
        let third = issue(&site.pki, &site.path("v"), 1, now()).unwrap();
        for tickets in [&first, &second] {
            revoke_owner(&site, &tickets[0], now()).unwrap();
        }
        for end in ["sqlite", "sqlite-wal", "sqlite-shm"] {
            let _ = fs::remove_file(site.path(&format!("pki/state/{lost}.{end}")));
        }
        assert_fails(revoke_owner(&site, &third[0], now()), phrase);
        assert_eq!(
            are_revoked(&site, "pki/trust", &[first, second].concat()),
            [true; 2]
        );
    }
}

#[test]
fn without_owner_lookup_a_vehicle_is_still_revoked_by_its_name() {
    let site = site_with("classical", |it| it.owner_lookup = Some(false));
    let held = tickets(&site, &site.enrolled("car", 9), 2);
    assert_fails(revoke_owner(&site, &held[0], now()), "owner_lookup = false");
    operator::revoke(&site.pki, &[], &["car".into()], None, now()).unwrap();
    assert_eq!(are_revoked(&site, "pki/trust", &held), [true; 2]);
}

#[test]
fn a_new_revocation_does_not_hide_that_an_earlier_one_is_lost() {
    let site = site("classical");
    let [first, second] =
        ["t", "u"].map(|out| issue(&site.pki, &site.path(out), 4, now()).unwrap());
    revoke_owner(&site, &first[0], now()).unwrap();
    for end in ["sqlite", "sqlite-wal", "sqlite-shm"] {
        let _ = fs::remove_file(site.path(&format!("pki/state/misbehaviour.{end}")));
    }
    assert_fails(
        revoke_owner(&site, &second[0], now()),
        "restore that database",
    );
    assert_eq!(are_revoked(&site, "pki/trust", &first), [true; 4]);

    // Revoking the first again mends the record, and a list of a later period still finds both on it.
    revoke_owner(&site, &first[0], now()).unwrap();
    revoke_owner(&site, &second[0], now() + WEEK).unwrap();
    let list = published(&site);
    assert_eq!((list.period, list.individual.len()), (1, 2));
}

#[test]
fn implicit_tickets_that_exist_already_are_sealed_once_they_are_attested() {
    let site = site("classical");
    issue(&site.pki, &site.path("t"), 2, now()).unwrap();
    let mut settings = site.pki.settings().clone();
    settings.suite = Some("partial:falcon-512+batch".parse().unwrap());
    let migrated =
        operator::migrate_authorities(site.pki.path(), &settings, Vec::new(), None, now());
    let mut migration = migrated.unwrap().migration;
    let paths = ["t/0.oer", "t/1.oer"].map(|it| site.path(it));
    let mut outcomes = paths
        .each_ref()
        .map(|it| migration.attest_ticket(it, None).unwrap());
    let supplementer = operator::Supplementer {
        folder: site.pki.path(),
        suite: settings.suite(),
        passphrase: None,
        cancel: &AtomicBool::new(false),
    };
    let sealed = supplementer.run(&mut migration, (&paths, &mut outcomes), now(), || ());
    assert_eq!(sealed.unwrap().tickets, 2);
    assert!(paths.iter().all(|it| it.with_extension("path").exists()));
}

#[test]
fn a_used_up_quota_does_not_keep_a_vehicle_from_the_next_periods_tickets() {
    let site = site("classical");
    // These take two of the three tickets of this period and of the next, and never reach the folder.
    tickets(&site, &site.enrolled("car", 3), 4);
    let url = site.server.url();
    let mut maintainer = Maintainer::new(site.path("car"), move |_| Endpoint::new(&url, None));
    maintainer.tickets = Some(site.path("t"));
    for expected in [2, 0] {
        let round = maintainer.round(&AtomicBool::new(false));
        assert!(round.failure.is_none() && !round.is_shut_out, "{round:?}");
        assert_eq!(
            (round.tickets, round.warnings.len()),
            (expected, 2),
            "{round:?}"
        );
    }
}

#[test]
fn a_token_is_refused_for_keys_that_cannot_be_in_one() {
    let uri = || Some("pkcs11:token=road?module-path=/absent.so".parse().unwrap());
    let mut settings = Settings::new("classical".parse().unwrap());
    settings.profile = Some(System::Us);
    settings.authorisation.pkcs11 = uri();
    assert_eq!(settings.check().unwrap_err().key, "authorisation.pkcs11");
    settings.us.get_or_insert_default().explicit = Some(true);
    assert_eq!(settings.check(), Ok(()));
    settings.tickets.pkcs11 = uri();
    assert_eq!(settings.check().unwrap_err().key, "tickets.pkcs11");
}

#[test]
fn a_lost_list_of_electors_is_the_services_fault_and_not_a_wrong_address() {
    let site = site("classical");
    fs::remove_file(site.path("pki/elector/ctl.oer")).unwrap();
    assert_fails(site.client().get("v3/ctl"), "503");
}
