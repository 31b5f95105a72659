//! The number-theoretic transform: one layer at a time, every result fully reduced.

use crate::ring::{Degree, MAX_DEGREE, Q, Q_INVERSE, bit_reversed, inverse, modulo_q, power};

/// Takes its input as already in bit-reversed order, as the specification allows for noise.
#[inline(never)]
pub(super) fn forward(degree: Degree, polynomial: &mut [u16]) {
    let tables = Tables::of(degree);
    scale(polynomial, &tables.twist);
    butterflies(polynomial, &tables.omega_powers);
}

#[inline(never)]
pub(super) fn backward(degree: Degree, polynomial: &mut [u16]) {
    let tables = Tables::of(degree);
    for index in 0..polynomial.len() {
        let partner = bit_reversed(index, polynomial.len());
        if index < partner {
            polynomial.swap(index, partner);
        }
    }
    butterflies(polynomial, &tables.inverse_omega_powers);
    scale(polynomial, &tables.untwist);
}

fn scale(polynomial: &mut [u16], factors: &[u16]) {
    for (coefficient, &factor) in polynomial.iter_mut().zip(factors) {
        *coefficient = modulo_q(montgomery_product(*coefficient, factor));
    }
}

#[inline(never)]
fn butterflies(polynomial: &mut [u16], root_powers: &[u16]) {
    let mut distance = 1;
    while distance < polynomial.len() {
        let stride = polynomial.len() / (2 * distance);
        for offset in 0..distance {
            let twiddle = root_powers[offset * stride];
            for block in polynomial.chunks_exact_mut(2 * distance) {
                let low = u32::from(block[offset]);
                let product = montgomery_product(block[offset + distance], twiddle);
                block[offset] = modulo_q(low + product);
                block[offset + distance] = modulo_q(low + 2 * Q - product);
            }
        }
        distance *= 2;
    }
}

/// a b / 2^16 modulo q, below 2q.
fn montgomery_product(a: u16, b: u16) -> u32 {
    let product = u32::from(a) * u32::from(b);
    let multiple = product.wrapping_mul(Q_INVERSE.wrapping_neg()) & 0xffff;
    (product + multiple * Q) >> 16
}

/// Powers of the roots of unity, each times 2^16.
struct Tables {
    twist: [u16; MAX_DEGREE],
    untwist: [u16; MAX_DEGREE],
    omega_powers: [u16; MAX_DEGREE / 2],
    inverse_omega_powers: [u16; MAX_DEGREE / 2],
}

impl Tables {
    fn of(degree: Degree) -> &'static Self {
        match degree {
            Degree::N512 => &const { Self::new(Degree::N512) },
            Degree::N1024 => &const { Self::new(Degree::N1024) },
        }
    }

    const fn new(degree: Degree) -> Self {
        const fn scaled(value: u32) -> u16 {
            ((value << 16) % Q) as u16
        }
        let (n, gamma) = (degree.n(), degree.gamma());
        let (gamma_inverse, n_inverse) = (inverse(gamma), inverse(n as u32));
        let mut tables = Self {
            twist: [0; _],
            untwist: [0; _],
            omega_powers: [0; _],
            inverse_omega_powers: [0; _],
        };
        let mut index = 0;
        while index < n {
            tables.twist[index] = scaled(power(gamma, bit_reversed(index, n)));
            tables.untwist[index] = scaled(power(gamma_inverse, index) * n_inverse % Q);
            if index < n / 2 {
                tables.omega_powers[index] = scaled(power(gamma, 2 * index));
                tables.inverse_omega_powers[index] = scaled(power(gamma_inverse, 2 * index));
            }
            index += 1;
        }
        tables
    }
}
