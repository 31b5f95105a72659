//! ML-DSA signatures from RustCrypto's deterministic signer, valid and altered.

use ml_dsa::{ExpandedSigningKey, MlDsa44, MlDsa65, MlDsa87, MlDsaParams};
use postroad_kernels::Path;
use postroad_kernels::ml_dsa::{Accumulator, Check, Error, Parameters, PreparedKey, verify_batch};

use crate::oracle::accepts_ml_dsa;
use crate::seeded::{Seeded, cases};

/// Signs a message under a context.
type Sign = Box<dyn Fn(&[u8], &[u8]) -> Vec<u8>>;

fn key_pair(parameters: Parameters, random: &mut Seeded) -> (Vec<u8>, Sign) {
    fn from_seed<P: MlDsaParams + 'static>(seed: [u8; 32]) -> (Vec<u8>, Sign) {
        let key = Box::new(ExpandedSigningKey::<P>::from_seed(&seed.into()));
        let public_key = key.verifying_key().encode().to_vec();
        (
            public_key,
            Box::new(move |message, context| {
                key.sign_deterministic(message, context)
                    .unwrap()
                    .encode()
                    .to_vec()
            }),
        )
    }
    match parameters {
        Parameters::MlDsa44 => from_seed::<MlDsa44>(random.array()),
        Parameters::MlDsa65 => from_seed::<MlDsa65>(random.array()),
        Parameters::MlDsa87 => from_seed::<MlDsa87>(random.array()),
    }
}

/// Verifies with the polynomials arriving in the given order.
pub fn verify_in_order(
    key: &PreparedKey,
    message: &[u8],
    signature: &[u8],
    order: &[usize],
) -> Result<(), Error> {
    let parts = key.parameters().split(signature)?;
    let polynomials: Vec<_> = parts
        .polynomials
        .chunks(key.parameters().polynomial_len())
        .collect();
    let mut accumulator = Accumulator::new(key);
    for &index in order {
        accumulator.absorb(key, index, polynomials[index])?;
    }
    accumulator.finish(key, message, parts.challenge, parts.hints)
}

/// One of the `count`! orders of `0..count`.
fn nth_order(count: usize, mut number: usize) -> Vec<usize> {
    let mut order = Vec::new();
    for index in 0..count {
        order.insert(number % (index + 1), index);
        number /= index + 1;
    }
    order
}

#[derive(Clone)]
struct Case {
    parameters: Parameters,
    key: Vec<u8>,
    message: Vec<u8>,
    signature: Vec<u8>,
}

impl Case {
    fn altered(&self, random: &mut Seeded) -> Self {
        let mut case = self.clone();
        let (challenge_len, len) = (self.parameters.challenge_len(), self.signature.len());
        let hints_start = len - self.parameters.hints_len();
        let field = match random.below(12) {
            0 => &mut case.key[..32],
            1 => &mut case.key[32..],
            2 | 3 => &mut case.message[..],
            4 | 5 => &mut case.signature[..challenge_len],
            6..=8 => &mut case.signature[challenge_len..hints_start],
            _ => &mut case.signature[hints_start..],
        };
        match field.len() {
            0 => case.signature.truncate(random.below(len)),
            len => field[random.below(len)] ^= 1 << random.below(8),
        }
        case
    }
}

