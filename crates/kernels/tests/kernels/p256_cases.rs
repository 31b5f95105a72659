//! Whole P-256 verifications: seeded ones, and ones constructed with RustCrypto's arithmetic to hit an edge.

use std::sync::LazyLock;

use p256::elliptic_curve::PrimeField;
use p256::elliptic_curve::group::GroupEncoding;
use p256::elliptic_curve::ops::Reduce;
use p256::elliptic_curve::point::AffineCoordinates;
use p256::{FieldBytes, ProjectivePoint, Scalar, U256};
use postroad_kernels::Path;
use postroad_kernels::p256::{Check, Curve, Error, PlainKey};

use crate::oracle::accepts_p256;
use crate::seeded::{Seeded, cases};

const G: ProjectivePoint = ProjectivePoint::GENERATOR;
const N: U256 =
    U256::from_be_hex("ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551");
const P: U256 =
    U256::from_be_hex("ffffffff00000001000000000000000000000000ffffffffffffffffffffffff");

static CURVES: LazyLock<Vec<Curve>> = LazyLock::new(|| Path::available().map(Curve::new).collect());

/// A digest and its signature.
type Signed = ([u8; 32], Vec<u8>);

fn bytes(number: U256) -> [u8; 32] {
    number.to_be_bytes().into()
}

fn scalar(bytes: impl Into<FieldBytes>) -> Scalar {
    Scalar::reduce(&bytes.into())
}

fn power_of_two(exponent: u32) -> Scalar {
    scalar(bytes(U256::ONE << exponent))
}

fn uncompressed(point: ProjectivePoint) -> Vec<u8> {
    let point = point.to_affine();
    [&[4][..], &point.x(), &point.y()].concat()
}

fn signed(digest: Scalar, r: Scalar, s: Scalar) -> Signed {
    (digest.to_repr().into(), [r.to_repr(), s.to_repr()].concat())
}

/// The signature that makes a verifier compute u₁·G + u₂·`key`. It is valid unless that is infinity.
fn with_multipliers(u1: Scalar, u2: Scalar, key: ProjectivePoint) -> Signed {
    let sum = G * u1 + key * u2;
    let r = scalar(
        if sum == ProjectivePoint::IDENTITY {
            G
        } else {
            sum
        }
        .to_affine()
        .x(),
    );
    let s = r * u2.invert().unwrap();
    signed(u1 * s, r, s)
}

/// The key under which a verifier of (`digest`, `r`, `s`) arrives at `sum`.
fn key_for(sum: ProjectivePoint, digest: Scalar, r: Scalar, s: Scalar) -> Vec<u8> {
    uncompressed((sum * s - G * digest) * r.invert().unwrap())
}

/// The first point whose x is `from` or above, and that x.
fn point_from(from: U256) -> (ProjectivePoint, U256) {
    let point = |x| {
        let encoding = [&[2][..], &bytes(x)].concat();
        Some((
            ProjectivePoint::from_bytes(encoding[..].try_into().unwrap()).into_option()?,
            x,
        ))
    };
    (0..)
        .find_map(|offset| point(from.wrapping_add(&U256::from_u8(offset))))
        .unwrap()
}

/// The answers, on which the oracle and all paths agree, singly, as a batch and without tables.
#[track_caller]
fn verify(key: &[u8], cases: &[Signed]) -> Vec<Result<(), Error>> {
    let on_curve = |curve: &Curve| match &curve.prepare(key) {
        Ok(key) => {
            let checks: Vec<_> = cases
                .iter()
                .map(|(digest, signature)| Check {
                    key,
                    digest: *digest,
                    signature,
                })
                .collect();
            let results = curve.verify_batch(&checks);
            assert_eq!(
                checks
                    .iter()
                    .map(|check| curve.verify(check))
                    .collect::<Vec<_>>(),
                results
            );
            results
        }
        Err(error) => vec![Err(*error); cases.len()],
    };
    let results = on_curve(&CURVES[0]);
    for curve in &CURVES[1..] {
        assert_eq!(on_curve(curve), results, "{curve:?}");
    }
    let plain = PlainKey::new(Path::fastest(), key);
    for ((digest, signature), result) in cases.iter().zip(&results) {
        let without_tables = plain.clone().and_then(|key| key.verify(digest, signature));
        assert_eq!(without_tables, *result);
        assert_eq!(
            result.is_ok(),
            accepts_p256(key, digest, signature),
            "{key:02x?} {digest:02x?} {signature:02x?}"
        );
    }
    results
}

