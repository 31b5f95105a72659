//! The group `MLKEM512`, which rustls names but does not provide.

use aws_lc_rs::kem::{DecapsulationKey, EncapsulationKey, ML_KEM_512};
use rustls::crypto::{ActiveKeyExchange, CompletedKeyExchange, SharedSecret, SupportedKxGroup};
use rustls::{Error, NamedGroup, PeerMisbehaved};

#[derive(Debug)]
pub(super) struct MlKem512;

impl SupportedKxGroup for MlKem512 {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
        let offer = Offer::generate().ok_or(Error::General("cannot make an ML-KEM key".into()))?;
        Ok(Box::new(offer))
    }

    fn start_and_complete(&self, share: &[u8]) -> Result<CompletedKeyExchange, Error> {
        let key = EncapsulationKey::new(&ML_KEM_512, share).map_err(bad_share)?;
        let (ciphertext, secret) = key.encapsulate().map_err(bad_share)?;
        Ok(CompletedKeyExchange {
            group: NamedGroup::MLKEM512,
            pub_key: ciphertext.as_ref().to_vec(),
            secret: secret.as_ref().into(),
        })
    }

    fn name(&self) -> NamedGroup {
        NamedGroup::MLKEM512
    }
}

/// A client's key, waiting for the server's ciphertext.
struct Offer {
    key: DecapsulationKey,
    share: Vec<u8>,
}

impl Offer {
    fn generate() -> Option<Self> {
        let key = DecapsulationKey::generate(&ML_KEM_512).ok()?;
        let share = key.encapsulation_key().ok()?.key_bytes().ok()?;
        let share = share.as_ref().to_vec();
        Some(Self { key, share })
    }
}

impl ActiveKeyExchange for Offer {
    fn complete(self: Box<Self>, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
        let secret = self.key.decapsulate(ciphertext.into());
        Ok(secret.map_err(bad_share)?.as_ref().into())
    }

    fn pub_key(&self) -> &[u8] {
        &self.share
    }

    fn group(&self) -> NamedGroup {
        NamedGroup::MLKEM512
    }
}

fn bad_share<E>(_: E) -> Error {
    PeerMisbehaved::InvalidKeyShare.into()
}
