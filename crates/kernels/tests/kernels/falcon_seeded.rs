//! Falcon against `fn-dsa` on seeded signatures, and against the submission's known answers.

use fn_dsa_kgen::{KeyPairGenerator, KeyPairGeneratorStandard};
use fn_dsa_sign::{CryptoRng, RngCore, RngError, SigningKey, SigningKeyStandard, sign_key_size};
use fn_dsa_vrfy::{DOMAIN_NONE, HASH_ID_ORIGINAL_FALCON, VerifyingKey, VerifyingKeyStandard};
use postroad_kernels::Path;
use postroad_kernels::falcon::{Check, Parameters, PreparedKey, verify_batch};

use crate::seeded::{Seeded, cases};

pub const PARAMETERS: [Parameters; 2] = [Parameters::Falcon512, Parameters::Falcon1024];

pub fn library_accepts(key: &[u8], message: &[u8], signature: &[u8]) -> bool {
    VerifyingKeyStandard::decode(key)
        .is_some_and(|key| key.verify(signature, &DOMAIN_NONE, &HASH_ID_ORIGINAL_FALCON, message))
}

struct Random(Seeded);

impl CryptoRng for Random {}

impl RngCore for Random {
    fn next_u32(&mut self) -> u32 {
        u32::from_le_bytes(self.0.array())
    }

    fn next_u64(&mut self) -> u64 {
        u64::from_le_bytes(self.0.array())
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        bytes.copy_from_slice(&self.0.bytes(bytes.len()));
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), RngError> {
        self.fill_bytes(bytes);
        Ok(())
    }
}

struct Signer {
    parameters: Parameters,
    secret: Box<SigningKeyStandard>,
    public: Vec<u8>,
}

impl Signer {
    fn new(parameters: Parameters, random: &mut Random) -> Self {
        let log_degree = parameters.degree().ilog2();
        let mut secret = vec![0; sign_key_size(log_degree)];
        let mut public = vec![0; parameters.key_len()];
        KeyPairGeneratorStandard::default().keygen(log_degree, random, &mut secret, &mut public);
        let secret = Box::new(SigningKeyStandard::decode(&secret).unwrap());
        Self {
            parameters,
            secret,
            public,
        }
    }

    fn sign(&mut self, message: &[u8], random: &mut Random) -> Vec<u8> {
        let mut signature = vec![0; self.parameters.signature_len()];
        self.secret.sign(
            random,
            &DOMAIN_NONE,
            &HASH_ID_ORIGINAL_FALCON,
            message,
            &mut signature,
        );
        signature
    }
}

fn alter(message: &mut Vec<u8>, signature: &mut Vec<u8>, random: &mut Seeded) {
    let anywhere = random.below(signature.len());
    let near_the_end = signature.len() - 1 - random.below(40);
    match random.below(8) {
        0..=2 => {}
        3 => message.push(0),
        4 => signature[anywhere] ^= 1 << random.below(8),
        5 => signature[near_the_end] ^= 1 << random.below(8),
        6 => signature[anywhere..]
            .iter_mut()
            .take(3)
            .for_each(|byte| *byte = 0),
        _ => signature.resize(signature.len() + random.below(3) - 1, 0),
    }
}

#[test]
fn valid_and_altered_signatures_get_the_librarys_answer_singly_and_in_batches() {
    const PER_SET_OF_KEYS: usize = 2000;
    let random = &mut Random(Seeded::new(512));
    let mut done = 0;
    let mut accepted = 0;
    let mut signers = Vec::new();
    while done < cases(1500) {
        if signers.is_empty() || random.0.below(PER_SET_OF_KEYS) < 5 {
            signers = PARAMETERS
                .map(|parameters| Signer::new(parameters, random))
                .into();
        }
        let mut batch = Vec::new();
        for _ in 0..=random.0.below(9) {
            let signer = random.0.below(signers.len());
            let len = random.0.below(400);
            let mut message = random.0.bytes(len);
            let mut signature = signers[signer].sign(&message, random);
            alter(&mut message, &mut signature, &mut random.0);
            batch.push((signer, message, signature));
        }
        let expected = Vec::from_iter(batch.iter().map(|(signer, message, signature)| {
            library_accepts(&signers[*signer].public, message, signature)
        }));
        for path in Path::available() {
            let prepare =
                |it: &Signer| PreparedKey::on_path(path, it.parameters, &it.public).unwrap();
            let keys = Vec::from_iter(signers.iter().map(prepare));
            let checks = Vec::from_iter(batch.iter().map(|(signer, message, signature)| Check {
                key: &keys[*signer],
                message,
                signature,
            }));
            let singly = Vec::from_iter(
                checks
                    .iter()
                    .map(|it| it.key.verify(it.message, it.signature)),
            );
            assert!(
                singly
                    .iter()
                    .map(Result::is_ok)
                    .eq(expected.iter().copied()),
                "after {done} on {path:?}"
            );
            assert_eq!(verify_batch(&checks), singly, "after {done} on {path:?}");
        }
        done += batch.len();
        accepted += expected.iter().filter(|is_valid| **is_valid).count();
    }
    assert!(
        accepted > done / 4 && accepted < done * 3 / 4,
        "{accepted} of {done}"
    );
}

#[test]
#[ignore = "needs POSTROAD_TEST_DATA"]
fn the_submissions_signatures_verify() {
    let folder = std::env::var("POSTROAD_TEST_DATA").expect("POSTROAD_TEST_DATA names the data");
    for parameters in PARAMETERS {
        let degree = parameters.degree();
        let text = std::fs::read_to_string(format!(
            "{folder}/vectors/falcon/falcon{degree}-KAT-first10.rsp"
        ))
        .unwrap();
        let [messages, keys, signed] = ["msg = ", "pk = ", "sm = "].map(|name| {
            Vec::from_iter(
                text.lines()
                    .filter_map(|line| Some(hex::decode(line.strip_prefix(name)?.trim()).unwrap())),
            )
        });
        assert_eq!(signed.len(), 10);
        for ((message, key), signed) in messages.iter().zip(keys).zip(signed) {
            // A signed message is length, nonce, message, header and body.
            let header = 0x30 | degree.ilog2() as u8;
            let mut signature = [&[header], &signed[2..42], &signed[43 + message.len()..]].concat();
            signature.resize(parameters.signature_len(), 0);
            for path in Path::available() {
                let key = PreparedKey::on_path(path, parameters, &key).unwrap();
                assert_eq!(key.verify(message, &signature), Ok(()));
                assert!(key.verify(&message[1..], &signature).is_err());
            }
        }
    }
}
