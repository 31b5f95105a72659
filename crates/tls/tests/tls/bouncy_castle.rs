//! Bouncy Castle as client and server, for SLH-DSA, which OpenSSL does not offer in handshakes.

use std::process::Command;

use postroad_tls::*;

use crate::peer::Peer;
use crate::support::*;

const SLH_DSA: Signature = Signature::SlhDsaShake128s;

/// Starts the peer with our root, and with `own` as its certificate and key.
fn bouncy_castle(folder: &Folder, own: &Identity, arguments: &[&str]) -> Peer {
    let classpath = std::env::var_os("POSTROAD_BC_CLASSPATH");
    let program = "/../../interop/bouncy-castle/TlsPeer.java";
    folder.save("root", Pki::shared(SLH_DSA).root.identity());
    folder.save("own", own);
    let mut command = Command::new("java");
    command.current_dir(folder.path("")).arg("-cp");
    command.arg(classpath.expect("see .ci/setup/bouncy-castle.sh"));
    command.arg([env!("CARGO_MANIFEST_DIR"), program].concat());
    command.args(arguments);
    Peer::start(command)
}

fn assert_slh_dsa(negotiated: &Negotiated) {
    assert_eq!(negotiated.key_exchange, KeyExchange::MlKem768);
    assert_eq!(negotiated.peer_signature(), Some(SLH_DSA.name()));
}

#[test]
#[ignore = "needs Java and Bouncy Castle"]
fn its_client_and_our_server_verify_each_other() {
    let (pki, folder) = (Pki::shared(SLH_DSA), Folder::new());
    let config = ServerConfig::new(&pki.server, Some(&pki.roots()), &Policy::post_quantum());
    let (server, events) = serve(&config.unwrap(), |_| ());
    let port = server.address().port().to_string();
    let own = leaf(&pki.root, SLH_DSA, Usage::Client);
    let mut peer = bouncy_castle(&folder, &own, &["client", &port]);
    peer.expect("verified CN=localhost");
    peer.expect("echoed");
    assert_slh_dsa(&next_ending(&events).unwrap());
}

#[test]
#[ignore = "needs Java and Bouncy Castle"]
fn its_server_and_our_client_verify_each_other() {
    let (pki, folder) = (Pki::shared(SLH_DSA), Folder::new());
    let mut peer = bouncy_castle(&folder, &pki.server, &["server"]);
    let own = leaf(&pki.root, SLH_DSA, Usage::Client);
    let client = ClientConfig::new(&pki.roots(), Some(&own), &Policy::post_quantum()).unwrap();
    assert_slh_dsa(&call(&client, peer.address(), "localhost").unwrap());
    peer.expect("verified CN=localhost");
}
