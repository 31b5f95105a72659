//! Falcon signatures that no signer would make. Each is chosen first, and a key is worked out under which it is valid.

use postroad_kernels::Path;
use postroad_kernels::falcon::{Parameters, PreparedKey};
use shake::{ExtendableOutput, Shake256};

use crate::falcon_seeded::{PARAMETERS, library_accepts};

const Q: i64 = 12_289;
const NONCE: [u8; 40] = [7; 40];
const MESSAGE: &[u8] = b"on the edge";

fn power(base: i64, exponent: usize) -> i64 {
    (0..exponent).fold(1, |product, _| (product * base).rem_euclid(Q))
}

fn inverse(value: i64) -> i64 {
    power(value, Q as usize - 2)
}

/// A sum of squares that is exactly `norm`, with both signs.
fn with_norm(mut norm: i64, degree: usize) -> Vec<i64> {
    let coefficient = |index: usize| {
        let size = norm.isqrt().min(Q / 2);
        norm -= size * size;
        if index.is_multiple_of(2) { size } else { -size }
    };
    (0..degree).map(coefficient).collect()
}

/// The coefficients of the key under which s₂ = a + b·x has a total squared norm of `norm`.
fn key_for(parameters: Parameters, [a, b]: [i64; 2], norm: i64) -> Vec<i64> {
    let degree = parameters.degree();
    let mut stream = vec![0; 4 * degree];
    Shake256::digest_xof([&NONCE, MESSAGE].concat(), &mut stream);
    let samples = stream
        .chunks(2)
        .map(|pair| i64::from(pair[0]) << 8 | i64::from(pair[1]));
    let c = samples.filter(|sample| *sample < 5 * Q);
    let target = Vec::from_iter(
        c.zip(with_norm(norm - a * a - b * b, degree))
            .map(|(c, s1)| c - s1),
    );

    // With r = −b/a, h[i] = target[i]/a + r·h[i − 1], where h[−1] = −h[n − 1] closes the ring.
    let scale = inverse(a);
    let r = -b * inverse(a) % Q;
    let run = |before: i64| {
        let step = |h: &mut i64, target: &i64| {
            *h = (target * scale + r * *h).rem_euclid(Q);
            Some(*h)
        };
        Vec::from_iter(target.iter().scan(before, step))
    };
    run(-run(0)[degree - 1] * inverse(1 + power(r, degree)) % Q)
}

/// Packs a text of zeros and ones behind a header, and pads or cuts it to `len` bytes.
fn pack(header: &[u8], bits: &str, len: usize) -> Vec<u8> {
    let byte = |bits: &[u8]| {
        (0..8).fold(0, |byte, at| {
            byte << 1 | u8::from(bits.get(at) == Some(&b'1'))
        })
    };
    let mut bytes = Vec::from_iter(
        header
            .iter()
            .copied()
            .chain(bits.as_bytes().chunks(8).map(byte)),
    );
    bytes.resize(len, 0);
    bytes
}

fn encode_key(parameters: Parameters, h: &[i64]) -> Vec<u8> {
    let bits = String::from_iter(h.iter().map(|value| format!("{value:014b}")));
    pack(
        &[parameters.degree().ilog2() as u8],
        &bits,
        parameters.key_len(),
    )
}

/// The bits of each coefficient of a + b·x.
fn compress(parameters: Parameters, s2: [i64; 2]) -> Vec<String> {
    let coefficients = s2
        .into_iter()
        .chain(std::iter::repeat(0))
        .take(parameters.degree());
    let bits = |it: i64| {
        format!(
            "{}{:07b}{}1",
            u8::from(it < 0),
            it.abs() & 0x7f,
            "0".repeat(it.unsigned_abs() as usize >> 7)
        )
    };
    coefficients.map(bits).collect()
}

fn signature(parameters: Parameters, bits: &[String]) -> Vec<u8> {
    let header = [&[0x30 | parameters.degree().ilog2() as u8][..], &NONCE].concat();
    pack(&header, &bits.concat(), parameters.signature_len())
}

