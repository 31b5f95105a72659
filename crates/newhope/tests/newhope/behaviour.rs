use postroad_newhope::{Implementation, Kem, ParameterSet};
use shake::{ExtendableOutput, Shake128, Shake256};

use crate::support::{Exchange, every_variant, seeded};

#[test]
fn lengths_are_the_specifications() {
    let lengths = ParameterSet::ALL.map(|set| {
        (
            set.public_key_len(),
            set.secret_key_len(),
            set.ciphertext_len(),
        )
    });
    assert_eq!(
        lengths,
        [
            (928, 896, 1088),
            (928, 1888, 1120),
            (1824, 1792, 2176),
            (1824, 3680, 2208)
        ]
    );
}

#[test]
fn tuned_and_plain_agree_on_seeded_inputs() {
    for set in ParameterSet::ALL {
        for case in 0..50 {
            let expected = Exchange::seeded(set, Implementation::PLAIN, case);
            for implementation in Implementation::available().skip(1) {
                let found = Exchange::seeded(set, implementation, case);
                assert!(
                    found == expected,
                    "{set:?}, {implementation:?}, case {case}"
                );
            }
        }
    }
}

/// Arbitrary bytes hold coefficients of q and more, and decrypt to values on the decision boundary.
#[test]
fn tuned_and_plain_agree_on_arbitrary_keys_and_ciphertexts() {
    let random = (0..40).map(|case| seeded::<4096>("arbitrary", case));
    for bytes in random.chain([[0; 4096], [0xff; 4096]]) {
        for set in ParameterSet::ALL {
            let run = |implementation| {
                let kem = Kem::with_implementation(set, implementation);
                let mut ciphertext = vec![0; set.ciphertext_len()];
                let sent = kem
                    .encapsulate(&bytes[..set.public_key_len()], &[7; 32], &mut ciphertext)
                    .unwrap();
                let arbitrary = &bytes[bytes.len() - set.ciphertext_len()..];
                let received = kem
                    .decapsulate(&bytes[..set.secret_key_len()], arbitrary)
                    .unwrap();
                (ciphertext, *sent.as_bytes(), *received.as_bytes())
            };
            let expected = run(Implementation::PLAIN);
            for implementation in Implementation::available().skip(1) {
                assert!(
                    run(implementation) == expected,
                    "{set:?}, {implementation:?}"
                );
            }
        }
    }
}

/// About one block in 30 million rejects so many candidates that it needs a second permutation.
#[test]
fn tuned_and_plain_agree_when_rejection_sampling_runs_long() {
    let set = ParameterSet::Cpa512;
    let mut seed = [0; 32];
    seed[..4].copy_from_slice(&874_363u32.to_le_bytes());
    let mut candidates = [0; 168];
    Shake128::digest_xof([&seed[..], &[0]].concat(), &mut candidates);
    let accepted = candidates
        .as_chunks()
        .0
        .iter()
        .filter(|&&pair| u16::from_le_bytes(pair) < 5 * 12289);
    assert_eq!(accepted.count(), 63);

    let public_key = [&[0; 896][..], &seed].concat();
    let encapsulate = |implementation| {
        let mut ciphertext = vec![0; set.ciphertext_len()];
        let kem = Kem::with_implementation(set, implementation);
        kem.encapsulate(&public_key, &[7; 32], &mut ciphertext)
            .unwrap();
        ciphertext
    };
    for implementation in Implementation::available().skip(1) {
        assert!(
            encapsulate(implementation) == encapsulate(Implementation::PLAIN),
            "{implementation:?}"
        );
    }
}

#[test]
fn a_changed_cca_ciphertext_gives_the_rejection_key() {
    for (set, implementation) in every_variant().filter(|(set, _)| set.is_cca()) {
        let exchange = Exchange::seeded(set, implementation, 0);
        let rejection_secret = &exchange.secret_key[set.secret_key_len() - 32..];
        let last = set.ciphertext_len() - 1;
        for position in (0..last).step_by(97).chain([last - 32, last - 31, last]) {
            let mut changed = exchange.ciphertext.clone();
            changed[position] ^= 1 << (position % 8);
            let key = Kem::with_implementation(set, implementation)
                .decapsulate(&exchange.secret_key, &changed)
                .unwrap();
            assert_ne!(key.as_bytes(), &exchange.shared_secret);
            let expected = shake256(&[rejection_secret, &shake256(&changed)].concat());
            assert_eq!(
                key.as_bytes(),
                &expected,
                "{set:?}, {implementation:?}, byte {position}"
            );
        }
    }
}

#[test]
fn wrong_lengths_are_named() {
    let kem = Kem::new(ParameterSet::Cpa1024);
    let errors = [
        kem.generate(&[0; 64], &mut [], &mut [0; 1792]).unwrap_err(),
        kem.generate(&[0; 64], &mut [0; 1824], &mut [0; 1793])
            .unwrap_err(),
        kem.encapsulate(&[0; 928], &[0; 32], &mut [0; 2176])
            .unwrap_err(),
        kem.encapsulate(&[0; 1824], &[0; 32], &mut [0; 2208])
            .unwrap_err(),
        kem.decapsulate(&[0; 3680], &[0; 2176]).unwrap_err(),
        kem.decapsulate(&[0; 1792], &[0; 2175]).unwrap_err(),
    ];
    assert_eq!(
        errors.map(|error| error.to_string()),
        [
            "a newhope-1024-cpa public key has 1824 bytes, not 0",
            "a newhope-1024-cpa secret key has 1792 bytes, not 1793",
            "a newhope-1024-cpa public key has 1824 bytes, not 928",
            "a newhope-1024-cpa ciphertext has 2176 bytes, not 2208",
            "a newhope-1024-cpa secret key has 1792 bytes, not 3680",
            "a newhope-1024-cpa ciphertext has 2176 bytes, not 2175",
        ]
    );
}

fn shake256(input: &[u8]) -> [u8; 32] {
    let mut output = [0; 32];
    Shake256::digest_xof(input, &mut output);
    output
}
