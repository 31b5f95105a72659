//! NewHope, from `postroad-newhope`.

use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

use postroad_newhope::{ENCAPSULATION_SEED_LEN, KEY_SEED_LEN, Kem, ParameterSet};
use zeroize::Zeroizing;

use super::{Decapsulate, KemBackend, Secret};
use crate::{KemPublicKey, KemSecretKey, random_bytes};

pub(super) struct NewHope(pub(super) ParameterSet);

impl KemBackend for NewHope {
    fn generate(&self) -> Option<Arc<dyn Decapsulate>> {
        let mut seed = Zeroizing::new([0; KEY_SEED_LEN]);
        random_bytes(&mut *seed);
        let mut key = Key {
            kem: Kem::new(self.0),
            public_key: vec![0; self.0.public_key_len()],
            secret: vec![0; self.0.secret_key_len()].into(),
            is_storable: self.0.is_cca(),
        };
        key.kem
            .generate(&seed, &mut key.public_key, &mut key.secret)
            .ok()?;
        Some(Arc::new(key))
    }

    /// A CCA secret key is the CPA secret key, the public key, its hash, and 32 more secret bytes.
    fn load(&self, secret: &[u8]) -> Option<Arc<dyn Decapsulate>> {
        let end = secret.len() - 64;
        Some(Arc::new(Key {
            kem: Kem::new(self.0),
            public_key: secret
                .get(end.checked_sub(self.0.public_key_len())?..end)?
                .to_vec(),
            secret: secret.to_vec().into(),
            is_storable: true,
        }))
    }

    fn encapsulate(&self, recipient: &KemPublicKey) -> Option<(Vec<u8>, Secret)> {
        let mut seed = Zeroizing::new([0; ENCAPSULATION_SEED_LEN]);
        random_bytes(&mut *seed);
        let mut ciphertext = vec![0; self.0.ciphertext_len()];
        let secret = Kem::new(self.0)
            .encapsulate(recipient.bytes(), &seed, &mut ciphertext)
            .ok()?;
        Some((ciphertext, secret.as_bytes().to_vec().into()))
    }
}

struct Key {
    kem: Kem,
    public_key: Vec<u8>,
    secret: Secret,
    /// A CPA key is safe for one exchange only.
    is_storable: bool,
}

impl Decapsulate for Key {
    fn decapsulate(&self, _: &KemSecretKey, ciphertext: &[u8]) -> Option<Secret> {
        Some(
            self.kem
                .decapsulate(&self.secret, ciphertext)
                .ok()?
                .as_bytes()
                .to_vec()
                .into(),
        )
    }

    fn public_key(&self) -> Vec<u8> {
        self.public_key.clone()
    }

    fn secret(&self) -> Option<Secret> {
        self.is_storable.then(|| self.secret.clone())
    }
}
