//! What the second release stored must open whole in every later one. See `tests/samples/README.md`.

use std::path::Path;
use std::sync::atomic::AtomicBool;

use postroad_pki::Holder;
use postroad_pki::files::{PkiFolder, TicketFolder, load_trust};
use postroad_pki_service::{Duties, Vehicle, batches, now, operator, overview};
use postroad_station::{Protection, Reason};
use postroad_wire::Time64;

use crate::support::{Car, client_of, kept_sample, serve};

/// Shortly after the samples were made.
fn then() -> Time64 {
    "2026-12-31T06:00:00Z".parse().unwrap()
}

/// The statuses of the tickets, the vehicles with their credentials and tickets, and the look-ups of owners.
fn records(pki: &PkiFolder) -> [Vec<String>; 3] {
    let tickets = overview::tickets(pki, then()).unwrap().into_iter();
    let vehicles = overview::vehicles(pki, then()).unwrap().into_iter();
    let lookups = overview::owner_lookups(pki).unwrap().into_iter();
    [
        Vec::from_iter(tickets.map(|it| format!("{} {}", it.hashed_id8, it.status))),
        Vec::from_iter(vehicles.map(|it| {
            format!(
                "{} {} {} {}",
                it.id, it.credentials, it.tickets_in_7_days, it.revoked
            )
        })),
        Vec::from_iter(lookups.map(|it| format!("{} {}", it.ticket, it.vehicle.unwrap()))),
    ]
}

fn ticket(folder: &Path, name: &str) -> Holder {
    let tickets = TicketFolder::open(folder.join(name)).unwrap();
    tickets.holder(0, None).unwrap()
}

fn verdict(trust: &Path, ticket: &Holder) -> Result<Protection, Reason> {
    let trust = load_trust([trust]).unwrap();
    assert_eq!(trust.warnings, []);
    let start = ticket.certificate.tbs().validity.start.into();
    let chain = match &ticket.attestation {
        Some(attestation) => trust
            .store
            .validate(&ticket.certificate, Some(attestation), start),
        None => trust.store.validate_own(&ticket.certificate, start),
    };
    chain.map(|it| it.protection()).map_err(|it| it.reason())
}

fn car(folder: &Path) -> Car {
    let vehicle = Vehicle::open(&folder.join("car"), None).unwrap();
    let credential = vehicle.credential(now()).unwrap().unwrap();
    Car {
        vehicle,
        credential,
    }
}

#[test]
fn the_kept_fleet_shows_its_successors_lists_and_records() {
    let (folder, pki) = kept_sample("format-1-fleet");
    let authorities = overview::authorities(&pki, then()).unwrap();
    assert_eq!(
        Vec::from_iter(authorities.iter().map(|it| (&*it.hashed_id8, &*it.status))),
        [
            "c859c529570bc484",
            "65a9ebed7ff68aa9",
            "6bab3e8f67971891",
            "b76036b335f4bdd2",
            "fc2b31af7ecf57fb"
        ]
        .map(|id| (id, "valid"))
    );
    let lists = overview::lists(&pki, then()).unwrap();
    assert_eq!(
        Vec::from_iter(lists.iter().map(|it| &*it.status)),
        ["pq-message"; 6]
    );
    let [tickets, vehicles, lookups] = records(&pki);
    assert_eq!(
        tickets,
        [
            "adb997f83b875d6c revoked",
            "35f4ca8d7fef382b valid",
            "a99d0117421580d1 valid",
            "028605e1434ca0ff valid"
        ]
    );
    assert_eq!(vehicles, ["car 2 3 false", "gone 1 1 true"]);
    assert_eq!(lookups, ["adb997f83b875d6c gone"]);

    // The link certificate alone leads from the first root to the tickets under the second.
    let trust = folder.path().join("pki/trust");
    let link = std::fs::read(folder.path().join("pki/links/root-2.oer")).unwrap();
    std::fs::write(trust.join("link.oer"), link).unwrap();
    std::fs::remove_file(trust.join("root-2.oer")).unwrap();
    let verdict = |name| verdict(&trust, &ticket(folder.path(), name));
    assert_eq!(verdict("car-tickets"), Ok(Protection::PqCertificate));
    assert_eq!(verdict("gone-tickets"), Err(Reason::Revoked));
}

#[test]
fn the_kept_fleet_seals_its_waiting_ticket_and_serves_its_upgraded_vehicle() {
    let (folder, pki) = kept_sample("format-1-fleet");
    assert_eq!(
        batches::seal_waiting(&pki, None, 1, then())
            .unwrap()
            .tickets,
        1
    );
    let server = serve(&pki, Duties::Both, None);
    let mut client = client_of(&server);
    let mut car = car(folder.path());
    assert_eq!(car.credential.id().to_string(), "eb32a08057927e13");
    car.update(&mut client);
    let tickets = folder.path().join("car-tickets");
    let paths = car
        .vehicle
        .fetch_paths(&mut client, &tickets, then(), &AtomicBool::new(false));
    assert_eq!(paths.unwrap().fetched, 1);
    let new = car.ticket(&mut client).unwrap();
    assert_eq!(
        verdict(&pki.trust_path(), &new),
        Ok(Protection::PqCertificate)
    );

    let (owners, _) = operator::revoke_owner(&pki, "35f4ca8d7fef382b", None, then()).unwrap();
    assert_eq!((&*owners[0].vehicle, owners[0].revoked.len()), ("car", 4));
}

/// The vehicle's linkage seeds go on from the stored ones, so one entry revokes its old tickets and its new ones.
#[test]
fn the_kept_us_pki_issues_and_revokes_by_its_stored_seeds() {
    let (folder, pki) = kept_sample("format-1-us");
    let [tickets, vehicles, lookups] = records(&pki);
    assert_eq!(
        tickets,
        [
            "584e3ba535e9cf9f revoked",
            "636c1e29553f3b6a valid",
            "97dfe221bb13c11a valid",
            "b19f2eb20f15f449 revoked"
        ]
    );
    assert_eq!(vehicles, ["car 1 2 false", "gone 1 2 true"]);
    assert_eq!(lookups, ["b19f2eb20f15f449 gone"]);

    let server = serve(&pki, Duties::Both, None);
    let (new, ending) = crate::us::fetch(&car(folder.path()), &mut client_of(&server), 1);
    ending.unwrap();
    let held = [
        ticket(folder.path(), "gone-tickets"),
        ticket(folder.path(), "car-tickets"),
        new[0].clone(),
    ];
    let verdicts = || held.each_ref().map(|it| verdict(&pki.trust_path(), it));
    let valid = Ok(Protection::PqCertificate);
    assert_eq!(verdicts(), [Err(Reason::Revoked), valid, valid]);
    operator::revoke_owner(&pki, "636c1e29553f3b6a", None, then()).unwrap();
    assert_eq!(verdicts(), [Err(Reason::Revoked); 3]);
}
