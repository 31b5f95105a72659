//! The transforms on vectors of eight coefficients, shared by AVX2 and NEON.
//!
//! A polynomial is four groups of eight vectors. Two layers join the groups, and three more join the vectors of a group.
//! The group is then transposed, so that the last three layers also join whole vectors, and it stays transposed.
//!
//! There are no closures here: they would be compiled without the caller's instruction set.

use super::modular::{FORWARD_ROOTS, Factor, INVERSE_ROOTS, Polynomial, SCALE, SCALED_LAST_ROOT};

/// Eight coefficients in registers.
pub(super) trait Vector: Copy {
    fn load(values: &[i32; 8]) -> Self;
    fn to_array(self) -> [i32; 8];
    fn splat(value: i32) -> Self;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    /// [`Factor::times`] in each lane.
    fn times(self, factors: Factors<Self>) -> Self;
    /// [`super::modular::canonical`] in each lane.
    fn canonical(self) -> Self;
    fn transpose(group: &mut [Self; 8]);
}

/// A [`Factor`] for each lane.
#[derive(Clone, Copy)]
pub(super) struct Factors<V> {
    pub(super) values: V,
    pub(super) quotients: V,
}

/// For each group, the seven roots of three layers: one, then two, then four.
#[repr(align(32))]
struct LayerRoots([[Factors<[i32; 8]>; 7]; 4]);

static FORWARD_MIDDLE: LayerRoots = layer_roots(&FORWARD_ROOTS, false);
static FORWARD_TRANSPOSED: LayerRoots = layer_roots(&FORWARD_ROOTS, true);
static INVERSE_MIDDLE: LayerRoots = layer_roots(&INVERSE_ROOTS, false);
static INVERSE_TRANSPOSED: LayerRoots = layer_roots(&INVERSE_ROOTS, true);

const fn layer_roots(roots: &[Factor; 256], transposed: bool) -> LayerRoots {
    let mut table = [[Factors {
        values: [0; 8],
        quotients: [0; 8],
    }; 7]; 4];
    let mut index = 0usize;
    while index < 4 * 7 * 8 {
        let (group, node, lane) = (index / 56, index / 8 % 7, index % 8);
        // The roots form a binary tree, in which the children of `i` are `2i` and `2i + 1`.
        let top = if transposed {
            32 + 8 * group + lane
        } else {
            4 + group
        };
        let depth = (node + 1).ilog2();
        let root = roots[(top << depth) + node + 1 - (1 << depth)];
        table[group][node].values[lane] = root.value;
        table[group][node].quotients[lane] = root.quotient;
        index += 1;
    }
    LayerRoots(table)
}

#[inline(always)]
pub(super) fn transform<V: Vector>(polynomial: &mut Polynomial) {
    let vectors = polynomial.0.as_chunks_mut::<8>().0;
    for first in 0..8 {
        let mut four = load::<V, 4>(vectors, first, 8);
        forward(&mut four, 0, 2, splat(FORWARD_ROOTS[1]));
        forward(&mut four, 1, 3, splat(FORWARD_ROOTS[1]));
        forward(&mut four, 0, 1, splat(FORWARD_ROOTS[2]));
        forward(&mut four, 2, 3, splat(FORWARD_ROOTS[3]));
        store(vectors, first, 8, &four);
    }
    for group in 0..4 {
        let mut eight = load::<V, 8>(vectors, 8 * group, 1);
        three_forward_layers(&mut eight, &FORWARD_MIDDLE.0[group]);
        V::transpose(&mut eight);
        three_forward_layers(&mut eight, &FORWARD_TRANSPOSED.0[group]);
        store(vectors, 8 * group, 1, &eight);
    }
}

#[inline(always)]
pub(super) fn inverse_transform<V: Vector>(polynomial: &mut Polynomial) {
    let vectors = polynomial.0.as_chunks_mut::<8>().0;
    for group in 0..4 {
        let mut eight = load::<V, 8>(vectors, 8 * group, 1);
        three_inverse_layers(&mut eight, &INVERSE_TRANSPOSED.0[group]);
        V::transpose(&mut eight);
        three_inverse_layers(&mut eight, &INVERSE_MIDDLE.0[group]);
        store(vectors, 8 * group, 1, &eight);
    }
    for first in 0..8 {
        let mut four = load::<V, 4>(vectors, first, 8);
        inverse(&mut four, 0, 1, splat(INVERSE_ROOTS[2]));
        inverse(&mut four, 2, 3, splat(INVERSE_ROOTS[3]));
        for low in 0..2 {
            inverse(&mut four, low, low + 2, splat(SCALED_LAST_ROOT));
            four[low] = four[low].times(splat(SCALE)).canonical();
            four[low + 2] = four[low + 2].canonical();
        }
        store(vectors, first, 8, &four);
    }
}

