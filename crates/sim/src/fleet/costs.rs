//! How long a vehicle's cores take to sign, to verify and to hash.

use postroad_crypto::SignatureAlgorithm;
use postroad_model::device::Device;
use postroad_station::key::catalogue_entry;
use postroad_station::{Credentials, Mode, Suite};

use crate::error::Error;
use crate::results::Evidence;
use crate::scenario::{Scenario, SettingError};
use crate::time::{MICROSECOND, Nanos};

/// The one built-in profile that has every algorithm.
pub(crate) const DEFAULT_DEVICE: &str = "epyc-zen3";

/// Profiles have no time for hashing, so a SHA-256 block counts as this part of an ECDSA verification.
/// It is an assumption, which `processing.hash_block_us` replaces.
const HASH_BLOCKS_PER_VERIFICATION: f64 = 500.0;

pub(crate) struct Costs {
    pub device: String,
    /// Algorithms that sign messages here, and for which the profile has no signing time.
    pub unknown_signing: Vec<SignatureAlgorithm>,
    ecdsa: Cost,
    post_quantum: Cost,
    hash_block_ns: f64,
}

#[derive(Clone, Copy, Default)]
struct Cost {
    sign: Nanos,
    verify: Nanos,
}

impl Costs {
    pub(crate) fn new(scenario: &Scenario, suite: Suite, device: &Device) -> Result<Self, Error> {
        let mut unknown_signing = Vec::new();
        let mut cost = |algorithm, signs_messages: bool| {
            let Some(verify) = device.verify_us(algorithm, scenario.payload) else {
                let problem = format!(
                    "{:?} has no time for verifying {algorithm}, which {suite} needs: add one to the profile, or use {DEFAULT_DEVICE}",
                    device.name
                );
                return Err(SettingError::new("device", problem));
            };
            let sign = device.sign_us(algorithm, scenario.payload);
            unknown_signing.extend((sign.is_none() && signs_messages).then_some(algorithm));
            // An hour is as good as for ever, and keeps sums of times from overflowing.
            let nanos = |micros: f64| (micros.min(3.6e9) * MICROSECOND as f64) as Nanos;
            Ok(Cost {
                sign: nanos(sign.unwrap_or(0.0)),
                verify: nanos(verify),
            })
        };
        let ecdsa = cost(SignatureAlgorithm::EcdsaP256, suite.mode() != Mode::Pure)?;

        let post_quantum = suite.algorithm().map(|algorithm| {
            cost(
                catalogue_entry(algorithm),
                Evidence::of(suite) == Some(Evidence::Signature),
            )
        });
        let post_quantum = post_quantum.transpose()?.unwrap_or_default();
        let hash_block_ns = match scenario.processing.hash_block_us {
            Some(micros) => micros * MICROSECOND as f64,
            None => ecdsa.verify as f64 / HASH_BLOCKS_PER_VERIFICATION,
        };
        Ok(Self {
            hash_block_ns,
            device: device.name.clone(),
            unknown_signing,
            ecdsa,
            post_quantum,
        })
    }

    /// Of one message: its signature, and then its co-signature on the same core.
    pub(super) fn signing(&self, credentials: &Credentials) -> Nanos {
        let keys = [Some(credentials.key()), credentials.co_signing_key()];
        keys.into_iter()
            .flatten()
            .map(|key| self.of(key.algorithm()).sign)
            .sum()
    }

    pub(super) fn verifying(&self, algorithm: SignatureAlgorithm) -> Nanos {
        self.of(algorithm).verify
    }

    pub(super) fn hashing(&self, blocks: u64) -> Nanos {
        (blocks as f64 * self.hash_block_ns).round() as Nanos
    }

    fn of(&self, algorithm: SignatureAlgorithm) -> Cost {
        if algorithm.is_ecdsa() {
            self.ecdsa
        } else {
            self.post_quantum
        }
    }
}
