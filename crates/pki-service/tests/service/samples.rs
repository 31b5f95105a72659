//! What the first release stored must open whole in every later one. See `tests/samples/README.md`.

use std::fs;
use std::time::Duration;

use postroad_pki::files::PkiFolder;
use postroad_pki::files::load_trust;
use postroad_pki_service::lists::{ListKind, Publisher};
use postroad_pki_service::store::TicketStore;
use postroad_pki_service::{Duties, Vehicle, now, operator, overview};
use postroad_station::{Protection, Reason};
use postroad_wire::Time64;
use tempfile::TempDir;

use crate::support::{Car, client_of, issue, kept_sample, serve};

const TICKET_IDS: [&str; 2] = ["c3e8615461757501", "e3a836b4f149d127"];

/// Shortly after the sample was made.
fn then() -> Time64 {
    "2026-12-26".parse().unwrap()
}

fn kept() -> (TempDir, PkiFolder) {
    kept_sample("format-1")
}

#[test]
fn the_kept_pki_lists_all_that_it_held() {
    let (_folder, pki) = kept();
    let authorities = overview::authorities(&pki, then()).unwrap();
    assert_eq!(
        Vec::from_iter(
            authorities
                .iter()
                .map(|row| (&*row.hashed_id8, &*row.status))
        ),
        ["9f7688e59021d1e3", "01f6dc0b263b5afc", "a23b4fcebca059ca"].map(|id| (id, "valid"))
    );
    let lists = overview::lists(&pki, then()).unwrap();
    assert_eq!(
        Vec::from_iter(lists.iter().map(|row| (row.list, &*row.status))),
        ["crl", "ticket-crl", "ctl", "ectl"].map(|list| (list, "pq-message"))
    );
    let tickets = overview::tickets(&pki, then()).unwrap();
    assert_eq!(
        Vec::from_iter(tickets.iter().map(|row| (&*row.hashed_id8, &*row.status))),
        [(TICKET_IDS[0], "revoked"), (TICKET_IDS[1], "valid")]
    );
    assert_eq!(tickets[1].keys, ["ecdsa-p256", "falcon-512"]);
    let vehicles = overview::vehicles(&pki, then()).unwrap();
    let vehicles = vehicles.iter().map(|row| {
        let counts = [row.credentials, row.tickets_in_7_days, row.quota];
        (
            &*row.id,
            row.post_quantum,
            &row.psids[..],
            counts,
            row.revoked,
        )
    });
    assert_eq!(
        Vec::from_iter(vehicles),
        [
            ("0x00ff", false, &[36][..], [0, 0, 1000], true),
            ("WDB1240221A000001", true, &[32, 36, 37], [1, 2, 5], false),
        ]
    );
}

#[test]
fn the_kept_pki_issues_and_revokes_and_forgets_no_earlier_revocation() {
    let (folder, pki) = kept();
    let new = issue(&pki, &folder.path().join("t"), 2, then()).unwrap();
    let names = [TICKET_IDS[1].into(), new[0].id().to_string()];
    operator::revoke(&pki, &names, &[], None, then()).unwrap();

    let trust = load_trust([pki.trust_path()]).unwrap();
    let store = TicketStore::open(&pki).unwrap();
    assert_eq!(trust.warnings, []);
    let verdict = |id: &str| {
        let id = postroad_wire::HashedId8(hex::decode(id).unwrap().try_into().unwrap());
        let ticket = store.find(id).unwrap().unwrap();
        let chain =
            (trust.store).validate(&ticket.certificate, ticket.attestation.as_ref(), then());
        chain.map(|it| it.protection()).map_err(|it| it.reason())
    };
    assert_eq!(
        [TICKET_IDS[0], &names[0], &names[1]].map(verdict),
        [Err(Reason::Revoked); 3]
    );
    assert_eq!(verdict(&new[1].id().to_string()), Ok(Protection::PqMessage));

    // Each list counts on from where it was, and the root's and the manager's keys still sign.
    let publisher = Publisher::open(&pki, None).unwrap();
    let later = then() + Duration::from_secs(60);
    let sequence = |kind| publisher.issue(kind, &[], later).unwrap().sequence;
    assert_eq!(ListKind::ALL.map(sequence), [1, 3, 1, 2]);
    let lists = overview::lists(&pki, later).unwrap();
    assert!(lists.iter().all(|row| row.status == "pq-message"));
}

/// The service reads the clock, which is why the sample lasts a century.
#[test]
fn the_kept_vehicle_refills_renews_and_enrols_anew_at_the_kept_pki() {
    let (folder, pki) = kept();
    let server = serve(&pki, Duties::Both, None);
    let path = folder.path().join("car");
    let mut vehicle = Vehicle::open(&path, None).unwrap();
    let mut client = client_of(&server);
    assert!(
        vehicle
            .update(&mut client, &[], now())
            .unwrap()
            .faults
            .is_empty()
    );
    let credential = vehicle.credential(now()).unwrap().unwrap();
    assert_eq!(credential.id().to_string(), "e4de8b51dcbca1e7");
    let car = Car {
        vehicle,
        credential,
    };
    let ticket = car.ticket(&mut client).unwrap();
    assert_eq!(
        ticket.check_chain().unwrap().protection(),
        Protection::PqMessage
    );

    car.vehicle.enrol(&mut client, now()).unwrap();
    // Without a credential it falls back on its canonical key.
    fs::remove_dir_all(path.join("credentials")).unwrap();
    car.vehicle.enrol(&mut client, now()).unwrap();
    assert_eq!(overview::vehicles(&pki, now()).unwrap()[1].credentials, 3);
}

#[test]
fn a_newer_database_or_vehicle_is_refused_by_its_version_and_left_alone() {
    for name in ["enrolment", "authorisation", "lists"] {
        let (_folder, pki) = kept();
        let path = pki.path().join(format!("state/{name}.sqlite"));
        fs::remove_file(&path).unwrap();
        let newer = "CREATE TABLE another_layout (x); PRAGMA user_version = 2";
        rusqlite::Connection::open(&path)
            .unwrap()
            .execute_batch(newer)
            .unwrap();
        let before = fs::read(&path).unwrap();
        let refusal = operator::revoke(&pki, &[TICKET_IDS[1].into()], &[], None, then());
        let refusal = refusal.unwrap_err().to_string();
        assert!(
            refusal.contains(name) && refusal.contains("format 2"),
            "{refusal}"
        );
        assert_eq!(fs::read(&path).unwrap(), before);
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("vehicle.toml"),
        "format = 2\n[id]\nvin = 1",
    )
    .unwrap();
    let refusal = Vehicle::open(folder.path(), None).unwrap_err().to_string();
    assert!(refusal.contains("format 2"), "{refusal}");
}
