//! Points of y² = x³ − 3x + b.

use alloc::vec::Vec;

use super::Error;
use super::field::{Element, FieldArithmetic, P};
use super::inverse::invert_all;
use super::limbs::{self, Limbs};

/// b, as an integer.
const B: Limbs = [
    0x3bce_3c3e_27d2_604b,
    0x651d_06b0_cc53_b0f6,
    0xb3eb_bd55_7698_86bc,
    0x5ac6_35d8_aa3a_93e7,
];

pub(super) const GENERATOR: AffinePoint = AffinePoint {
    x: [
        0x79e7_30d4_18a9_143c,
        0x75ba_95fc_5fed_b601,
        0x79fb_732b_7762_2510,
        0x1890_5f76_a537_55c6,
    ],
    y: [
        0xddf2_5357_ce95_560a,
        0x8b4a_b8e4_ba19_e45c,
        0xd2e8_8688_dd21_f325,
        0x8571_ff18_2588_5d85,
    ],
};

/// A point other than infinity, in Montgomery's form. It fills one cache line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(64))]
pub(super) struct AffinePoint {
    x: Limbs,
    y: Limbs,
}

impl AffinePoint {
    /// Reads a SEC 1 encoding. The order of the curve is prime, so every point on it is a valid key.
    pub(super) fn decode<A: FieldArithmetic>(bytes: &[u8]) -> Result<Self, Error> {
        let coordinate = |bytes| {
            let integer = limbs::from_be_bytes(bytes);
            let reduced = limbs::is_below(&integer, &P);
            reduced
                .then(|| Element::<A>::from_integer(&integer))
                .ok_or(Error::KeyOffCurve)
        };
        let y_squared = |x: Element<A>| x.square() * x - x.double() - x + Element::from_integer(&B);
        let (form, coordinates) = bytes.split_first().ok_or(Error::KeyEncoding)?;
        let (x, y) = match (form, coordinates.as_chunks()) {
            (2 | 3, ([x], [])) => {
                let x = coordinate(x)?;
                let y = y_squared(x).square_root().ok_or(Error::KeyOffCurve)?;
                (x, y.negate_if(y.is_odd() != (*form == 3)))
            }
            (4, ([x, y], [])) => (coordinate(x)?, coordinate(y)?),
            _ => return Err(Error::KeyEncoding),
        };
        if y.square() == y_squared(x) {
            Ok(Self { x: x.0, y: y.0 })
        } else {
            Err(Error::KeyOffCurve)
        }
    }

    pub(super) fn x(&self) -> &Limbs {
        &self.x
    }

    /// The denominator that [`Self::sum_and_difference`] needs inverted.
    pub(super) fn x_distance<A: FieldArithmetic>(&self, other: &Self) -> Element<A> {
        Element::new(other.x) - Element::new(self.x)
    }

    /// `self + other` and `self − other`, for points with different x.
    pub(super) fn sum_and_difference<A: FieldArithmetic>(
        &self,
        other: &Self,
        inverse_distance: Element<A>,
    ) -> [Self; 2] {
        let [x1, y1, x2, y2] = [self.x, self.y, other.x, other.y].map(Element::<A>::new);
        let both_x = x1 + x2;
        // The two results advance in step, so that the processor always has two independent products.
        let slopes = [(y2 - y1) * inverse_distance, -(y2 + y1) * inverse_distance];
        let x = [slopes[0].square() - both_x, slopes[1].square() - both_x];
        let y = [slopes[0] * (x1 - x[0]) - y1, slopes[1] * (x1 - x[1]) - y1];
        [0, 1].map(|index| Self {
            x: x[index].0,
            y: y[index].0,
        })
    }
}

/// The point (x / zz, y / zzz), where zz³ = zzz²; infinity if zz is zero.
///
/// These "XYZZ" coordinates have the cheapest addition of an affine point: eight products and two squares.
#[derive(Clone, Copy, Debug)]
pub(super) struct Point<A> {
    x: Element<A>,
    y: Element<A>,
    zz: Element<A>,
    zzz: Element<A>,
}

impl<A: FieldArithmetic> Point<A> {
    pub(super) const INFINITY: Self = Self {
        x: Element::ZERO,
        y: Element::ZERO,
        zz: Element::ZERO,
        zzz: Element::ZERO,
    };

    /// Adds `other`, or subtracts it if `negated`. Right for all points, equal and opposite ones included.
    pub(super) fn add(&mut self, other: &AffinePoint, negated: bool) {
        let (x, y) = (
            Element::new(other.x),
            Element::new(other.y).negate_if(negated),
        );
        if self.zz.is_zero() {
            *self = Self {
                x,
                y,
                zz: Element::ONE,
                zzz: Element::ONE,
            };
            return;
        }
        let run = x * self.zz - self.x;
        let rise = y * self.zzz - self.y;
        if run.is_zero() && rise.is_zero() {
            return self.double();
        }
        // Opposite points have a run of zero, which makes zz zero below.
        let run_squared = run.square();
        let rise_squared = rise.square();
        let run_cubed = run * run_squared;
        let scaled_x = self.x * run_squared;
        self.zz = self.zz * run_squared;
        let scaled_y = self.y * run_cubed;
        self.x = rise_squared - run_cubed - scaled_x.double();
        self.zzz = self.zzz * run_cubed;
        self.y = rise * (scaled_x - self.x) - scaled_y;
    }

    /// Infinity stays infinity, and no point of this curve has y = 0.
    pub(super) fn double(&mut self) {
        let run = self.y.double();
        let run_squared = run.square();
        let third_of_rise = (self.x - self.zz) * (self.x + self.zz);
        let run_cubed = run * run_squared;
        let scaled_x = self.x * run_squared;
        let rise = third_of_rise.double() + third_of_rise;
        let rise_squared = rise.square();
        self.zz = self.zz * run_squared;
        let scaled_y = self.y * run_cubed;
        self.x = rise_squared - scaled_x.double();
        self.zzz = self.zzz * run_cubed;
        self.y = rise * (scaled_x - self.x) - scaled_y;
    }

    pub(super) fn has_x(&self, x: Element<A>) -> bool {
        !self.zz.is_zero() && x * self.zz == self.x
    }

    /// Converts points, none of them infinity, with one inversion for all.
    pub(super) fn to_affine(points: &[Self]) -> Vec<AffinePoint> {
        let mut inverses: Vec<_> = points.iter().map(|point| point.zzz).collect();
        invert_all(&mut inverses, |a, b| a * b, Element::invert);
        let convert = |(point, inverse): (&Self, Element<A>)| AffinePoint {
            x: (point.x * (point.zz * inverse).square()).0,
            y: (point.y * inverse).0,
        };
        points.iter().zip(inverses).map(convert).collect()
    }
}
