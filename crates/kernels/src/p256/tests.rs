//! The field against fiat-crypto's proven code, and scalars and points against RustCrypto.

use ::p256::elliptic_curve::PrimeField;
use ::p256::elliptic_curve::group::GroupEncoding;
use ::p256::{ProjectivePoint, Scalar};
use fiat_crypto::p256_64::*;

use super::*;
use crate::seeded::{Seeded, cases};

/// Limbs that start or stop a carry.
const EDGE_LIMBS: [u64; 10] = [
    0,
    1,
    0xffff_ffff,
    1 << 32,
    1 << 63,
    P[3] - 1,
    P[3],
    P[3] + 1,
    u64::MAX - 1,
    u64::MAX,
];

/// A number below `modulus`, each limb an edge value or, less often, a random one.
fn spiky(random: &mut Seeded, modulus: &Limbs) -> Limbs {
    let number = core::array::from_fn(|_| {
        let edge = EDGE_LIMBS.get(random.below(13)).copied();
        edge.unwrap_or_else(|| u64::from_le_bytes(random.array()))
    });
    limbs::reduce_once::<Portable>(&number, false, modulus)
}

fn uniform(random: &mut Seeded, modulus: &Limbs) -> Limbs {
    limbs::reduce_once::<Portable>(&limbs::from_be_bytes(&random.array()), false, modulus)
}

/// Each power of two with its neighbours, and the same distances below the modulus.
fn edges(modulus: &Limbs) -> Vec<Limbs> {
    let mut edges = Vec::new();
    for bit in 0..256 {
        let mut power = [0; 4];
        power[bit / 64] = 1 << (bit % 64);
        let above = limbs::add::<Portable>(&power, &limbs::ONE).0;
        edges.extend([limbs::sub::<Portable>(&power, &limbs::ONE).0, power, above]);
        edges.extend([power, above].map(|distance| limbs::sub::<Portable>(modulus, &distance).0));
    }
    edges
}

fn compare_with_fiat<A: FieldArithmetic>(a: &Limbs, b: &Limbs) {
    type Fiat = fiat_p256_montgomery_domain_field_element;
    let fiat = |operation: &dyn Fn(&mut Fiat, &Fiat, &Fiat)| {
        let [mut result, a, b] = [[0; 4], *a, *b].map(fiat_p256_montgomery_domain_field_element);
        operation(&mut result, &a, &b);
        result.0
    };
    let expected = [
        fiat(&fiat_p256_mul),
        fiat(&|result, a, _| fiat_p256_square(result, a)),
        fiat(&fiat_p256_add),
        fiat(&fiat_p256_sub),
        fiat(&|result, a, _| fiat_p256_opp(result, a)),
        fiat(&|result, a, _| {
            fiat_p256_to_montgomery(result, &fiat_p256_non_montgomery_domain_field_element(a.0))
        }),
    ];
    let (x, y) = (Element::<A>::new(*a), Element::new(*b));
    let ours = [
        x * y,
        x.square(),
        x + y,
        x - y,
        -x,
        Element::from_integer(a),
    ];
    assert_eq!(ours.map(|element| element.0), expected, "{a:x?} {b:x?}");
}

fn check_inverse_and_root<A: FieldArithmetic>(a: &Limbs) {
    let x = Element::<A>::new(*a);
    if !x.is_zero() {
        let inverse = x.invert();
        assert!(
            limbs::is_below(&inverse.0, &P) && x * inverse == Element::ONE,
            "{a:x?}"
        );
        // −1 is not a square in this field.
        assert!((-x.square()).square_root().is_none(), "{a:x?}");
    }
    assert!(
        x.square()
            .square_root()
            .is_some_and(|root| root == x || root == -x),
        "{a:x?}"
    );
}

