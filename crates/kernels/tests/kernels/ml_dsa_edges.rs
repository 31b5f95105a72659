//! Signatures whose hash matches, so that one rule alone decides. Each has a valid twin.

use postroad_kernels::Path;
use postroad_kernels::ml_dsa::{Check, Error, Parameters, PreparedKey, verify_batch};

use crate::ml_dsa_model::{MESSAGE, Model, Q};
use crate::ml_dsa_seeded::verify_in_order;
use crate::oracle::accepts_ml_dsa;

#[track_caller]
fn expect(model: &Model, signature: &[u8], expected: Result<(), Error>) {
    let (parameters, public_key) = (model.parameters, model.public_key());
    assert_eq!(
        accepts_ml_dsa(parameters, &public_key, MESSAGE, signature),
        expected.is_ok(),
        "the oracle"
    );
    for path in Path::available() {
        let key = &PreparedKey::on_path(path, parameters, &public_key).unwrap();
        assert_eq!(key.verify(MESSAGE, signature), expected, "{key:?}");
        assert_eq!(
            verify_batch(
                &[Check {
                    key,
                    message: MESSAGE,
                    signature
                }; 2]
            ),
            [expected; 2],
            "{key:?}"
        );
        let order: Vec<_> = (0..parameters.polynomial_count()).rev().collect();
        assert_eq!(
            verify_in_order(key, MESSAGE, signature, &order),
            expected,
            "{key:?}"
        );
    }
}

#[test]
fn only_the_bound_on_z_decides() {
    for model in Parameters::ALL.map(Model::new) {
        let (parameters, bound) = (model.parameters, model.gamma1 - model.beta);
        let last = 256 * parameters.polynomial_count() - 1;
        // Every lane of a vector, every polynomial, and both ends.
        for place in (0..8)
            .map(|lane| lane * 8 * (last / 57) + lane)
            .chain([last])
        {
            for value in [
                bound - 1,
                1 - bound,
                bound,
                -bound,
                model.gamma1,
                1 - model.gamma1,
            ] {
                let expected = if value.abs() < bound {
                    Ok(())
                } else {
                    Err(Error::CoefficientOutOfRange)
                };
                let signature = model.sign(place, value, &[]);
                expect(&model, &signature, expected);
                let mut polynomials = parameters
                    .split(&signature)
                    .unwrap()
                    .polynomials
                    .chunks(parameters.polynomial_len());
                assert_eq!(
                    parameters.check_polynomial(polynomials.nth(place / 256).unwrap()),
                    expected
                );
            }
        }
    }
}

#[test]
fn only_the_encoding_of_the_hints_decides() {
    for model in Parameters::ALL.map(Model::new) {
        let len = model.parameters.signature_len();
        let (places, ends) = (len - model.parameters.hints_len(), len - model.rows);
        let valid = model.sign(3, 1000, &[0, 17, 200, 256 * 2 + 5]);
        expect(&model, &valid, Ok(()));
        let full: Vec<_> = (0..ends - places).map(|hint| 11 * hint).collect();
        let mut full = model.sign(3, 1000, &full);
        expect(&model, &full, Ok(()));

        let refused = |change: &dyn Fn(&mut [u8])| {
            let mut signature = valid.clone();
            change(&mut signature);
            expect(&model, &signature, Err(Error::MalformedHints));
        };
        // Each names the same hints to a careless reader: out of order, one twice, or with bytes left over.
        refused(&|signature| signature.swap(places + 1, places + 2));
        for repeated in [[0, 0, 17, 200, 5], [0, 17, 200, 200, 5]] {
            refused(&|signature| {
                signature[places..][..5].copy_from_slice(&repeated);
                signature[ends..].iter_mut().for_each(|end| *end += 1);
            });
        }
        refused(&|signature| signature[places + 4] = 1);
        refused(&|signature| signature[ends - 1] = 0x80);
        // An empty row whose end lies before its start, or beyond the field.
        refused(&|signature| signature[ends + 1] = 2);
        refused(&|signature| signature[len - 1] = u8::MAX);
        full[len - 1] += 1;
        expect(&model, &full, Err(Error::MalformedHints));
    }
}

#[test]
fn hints_move_coefficients_on_every_boundary_the_right_way() {
    for model in Parameters::ALL.map(Model::new) {
        let (gamma2, bound) = (model.gamma2, model.gamma1 - model.beta);
        let column = model.w(0, 1);
        let boundaries = [
            0,
            gamma2,
            2 * gamma2,
            Q - 1 - 2 * gamma2,
            Q - 1 - gamma2,
            Q - 1,
        ];
        for target in boundaries
            .into_iter()
            .flat_map(|at| [at + Q - 1, at, at + 1])
            .map(|at| at % Q)
        {
            // Some coefficient of A, times a z within its bound, gives the target.
            let mut candidates = column
                .iter()
                .enumerate()
                .map(|(place, entry)| (place, target * inverse(*entry) % Q));
            let (place, value) = candidates.find(|(_, value)| *value < bound).unwrap();
            assert_eq!(model.w(0, value)[place], target);
            expect(&model, &model.sign(0, value, &[]), Ok(()));
            expect(&model, &model.sign(0, value, &[place]), Ok(()));
        }
    }
}

fn inverse(value: i64) -> i64 {
    (0..23).rev().fold(1, |power, bit| {
        power * power % Q * if (Q - 2) >> bit & 1 == 1 { value } else { 1 } % Q
    })
}
