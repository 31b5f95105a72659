//! The linkage seeds of one series of lists (IEEE 1609.2, 5.1.3.4).

use alloc::vec::Vec;

use postroad_crypto::linkage::Seed;
use postroad_wire::lists::{LinkageCrl, RevokedSeeds};

/// An entry lapses after this many periods, which is twenty years of weeks, whatever its `iMax`.
/// Reaching a period costs a hash for each one before it.
const MAX_PERIODS: u16 = 1024;
/// A running receiver keeps this many periods before its newest list's, for tickets that overlap.
const PERIODS_KEPT: u16 = 2;

/// Entries are only ever added at the end, so that an expansion can carry on where it stopped.
#[derive(Clone, Debug, Default)]
pub(super) struct Seeds {
    entries: Vec<Entry>,
    next_serial: u64,
    load: Load,
}

/// A revoked vehicle or group.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    /// Rises from each entry to the next.
    pub serial: u64,
    /// Those of `first_period`.
    seeds: [Seed; 2],
    first_period: u16,
    last_period: u16,
    /// `None` for a group, whose tickets each name their own index.
    pub tickets_per_period: Option<u8>,
}

/// What entries cost a receiver.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Load {
    entries: usize,
    /// The most linkage values in one period. They set the memory of an expansion.
    pub values: usize,
    /// Each is tried on every new ticket that has a group value.
    groups: usize,
}

impl Load {
    pub const EXCEEDED: &str = "with this list there would be more than 200,000 revoked vehicles, \
        3,000,000 linkage values in a period or 4096 revoked groups to keep";

    pub fn is_within_limits(self) -> bool {
        self.entries <= 200_000 && self.values <= 3_000_000 && self.groups <= 4096
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            entries: self.entries + other.entries,
            values: self.values + other.values,
            groups: self.groups + other.groups,
        }
    }
}

impl Entry {
    /// How many periods lie between its seeds and `period`, if it revokes tickets of that period.
    pub fn steps_to(&self, period: u16) -> Option<u16> {
        let is_covered = (self.first_period..=self.last_period).contains(&period);
        is_covered.then(|| period - self.first_period)
    }

    pub fn seeds_after(&self, steps: u16) -> [Seed; 2] {
        self.seeds.map(|seed| seed.after(steps))
    }

    /// Whether it revokes all that `other` does, given that they are about the same vehicle.
    fn includes(&self, other: &Self) -> bool {
        self.first_period <= other.first_period
            && self.last_period >= other.last_period
            && self.tickets_per_period.is_some() == other.tickets_per_period.is_some()
            && self.tickets_per_period >= other.tickets_per_period
    }

    fn load(&self) -> Load {
        Load {
            entries: 1,
            values: self.tickets_per_period.unwrap_or(0).into(),
            groups: self.tickets_per_period.is_none().into(),
        }
    }
}

impl Seeds {
    pub fn load(&self) -> Load {
        self.load
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn memory(&self) -> usize {
        self.entries.capacity() * size_of::<Entry>()
    }

    /// The entries whose serial is at least `serial`.
    pub fn entries_from(&self, serial: u64) -> &[Entry] {
        &self.entries[self.entries.partition_point(|it| it.serial < serial)..]
    }

    pub fn with_list(&self, list: &LinkageCrl) -> Self {
        let entry = |revoked: &RevokedSeeds, tickets_per_period| Entry {
            serial: 0,
            seeds: [0, 1].map(|at| Seed {
                authority: revoked.authorities[at],
                bytes: revoked.seeds[at],
            }),
            first_period: list.period,
            last_period: (revoked.last_period).min(list.period.saturating_add(MAX_PERIODS)),
            tickets_per_period,
        };
        let vehicles = list.individual.iter();
        let vehicles = vehicles.map(|it| entry(&it.seeds, Some(it.tickets_per_period)));
        let groups = list.groups.iter().map(|it| entry(it, None));
        let mut next = self.clone();
        next.add(vehicles.chain(groups).collect());
        next
    }

    /// What a running receiver holds once it has taken on `newer`. It forgets periods long past, or else
    /// each list would add to its work for ever.
    pub fn followed_by(&self, newer: &Self) -> Self {
        let newest = newer.entries.iter().map(|it| it.first_period).max();
        let oldest_kept = newest.unwrap_or(0).saturating_sub(PERIODS_KEPT);
        let kept = |seeds: &Self| {
            let mut entries = seeds.entries.clone();
            entries.retain(|entry| entry.last_period >= oldest_kept);
            for entry in &mut entries {
                if let Some(steps) = entry.steps_to(oldest_kept) {
                    entry.seeds = entry.seeds_after(steps);
                    entry.first_period = oldest_kept;
                }
            }
            entries
        };
        let mut next = Self {
            entries: kept(self),
            ..*self
        };
        next.add(kept(newer));
        next
    }

    /// Adds what is new. A later list repeats a vehicle under the seeds of its own period.
    fn add(&mut self, mut entries: Vec<Entry>) {
        entries.retain(|entry| entry.first_period <= entry.last_period);
        if let Some(period) = entries.iter().map(|it| it.first_period).max() {
            let seeds_then = |entry: &Entry| Some(entry.seeds_after(entry.steps_to(period)?));
            let known = self.entries.iter();
            let mut known = Vec::from_iter(known.filter_map(|it| Some((seeds_then(it)?, it))));
            known.sort_unstable_by_key(|(seeds, _)| *seeds);
            entries.retain(|entry| {
                // One that has lapsed by then is known only if it is there unchanged.
                let Some(seeds) = seeds_then(entry) else {
                    return true;
                };
                let from = known.partition_point(|(other, _)| *other < seeds);
                let mut same = known[from..].iter().take_while(|it| it.0 == seeds);
                !same.any(|(_, other)| other.includes(entry))
            });
            let is_lapsed = |entry: &&Entry| entry.last_period < period;
            let name = |entry: &Entry| (entry.seeds, entry.last_period, entry.tickets_per_period);
            let mut lapsed = Vec::from_iter(self.entries.iter().filter(is_lapsed).map(name));
            lapsed.sort_unstable();
            entries.retain(|entry| lapsed.binary_search(&name(entry)).is_err());
        }
        self.entries.reserve_exact(entries.len());
        for entry in entries {
            self.entries.push(Entry {
                serial: self.next_serial,
                ..entry
            });
            self.next_serial += 1;
        }
        self.entries.shrink_to_fit();
        let loads = self.entries.iter().map(Entry::load);
        self.load = loads.fold(Load::default(), Load::plus);
    }
}
