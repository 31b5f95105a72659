//! TLS handshakes over loopback, and the control messages of `tls bench`.

use std::io::Write;
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

use postroad_tls::bench::rewrite_control_line;
use postroad_tls::{
    Authority, ClientConfig, Identity, KeyExchange, Policy, ServerConfig, Signature, Usage,
    Validity,
};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::{CertifiedKey, Signer, SigningKey};
use rustls::{ServerConnection, SignatureAlgorithm, SignatureScheme};

use crate::input::{Input, Reader, dispatch, explained, seed};

const READERS: [Reader; 4] = [control_line, client_hello, server_hello, server_identity];
const NAME: &str = "server.invalid";
const TIMEOUT: Duration = Duration::from_secs(15);

/// A root, and a server's certificate under it.
static SERVERS: LazyLock<[(Authority, Identity); 3]> = LazyLock::new(|| {
    let algorithms = [
        Signature::EcdsaP256,
        Signature::Falcon512,
        Signature::MlDsa44,
    ];
    algorithms.map(|algorithm| {
        let validity = Validity::days_from_now(30);
        let root = Authority::generate(algorithm, validity).unwrap();
        let identity = root.issue(algorithm, Usage::Server, &[NAME], validity);
        (root, identity.unwrap())
    })
});

pub fn run(input: &[u8]) -> bool {
    dispatch(&READERS, input)
}

pub fn seeds() -> Vec<Vec<u8>> {
    let lines = [
        r#"{"type":"start","pair":{"key_exchange":"x25519","signature":"rsa-2048"},"clients":8,"seconds":3,"format":1}"#,
        r#"{"type":"started","root_pem":"","threads":2,"format":1}"#,
        r#"{"type":"stop","format":1}"#,
        r#"{"type":"stopped","handshakes":1,"failures":0,"timed_out":0,"evicted":0,"peak_connections":1,"cpu_s":0.5,"format":1}"#,
        r#"{"type":"failed","problem":"busy","format":1}"#,
    ];
    let mut seeds = Vec::from(lines.map(|line| seed(&[0], line)));
    for (number, group) in (0..).zip(KeyExchange::ALL) {
        let hello = written_to(
            |socket| drop(client(*group).connect(socket, NAME, TIMEOUT)),
            &[],
        );
        let answer = written_to(|socket| drop(server().accept(socket, TIMEOUT)), &hello);
        seeds.push(seed(&[1], hello));
        seeds.push(seed(&[2, number], answer));
    }
    for number in 0..3 {
        seeds.extend([vec![3, number, 0], vec![3, number, 1]]);
    }
    seeds
}

fn control_line(input: &mut Input<'_>) -> Option<()> {
    let written = explained(rewrite_control_line(input.rest()))?;
    assert_eq!(rewrite_control_line(written.as_bytes()).unwrap(), written);
    Some(())
}

/// A recording never completes a handshake, as the other end's share is new. It counts as read if it is answered.
fn client_hello(input: &mut Input<'_>) -> Option<()> {
    let accept = |socket| assert!(explained(server().accept(socket, TIMEOUT)).is_none());
    const HANDSHAKE_RECORD: u8 = 22;
    (written_to(accept, input.rest()).first() == Some(&HANDSHAKE_RECORD)).then_some(())
}

fn server_hello(input: &mut Input<'_>) -> Option<()> {
    let client = client(*input.pick(KeyExchange::ALL));
    let connect = |socket| assert!(explained(client.connect(socket, NAME, TIMEOUT)).is_none());
    written_to(connect, input.rest());
    Some(())
}

/// The certificates and the signature travel encrypted, so a real server sends them damaged. Only its genuine
/// certificate may pass.
fn server_identity(input: &mut Input<'_>) -> Option<()> {
    let (root, identity) = input.pick(&*SERVERS);
    let [is_post_quantum, ..] = input.flags();
    let mut policy = Policy::only(KeyExchange::MlKem512);
    policy.require_post_quantum = is_post_quantum && root.algorithm().is_post_quantum();
    let client = ClientConfig::new(&root.roots().unwrap(), None, &policy).unwrap();

    let genuine = ServerConfig::new(identity, None, &policy).unwrap().rustls();
    let mut damaging = (*genuine).clone();
    damaging.cert_resolver = Arc::new(Damaging {
        genuine: genuine.cert_resolver.clone(),
        script: input.rest().into(),
    });
    let (ours, mut theirs) = socket_pair();
    let mut peer = ServerConnection::new(Arc::new(damaging)).unwrap();
    let peer = thread::spawn(move || drop(peer.complete_io(&mut theirs)));
    let negotiated = client
        .connect(ours, NAME, TIMEOUT)
        .map(|it| it.negotiated().clone());
    peer.join().unwrap();
    let negotiated = explained(negotiated)?;
    assert_eq!(&negotiated.peer_chain[0], identity.certificate());
    serde_json::to_string(&negotiated).unwrap();
    Some(())
}

/// Damages what a genuine part of rustls gives, as `script` says.
#[derive(Debug)]
struct Damaging<T> {
    genuine: T,
    script: Vec<u8>,
}

impl ResolvesServerCert for Damaging<Arc<dyn ResolvesServerCert>> {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let genuine = self.genuine.resolve(hello)?;
        let input = &mut Input(&self.script);
        let chain = (0..=input.index(3)).map(|_| input.damage(&genuine.cert[0]).into());
        let chain = chain.collect();
        let key = Damaging {
            genuine: genuine.key.clone(),
            script: input.rest().into(),
        };
        Some(Arc::new(CertifiedKey::new(chain, Arc::new(key))))
    }
}

impl SigningKey for Damaging<Arc<dyn SigningKey>> {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        Some(Box::new(Damaging {
            genuine: self.genuine.choose_scheme(offered)?,
            script: self.script.clone(),
        }))
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        self.genuine.algorithm()
    }
}

impl Signer for Damaging<Box<dyn Signer>> {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rustls::Error> {
        Ok(Input(&self.script).damage(&self.genuine.sign(message)?))
    }

    fn scheme(&self) -> SignatureScheme {
        self.genuine.scheme()
    }
}

fn server() -> ServerConfig {
    ServerConfig::new(&SERVERS[0].1, None, &Policy::default()).unwrap()
}

fn client(group: KeyExchange) -> ClientConfig {
    ClientConfig::new(&SERVERS[0].0.roots().unwrap(), None, &Policy::only(group)).unwrap()
}

/// What one end writes to a peer that sends `received` and no more. Both fit the sockets' buffers.
fn written_to(end: impl FnOnce(TcpStream), received: &[u8]) -> Vec<u8> {
    let (ours, mut theirs) = socket_pair();
    theirs.write_all(received).unwrap();
    theirs.shutdown(Shutdown::Write).unwrap();
    end(ours);
    let mut written = Vec::new();
    // An end that leaves bytes unread resets the connection.
    let _ = std::io::copy(&mut theirs, &mut written);
    written
}

fn socket_pair() -> (TcpStream, TcpStream) {
    thread_local! {
        static LISTENER: TcpListener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    }
    LISTENER.with(|listener| {
        let theirs = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        theirs.set_nodelay(true).unwrap();
        (listener.accept().unwrap().0, theirs)
    })
}
