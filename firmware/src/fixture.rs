//! Keys, right answers and frames made on the host. Each line is a name, then fields in hexadecimal.

use alloc::vec::Vec;

const TEXT: &str = include_str!("../fixture.txt");
const FORMAT: u8 = 1;

pub struct Fixture(Vec<(&'static str, Vec<Vec<u8>>)>);

impl Fixture {
    pub fn load() -> Self {
        let records = TEXT
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(|line| {
                let (name, fields) = line.trim().split_once(' ')?;
                let decode = |field| {
                    hex::decode(field)
                        .unwrap_or_else(|error| panic!("fixture.txt, {name}: {error}"))
                };
                Some((name, fields.split(' ').map(decode).collect()))
            });
        let fixture = Self(records.collect());
        let [format] = fixture.fields("format");
        assert!(
            format == [FORMAT],
            "fixture.txt has format {format:?}, and this image reads {FORMAT}"
        );
        fixture
    }

    /// The fields of every line called `name`.
    pub fn all(&self, name: &str) -> impl Iterator<Item = &[Vec<u8>]> {
        let named = self.0.iter().filter(move |(found, _)| *found == name);
        named.map(|(_, fields)| fields.as_slice())
    }

    pub fn fields<const N: usize>(&self, name: &str) -> [&[u8]; N] {
        let Some(fields) = self.all(name).find(|fields| fields.len() == N) else {
            panic!("fixture.txt has no line {name} with {N} fields");
        };
        core::array::from_fn(|index| fields[index].as_slice())
    }
}

pub fn array<const N: usize>(field: &[u8]) -> [u8; N] {
    field
        .try_into()
        .expect("a field of fixture.txt has the wrong length")
}
