//! The public key of an implicit certificate (SEC 4, as IEEE 1609.2 uses it).

use crate::{Error, PublicKey, SignatureAlgorithm};

/// Computes `e * reconstruction_value + issuer_key`, where `e` is `certificate_hash` modulo the order.
///
/// In IEEE 1609.2 that hash is `H(H(toBeSigned) || H(issuer's certificate))`, and it is used whole:
/// plain SEC 4 would drop its last bit. The reconstruction value is a SEC 1 point.
///
/// Any certificate yields some key: only a signature under it shows that it is genuine.
pub fn reconstruct(
    algorithm: SignatureAlgorithm,
    certificate_hash: &[u8],
    reconstruction_value: &[u8],
    issuer_key: &PublicKey,
) -> Result<PublicKey, Error> {
    if !algorithm.is_ecdsa() || issuer_key.algorithm() != algorithm {
        return Err(Error::WrongAlgorithm {
            algorithm: issuer_key.algorithm().into(),
            operation: "issuing this implicit certificate",
        });
    }
    let scalar_len = algorithm.secret_key_len();
    crate::error::expect_length(algorithm, "certificate hash", scalar_len, certificate_hash)?;
    let value = PublicKey::new(algorithm, reconstruction_value)?;
    let on_curve = curve(algorithm).ok_or(Error::Unsupported(algorithm.into()))?;
    on_curve(certificate_hash, &value, issuer_key).ok_or(Error::InvalidPublicKey(algorithm.into()))
}

type Reconstruct = fn(&[u8], &PublicKey, &PublicKey) -> Option<PublicKey>;

fn curve(algorithm: SignatureAlgorithm) -> Option<Reconstruct> {
    match algorithm {
        #[cfg(feature = "p256")]
        SignatureAlgorithm::EcdsaP256 => Some(arithmetic::reconstruct::<p256::NistP256>),
        #[cfg(feature = "brainpool")]
        SignatureAlgorithm::EcdsaBrainpoolP256 => {
            Some(arithmetic::reconstruct::<bp256::BrainpoolP256r1>)
        }
        #[cfg(feature = "brainpool")]
        SignatureAlgorithm::EcdsaBrainpoolP384 => {
            Some(arithmetic::reconstruct::<bp384::BrainpoolP384r1>)
        }
        _ => None,
    }
}

#[cfg(any(feature = "p256", feature = "brainpool"))]
mod arithmetic {
    use ecdsa::elliptic_curve::sec1::{FromSec1Point, ModulusSize, ToSec1Point};
    use ecdsa::elliptic_curve::{self, CurveArithmetic, FieldBytes, ops::Reduce};

    use crate::PublicKey;

    pub(super) fn reconstruct<C>(
        hash: &[u8],
        value: &PublicKey,
        issuer: &PublicKey,
    ) -> Option<PublicKey>
    where
        C: CurveArithmetic<
                FieldBytesSize: ModulusSize,
                AffinePoint: FromSec1Point<C> + ToSec1Point<C>,
            >,
    {
        let point = |key: &PublicKey| {
            let point = elliptic_curve::PublicKey::<C>::from_sec1_bytes(key.bytes());
            point.ok().map(|point| point.to_projective())
        };
        let e = <C::Scalar as Reduce<FieldBytes<C>>>::reduce(&hash.try_into().ok()?);
        let sum = point(value)? * e + point(issuer)?;
        let key = elliptic_curve::PublicKey::<C>::from_affine(sum.into()).ok()?;
        PublicKey::new(value.algorithm(), key.to_sec1_point(true)).ok()
    }
}