#[test]
fn seeded_valid_and_altered_signatures() {
    let mut random = Seeded::new(9);
    // Nonces that step by a constant cost an addition each, where fresh ones would take most of the test's time.
    let mut nonce = scalar(random.array());
    let step = scalar(random.array());
    let mut nonce_point = G * nonce;
    let step_point = G * step;
    let mut checked = 0;
    let mut accepted = 0;
    while checked < cases(1000) {
        let secret = scalar(random.array());
        let mut batch = Vec::new();
        for _ in 0..=random.below(40) {
            (nonce, nonce_point) = (nonce + step, nonce_point + step_point);
            let digest = scalar(random.array());
            let r = scalar(nonce_point.to_affine().x());
            let (mut digest, mut signature) =
                signed(digest, r, (digest + r * secret) * nonce.invert().unwrap());
            batch.push((digest, signature.clone()));
            let field = if random.below(3) == 0 {
                &mut digest[..]
            } else {
                &mut signature
            };
            field[random.below(field.len())] ^= 1 << random.below(8);
            batch.push((digest, signature));
        }
        let mut key = if random.below(2) == 0 {
            uncompressed(G * secret)
        } else {
            (G * secret).to_bytes().to_vec()
        };
        if random.below(16) == 0 {
            key[1 + random.below(32)] ^= 1 << random.below(8);
        }
        accepted += verify(&key, &batch)
            .iter()
            .filter(|result| result.is_ok())
            .count();
        checked += batch.len();
    }
    println!("{checked} P-256 cases, {accepted} valid");
    assert!((checked / 3..=checked / 2).contains(&accepted));
}

#[test]
fn extreme_multipliers_under_the_generator_and_its_relatives() {
    let half = Scalar::TWO_INV;
    let multipliers = [
        Scalar::ONE,
        -Scalar::ONE,
        power_of_two(1),
        half,
        power_of_two(64) - Scalar::ONE,
        power_of_two(255),
    ];
    for secret in [Scalar::ONE, -Scalar::ONE, power_of_two(8)] {
        let key = G * secret;
        let mut cases = Vec::new();
        let mut expected = Vec::new();
        for u2 in multipliers {
            // No first term; the same multiplier; two equal terms; opposite terms; a sum next to infinity.
            for u1 in [
                Scalar::ZERO,
                u2,
                u2 * secret,
                -u2 * secret,
                Scalar::ONE - u2 * secret,
            ] {
                cases.push(with_multipliers(u1, u2, key));
                expected.push(if u1 == -u2 * secret {
                    Err(Error::Mismatch)
                } else {
                    Ok(())
                });
            }
        }
        assert_eq!(verify(&uncompressed(key), &cases), expected);
    }
}

#[test]
fn the_last_addition_meets_an_equal_point_or_infinity() {
    let secret = scalar(Seeded::new(10).array());
    // For u₂ = 1 every tooth is subtracted, and the last entry added has the teeth of the top eight bytes.
    let last_term = -(0..8)
        .map(|tooth| power_of_two(192 + 8 * tooth))
        .sum::<Scalar>();
    let cases = [last_term, Scalar::ZERO].map(|before| {
        with_multipliers(
            (before + last_term - Scalar::ONE) * secret,
            Scalar::ONE,
            G * secret,
        )
    });
    assert_eq!(verify(&uncompressed(G * secret), &cases), [Ok(()); 2]);
}

