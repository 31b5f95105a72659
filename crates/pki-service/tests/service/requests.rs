use std::fs;

use postroad_pki::enrolment::{Applicant, request_credential, request_ticket};
use postroad_pki::files::Role;
use postroad_pki::{KeySpec, Keys};
use postroad_pki_service::lists::{ListKind, Publisher};
use postroad_pki_service::{Client, Duties, Endpoint, Vehicle, now, operator};
use postroad_station::Protection;
use postroad_tls::{Authority, ClientConfig, Policy, ServerConfig, Signature, Usage, Validity};
use postroad_wire::Algorithm;

use crate::support::{Car, Site, assert_fails, assert_refused, client_of, revoke, serve};

const SUITES: [&str; 2] = ["classical", "hybrid:ml-dsa-44"];

#[test]
fn strangers_and_revoked_vehicles_are_refused_and_others_still_served() {
    for suite in SUITES {
        let site = Site::new(suite);
        let good = site.enrolled("good", 9);
        let bad = site.enrolled("bad", 9);
        let mut client = site.client();
        let authority = good.vehicle.peer(Role::Enrolment, now()).unwrap();
        let keys = || Keys::generate(KeySpec::authority(site.pki.settings().suite())).unwrap();
        for (id, code) in [("stranger", "unknownits"), ("good", "invalidsignature")] {
            let applicant = Applicant::Registered {
                id: id.as_bytes(),
                keys: &keys(),
            };
            let pending = request_credential(applicant, keys(), &authority, now()).unwrap();
            assert_refused(
                pending.finish(&client.post("enrolment", pending.request()).unwrap()),
                code,
            );
        }

        operator::revoke(&site.pki, &[], &["bad".into()], None, now()).unwrap();
        assert_refused(bad.vehicle.enrol(&mut client, now()), "baditsstatus");
        assert_refused(bad.ticket(&mut client), "unknownits");
        good.ticket(&mut client).unwrap();
    }
}

#[test]
fn a_replay_is_refused_even_by_another_run_of_the_service() {
    for suite in SUITES {
        let site = Site::new(suite);
        let Car {
            vehicle,
            credential,
        } = site.enrolled("car", 9);
        let [enrolment, authorisation] =
            [Role::Enrolment, Role::Authorisation].map(|role| vehicle.peer(role, now()).unwrap());
        let keys = |spec| Keys::generate(spec).unwrap();
        let settings = vehicle.settings();
        let usual = vehicle.usual_attributes();
        let new_keys = keys(settings.signing_keys(&settings.credentials));
        let for_credential = request_credential(
            Applicant::Enrolled(&credential),
            new_keys,
            &enrolment,
            now(),
        );
        let for_ticket = request_ticket(
            &credential,
            keys(settings.ticket_keys()),
            usual,
            &enrolment,
            &authorisation,
            now(),
        );

        let restarted = serve(&site.pki, Duties::Both, None);
        for (path, pending, code) in [
            ("enrolment", for_credential.unwrap(), "deniedrequest"),
            (
                "authorisation",
                for_ticket.unwrap(),
                "its-aa-outofsyncrequest",
            ),
        ] {
            let send =
                |mut client: Client| pending.finish(&client.post(path, pending.request()).unwrap());
            send(site.client()).unwrap();
            assert_refused(send(site.client()), code);
            assert_refused(send(client_of(&restarted)), code);
        }
    }
}

#[test]
fn a_quota_holds_exactly_against_parallel_requests_and_renewal() {
    let site = Site::new("classical");
    let mut car = site.enrolled("car", 10);
    let other = site.enrolled("other", 1);
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..16)
            .map(|_| scope.spawn(|| car.ticket(&mut site.client())))
            .collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    });
    let (granted, refused): (Vec<_>, Vec<_>) = outcomes.into_iter().partition(Result::is_ok);
    assert_eq!(granted.len(), 10);
    refused
        .into_iter()
        .for_each(|outcome| assert_refused(outcome, "deniedtoomanycerts"));

    car.credential = car.vehicle.enrol(&mut site.client(), now()).unwrap().holder;
    assert_refused(car.ticket(&mut site.client()), "deniedtoomanycerts");
    other.ticket(&mut site.client()).unwrap();
}

#[test]
fn a_running_service_heeds_the_revocation_of_an_authority() {
    for (role, code) in [
        (Role::Authorisation, "invalidaa"),
        (Role::Enrolment, "its-aa-invalidea"),
    ] {
        let site = Site::new("partial:ml-dsa-44");
        let mut car = site.enrolled("car", 9);
        let mut client = site.client();
        revoke(&site.pki, &[role.name()]).unwrap();
        assert_refused(car.ticket(&mut client), code);
        car.update(&mut client);
        assert!(
            car.ticket(&mut client)
                .unwrap_err()
                .to_string()
                .contains("not accepted (revoked)")
        );
    }
}

#[test]
fn a_vehicle_takes_no_older_list_and_no_root_in_a_lists_place() {
    let site = Site::new("partial:ml-dsa-44");
    let foreign = Site::new("classical");
    let path = ListKind::Crl.path(&site.pki);
    let mut vehicle = site.register("car", 1);
    let first = fs::read(&path).unwrap();

    Publisher::open(&site.pki, None)
        .unwrap()
        .issue(ListKind::Crl, &[], now())
        .unwrap();
    assert!(
        vehicle
            .update(&mut site.client(), &[], now())
            .unwrap()
            .faults
            .is_empty()
    );
    let second = fs::read(&path).unwrap();

    for wrong in [
        first,
        fs::read(foreign.pki.certificate_path(Role::Root)).unwrap(),
        b"nonsense".into(),
    ] {
        let liar = site.tampered(move |path, list| {
            Some(if path.starts_with("getcrl") {
                wrong.clone()
            } else {
                list
            })
        });
        assert_eq!(
            vehicle
                .update(&mut liar.client(), &[], now())
                .unwrap()
                .faults
                .len(),
            1
        );
        assert_eq!(fs::read(site.path("car/trust/crl.oer")).unwrap(), second);
    }
}

