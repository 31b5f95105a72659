//! The first entry of the designers' known-answer files, made again from NIST's generator.

use aes::Aes256;
use aes::cipher::{BlockCipherEncrypt, KeyInit};
use postroad_newhope::{Implementation, ParameterSet};
use sha2::{Digest, Sha256};

use crate::support::{Exchange, every_variant};

#[test]
#[ignore = "needs the published hashes in POSTROAD_TEST_DATA"]
fn every_implementation_reproduces_the_published_hashes() {
    let folder =
        std::env::var("POSTROAD_TEST_DATA").expect("POSTROAD_TEST_DATA names the test data");
    let table = std::fs::read_to_string(format!("{folder}/vectors/newhope/version-1.1-hashes.tsv"))
        .unwrap();
    for (set, implementation) in every_variant() {
        let prefix = format!("{}\t", set.name().replace('-', ""));
        let expected = table
            .lines()
            .find_map(|line| line.strip_prefix(&prefix))
            .unwrap();
        let found = hex::encode(Sha256::digest(first_entry(set, implementation)));
        assert_eq!(found, expected, "{set:?}, {implementation:?}");
    }
}

fn first_entry(set: ParameterSet, implementation: Implementation) -> String {
    let seed: [u8; 48] = NistGenerator::new(&std::array::from_fn(|index| index as u8)).draw();
    let mut generator = NistGenerator::new(&seed);
    let mut key_seed = [0; 64];
    key_seed[..32].copy_from_slice(&generator.draw::<32>());
    if set.is_cca() {
        key_seed[32..].copy_from_slice(&generator.draw::<32>());
    }
    let exchange = Exchange::run(set, implementation, &key_seed, &generator.draw());
    format!(
        "count = 0\nseed = {}\npk = {}\nsk = {}\nct = {}\nss = {}\n",
        hex::encode_upper(seed),
        hex::encode_upper(exchange.public_key),
        hex::encode_upper(exchange.secret_key),
        hex::encode_upper(exchange.ciphertext),
        hex::encode_upper(exchange.shared_secret),
    )
}

/// CTR_DRBG of SP 800-90A with AES-256 and no derivation function.
#[derive(Default)]
struct NistGenerator {
    key: [u8; 32],
    counter: u128,
}

impl NistGenerator {
    fn new(seed: &[u8; 48]) -> Self {
        let mut generator = Self::default();
        generator.update(seed);
        generator
    }

    fn draw<const N: usize>(&mut self) -> [u8; N] {
        let bytes = self.key_stream();
        self.update(&[0; 48]);
        bytes
    }

    fn update(&mut self, input: &[u8; 48]) {
        let stream: [u8; 48] = self.key_stream();
        let state: [u8; 48] = std::array::from_fn(|index| stream[index] ^ input[index]);
        self.key.copy_from_slice(&state[..32]);
        self.counter = u128::from_be_bytes(*state.last_chunk().unwrap());
    }

    fn key_stream<const N: usize>(&mut self) -> [u8; N] {
        let cipher = Aes256::new(&self.key.into());
        let mut bytes = [0; N];
        for chunk in bytes.chunks_exact_mut(16) {
            self.counter = self.counter.wrapping_add(1);
            let mut block = self.counter.to_be_bytes().into();
            cipher.encrypt_block(&mut block);
            chunk.copy_from_slice(&block);
        }
        bytes
    }
}
