//! The databases agree with the files, whatever goes wrong.

use std::fs;
use std::sync::atomic::AtomicBool;

use postroad_pki::files::load_trust;
use postroad_pki::files::{Role, TicketWriter};
use postroad_pki::{Holder, content_id};
use postroad_pki_service::lists::{ListKind, Publisher};
use postroad_pki_service::operator::{self, Revoked, TicketIssuer};
use postroad_pki_service::{Error, now, overview};
use postroad_station::Reason;

use crate::support::{Site, assert_refused, issue, revoke};

fn with_tickets<const N: usize>() -> (Site, [String; N]) {
    let site = Site::new("classical");
    let tickets = issue(&site.pki, &site.path("t"), N as u32, now()).unwrap();
    (site, std::array::from_fn(|at| tickets[at].id().to_string()))
}

fn statuses(site: &Site) -> Vec<String> {
    let rows = overview::tickets(&site.pki, now()).unwrap();
    rows.into_iter().map(|row| row.status).collect()
}

#[test]
fn a_root_or_a_stranger_among_the_names_stops_them_all() {
    let ((site, [ticket]), (foreign, _)) = (with_tickets(), with_tickets::<1>());
    let stranger = foreign.path("t/0.oer");
    for slip in ["root", stranger.to_str().unwrap(), "0000000000000000"] {
        assert!(matches!(
            revoke(&site.pki, &[&ticket, slip]),
            Err(Error::Usage(_))
        ));
        assert_eq!(statuses(&site), ["valid"]);
    }
}

#[test]
fn many_revocations_take_one_edition() {
    let (site, [first, _, third]) = with_tickets();
    revoke(&site.pki, &[&first, &third, &first]).unwrap();
    assert_eq!(statuses(&site), ["revoked", "valid", "revoked"]);
    let publisher = Publisher::open(&site.pki, None).unwrap();
    let next = publisher.issue(ListKind::TicketCrl, &[], now()).unwrap();
    assert_eq!(next.sequence, 2);
}

#[test]
fn a_credential_stands_for_its_vehicle() {
    let site = Site::new("classical");
    let car = site.enrolled("car", 9);
    let revoked = revoke(&site.pki, &[&car.credential.id().to_string()]).unwrap();
    assert_eq!(revoked, [Revoked::Vehicle("car".into())]);
    assert_refused(car.ticket(&mut site.client()), "unknownits");
}

#[test]
#[cfg(target_os = "linux")]
fn a_revocation_whose_list_cannot_be_written_is_not_recorded() {
    let (site, [ticket]) = with_tickets();
    std::os::unix::fs::symlink("/dev/full", ListKind::TicketCrl.path(&site.pki)).unwrap();
    let error = revoke(&site.pki, &[&ticket]).unwrap_err().to_string();
    assert!(error.contains("the disk is full"), "{error}");
    assert_eq!(statuses(&site), ["valid"]);
}

#[test]
fn a_lost_record_takes_no_revocation_back() {
    let (site, [first, second]) = with_tickets();
    revoke(&site.pki, &[&first, "enrolment"]).unwrap();
    fs::remove_file(site.path("pki/state/lists.sqlite")).unwrap();
    let error = revoke(&site.pki, &[&second]).unwrap_err().to_string();
    assert!(error.contains("restore that database"), "{error}");
    let publisher = Publisher::open(&site.pki, None).unwrap();
    for kind in [ListKind::Crl, ListKind::Ctl] {
        let error = publisher.issue(kind, &[], now()).unwrap_err().to_string();
        assert!(error.contains("restore that database"), "{error}");
    }
}

#[test]
fn a_ticket_that_cannot_be_written_is_not_recorded() {
    let site = Site::new("classical");
    let pki = &site.pki;
    let cancel = AtomicBool::new(false);
    let keys = pki.settings().ticket_keys();
    let issuer = TicketIssuer::new(pki, pki.settings(), keys, None, now()).unwrap();
    let mut writer = TicketWriter::new(site.path("t"), None).unwrap();
    let obstruct = |_, _: &Holder| fs::create_dir(site.path("t/1.oer")).unwrap();
    assert!(issuer.issue(2, &mut writer, &cancel, obstruct).is_err());
    assert_eq!(statuses(&site), ["valid"]);
    assert!(!site.path("t/1.key").exists());
}

#[test]
fn a_cancelled_init_leaves_no_folder() {
    let site = Site::new("classical");
    let path = site.path("new");
    let cancel = AtomicBool::new(true);
    let made = operator::init(&path, site.pki.settings(), None, None, now(), &cancel);
    assert!(matches!(made, Err(Error::Interrupted)) && !path.exists());
}

#[test]
fn revoking_any_signing_of_an_authority_revokes_them_all() {
    for suite in ["classical", "partial:ml-dsa-44", "inline:ml-dsa-44"] {
        let site = Site::new(suite);
        let root = site.pki.authority(Role::Root, None).unwrap();
        let original = site.pki.certified(Role::Authorisation).unwrap().certificate;
        let sign_anew = || root.sign_certificate(original.tbs()).unwrap();
        let copy = sign_anew();
        assert_ne!(copy, original);
        fs::write(site.path("copy.oer"), copy.as_bytes()).unwrap();
        revoke(&site.pki, &[site.path("copy.oer").to_str().unwrap()]).unwrap();

        let trust = load_trust([site.pki.trust_path()]).unwrap().store;
        let mut signings = vec![original.clone(), copy];
        if original.tbs().alt_signature.is_some() {
            signings.push(sign_anew());
        }
        for signing in signings {
            let verdict = trust.validate(&signing, None, now());
            assert_eq!(verdict.unwrap_err().reason(), Reason::Revoked, "{suite}");
        }
        let list = fs::read(ListKind::Crl.path(&site.pki)).unwrap();
        let content = content_id(&sign_anew()).0;
        assert!(list.windows(8).any(|entry| entry == content), "{suite}");

        let refusal = issue(&site.pki, &site.path("t"), 1, now()).unwrap_err();
        assert!(refusal.to_string().contains("is revoked"), "{refusal}");
    }
}
