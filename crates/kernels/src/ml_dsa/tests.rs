//! Each path's arithmetic at the ends of its stated ranges. Test builds panic on an overflow in the portable path.

use alloc::vec;

use super::Parameters;
use super::arithmetic::Arithmetic;
use super::modular::{Polynomial, Q, reduce};
use crate::Path;
use crate::seeded::Seeded;

/// Coefficients of size `largest`, with the signs of a Walsh function, which drive one butterfly's sum to its maximum.
fn extreme(largest: i32, pattern: usize) -> Polynomial {
    Polynomial(core::array::from_fn(|index| {
        if (index & pattern).count_ones().is_multiple_of(2) {
            largest
        } else {
            -largest
        }
    }))
}

fn schoolbook_product(a: &Polynomial, b: &Polynomial) -> Polynomial {
    Polynomial(core::array::from_fn(|degree| {
        let term = |index: usize| {
            let sign = if index <= degree { 1 } else { -1 };
            sign * i64::from(a.0[index]) * i64::from(b.0[(256 + degree - index) % 256])
        };
        (0..256).map(term).sum::<i64>().rem_euclid(Q.into()) as i32
    }))
}

#[test]
fn products_through_the_transform_equal_schoolbook_products() {
    let mut random = Seeded::new(4);
    for pattern in (0..256).step_by(5) {
        let a = Polynomial(core::array::from_fn(|_| random.below(Q as usize) as i32));
        let b = extreme(Q - 1 - random.below(2) as i32 * Q / 2, pattern);
        let eight_times = schoolbook_product(&a, &b).0.map(|value| 8 * value % Q);
        for arithmetic in Path::available().map(Arithmetic::of) {
            let (mut a, mut b, mut sum) = (a.clone(), b.clone(), Polynomial::ZERO);
            (arithmetic.transform)(&mut a);
            (arithmetic.transform)(&mut b);
            assert!(b.0.iter().all(|value| value.abs() < 13 * Q));
            a.0 = a.0.map(reduce);
            (arithmetic.dot_product)(&vec![a; 8], &vec![b; 8], &mut sum, &[]);
            (arithmetic.inverse_transform)(&mut sum);
            assert_eq!(sum.0, eight_times);
        }
    }
}

#[test]
fn the_largest_inputs_overflow_nothing() {
    for pattern in 0..256 {
        let mut expected = extreme(-1, pattern);
        (Arithmetic::of(Path::PORTABLE).inverse_transform)(&mut expected);
        for arithmetic in Path::available().map(Arithmetic::of) {
            let mut values = extreme(Q - 1, pattern);
            (arithmetic.reorder)(&mut values);
            (arithmetic.inverse_transform)(&mut values);
            assert_eq!(values, expected);

            let (row, vector) = (
                vec![extreme(Q - 1, 0); 8],
                vec![extreme(13 * Q - 1, pattern); 8],
            );
            (arithmetic.dot_product)(&row, &vector, &mut values, &row);
            for (value, eight) in values.0.into_iter().zip(extreme(8, pattern).0) {
                assert!(value.abs() < Q);
                assert_eq!(
                    ((i64::from(value) << 32) - i64::from(eight)) % i64::from(Q),
                    0
                );
            }
        }
    }
}

#[test]
fn high_bits_of_every_residue_follow_decompose() {
    for parameters in [Parameters::MlDsa44, Parameters::MlDsa65] {
        let step = parameters.high_step();
        for start in (0..Q).step_by(256) {
            let w = Polynomial(core::array::from_fn(|index| (start + index as i32) % Q));
            // The remainder lies in (−γ₂, γ₂].
            let expected =
                w.0.map(|value| ((value + step / 2 - 1) / step % parameters.high_values()) as u8);
            for arithmetic in Path::available().map(Arithmetic::of) {
                let mut high = [0; 256];
                (arithmetic.high_bits)(parameters, &w, &mut high);
                assert_eq!(high, expected, "from {start}");
            }
        }
    }
}
