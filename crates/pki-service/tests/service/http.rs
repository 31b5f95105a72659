use std::io::{Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::sync::mpsc;

use postroad_pki::enrolment::{Applicant, request_credential};
use postroad_pki::files::Role;
use postroad_pki_service::lists::{ListKind, Publisher};
use postroad_pki_service::{Duties, Endpoint, MAX_REQUEST_LEN, RateLimit, Server, Service, now};
use postroad_station::signing::hashed_id8;
use postroad_wire::Ieee1609Dot2Data;
use postroad_wire::lists::List;

use crate::support::{Site, revoke};

/// All that the server says to these bytes.
fn send(site: &Site, bytes: &[u8]) -> Vec<u8> {
    let mut socket = TcpStream::connect(site.server.address()).unwrap();
    let mut answer = Vec::new();
    socket.write_all(bytes).unwrap();
    socket.shutdown(Shutdown::Write).unwrap();
    socket.read_to_end(&mut answer).unwrap();
    answer
}

fn post(headers: &str, body: &[u8]) -> Vec<u8> {
    let head = format!(
        "POST /enrolment HTTP/1.1\r\nContent-Type: application/x-its-request\r\n{headers}\r\n\r\n"
    );
    [head.as_bytes(), body].concat()
}

fn posting(body: &[u8]) -> Vec<u8> {
    post(&format!("Content-Length: {}", body.len()), body)
}

#[test]
fn what_is_no_request_gets_a_4xx_and_the_service_goes_on() {
    let site = Site::new("classical");
    let car = site.enrolled("car", 99);
    let cases = [
        (posting(b""), 400),
        (posting(&[3, 0x82, 0xff]), 400),
        (posting(&vec![0; MAX_REQUEST_LEN]), 400),
        (posting(&vec![0; MAX_REQUEST_LEN + 1]), 413),
        (post("Content-Length: 999999999999999999", b""), 413),
        (post("Content-Length: 99999999999999999999999", b""), 400),
        (post("Content-Length: -1", b""), 400),
        (post("Content-Length: 1\r\nContent-Length: 2", b"ab"), 400),
        (post("Content-Length: 10", b"short"), 400),
        (post("Transfer-Encoding: chunked", b"0\r\n\r\n"), 411),
        (post(&format!("Long: {}", "a".repeat(40_000)), b""), 431),
        (post(&format!("Long: {}", "a".repeat(9000)), b""), 431),
        (
            b"POST /enrolment HTTP/1.1\r\nContent-Type: text/plain\r\n\r\n".into(),
            415,
        ),
        (b"GET /enrolment HTTP/1.1\r\n\r\n".into(), 405),
        (
            b"GET /getcrl/../private/root.key HTTP/1.1\r\n\r\n".into(),
            404,
        ),
        (b"\x16\x03\x01 not HTTP".into(), 400),
    ];
    for (number, (request, status)) in cases.iter().enumerate() {
        let answer = String::from_utf8(send(&site, request)).unwrap();
        assert!(
            answer.starts_with(&format!("HTTP/1.1 {status} ")),
            "case {number}: {answer}"
        );
        car.ticket(&mut site.client()).unwrap();
    }
}

#[test]
fn the_answer_to_a_changed_request_does_not_say_where() {
    let site = Site::new("partial:ml-dsa-44");
    let car = site.enrolled("car", 9);
    let authority = car.vehicle.peer(Role::Enrolment, now()).unwrap();
    let pending = request_credential(
        Applicant::Enrolled(&car.credential),
        car.credential.keys.clone(),
        &authority,
        now(),
    )
    .unwrap();
    let expected = send(&site, &posting(b""));
    // In the envelope, the recipient's name, the KEM's ciphertext, the ECDH point, the nonce, the data and the tag.
    for at in [0, 8, 100, 1120, 1145, 2000, pending.request().len() - 1] {
        let mut changed = pending.request().to_vec();
        changed[at] ^= 1;
        assert_eq!(send(&site, &posting(&changed)), expected, "byte {at}");
    }
}

#[test]
fn silent_connections_hold_nobody_up() {
    let site = Site::new("classical");
    let mut silent: Vec<_> = (0..40)
        .map(|_| TcpStream::connect(site.server.address()).unwrap())
        .collect();
    silent[0].write_all(b"POST /enrol").unwrap();
    site.enrolled("car", 1).ticket(&mut site.client()).unwrap();
}

#[test]
fn lists_come_at_the_standards_paths_with_its_types() {
    let site = Site::new("classical");
    let root = hashed_id8(&site.pki.certified(Role::Root).unwrap().certificate)
        .to_string()
        .to_uppercase();
    for (kind, name) in [(ListKind::Crl, "crl"), (ListKind::Ctl, "ctl")] {
        let answer = send(
            &site,
            format!("GET /get{name}/{root} HTTP/1.1\r\n\r\n").as_bytes(),
        );
        assert!(answer.starts_with(
            format!("HTTP/1.1 200 OK\r\nContent-Type: application/x-its-{name}\r\n").as_bytes()
        ));
        assert!(answer.ends_with(&std::fs::read(kind.path(&site.pki)).unwrap()));
    }
    assert_eq!(site.client().get("getcrl/0000000000000000").unwrap(), None);
}

#[test]
fn an_address_is_checked_before_anything_is_sent() {
    for url in [
        "http://127.0.0.1:1/pki",
        "http://[::1]:1",
        "http://localhost",
    ] {
        assert_eq!(Endpoint::new(url, None).unwrap().to_string(), url);
    }
    for url in [
        "127.0.0.1:1",
        "ftp://localhost",
        "http://",
        "http://localhost:99999",
        "http://localhost/a b",
        "https://localhost",
    ] {
        assert!(Endpoint::new(url, None).is_err(), "{url}");
    }
}

fn get(site: &Site, path: &str, headers: &str) -> String {
    let answer = send(
        site,
        format!("GET {path} HTTP/1.1\r\n{headers}\r\n").as_bytes(),
    );
    String::from_utf8_lossy(&answer).into()
}

fn restart(site: &mut Site, change: impl FnOnce(Service) -> Service) {
    let service = change(Service::open(site.pki.clone(), Duties::Both, None).unwrap());
    site.server = Server::start(service, (Ipv4Addr::LOCALHOST, 0).into(), None).unwrap();
}

#[test]
fn the_ectl_and_its_manager_come_as_from_the_european_point_of_contact() {
    let site = Site::new("classical");
    assert!(get(&site, "/gettlmcertificate/", "").contains("--issue ectl"));
    let publisher = Publisher::open(&site.pki, None).unwrap();
    publisher.issue(ListKind::Ectl, &[], now()).unwrap();
    let manager = site.client().get("gettlmcertificate/").unwrap().unwrap();
    let manager = postroad_wire::Certificate::decode(&manager).unwrap();
    let id = hashed_id8(&manager).to_string().to_uppercase();
    for route in ["gettlmcertificate", "getectl"] {
        assert!(
            get(&site, &format!("/{route}/{id}"), "")
                .contains("Content-Type: application/octet-stream")
        );
    }
    let ectl = site.client().get("getectl").unwrap().unwrap();
    let (message, _) = Ieee1609Dot2Data::decode(&ectl).unwrap();
    let Some(Ok(List::Trust(list))) = List::in_message(message.signed().unwrap()) else {
        panic!("no trust list");
    };
    assert_eq!(
        Vec::from_iter(list.entries().map(|it| it.name())),
        ["rca", "dc", "tlm"]
    );
}

#[test]
fn each_request_is_logged_and_counted_and_no_line_names_anybody() {
    let mut site = Site::new("classical");
    let (log, lines) = mpsc::channel();
    restart(&mut site, |service| {
        service.logging(move |line| drop(log.send(line.to_string())))
    });
    let car = site.enrolled("WDB1240221A000001", 1);
    let ticket = car.ticket(&mut site.client()).unwrap();
    car.ticket(&mut site.client()).unwrap_err();
    get(&site, "/WDB1240221A000001", "");
    let lines = Vec::from_iter(lines.try_iter());
    let expected = [
        "route=enrolment status=200",
        "result=ok",
        "result=deniedtoomanycerts",
        "route=other status=404",
    ];
    assert_eq!(lines.len(), expected.len());
    for (line, expected) in lines.iter().zip(expected) {
        assert!(line.contains(expected), "{line}");
        for secret in [
            "WDB",
            "127.0.0.1",
            &ticket.id().to_string(),
            &car.credential.id().to_string(),
        ] {
            assert!(!line.contains(secret), "{line}");
        }
    }
    let metrics = get(&site, "/metrics", "");
    for sample in [
        r#"postroad_pki_requests_total{route="authorisation",status="200",result="ok"} 1"#,
        r#"postroad_pki_request_duration_seconds_bucket{route="authorisation",le="+Inf"} 2"#,
        r#"postroad_pki_list_due_timestamp_seconds{list="crl"} "#,
        "postroad_pki_store_up 1",
    ] {
        assert!(metrics.contains(sample), "{metrics}");
    }
    assert!(get(&site, "/health", "").starts_with("HTTP/1.1 200"));
    revoke(&site.pki, &["authorisation"]).unwrap();
    assert!(get(&site, "/health", "").starts_with("HTTP/1.1 503"));
}

#[test]
fn a_client_over_its_rate_waits_and_others_do_not() {
    let mut site = Site::new("classical");
    let limit = RateLimit {
        per_second: 1.try_into().ok(),
        includes_loopback: true,
        is_behind_proxy: true,
    };
    restart(&mut site, |service| service.limiting(limit));
    // The client's own claim comes first, and counts for nothing.
    let from = |claim: u8, address| {
        get(
            &site,
            "/",
            &format!("X-Forwarded-For: 127.0.1.{claim}, {address}\r\n"),
        )
    };
    let refusal = (0..100)
        .map(|claim| from(claim, "127.0.0.2"))
        .find(|it| it.starts_with("HTTP/1.1 429"));
    assert!(refusal.unwrap().contains("Retry-After: 1"));
    assert!(from(0, "127.0.0.3").starts_with("HTTP/1.1 200"));
    for _ in 0..3 {
        site.client().get("").unwrap().unwrap();
    }
}

#[test]
fn a_request_that_never_ends_gets_a_408() {
    let site = Site::new("classical");
    let unfinished = [
        b"POST /enrol".to_vec(),
        post("Content-Length: 10", b"short"),
        Vec::new(),
    ];
    let sockets = unfinished.map(|bytes| {
        let mut socket = TcpStream::connect(site.server.address()).unwrap();
        socket.write_all(&bytes).unwrap();
        socket
    });
    let answers = sockets.map(|socket| std::io::read_to_string(socket).unwrap());
    assert_eq!(
        answers.each_ref().map(|it| it.split(' ').nth(1)),
        [Some("408"), Some("408"), None]
    );
}