#[test]
fn whole_batched_and_incremental_verification_agree_with_the_oracle() {
    let mut random = Seeded::new(5);
    let (mut checked, mut accepted) = (0, 0);
    while checked < cases(300) {
        let mut batch = Vec::new();
        for parameters in Parameters::ALL {
            let (key, sign) = key_pair(parameters, &mut random);
            for _ in 0..2 {
                let len = random.below(400);
                let message = random.bytes(len);
                let valid = Case {
                    parameters,
                    key: key.clone(),
                    signature: sign(&message, &[]),
                    message,
                };
                for _ in 0..random.below(9) {
                    batch.push(valid.altered(&mut random));
                }
                batch.insert(random.below(batch.len() + 1), valid);
            }
        }
        let expected: Vec<_> = batch
            .iter()
            .map(|case| accepts_ml_dsa(case.parameters, &case.key, &case.message, &case.signature))
            .collect();
        for path in Path::available() {
            let keys: Vec<_> = batch
                .iter()
                .map(|case| PreparedKey::on_path(path, case.parameters, &case.key).unwrap())
                .collect();
            let checks: Vec<_> = batch
                .iter()
                .zip(&keys)
                .map(|(case, key)| Check {
                    key,
                    message: &case.message,
                    signature: &case.signature,
                })
                .collect();
            let results = verify_batch(&checks);
            assert_eq!(
                results.iter().map(Result::is_ok).collect::<Vec<_>>(),
                expected,
                "after {checked} on {path:?}"
            );
            for (
                Check {
                    key,
                    message,
                    signature,
                },
                result,
            ) in checks.into_iter().zip(results)
            {
                assert_eq!(key.verify(message, signature), result);
                let order = nth_order(key.parameters().polynomial_count(), checked + message.len());
                assert_eq!(verify_in_order(key, message, signature, &order), result);
            }
        }
        checked += batch.len();
        accepted += expected.iter().filter(|accepted| **accepted).count();
    }
    println!("{checked} ML-DSA cases, {accepted} valid");
    assert!((checked / 10..checked / 2).contains(&accepted));
}

#[test]
fn every_arrival_order_verifies() {
    let mut random = Seeded::new(6);
    for parameters in Parameters::ALL {
        let (key, sign) = key_pair(parameters, &mut random);
        let (key, signature) = (
            PreparedKey::new(parameters, &key).unwrap(),
            sign(b"ice", &[]),
        );
        let count = parameters.polynomial_count();
        for number in 0..(1..=count).product() {
            assert_eq!(
                verify_in_order(&key, b"ice", &signature, &nth_order(count, number)),
                Ok(())
            );
        }
    }
}

#[test]
fn contexts_separate_signatures() {
    let (key, sign) = key_pair(Parameters::MlDsa44, &mut Seeded::new(7));
    let key = PreparedKey::new(Parameters::MlDsa44, &key).unwrap();
    let signature = sign(b"fog", &[7; 255]);
    assert_eq!(
        key.verify_with_context(b"fog", &[7; 255], &signature),
        Ok(())
    );
    assert_eq!(key.verify(b"fog", &signature), Err(Error::Mismatch));
    assert_eq!(
        key.verify_with_context(b"fog", &[7; 256], &signature),
        Err(Error::ContextTooLong(256))
    );
}

#[test]
fn an_accumulator_names_each_misuse_and_survives_it() {
    let (parameters, mut random) = (Parameters::MlDsa65, Seeded::new(8));
    let (key, sign) = key_pair(parameters, &mut random);
    let key = PreparedKey::new(parameters, &key).unwrap();
    let other = PreparedKey::new(parameters, &random.bytes(parameters.public_key_len())).unwrap();
    let signature = sign(b"queue", &[]);
    let parts = parameters.split(&signature).unwrap();
    let mut accumulator = Accumulator::new(&key);
    for (index, bytes) in parts.polynomials.chunks(640).enumerate() {
        let early = accumulator
            .clone()
            .finish(&key, b"queue", parts.challenge, parts.hints);
        assert_eq!(early, Err(Error::MissingPolynomial(index)));
        assert_eq!(
            accumulator.absorb(&other, index, bytes),
            Err(Error::OtherKey)
        );
        assert_eq!(
            accumulator.absorb(&key, 5, bytes),
            Err(Error::NoSuchPolynomial(5))
        );
        assert_eq!(
            accumulator.absorb(&key, index, &[0; 640]),
            Err(Error::CoefficientOutOfRange)
        );
        let short = accumulator.absorb(&key, index, &bytes[1..]).unwrap_err();
        assert_eq!(
            short.to_string(),
            "the polynomial has 639 bytes instead of 640"
        );
        assert_eq!(accumulator.absorb(&key, index, bytes), Ok(()));
        assert_eq!(
            accumulator.absorb(&key, index, bytes),
            Err(Error::RepeatedPolynomial(index))
        );
    }
    let finish = |key, challenge| {
        accumulator
            .clone()
            .finish(key, b"queue", challenge, parts.hints)
    };
    assert_eq!(finish(&other, parts.challenge), Err(Error::OtherKey));
    assert!(matches!(finish(&key, &[]), Err(Error::Length { .. })));
    assert_eq!(finish(&key, parts.challenge), Ok(()));
}
