use std::fs;
use std::time::Duration;

use postroad_pki::enrolment::{Admission, Demand, Records};
use postroad_pki_service::lists::{ListKind, Publisher};
use postroad_pki_service::now;
use postroad_pki_service::store::{TicketStore, VehicleStore};
use rusqlite::Connection;

use crate::support::Site;

#[test]
fn neither_database_holds_the_others_knowledge() {
    let site = Site::new("hybrid:ml-dsa-44");
    let car = site.enrolled("WDB1240221A000001", 9);
    let ticket = car.ticket(&mut site.client()).unwrap();
    let holds = |database: &str, needle: &[u8]| {
        let files = ["sqlite", "sqlite-wal"]
            .map(|end| fs::read(site.path(&format!("pki/state/{database}.{end}"))));
        files
            .iter()
            .flatten()
            .any(|bytes| bytes.windows(needle.len()).any(|window| window == needle))
    };
    for of_the_vehicle in [&b"WDB1240221A000001"[..], &car.credential.id().0] {
        assert!(holds("enrolment", of_the_vehicle) && !holds("authorisation", of_the_vehicle));
    }
    for of_the_ticket in [
        &ticket.keys.signing.public_key().bytes()[1..],
        &ticket.id().0,
    ] {
        assert!(holds("authorisation", of_the_ticket) && !holds("enrolment", of_the_ticket));
    }
}

#[test]
fn a_quota_covers_seven_days() {
    let site = Site::new("classical");
    site.register("car", 1);
    let store = VehicleStore::open(&site.pki).unwrap();
    let (vehicle, start) = (store.vehicle(b"car").unwrap().unwrap(), now());
    let on_day = |day: u8| {
        store.admit(
            &vehicle,
            Demand::Ticket,
            [day; 32],
            start + Duration::from_secs(u64::from(day) * 86_400),
        )
    };
    assert_eq!(
        [0, 6, 7].map(|day| on_day(day).unwrap()),
        [
            Admission::Admitted,
            Admission::OverQuota,
            Admission::Admitted
        ]
    );
}

#[test]
fn a_lists_number_and_date_never_go_back() {
    let site = Site::new("classical");
    let issue = |time| {
        Publisher::open(&site.pki, None)
            .unwrap()
            .issue(ListKind::Ctl, &[], time)
            .unwrap()
    };
    let (first, second) = (issue(now()), issue(now() - Duration::from_secs(60)));
    assert_eq!(
        (first.sequence, second.sequence, second.issued),
        (1, 2, first.issued + Duration::from_secs(1))
    );
}

#[test]
fn a_ticket_that_cannot_be_recorded_is_not_handed_out() {
    let site = Site::new("classical");
    let car = site.enrolled("car", 9);
    let database = Connection::open(site.path("pki/state/authorisation.sqlite")).unwrap();
    database.execute_batch("CREATE TRIGGER full BEFORE INSERT ON tickets BEGIN SELECT raise(ROLLBACK, 'full'); END").unwrap();
    assert!(
        car.ticket(&mut site.client())
            .unwrap_err()
            .to_string()
            .contains("status 503")
    );
    database.execute_batch("DROP TRIGGER full").unwrap();
    car.ticket(&mut site.client()).unwrap();
    assert_eq!(TicketStore::open(&site.pki).unwrap().count().unwrap(), 1);
}