#[test]
fn the_field_agrees_with_fiat_crypto_on_seeded_cases() {
    let mut random = Seeded::new(1);
    for case in 0..cases(20_000) {
        let draw = if case % 2 == 0 { spiky } else { uniform };
        let (a, b) = (draw(&mut random, &P), draw(&mut random, &P));
        for path in Path::available() {
            on_path!(path, compare_with_fiat(&a, &b));
            if case % 32 < 2 {
                on_path!(path, check_inverse_and_root(&a));
            }
        }
    }
}

#[test]
fn the_field_agrees_with_fiat_crypto_at_limb_boundaries() {
    let edges = edges(&P);
    let at_boundaries = || {
        edges
            .chunks(5)
            .enumerate()
            .filter(|(bit, _)| bit % 64 == 0 || *bit == 255)
            .flat_map(|(_, five)| five)
    };
    for path in Path::available() {
        for a in &edges {
            on_path!(path, check_inverse_and_root(a));
            for b in at_boundaries() {
                on_path!(path, compare_with_fiat(a, b));
            }
        }
    }
}

fn their_scalar(number: &Limbs) -> Scalar {
    let bytes: [u8; 32] =
        core::array::from_fn(|index| number[3 - index / 8].to_be_bytes()[index % 8]);
    Scalar::from_repr(bytes.into()).expect("the number is reduced")
}

#[test]
fn scalar_division_agrees_with_rustcrypto() {
    let mut random = Seeded::new(2);
    let mut divisors = edges(&N);
    divisors.extend((0..cases(2000)).map(|case| [spiky, uniform][case % 2](&mut random, &N)));
    divisors.retain(|divisor| *divisor != [0; 4]);
    let mut together = divisors.clone();
    inverse::invert_all(
        &mut together,
        |a, b| scalar::multiply(&a, &b),
        |a| scalar::invert(&a),
    );
    for (divisor, shared) in divisors.iter().zip(together) {
        assert_eq!(scalar::invert(divisor), shared, "{divisor:x?}");
        // A digest need not be reduced.
        let dividend = spiky(&mut random, &[u64::MAX; 4]);
        let quotient = their_scalar(&scalar::multiply(&dividend, &shared));
        let reduced = limbs::reduce_once::<Portable>(&dividend, false, &N);
        assert_eq!(
            quotient * their_scalar(divisor),
            their_scalar(&reduced),
            "{dividend:x?} / {divisor:x?}"
        );
    }
}

/// Walks over small multiples of the generator, so that equal points, opposite points and infinity meet all the time.
fn walk_near_infinity<A: FieldArithmetic>() {
    let multiples: Vec<_> = (1..=8u64)
        .map(|factor| (ProjectivePoint::GENERATOR * Scalar::from(factor)).to_bytes())
        .map(|bytes| AffinePoint::decode::<A>(&bytes).unwrap())
        .collect();
    assert_eq!(multiples[0], GENERATOR);
    let mut random = Seeded::new(3);
    let (mut point, mut factor) = (Point::<A>::INFINITY, 0i32);
    let mut met = [0; 3];
    for _ in 0..2000 {
        let step = random.below(17) as i32 - 8;
        if step == 0 && factor.abs() <= 4 {
            point.double();
            factor *= 2;
        } else if step != 0 && (factor + step).abs() <= 8 {
            for (count, case) in met.iter_mut().zip([step, -step, 0]) {
                *count += usize::from(factor == case);
            }
            point.add(&multiples[step.unsigned_abs() as usize - 1], step < 0);
            factor += step;
        }
        if factor == 0 {
            assert!(!point.has_x(Element::ZERO) && !point.has_x(Element::ONE));
            continue;
        }
        let mut expected = Point::<A>::INFINITY;
        expected.add(&multiples[factor.unsigned_abs() as usize - 1], factor < 0);
        assert_eq!(Point::to_affine(&[point]), Point::to_affine(&[expected]));
    }
    assert!(met.iter().all(|count| *count > 20), "{met:?}");
}

#[test]
fn additions_of_equal_and_opposite_points_and_infinity() {
    for path in Path::available() {
        on_path!(path, walk_near_infinity());
    }
}
