//! The server among stalled, senseless and greedy connections.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use postroad_tls::*;

use crate::support::*;

const CROWD: usize = 500;

fn configs() -> (ClientConfig, ServerConfig) {
    let (pki, policy) = (Pki::shared(Signature::MlDsa44), Policy::post_quantum());
    (pki.client_config(&policy), pki.server_config(&policy))
}

fn establish(client: &ClientConfig, address: SocketAddr) -> Stream {
    let socket = TcpStream::connect(address).unwrap();
    let mut stream = client.connect(socket, "localhost", PATIENCE).unwrap();
    stream.set_deadline(Instant::now() + PATIENCE);
    stream
}

fn assert_echoes(stream: &mut Stream, data: &[u8]) {
    let mut echo = vec![0; data.len()];
    stream.write_all(data).unwrap();
    stream.read_exact(&mut echo).unwrap();
    assert!(echo == data);
}

/// A real first flight, caught by a listener that never answers.
fn client_hello(client: &ClientConfig) -> Vec<u8> {
    let (listener, address) = listen();
    let socket = TcpStream::connect(address).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| client.connect(socket, "localhost", PATIENCE).unwrap_err());
        let mut caught = listener.accept().unwrap().0;
        let mut hello = vec![0; 5];
        caught.read_exact(&mut hello).unwrap();
        let length = u16::from_be_bytes([hello[3], hello[4]]);
        caught.take(length.into()).read_to_end(&mut hello).unwrap();
        hello
    })
}

/// A quarter each: silent, half a hello, a whole hello and no more, and not TLS at all.
fn crowd(client: &ClientConfig, address: SocketAddr) -> Vec<TcpStream> {
    let hello = client_hello(client);
    let openings = [&[][..], &hello[..600], &hello, b"GET / HTTP/1.1\r\n\r\n"];
    let open = |opening: &&[u8]| {
        let mut socket = TcpStream::connect(address).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        // The server may have dropped it already.
        socket.write_all(opening).ok();
        socket
    };
    openings.iter().cycle().take(CROWD).map(open).collect()
}

#[test]
fn five_hundred_bad_connections_do_not_stop_an_honest_client() {
    let (client, config) = configs();
    let (server, _events) = serve(&config, |_| ());
    let _crowd = crowd(&client, server.address());
    call(&client, server.address(), "localhost").unwrap();
    let stats = server.stop();
    assert_eq!((stats.handshakes, stats.evicted), (1, 0));
}

#[test]
fn a_full_server_drops_stalled_connections_and_keeps_honest_ones() {
    let (client, config) = configs();
    let (server, _events) = serve(&config, |l| (l.threads, l.connections) = (1, 50));
    let mut early = establish(&client, server.address());
    assert_echoes(&mut early, b"before");
    let _crowd = crowd(&client, server.address());
    call(&client, server.address(), "localhost").unwrap();
    assert_echoes(&mut early, b"after");
    let stats = server.stop();
    assert_eq!(stats.peak_connections, 50);
    assert!(stats.evicted as usize >= CROWD * 3 / 4 - 50, "{stats:?}");
}

#[test]
fn idle_clients_cannot_keep_a_server_full() {
    let (client, config) = configs();
    let (server, _events) = serve(&config, |l| l.connections = 5);
    let join = |_| {
        let mut stream = establish(&client, server.address());
        assert_echoes(&mut stream, b"here");
        stream
    };
    let _idle: Vec<_> = (0..12).map(join).collect();
    let stats = server.stop();
    assert_eq!((stats.peak_connections, stats.evicted), (5, 7));
}

#[test]
fn every_bad_connection_is_closed_and_recorded_once() {
    let (client, config) = configs();
    let timeout = Duration::from_millis(300);
    let (server, events) = serve(&config, |l| l.handshake_timeout = timeout);
    for mut socket in crowd(&client, server.address()) {
        let ending = socket.read_to_end(&mut Vec::new());
        assert!(!ending.is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock));
    }
    for _ in 0..CROWD {
        let cause = next_ending(&events).unwrap_err().cause;
        assert!(matches!(cause, Cause::TimedOut | Cause::Protocol));
    }
    let stats = server.stop();
    assert_eq!(stats.failures as usize, CROWD);
    assert!(stats.timed_out as usize >= CROWD * 3 / 4, "{stats:?}");
}

#[test]
fn an_idle_client_times_out() {
    let (client, config) = configs();
    let (server, events) = serve(&config, |l| l.idle_timeout = Duration::from_millis(50));
    let _stream = establish(&client, server.address());
    next_ending(&events).unwrap();
    assert_fails(next_ending(&events), Cause::TimedOut, "timed out");
}

#[test]
fn a_client_that_never_reads_is_held_back_and_harms_nobody() {
    let (client, config) = configs();
    let (server, _events) = serve(&config, |l| l.threads = 1);
    let mut greedy = establish(&client, server.address());
    assert_echoes(&mut greedy, &[7; 50_000]);
    let is_held_back = (0..4096).any(|_| {
        greedy.set_deadline(Instant::now() + Duration::from_millis(300));
        greedy.write_all(&[0; 1 << 16]).is_err()
    });
    assert!(is_held_back, "the server took 256 MiB");
    call(&client, server.address(), "localhost").unwrap();
}

#[test]
fn no_changed_byte_in_a_hello_harms_the_server() {
    let (client, config) = configs();
    let (server, events) = serve(&config, |_| ());
    let hello = client_hello(&client);
    // The middle of a hello is its key share, where one place is as good as another.
    for place in (0..hello.len()).filter(|place| place % 40 == 0 || *place < 200) {
        let mut changed = hello.clone();
        changed[place] ^= 0xa5;
        let mut socket = TcpStream::connect(server.address()).unwrap();
        socket.write_all(&changed).unwrap();
        socket.shutdown(std::net::Shutdown::Write).ok();
        next_ending(&events).unwrap_err();
    }
    call(&client, server.address(), "localhost").unwrap();
}
