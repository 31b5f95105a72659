use alloc::vec;
use alloc::vec::Vec;

use super::*;
use crate::SignatureAlgorithm::{self, *};
use crate::SigningKey;

const AMPLE: usize = Verifier::DEFAULT_MEMORY_CAP_BYTES;

#[derive(Clone)]
struct Signed {
    id: [u8; 32],
    key: PublicKey,
    message: Vec<u8>,
    signature: Vec<u8>,
}

impl Signed {
    fn new(algorithm: SignatureAlgorithm) -> Self {
        let key = SigningKey::generate(algorithm).unwrap();
        let message = b"hard braking ahead".to_vec();
        Self {
            id: sha256(&[key.public_key().bytes()]),
            key: key.public_key().clone(),
            signature: key.sign(&message).unwrap(),
            message,
        }
    }

    /// The same key under many ids, which the cache takes for as many keys.
    fn crowd(&self, numbers: core::ops::Range<u8>) -> Vec<Self> {
        numbers
            .map(|number| Self {
                id: [number; 32],
                ..self.clone()
            })
            .collect()
    }

    fn check(&self, trusted: bool) -> Check<'_> {
        Check {
            key_id: &self.id,
            key: &self.key,
            message: &self.message,
            signature: &self.signature,
            trusted,
        }
    }
}

fn every_verifier() -> Vec<Verifier> {
    let mut verifiers = vec![
        Verifier::new(Backend::Library, AMPLE),
        Verifier::new(Backend::Tuned, 0),
    ];
    verifiers.extend(Path::available().map(|path| Verifier::on_path(path, Backend::Tuned, AMPLE)));
    verifiers
}

fn take_turns(verifier: &mut Verifier, crowd: &[Signed], turns: usize, cap: usize) {
    for signed in crowd.iter().cycle().take(turns * crowd.len()) {
        assert_eq!(verifier.verify(&signed.check(true)), Ok(()));
        assert!(verifier.cache_usage().bytes <= cap);
    }
}

#[test]
fn single_checks_and_mixed_batches_agree_with_the_library() {
    let mut cases = Vec::new();
    for algorithm in [
        EcdsaP256, MlDsa44, Falcon512, EcdsaP256, MlDsa65, EcdsaP384, MlDsa87,
    ] {
        let valid = Signed::new(algorithm);
        let mut altered = [valid.clone(), valid.clone(), valid.clone()];
        altered[0].message.push(0);
        altered[1].signature[40] ^= 1;
        altered[2].signature.pop();
        cases.push(valid.clone());
        cases.extend(altered);
        cases.push(valid);
    }
    let off_curve = PublicKey::new(EcdsaP256, [4; 65]).unwrap();
    cases.extend(vec![
        Signed {
            id: [0; 32],
            key: off_curve,
            ..cases[0].clone()
        };
        3
    ]);
    let expected: Vec<_> = cases
        .iter()
        .map(|case| case.key.verify(&case.message, &case.signature))
        .collect();
    assert_eq!(expected.iter().filter(|result| result.is_ok()).count(), 14);

    for trusted in [false, true] {
        let checks: Vec<_> = cases.iter().map(|case| case.check(trusted)).collect();
        for mut verifier in every_verifier() {
            assert_eq!(verifier.verify_batch(&checks), expected, "{verifier:?}");
            let singly: Vec<_> = checks.iter().map(|check| verifier.verify(check)).collect();
            assert_eq!(singly, expected, "{verifier:?}");
        }
    }
}

#[test]
fn only_trusted_keys_get_memory_and_only_the_tuned_back_end_prepares() {
    let (p256, ml_dsa) = (Signed::new(EcdsaP256), Signed::new(MlDsa44));
    let mut tuned = Verifier::new(Backend::Tuned, AMPLE);
    tuned.verify_batch(&[p256.check(false), ml_dsa.check(false)].repeat(5));
    tuned.begin(&ml_dsa.id, &ml_dsa.key, false).unwrap();
    assert_eq!(tuned.cache_usage(), CacheUsage::default());

    let preparations = [&p256, &p256, &p256, &ml_dsa, &ml_dsa].map(|signed| {
        tuned.verify(&signed.check(true)).unwrap();
        tuned.cache_usage().preparations
    });
    assert_eq!(preparations, [0, 1, 1, 2, 2]);

    let mut library = Verifier::new(Backend::Library, AMPLE);
    take_turns(&mut library, &[p256, ml_dsa], 5, AMPLE);
    assert_eq!(
        (
            library.cache_usage().keys,
            library.cache_usage().preparations
        ),
        (2, 0)
    );
}

#[test]
fn a_crowd_that_does_not_fit_causes_no_churn_and_makes_way_when_it_leaves() {
    let (signed, cap) = (Signed::new(EcdsaP256), 1 << 20);
    let mut verifier = Verifier::new(Backend::Tuned, cap);
    take_turns(&mut verifier, &signed.crowd(0..40), 2, cap);
    let settled = verifier.cache_usage();
    assert!((15..40).contains(&settled.preparations), "{settled:?}");
    take_turns(&mut verifier, &signed.crowd(0..40), 30, cap);
    assert_eq!(verifier.cache_usage(), settled);

    take_turns(&mut verifier, &signed.crowd(40..50), 90, cap);
    let usage = verifier.cache_usage();
    assert!(usage.evictions >= 10, "{usage:?}");
    assert_eq!(usage.preparations, settled.preparations + 10);
}

#[test]
fn partial_verifications_need_each_polynomial_once() {
    for algorithm in [MlDsa44, MlDsa65, MlDsa87] {
        let signed = Signed::new(algorithm);
        for mut verifier in every_verifier() {
            let mut partial = verifier.begin(&signed.id, &signed.key, true).unwrap();
            let parameters = partial.parameters();
            let parts = parameters.split(&signed.signature).unwrap();
            let finish = |partial: &PartialVerification, message| {
                partial
                    .clone()
                    .finish(message, parts.challenge, parts.hints)
            };
            if verifier.backend() == Backend::Tuned {
                let out_of_range = vec![0; parameters.polynomial_len()];
                assert_eq!(
                    partial.absorb(0, &out_of_range),
                    Err(VerifyError::BadSignature)
                );
            }
            for (index, polynomial) in parts
                .polynomials
                .chunks(parameters.polynomial_len())
                .enumerate()
                .rev()
            {
                assert_eq!(
                    finish(&partial, &signed.message),
                    Err(VerifyError::BadSignature)
                );
                assert!(partial.absorb(index, &polynomial[1..]).is_err());
                assert!(partial.absorb(index + 64, polynomial).is_err());
                assert_eq!(partial.absorb(index, polynomial), Ok(()));
                assert!(partial.absorb(index, polynomial).is_err());
            }
            assert_eq!(finish(&partial, &signed.message), Ok(()));
            assert_eq!(
                finish(&partial, b"all clear"),
                Err(VerifyError::BadSignature)
            );
        }
    }
}

#[test]
fn back_ends_are_named() {
    assert_eq!("Library".parse(), Ok(Backend::Library));
    let error = "fast".parse::<Backend>().unwrap_err();
    assert_eq!(
        error.to_string(),
        "unknown back end \"fast\": choose tuned or library"
    );
}