#[test]
fn r_and_s_of_zero_n_and_beyond() {
    // Small values, so that adding n to them still fits.
    let (sum, r) = point_from(U256::ONE);
    let digest = Scalar::from(7u64);
    let s = U256::ONE;
    let key = key_for(sum, digest, scalar(bytes(r)), Scalar::ONE);
    let case = |r, s| (digest.to_repr().into(), [bytes(r), bytes(s)].concat());
    let digest_plus_n = (bytes(N.wrapping_add(&U256::from_u8(7))), case(r, s).1);
    assert_eq!(
        verify(
            &key,
            &[case(r, s), case(r, N.wrapping_sub(&s)), digest_plus_n]
        ),
        [Ok(()); 3]
    );

    let mut cases = vec![case(r.wrapping_add(&N), s), case(r, s.wrapping_add(&N))];
    for bad in [U256::ZERO, N, P, U256::MAX] {
        cases.extend([case(bad, s), case(r, bad), case(bad, bad)]);
    }
    let mut expected = vec![Err(Error::ScalarOutOfRange); cases.len()];
    for len in [0, 63, 65, 96] {
        cases.push((case(r, s).0, case(r, s).1.repeat(2)[..len].to_vec()));
        expected.push(Err(Error::SignatureLength(len)));
    }
    // None of them may spoil the inversion that a valid signature shares with them.
    cases.push(case(r, s));
    expected.push(Ok(()));
    assert_eq!(verify(&key, &cases), expected);
}

#[test]
fn x_is_compared_modulo_n_and_not_otherwise() {
    let digest = Scalar::from(11u64);
    let s = Scalar::from(13u64);
    let verify_with = |sum, r| {
        let r = scalar(bytes(r));
        verify(&key_for(sum, digest, r, s), &[signed(digest, r, s)])[0]
    };
    for from in [
        N.wrapping_add(&U256::ONE),
        P.wrapping_sub(&U256::from_u8(16)),
    ] {
        let (sum, x) = point_from(from);
        assert_eq!(verify_with(sum, x.wrapping_sub(&N)), Ok(()));
    }
    // Here r + n is x only after wrapping around p, or around 2²⁵⁶.
    let (sum, x) = point_from(U256::ONE);
    assert_eq!(
        verify_with(sum, x.wrapping_add(&P).wrapping_sub(&N)),
        Err(Error::Mismatch)
    );
    assert_eq!(verify_with(sum, x.wrapping_sub(&N)), Err(Error::Mismatch));
}

#[test]
fn keys_off_the_curve_or_badly_encoded() {
    for from in [U256::ZERO, U256::ONE] {
        let (point, x) = point_from(from);
        let case = [with_multipliers(Scalar::ONE, Scalar::TWO_INV, point)];
        let long = uncompressed(point);
        let short = point.to_bytes().to_vec();
        let changed = |key: &[u8], at: usize, new: &[u8]| {
            let mut key = key.to_vec();
            key[at..][..new.len()].copy_from_slice(new);
            verify(&key, &case)[0]
        };
        assert_eq!(
            [changed(&long, 0, &[4]), changed(&short, 0, &[2])],
            [Ok(()); 2]
        );
        assert_eq!(changed(&short, 0, &[3]), Err(Error::Mismatch));
        let x_plus_p = bytes(x.wrapping_add(&P));
        let off_curve = [
            changed(&long, 1, &x_plus_p),
            changed(&short, 1, &x_plus_p),
            changed(&long, 64, &[long[64] ^ 1]),
            changed(&long, 33, &bytes(P)),
            changed(&long, 1, &[0; 64]),
            // x = 1 has no y.
            changed(&short, 1, &bytes(U256::ONE)),
        ];
        assert_eq!(off_curve, [Err(Error::KeyOffCurve); 6]);
        assert_eq!(
            [changed(&long, 0, &[2]), changed(&short, 0, &[4])],
            [Err(Error::KeyEncoding); 2]
        );
        for key in [&[][..], &[0], &long[..64]] {
            assert_eq!(verify(key, &case), [Err(Error::KeyEncoding)]);
        }
    }
}
