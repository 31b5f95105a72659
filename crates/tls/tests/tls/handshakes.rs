//! Connections that must succeed.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;

use postroad_tls::*;

use crate::support::*;

#[test]
fn every_key_exchange_can_be_chosen_by_either_end() {
    let pki = Pki::shared(Signature::MlDsa44);
    for &key_exchange in KeyExchange::ALL {
        let (only, any) = (Policy::only(key_exchange), Policy::default());
        for (client, server) in [(&only, &any), (&any, &only)] {
            let (client, server) = (pki.client_config(client), pki.server_config(server));
            let (called, served) = meet(&client, &server, "localhost");
            assert_eq!(called.unwrap().key_exchange, key_exchange);
            assert_eq!(served.unwrap().key_exchange, key_exchange);
        }
    }
}

#[test]
fn every_signature_works_from_its_files() {
    for &signature in Signature::ALL {
        let (pki, folder) = (Pki::shared(signature), Folder::new());
        folder.save("server", &pki.server);
        let policy = Policy::default();
        let server = ServerConfig::new(&folder.load("server").unwrap(), None, &policy).unwrap();
        let (called, _) = meet(&pki.client_config(&policy), &server, "127.0.0.1");
        let called = called.unwrap();
        assert_eq!(called.peer_signature(), Some(signature.name()));
        assert_eq!(called.peer_is_post_quantum(), signature.is_post_quantum());
        assert_eq!(called.key_exchange, KeyExchange::X25519MlKem768);
    }
}

#[test]
fn a_client_certificate_may_have_its_own_algorithm() {
    let (pki, policy) = (Pki::shared(Signature::MlDsa65), Policy::post_quantum());
    let identity = leaf(&pki.root, Signature::Falcon512, Usage::Client);
    let client = ClientConfig::new(&pki.roots(), Some(&identity), &policy).unwrap();
    let server = ServerConfig::new(&pki.server, Some(&pki.roots()), &policy).unwrap();
    let served = meet(&client, &server, "localhost").1.unwrap();
    assert_eq!(served.peer_signature(), Some("falcon-512"));
    assert_eq!(served.peer_chain[0].subject, "localhost");
}

#[test]
fn a_post_quantum_key_under_a_classical_root_counts_as_classical() {
    let (pki, policy) = (Pki::shared(Signature::EcdsaP256), Policy::default());
    let identity = leaf(&pki.root, Signature::MlDsa44, Usage::Server);
    let server = ServerConfig::new(&identity, None, &policy).unwrap();
    let (called, _) = meet(&pki.client_config(&policy), &server, "localhost");
    assert!(!called.unwrap().peer_is_post_quantum());
}

#[test]
fn a_megabyte_arrives_whole_and_both_ends_count_the_same_handshake() {
    let (pki, policy) = (Pki::shared(Signature::MlDsa44), Policy::default());
    let data: Vec<u8> = (0..1 << 20).map(|n| (n % 251) as u8).collect();
    let (listener, address) = listen();
    thread::scope(|scope| {
        let served = scope.spawn(|| {
            let socket = listener.accept().unwrap().0;
            let mut stream = pki.server_config(&policy).accept(socket, PATIENCE).unwrap();
            stream.write_all(&data).unwrap();
            stream.close().unwrap();
            stream.handshake_traffic()
        });
        let (client, socket) = (pki.client_config(&policy), TcpStream::connect(address));
        let mut stream = client
            .connect(socket.unwrap(), "localhost", PATIENCE)
            .unwrap();
        let mut received = Vec::new();
        stream.read_to_end(&mut received).unwrap();
        assert!(received == data);
        let (ours, theirs) = (stream.handshake_traffic(), served.join().unwrap());
        assert_eq!((ours.sent, ours.received), (theirs.received, theirs.sent));
    });
}