#[track_caller]
fn expect(is_valid: bool, parameters: Parameters, key: &[u8], signature: &[u8]) {
    assert_eq!(
        library_accepts(key, MESSAGE, signature),
        is_valid,
        "the library"
    );
    for path in Path::available() {
        let result = PreparedKey::on_path(path, parameters, key)
            .and_then(|key| key.verify(MESSAGE, signature));
        assert_eq!(
            result.is_ok(),
            is_valid,
            "{parameters:?} on {path:?}: {result:?}"
        );
    }
}

#[test]
fn the_norm_may_reach_its_bound_and_a_coefficient_2047() {
    for parameters in PARAMETERS {
        let bound = parameters.norm_bound() as i64;
        for (s2, norm, is_valid) in [
            ([1, 0], bound, true),
            ([1, 0], bound + 1, false),
            // Two such coefficients do not fit the decoder's window.
            ([2047, -2046], bound, true),
            ([-2047, 1900], bound + 1, false),
            ([2048, 3], bound, false),
            ([2000, -2048], bound, false),
            // The sum of the squares wraps round to a small number in 32 bits.
            ([1, 0], (1 << 32) + 1000, false),
        ] {
            let key = encode_key(parameters, &key_for(parameters, s2, norm));
            expect(
                is_valid,
                parameters,
                &key,
                &signature(parameters, &compress(parameters, s2)),
            );
        }
    }
}

#[test]
fn only_one_encoding_of_a_signature_is_valid() {
    for parameters in PARAMETERS {
        for s2 in [[5, -300], [2047, 2040]] {
            let key = encode_key(parameters, &key_for(parameters, s2, 9_000_000));
            let bits = compress(parameters, s2);
            let valid = signature(parameters, &bits);
            expect(true, parameters, &key, &valid);

            for place in [2, 3, 4, 255, parameters.degree() - 1] {
                let mut minus_zero = bits.clone();
                minus_zero[place].replace_range(..1, "1");
                expect(false, parameters, &key, &signature(parameters, &minus_zero));
            }
            let end = 41 * 8 + bits.concat().len();
            let padding = (end..end + 70).chain([8 * valid.len() - 9, 8 * valid.len() - 1]);
            // Also each bit of the header, and the last coefficient's closing one.
            for bit in padding.chain(0..8).chain([end - 1]) {
                let mut changed = valid.clone();
                changed[bit / 8] ^= 0x80 >> (bit % 8);
                expect(false, parameters, &key, &changed);
            }
            expect(false, parameters, &key, &valid[..end.div_ceil(8)]);
            expect(false, parameters, &key, &[&valid[..], &[0]].concat());
            expect(false, parameters, &key, &[]);
            // Coefficients that run off the end, in steps of every size.
            for zeros in [1, 2, 15, 16, 60, 20_000] {
                let long = vec![format!("00000001{}1", "0".repeat(zeros)); parameters.degree()];
                expect(false, parameters, &key, &signature(parameters, &long));
            }
        }
    }
}

#[test]
fn a_key_is_refused_with_a_coefficient_beyond_q_or_another_header() {
    for parameters in PARAMETERS {
        let h = key_for(parameters, [1, 0], 1000);
        let key = encode_key(parameters, &h);
        let valid = signature(parameters, &compress(parameters, [1, 0]));
        expect(true, parameters, &key, &valid);
        // The same residue, so nothing but the range check refuses it.
        for place in (0..h.len())
            .filter(|place| h[*place] + Q < 1 << 14)
            .take(16)
        {
            let mut unreduced = h.clone();
            unreduced[place] += Q;
            expect(
                false,
                parameters,
                &encode_key(parameters, &unreduced),
                &valid,
            );
        }
        for changed in [
            [&[key[0] ^ 0x10], &key[1..]].concat(),
            key[..key.len() - 1].to_vec(),
            Vec::new(),
        ] {
            expect(false, parameters, &changed, &valid);
        }
    }
}