#[inline(always)]
pub(super) fn reorder<V: Vector>(polynomial: &mut Polynomial) {
    let vectors = polynomial.0.as_chunks_mut::<8>().0;
    for group in 0..4 {
        let mut eight = load::<V, 8>(vectors, 8 * group, 1);
        V::transpose(&mut eight);
        store(vectors, 8 * group, 1, &eight);
    }
}

/// Where the three bytes of each of eight packed coefficients lie, and by how many bits each is then too high.
///
/// Four coefficients take `group` bytes. The first four are read from the first 16 bytes and the others from the last
/// 16, so that no load goes beyond the input. A place of −1 gives a zero byte.
pub(super) const fn unpacking(group: usize) -> ([i32; 8], [i32; 8]) {
    let (mut places, mut shifts) = ([0; 8], [0; 8]);
    let mut lane = 0;
    while lane < 8 {
        let bit = lane * 2 * group;
        let at = (bit / 8 - if lane < 4 { 0 } else { 2 * group - 16 }) as u8;
        places[lane] = i32::from_le_bytes([at, at + 1, at + 2, u8::MAX]);
        shifts[lane] = (bit % 8) as i32;
        lane += 1;
    }
    (places, shifts)
}

#[inline(always)]
fn three_forward_layers<V: Vector>(eight: &mut [V; 8], roots: &[Factors<[i32; 8]>; 7]) {
    for low in 0..4 {
        forward(eight, low, low + 4, load_factors(&roots[0]));
    }
    for low in [0, 1, 4, 5] {
        forward(eight, low, low + 2, load_factors(&roots[1 + low / 4]));
    }
    for pair in 0..4 {
        forward(
            eight,
            2 * pair,
            2 * pair + 1,
            load_factors(&roots[3 + pair]),
        );
    }
}

#[inline(always)]
fn three_inverse_layers<V: Vector>(eight: &mut [V; 8], roots: &[Factors<[i32; 8]>; 7]) {
    for pair in 0..4 {
        inverse(
            eight,
            2 * pair,
            2 * pair + 1,
            load_factors(&roots[3 + pair]),
        );
    }
    for low in [0, 1, 4, 5] {
        inverse(eight, low, low + 2, load_factors(&roots[1 + low / 4]));
    }
    for low in 0..4 {
        inverse(eight, low, low + 4, load_factors(&roots[0]));
    }
}

#[inline(always)]
fn forward<V: Vector>(vectors: &mut [V], low: usize, high: usize, root: Factors<V>) {
    let product = vectors[high].times(root);
    (vectors[low], vectors[high]) = (vectors[low].add(product), vectors[low].sub(product));
}

#[inline(always)]
fn inverse<V: Vector>(vectors: &mut [V], low: usize, high: usize, root: Factors<V>) {
    let (a, b) = (vectors[low], vectors[high]);
    (vectors[low], vectors[high]) = (a.add(b), a.sub(b).times(root));
}

#[inline(always)]
fn splat<V: Vector>(factor: Factor) -> Factors<V> {
    Factors {
        values: V::splat(factor.value),
        quotients: V::splat(factor.quotient),
    }
}

#[inline(always)]
fn load_factors<V: Vector>(factors: &Factors<[i32; 8]>) -> Factors<V> {
    Factors {
        values: V::load(&factors.values),
        quotients: V::load(&factors.quotients),
    }
}

#[inline(always)]
fn load<V: Vector, const N: usize>(from: &[[i32; 8]], first: usize, stride: usize) -> [V; N] {
    let mut vectors = [V::splat(0); N];
    for (index, vector) in vectors.iter_mut().enumerate() {
        *vector = V::load(&from[first + index * stride]);
    }
    vectors
}

#[inline(always)]
fn store<V: Vector>(to: &mut [[i32; 8]], first: usize, stride: usize, vectors: &[V]) {
    for (index, vector) in vectors.iter().enumerate() {
        to[first + index * stride] = vector.to_array();
    }
}
