//! The load generator and the benchmark. Only counts and lower bounds on time are asserted.

use std::io::Write;
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use postroad_tls::bench::{self, Pair, Settings};
use postroad_tls::load::{Link, Load};
use postroad_tls::*;

use crate::support::*;

static NEVER: AtomicBool = AtomicBool::new(false);

fn quick() -> Settings {
    let mut settings = Settings::default();
    settings.pairs = Pair::combinations(&[], &[Signature::MlDsa44]);
    (settings.seconds, settings.clients) = (0.1, 2);
    settings
}

#[test]
fn the_clients_and_the_server_count_the_same_handshakes_and_bytes() {
    let (pki, policy) = (Pki::shared(Signature::MlDsa44), Policy::default());
    let (server, _events) = serve(&pki.server_config(&policy), |_| ());
    let client = pki.client_config(&policy);
    let mut load = Load::new(7, Duration::from_millis(100));
    load.threads = 3;
    let tally = load.run(&client, server.address(), "localhost", &NEVER);
    let tally = tally.unwrap();
    assert!(tally.handshakes >= 7 && tally.failures == 0, "{tally:?}");

    let socket = TcpStream::connect(server.address()).unwrap();
    let mut stream = client.connect(socket, "localhost", PATIENCE).unwrap();
    let one = stream.handshake_traffic();
    assert_eq!(tally.traffic.sent, tally.handshakes * one.sent);
    assert_eq!(tally.traffic.received, tally.handshakes * one.received);
    stream.close().unwrap();
    std::io::copy(&mut stream, &mut std::io::sink()).unwrap();
    assert_eq!(server.stop().handshakes, tally.handshakes + 1);
}

#[test]
fn a_handshake_that_the_server_refuses_at_its_end_is_a_failure() {
    let (pki, policy) = (Pki::shared(Signature::MlDsa44), Policy::default());
    let config = ServerConfig::new(&pki.server, Some(&pki.roots()), &policy).unwrap();
    let (server, _events) = serve(&config, |_| ());
    let (load, client) = (Load::new(3, Duration::ZERO), pki.client_config(&policy));
    let tally = load.run(&client, server.address(), "localhost", &NEVER);
    let tally = tally.unwrap();
    assert_eq!((tally.handshakes, tally.failures), (0, 3));
    assert_eq!(tally.first_failure.unwrap().cause, Cause::Refused);
}

#[test]
fn a_silent_server_times_out() {
    let (_listener, address) = listen();
    let client = Pki::shared(Signature::MlDsa44).client_config(&Policy::default());
    let mut load = Load::new(2, Duration::ZERO);
    load.timeout = Duration::from_millis(50);
    let tally = load.run(&client, address, "localhost", &NEVER).unwrap();
    assert_eq!(tally.failures, 2);
    assert_eq!(tally.first_failure.unwrap().cause, Cause::TimedOut);
}

#[test]
fn no_pair_beats_the_link() {
    let mut settings = quick();
    settings.link = Link {
        bandwidth_mbps: Some(2.0),
        delay_ms: 10.0,
    };
    for row in bench::run(&settings, &NEVER, |_| ()).unwrap().rows {
        let sending_ms = |bytes: Option<u64>| bytes.unwrap() as f64 * 8.0 / 2000.0;
        assert_eq!(row.failures, 0);
        assert!(row.handshakes_per_s <= 1000.0 / sending_ms(row.server_bytes));
        assert!(row.p50_ms.unwrap() >= 40.0 + sending_ms(row.server_bytes));
    }
}

#[test]
fn a_remote_server_outlasts_a_stranger_and_reports_its_own_time() {
    let (listener, address) = listen();
    let done = AtomicBool::new(false);
    let mut settings = quick();
    settings.server = Some(address.to_string().parse().unwrap());
    let results = thread::scope(|scope| {
        scope.spawn(|| bench::serve(listener, 3, &done, |_| ()).unwrap());
        let mut stranger = TcpStream::connect(address).unwrap();
        stranger.write_all(b"\x16\x03\x01").unwrap();
        let results = bench::run(&settings, &NEVER, |_| ());
        done.store(true, Ordering::Relaxed);
        results.unwrap()
    });
    let [baseline, ml_dsa] = &results.rows[..] else {
        panic!("{results:?}");
    };
    assert_eq!((baseline.pair, baseline.ratio), (Pair::BASELINE, Some(1.0)));
    let ratio = ml_dsa.handshakes_per_s / baseline.handshakes_per_s;
    assert_eq!((ml_dsa.ratio, ml_dsa.failures), (Some(ratio), 0));
    assert_eq!(ml_dsa.server_threads, 3);
    assert!(ml_dsa.server_cpu_us.unwrap() > 0.0);
    // A ciphertext, a key and two signatures, and little else.
    let overhead = ml_dsa.server_bytes.unwrap() - (1088 + 1312 + 2 * 2420);
    assert!(overhead < 1000, "{overhead}");
}
