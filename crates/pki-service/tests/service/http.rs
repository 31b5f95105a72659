use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};

use postroad_pki::enrolment::{Applicant, request_credential};
use postroad_pki::files::Role;
use postroad_pki_service::lists::ListKind;
use postroad_pki_service::{Endpoint, MAX_REQUEST_LEN, now};
use postroad_station::signing::hashed_id8;

use crate::support::Site;

/// All that the server says to these bytes.
fn send(site: &Site, bytes: &[u8]) -> Vec<u8> {
    let (mut socket, mut answer) = (
        TcpStream::connect(site.server.address()).unwrap(),
        Vec::new(),
    );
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
        (post("Content-Length: 99999999999999999999999", b""), 413),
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
