//! SHAKE (FIPS 202), for one input or for four at a time.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod permutation;

#[cfg(target_arch = "x86_64")]
use crate::path::Instructions;
use crate::path::Path;

/// How many states the wide permutation takes.
pub(crate) const WAYS: usize = 4;

type State = [u64; 25];

pub(crate) type Shake128 = Shake<168>;
pub(crate) type Shake256 = Shake<136>;

/// A sponge that has absorbed its whole input and holds a block of output.
#[derive(Clone)]
pub(crate) struct Shake<const RATE: usize> {
    state: State,
    path: Path,
}

impl<const RATE: usize> Shake<RATE> {
    /// Absorbs the concatenation of `parts`.
    pub(crate) fn new(path: Path, parts: &[&[u8]]) -> Self {
        let mut shake = Self::empty(path);
        let mut input = PaddedInput::new(parts);
        while input.add_block::<RATE>(&mut shake.state) {
            shake.advance();
        }
        shake
    }

    /// Absorbs up to four inputs of any lengths side by side. The sponges beyond `inputs` mean nothing.
    pub(crate) fn side_by_side<const PARTS: usize>(
        path: Path,
        inputs: &[[&[u8]; PARTS]],
    ) -> [Self; WAYS] {
        let mut shakes = core::array::from_fn(|_| Self::empty(path));
        let mut inputs: [_; WAYS] =
            core::array::from_fn(|way| inputs.get(way).map(|parts| PaddedInput::new(parts)));
        loop {
            let absorbed = core::array::from_fn(|way| {
                let input = inputs[way].as_mut();
                input.is_some_and(|input| input.add_block::<RATE>(&mut shakes[way].state))
            });
            if absorbed == [false; WAYS] {
                return shakes;
            }
            Self::advance_chosen(&mut shakes, absorbed);
        }
    }

    fn empty(path: Path) -> Self {
        Self {
            state: [0; 25],
            path,
        }
    }

    /// The first `N` bytes of the present block of output.
    pub(crate) fn output<const N: usize>(&self) -> [u8; N] {
        const { assert!(N <= RATE && N.is_multiple_of(8)) };
        let mut bytes = [0; N];
        for (chunk, word) in bytes.as_chunks_mut().0.iter_mut().zip(&self.state) {
            *chunk = word.to_le_bytes();
        }
        bytes
    }

    /// Moves on to the next block of output.
    #[allow(unsafe_code)]
    pub(crate) fn advance(&mut self) {
        match self.path.instructions() {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: the path shows that the processor has these instructions.
            Instructions::Avx2 => unsafe { avx2::permute_one(&mut self.state) },
            _ => permute_portable(&mut self.state),
        }
    }

    /// Advances the chosen sponges, and leaves the others as they are.
    #[allow(unsafe_code)]
    pub(crate) fn advance_chosen(shakes: &mut [Self; WAYS], chosen: [bool; WAYS]) {
        #[cfg(target_arch = "x86_64")]
        if shakes[0].path.instructions() == Instructions::Avx2
            && chosen.iter().filter(|chosen| **chosen).count() > 1
        {
            let states = shakes.each_mut().map(|shake| &mut shake.state);
            // SAFETY: the path shows that the processor has these instructions.
            return unsafe { avx2::permute_four(states, chosen) };
        }
        for (shake, _) in shakes.iter_mut().zip(chosen).filter(|(_, chosen)| *chosen) {
            shake.advance();
        }
    }
}

#[inline(never)]
fn permute_portable(state: &mut State) {
    permutation::permute(state);
}

/// The concatenation of some slices and SHAKE's padding, read block by block.
struct PaddedInput<'a> {
    current: &'a [u8],
    later: &'a [&'a [u8]],
    finished: bool,
}

impl<'a> PaddedInput<'a> {
    fn new(parts: &'a [&'a [u8]]) -> Self {
        Self {
            current: &[],
            later: parts,
            finished: false,
        }
    }

    /// Adds the next block to `state`, and says whether there was one.
    fn add_block<const RATE: usize>(&mut self, state: &mut State) -> bool {
        if self.finished {
            return false;
        }
        if let Some((block, rest)) = self.current.split_first_chunk::<RATE>() {
            self.current = rest;
            add_words(state, block);
        } else {
            add_words(state, &self.gather_block::<RATE>());
        }
        true
    }

    fn gather_block<const RATE: usize>(&mut self) -> [u8; RATE] {
        let mut block = [0; RATE];
        let mut filled = 0;
        loop {
            let (taken, rest) = self.current.split_at(self.current.len().min(RATE - filled));
            block[filled..][..taken.len()].copy_from_slice(taken);
            filled += taken.len();
            self.current = rest;
            if filled == RATE {
                return block;
            }
            let Some((next, later)) = self.later.split_first() else {
                block[filled] = 0x1f;
                block[RATE - 1] |= 0x80;
                self.finished = true;
                return block;
            };
            (self.current, self.later) = (next, later);
        }
    }
}

fn add_words<const RATE: usize>(state: &mut State, block: &[u8; RATE]) {
    for (word, bytes) in state.iter_mut().zip(block.as_chunks().0) {
        *word ^= u64::from_le_bytes(*bytes);
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use shake::{ExtendableOutput, Update};

    use super::*;
    use crate::seeded::Seeded;

    fn two_blocks<const RATE: usize>(mut shake: Shake<RATE>) -> Vec<u8> {
        let first = shake.output::<RATE>();
        shake.advance();
        [first, shake.output()].concat()
    }

    fn agrees_with<const RATE: usize, Oracle: Default + Update + ExtendableOutput>() {
        let mut random = Seeded::new(RATE as u64);
        for len in 0..=3 * RATE {
            let inputs =
                [len, 3 * RATE - len, random.below(600), RATE - 1].map(|len| random.bytes(len));
            let parts = inputs.each_ref().map(|input| {
                let (front, back) = input.split_at(random.below(input.len() + 1));
                [front, &[], back]
            });
            let ways = 1 + len % WAYS;
            for path in Path::available() {
                let together = Shake::<RATE>::side_by_side(path, &parts[..ways]);
                for way in 0..ways {
                    let mut expected = alloc::vec![0; 2 * RATE];
                    Oracle::digest_xof(&inputs[way], &mut expected);
                    assert_eq!(two_blocks(Shake::<RATE>::new(path, &parts[way])), expected);
                    assert_eq!(
                        two_blocks(together[way].clone()),
                        expected,
                        "{len} bytes on {path:?}"
                    );
                }
            }
        }
    }

    #[test]
    fn every_length_and_cut_agrees_with_rustcrypto() {
        agrees_with::<168, shake::Shake128>();
        agrees_with::<136, shake::Shake256>();
    }
}
