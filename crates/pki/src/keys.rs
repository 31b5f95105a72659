//! The secret keys behind one certificate.

use postroad_crypto::{KemAlgorithm, KemSecretKey, SigningKey};
use postroad_station::encryption::{ecies_key, kem_key};
use postroad_station::key::{catalogue_entry, wire_key};
use postroad_station::{Mode, Suite};
use postroad_wire::Algorithm;
use postroad_wire::enrolment::{PostQuantumKeys, PublicKeys};

use crate::Error;

/// Secrets are wiped when the last clone is dropped, and `Debug` shows none.
#[derive(Debug, Clone)]
pub struct Keys {
    /// For the certificate's own verification key: ECDSA, except under `pure`.
    pub signing: SigningKey,
    /// The second signature key, for co-signatures and attestations.
    pub post_quantum: Option<SigningKey>,
    /// For the certificate's ECIES key.
    pub ecies: Option<KemSecretKey>,
    /// For the attestation's KEM key.
    pub kem: Option<KemSecretKey>,
}

impl Keys {
    pub fn generate(spec: KeySpec) -> Result<Self, Error> {
        let signing = |algorithm| SigningKey::generate(catalogue_entry(algorithm));
        Ok(Self {
            signing: match spec.token {
                Some(uri) => generate_in_token(uri, spec.signing)?,
                None => signing(spec.signing)?,
            },
            post_quantum: spec.post_quantum.map(signing).transpose()?,
            ecies: spec.ecies.map(KemSecretKey::generate).transpose()?,
            kem: spec.kem.map(KemSecretKey::generate).transpose()?,
        })
    }

    /// Fails for a key of an algorithm that has no place in the protocol.
    pub fn public(&self) -> Result<PublicKeys, Error> {
        let unusable = |algorithm| postroad_crypto::Error::WrongAlgorithm {
            algorithm,
            operation: "certificates",
        };
        let verification =
            |key: &SigningKey| wire_key(key.public_key()).ok_or(unusable(key.algorithm().into()));
        let ecies = |key: &KemSecretKey| {
            ecies_key(key.public_key()).ok_or(unusable(key.algorithm().into()))
        };
        let kem =
            |key: &KemSecretKey| kem_key(key.public_key()).ok_or(unusable(key.algorithm().into()));
        Ok(PublicKeys {
            verification: verification(&self.signing)?,
            encryption: self.ecies.as_ref().map(ecies).transpose()?,
            post_quantum: PostQuantumKeys {
                verification: self.post_quantum.as_ref().map(verification).transpose()?,
                kem: self.kem.as_ref().map(kem).transpose()?,
                commitment: None,
            },
        })
    }

    /// The key that makes post-quantum signatures, be it the first or the second.
    pub fn post_quantum_signer(&self) -> Option<&SigningKey> {
        self.post_quantum
            .as_ref()
            .or(Some(&self.signing).filter(|key| !key.algorithm().is_ecdsa()))
    }
}

#[cfg(feature = "files")]
fn generate_in_token(uri: &str, algorithm: Algorithm) -> Result<SigningKey, Error> {
    let token = uri.parse::<postroad_token::TokenUri>();
    let token = token.map_err(|error| Error::Token(error.to_string()))?;
    postroad_token::generate(&token, catalogue_entry(algorithm))
        .map_err(|error| Error::Token(error.to_string()))
}

#[cfg(not(feature = "files"))]
fn generate_in_token(_uri: &str, _algorithm: Algorithm) -> Result<SigningKey, Error> {
    Err(Error::Token("this build has no PKCS #11".into()))
}

/// The algorithm of each of the [`Keys`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KeySpec {
    pub signing: Algorithm,
    pub post_quantum: Option<Algorithm>,
    pub ecies: Option<KemAlgorithm>,
    pub kem: Option<KemAlgorithm>,
    /// The URI of the PKCS #11 token in which the `signing` key is made.
    pub token: Option<&'static str>,
}

impl KeySpec {
    /// For an authority or an enrolment credential, which sign with a post-quantum key in every such suite.
    pub fn authority(suite: Suite) -> Self {
        let (signing, post_quantum) = match (suite.mode(), suite.algorithm()) {
            (Mode::Pure, Some(algorithm)) => (algorithm, None),
            (_, algorithm) => (Algorithm::EcdsaP256, algorithm),
        };
        Self {
            signing,
            post_quantum,
            ecies: None,
            kem: None,
            token: None,
        }
    }

    pub fn ticket(suite: Suite) -> Self {
        let spec = Self::authority(suite);
        Self {
            post_quantum: if suite.mode() == Mode::Hybrid {
                spec.post_quantum
            } else {
                None
            },
            ..spec
        }
    }

    /// With another ECDSA curve than P-256. Changes nothing under `pure`.
    #[must_use]
    pub fn on_curve(self, curve: Algorithm) -> Self {
        Self {
            signing: if self.signing.is_post_quantum() {
                self.signing
            } else {
                curve
            },
            ..self
        }
    }

    /// With the keys for `suite`'s usual encryption: P-256 and, unless it is classical, ML-KEM-768.
    #[must_use]
    pub fn with_encryption(self, suite: Suite) -> Self {
        let kem = suite.algorithm().map(|_| KemAlgorithm::MlKem768);
        Self {
            ecies: Some(KemAlgorithm::EciesP256),
            kem,
            ..self
        }
    }
}
