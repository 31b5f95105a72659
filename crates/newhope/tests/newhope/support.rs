use postroad_newhope::{Implementation, Kem, ParameterSet};
use shake::{ExtendableOutput, Shake128, Update, XofReader};

/// Everything that one key exchange produces.
#[derive(Debug, PartialEq, Eq)]
pub struct Exchange {
    pub public_key: Vec<u8>,
    pub secret_key: Vec<u8>,
    pub ciphertext: Vec<u8>,
    pub shared_secret: [u8; 32],
}

impl Exchange {
    /// Runs all three operations, and checks that both sides agree.
    pub fn run(
        set: ParameterSet,
        implementation: Implementation,
        key_seed: &[u8; 64],
        seed: &[u8; 32],
    ) -> Self {
        let kem = Kem::with_implementation(set, implementation);
        // Not zero, to show that every byte is written.
        let mut public_key = vec![0xa5; set.public_key_len()];
        let mut secret_key = vec![0xa5; set.secret_key_len()];
        let mut ciphertext = vec![0xa5; set.ciphertext_len()];
        kem.generate(key_seed, &mut public_key, &mut secret_key)
            .unwrap();
        let sent = kem.encapsulate(&public_key, seed, &mut ciphertext).unwrap();
        let received = kem.decapsulate(&secret_key, &ciphertext).unwrap();
        assert_eq!(sent.as_bytes(), received.as_bytes(), "{kem:?}");
        Self {
            public_key,
            secret_key,
            ciphertext,
            shared_secret: *sent.as_bytes(),
        }
    }

    pub fn seeded(set: ParameterSet, implementation: Implementation, case: u32) -> Self {
        Self::run(
            set,
            implementation,
            &seeded("key", case),
            &seeded("message", case),
        )
    }
}

pub fn seeded<const N: usize>(label: &str, case: u32) -> [u8; N] {
    let mut hasher = Shake128::default();
    hasher.update(label.as_bytes());
    hasher.update(&case.to_le_bytes());
    let mut bytes = [0; N];
    hasher.finalize_xof().read(&mut bytes);
    bytes
}

pub fn every_variant() -> impl Iterator<Item = (ParameterSet, Implementation)> {
    ParameterSet::ALL.into_iter().flat_map(|set| {
        Implementation::available().map(move |implementation| (set, implementation))
    })
}
