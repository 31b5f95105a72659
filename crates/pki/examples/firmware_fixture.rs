//! Prints the keys, right answers and frames that the microcontroller image checks itself against.
//!
//!     cargo run -p postroad-pki --example firmware_fixture > firmware/fixture.txt

use std::error::Error;
use std::io::Write;
use std::time::Duration;

use postroad_crypto::hash::sha256;
use postroad_crypto::{KemAlgorithm, KemSecretKey, SignatureAlgorithm, SigningKey};
use postroad_newhope::{Implementation, Kem, ParameterSet};
use postroad_pki::TestPki;
use postroad_station::{ClockReading, Outgoing, Sender, SenderConfig};
use postroad_wire::cam::Cam;
use postroad_wire::{Location, Psid, Time64};

type Outcome = Result<(), Box<dyn Error>>;

const PAYLOAD_LEN: usize = 100;
const MESSAGES: u32 = 7;
const MESSAGE_INTERVAL: Duration = Duration::from_millis(100);

fn main() -> Outcome {
    println!("# Test keys and frames, from: cargo run -p postroad-pki --example firmware_fixture");
    record("format", &[&[1]])?;
    ParameterSet::ALL.into_iter().try_for_each(newhope)?;
    ml_kem()?;
    diffie_hellman("x25519", KemAlgorithm::X25519)?;
    diffie_hellman("ecdh-p256", KemAlgorithm::EciesP256)?;
    signature(SignatureAlgorithm::EcdsaP256)?;
    signature(SignatureAlgorithm::Falcon512)?;
    signature(SignatureAlgorithm::MlDsa44)?;
    traffic("hybrid:falcon-512")?;
    traffic("hybrid:ml-dsa-44")?;
    traffic("tesla:falcon-512+batch")
}

/// The plain implementation, which the tests hold to the designers' known answers.
fn newhope(set: ParameterSet) -> Outcome {
    let kem = Kem::with_implementation(set, Implementation::PLAIN);
    let key_seed = std::array::from_fn(|index| index as u8);
    let seed = [0xe5; 32];
    let mut public_key = vec![0; set.public_key_len()];
    let mut secret_key = vec![0; set.secret_key_len()];
    let mut ciphertext = vec![0; set.ciphertext_len()];
    kem.generate(&key_seed, &mut public_key, &mut secret_key)?;
    let secret = kem.encapsulate(&public_key, &seed, &mut ciphertext)?;
    let digest = sha256(&[&public_key, &secret_key, &ciphertext]);
    record(set.name(), &[&key_seed, &seed, &digest, secret.as_bytes()])
}

fn ml_kem() -> Outcome {
    let key = KemSecretKey::generate(KemAlgorithm::MlKem768)?;
    let (ciphertext, secret) = key.public_key().encapsulate()?;
    record(
        "ml-kem-768",
        &[&key.to_secret_bytes()?, &ciphertext, secret.as_ref()],
    )
}

fn diffie_hellman(name: &str, algorithm: KemAlgorithm) -> Outcome {
    let first = KemSecretKey::generate(algorithm)?;
    let second = KemSecretKey::generate(algorithm)?;
    let secret = first.agree(second.public_key())?;
    record(
        name,
        &[
            &first.to_secret_bytes()?,
            &second.to_secret_bytes()?,
            secret.as_ref(),
        ],
    )
}

fn signature(algorithm: SignatureAlgorithm) -> Outcome {
    let key = SigningKey::generate(algorithm)?;
    let message = [0x5a; PAYLOAD_LEN];
    record(
        algorithm.name(),
        &[key.public_key().bytes(), &message, &key.sign(&message)?],
    )
}

/// What a receiver trusts, then one vehicle's first CAMs: each as its time, its payload and its frames.
fn traffic(suite: &str) -> Outcome {
    let start: Time64 = "2026-12-01T12:00:00Z".parse()?;
    let pki = TestPki::new(suite.parse()?, start)?;
    // First, so that the trust holds the ticket's batch.
    let mut sender = Sender::new(pki.ticket()?, SenderConfig::default())?;
    for (_, bytes) in pki.trust_files() {
        record(&format!("{suite}/trust"), &[&bytes])?;
    }
    for index in 0..MESSAGES {
        let now = start + MESSAGE_INTERVAL * index;
        sender.declare_clock(ClockReading::new(now, now.since(start)));
        let payload = Cam::new(1, now, Location::from_degrees(48.1, 11.6)).encode(PAYLOAD_LEN);
        let frames = sender
            .send(&Outgoing::new(Psid::CAM, &payload), now)?
            .frames;
        let time = now.0.to_be_bytes();
        let mut fields = vec![&time[..], &payload];
        fields.extend(frames.iter().map(Vec::as_slice));
        record(&format!("{suite}/message"), &fields)?;
    }
    Ok(())
}

/// One line: a name, then fields in hexadecimal.
fn record(name: &str, fields: &[&[u8]]) -> Outcome {
    let fields: Vec<_> = fields.iter().map(hex::encode).collect();
    Ok(writeln!(std::io::stdout(), "{name} {}", fields.join(" "))?)
}