#[test]
fn registering_anew_ends_the_old_keys_and_credentials() {
    let site = Site::new("classical");
    let car = site.enrolled("car", 9);
    let mut client = site.client();
    let again = |replace| {
        Vehicle::manufacture(
            &site.pki,
            site.pki.settings().clone(),
            "car",
            &site.path("new"),
            replace,
            None,
        )
    };
    assert!(again(false).unwrap_err().to_string().contains("--replace"));
    assert!(!site.path("new").exists());
    car.ticket(&mut client).unwrap();

    again(true)
        .unwrap()
        .enrol(&mut site.client(), now())
        .unwrap();
    assert_refused(car.ticket(&mut site.client()), "unknownits");
}

#[test]
fn the_authorities_can_run_apart_and_without_the_roots_key() {
    let site = Site::new("hybrid:ml-dsa-44");
    let private = |name| site.path("pki/private").join(name);
    fs::remove_file(private("root.key")).unwrap();
    let enrolment = serve(&site.pki, Duties::Enrolment, None);

    fs::remove_file(private("enrolment.key")).unwrap();
    let endpoint = Endpoint::new(&enrolment.url(), None).unwrap();
    let authorisation = serve(&site.pki, Duties::Authorisation(Box::new(endpoint)), None);

    let vehicle = site.register("car", 9);
    assert!(
        vehicle
            .enrol(&mut client_of(&authorisation), now())
            .unwrap_err()
            .to_string()
            .contains("404")
    );
    let car = Car {
        credential: vehicle
            .enrol(&mut client_of(&enrolment), now())
            .unwrap()
            .holder,
        vehicle,
    };
    let ticket = car.ticket(&mut client_of(&authorisation)).unwrap();
    assert_eq!(
        ticket.check_chain().unwrap().protection(),
        Protection::PqMessage
    );

    let wrong_place = Endpoint::new(&format!("{}/elsewhere", enrolment.url()), None).unwrap();
    let cut_off = serve(
        &site.pki,
        Duties::Authorisation(Box::new(wrong_place)),
        None,
    );
    assert_refused(car.ticket(&mut client_of(&cut_off)), "aa-ea-cantreachea");
}

#[test]
fn it_works_over_post_quantum_tls() {
    let site = Site::new("partial:ml-dsa-44");
    let [root, stranger] = [(); 2]
        .map(|()| Authority::generate(Signature::MlDsa44, Validity::days_from_now(2)).unwrap());
    let identity = root
        .issue(
            Signature::MlDsa44,
            Usage::Server,
            &["127.0.0.1"],
            Validity::days_from_now(1),
        )
        .unwrap();
    let server = serve(
        &site.pki,
        Duties::Both,
        Some(ServerConfig::new(&identity, None, &Policy::post_quantum()).unwrap()),
    );
    let client = |root: &Authority| {
        let config =
            ClientConfig::new(&root.roots().unwrap(), None, &Policy::post_quantum()).unwrap();
        Client::new(Endpoint::new(&server.url(), Some(config)).unwrap())
    };
    let vehicle = site.register("car", 9);
    assert!(vehicle.enrol(&mut client(&stranger), now()).is_err());
    let mut client = client(&root);
    let car = Car {
        credential: vehicle.enrol(&mut client, now()).unwrap().holder,
        vehicle,
    };
    assert!(car.ticket(&mut client).unwrap().attestation.is_some());
}

#[test]
fn a_vehicle_gets_only_the_algorithms_that_the_pki_allows() {
    let site = Site::with("hybrid:ml-dsa-44", |settings| {
        settings.allowed_algorithms =
            Some(vec!["p384".parse().unwrap(), "ml-dsa-65".parse().unwrap()]);
    });
    let car = site.enrolled("car", 9);
    let usual = car.vehicle.settings().ticket_keys();
    let ask = |keys| {
        let attributes = car.vehicle.usual_attributes();
        (car.vehicle).fetch_ticket(&mut site.client(), &car.credential, keys, attributes, now())
    };
    let with = |post_quantum| KeySpec {
        post_quantum,
        ..usual
    };
    ask(usual.on_curve(Algorithm::EcdsaP384)).unwrap();
    ask(with(Some(Algorithm::MlDsa65))).unwrap();
    for keys in [
        usual.on_curve(Algorithm::EcdsaBrainpoolP256),
        with(Some(Algorithm::MlDsa87)),
        with(None),
    ] {
        assert_refused(ask(keys), "its-aa-incompleterequest");
    }
}

#[test]
fn an_ordinary_cars_permissions_are_granted_and_a_refusal_says_which() {
    let site = Site::new("classical");
    let car = site.enrolled("car", 9);
    let ask = |permissions: &[&str]| {
        let mut settings = car.vehicle.settings().clone();
        settings.tickets.permissions =
            Some(permissions.iter().map(|it| it.parse().unwrap()).collect());
        let attributes = car.vehicle.attributes(&settings, false, now()).unwrap();
        (car.vehicle).fetch_ticket(
            &mut site.client(),
            &car.credential,
            settings.ticket_keys(),
            attributes,
            now(),
        )
    };
    ask(&["36:010000", "37:01ffffff", "141"]).unwrap();
    assert_fails(ask(&["cam", "139"]), "not registered for PSID 139");
    assert_fails(
        ask(&["36:01fffc"]),
        "PSID 36 was asked for with SSP 01fffc, and the vehicle is registered with SSP 010000",
    );
}
