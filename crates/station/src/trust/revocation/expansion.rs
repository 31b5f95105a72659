//! The linkage values that revoked seeds give in one period.
//!
//! A ticket shows only its period and its value, so every seed on a list must be expanded to tell whether
//! it is revoked. That is done once for each period. The first ticket of a period starts the expansion of
//! the next, which then proceeds in small slices, so that it is complete when its own tickets appear.

use alloc::{sync::Arc, vec, vec::Vec};

use postroad_crypto::linkage::{self, Seed, Value};
use postroad_wire::LinkageData;

use super::seeds::Seeds;
use super::{Revocations, SeriesId};

/// The present period, the next, and the last, whose tickets overlap with the present one's.
const PERIODS_PER_SERIES: usize = 3;
/// Each ticket is looked up once, so a short scan is cheaper than sorting millions of values.
const VALUES_PER_BUCKET: usize = 1024;
/// The hashes and linkage values of one slice: about fifty vehicles.
const SLICE_COST: usize = 1024;

/// Like the rest of the cache, these are facts: they say nothing of which lists are in force.
#[derive(Clone, Debug, Default)]
pub(in crate::trust) struct Expansions {
    /// The one that was needed last comes last.
    periods: Vec<Expansion>,
    /// False once all are known to be complete.
    has_work: bool,
}

#[derive(Clone, Debug)]
struct Expansion {
    series: SeriesId,
    period: u16,
    /// The entries before this one are in the table.
    next_serial: u64,
    /// Shared between the copies of a store.
    table: Arc<Table>,
}

#[derive(Clone, Debug)]
struct Table {
    /// Linkage values are uniformly random, so their first bytes choose the bucket.
    buckets: Vec<Vec<Value>>,
    /// The values for which a bucket has room at first.
    bucket_len: usize,
    groups: Vec<[Seed; 2]>,
}

impl Expansions {
    /// Whether `seeds` revoke a ticket. Finishes its period's expansion if that is not complete.
    pub(super) fn is_revoked(
        &mut self,
        series: SeriesId,
        seeds: &Seeds,
        ticket: &LinkageData,
    ) -> bool {
        let expansion = self.use_period(series, seeds, ticket.i_cert);
        expansion.proceed(seeds, usize::MAX);
        let is_revoked = expansion.table.contains(ticket);
        if let Some(next) = ticket.i_cert.checked_add(1) {
            self.use_period(series, seeds, next);
            self.has_work = true;
        }
        is_revoked
    }

    /// Whether [`proceed`](Self::proceed) may have anything to do.
    pub fn has_work(&self) -> bool {
        self.has_work
    }

    /// Expands one slice.
    pub fn proceed(&mut self, revocations: &Revocations) {
        self.has_work = self.periods.iter_mut().rev().any(|expansion| {
            let seeds = revocations.seeds(&expansion.series);
            seeds.is_some_and(|seeds| expansion.proceed(seeds, SLICE_COST))
        });
    }

    /// The lists may have new entries.
    pub fn resume(&mut self) {
        self.has_work = !self.periods.is_empty();
    }

    pub fn memory(&self) -> usize {
        self.periods.iter().map(|it| it.table.memory()).sum()
    }

    /// Finds or starts an expansion, and drops the one of its series that has been unused for longest.
    fn use_period(&mut self, series: SeriesId, seeds: &Seeds, period: u16) -> &mut Expansion {
        let mut periods = self.periods.iter();
        let known = periods.position(|it| it.series == series && it.period == period);
        let known = known.map(|at| self.periods.remove(at));
        let values = seeds.load().values;
        let expansion = match known {
            Some(known) if known.table.suits(values) => known,
            _ => Expansion {
                series,
                period,
                next_serial: 0,
                table: Arc::new(Table::new(values)),
            },
        };
        let is_of_series = |it: &Expansion| it.series == series;
        if self.periods.iter().filter(|it| is_of_series(it)).count() >= PERIODS_PER_SERIES
            && let Some(oldest) = self.periods.iter().position(is_of_series)
        {
            self.periods.remove(oldest);
        }
        let at = self.periods.len();
        self.periods.push(expansion);
        &mut self.periods[at]
    }
}

impl Expansion {
    /// Expands entries until they have cost `budget`. Says whether there were any.
    fn proceed(&mut self, seeds: &Seeds, mut budget: usize) -> bool {
        let entries = seeds.entries_from(self.next_serial);
        if entries.is_empty() {
            return false;
        }
        let table = Arc::make_mut(&mut self.table);
        for entry in entries {
            self.next_serial = entry.serial + 1;
            let mut cost = 1;
            if let Some(steps) = entry.steps_to(self.period) {
                let seeds = entry.seeds_after(steps);
                cost += 2 * usize::from(steps);
                match entry.tickets_per_period {
                    Some(count) => {
                        linkage::for_each_value(&seeds, 0..count.into(), |it| table.insert(it));
                        cost += usize::from(count);
                    }
                    None => table.groups.push(seeds),
                }
            }
            budget = budget.saturating_sub(cost);
            if budget == 0 {
                break;
            }
        }
        true
    }
}

impl Table {
    fn new(values: usize) -> Self {
        let buckets = values / VALUES_PER_BUCKET + 1;
        Self {
            buckets: vec![Vec::new(); buckets],
            bucket_len: values / buckets,
            groups: Vec::new(),
        }
    }

    /// False once the lists have grown so much that its buckets are too long to scan.
    fn suits(&self, values: usize) -> bool {
        values / self.buckets.len() <= 8 * VALUES_PER_BUCKET
    }

    fn bucket_of(&self, value: &Value) -> usize {
        let random = u32::from_be_bytes([value[0], value[1], value[2], value[3]]);
        ((u64::from(random) * self.buckets.len() as u64) >> 32) as usize
    }

    fn insert(&mut self, value: Value) {
        let at = self.bucket_of(&value);
        let bucket = &mut self.buckets[at];
        if bucket.len() == bucket.capacity() {
            // Doubling would waste up to half of the memory.
            let planned = bucket.len().max(self.bucket_len);
            bucket.reserve_exact(planned + planned / 16 + 1 - bucket.len());
        }
        bucket.push(value);
    }

    fn contains(&self, ticket: &LinkageData) -> bool {
        let is_in_group = |(index, value): ([u8; 4], Value)| {
            let index = u32::from_be_bytes(index);
            (self.groups.iter()).any(|seeds| linkage::value(seeds, index) == value)
        };
        self.buckets[self.bucket_of(&ticket.linkage_value)].contains(&ticket.linkage_value)
            || ticket.group.is_some_and(is_in_group)
    }

    fn memory(&self) -> usize {
        let values: usize = self.buckets.iter().map(Vec::capacity).sum();
        values * size_of::<Value>()
            + self.buckets.capacity() * size_of::<Vec<Value>>()
            + self.groups.capacity() * size_of::<[Seed; 2]>()
    }
}
