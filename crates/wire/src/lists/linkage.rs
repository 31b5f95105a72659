//! IEEE 1609.2's revocation list by linkage value (7.3).

use alloc::vec::Vec;

use super::revocation::CrlHead;
use crate::coer::{Problem, Reader, Result, Writer};
use crate::{HashedId8, Time32};

// Alternatives of `TypeSpecificCrlContents`. Each is followed by its delta form.
const FULL: u8 = 2;
const FULL_WITH_ALGORITHMS: u8 = 4;

/// `CrlContents` of type `fullLinkedCrl` or `deltaLinkedCrl`, with or without named algorithms.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LinkageCrl {
    /// The list applies to certificates with this `crlSeries` whose `cracaId` ends `craca`.
    pub series: u16,
    pub craca: HashedId8,
    pub issue_date: Time32,
    pub next_crl: Time32,
    pub priority: Option<u8>,
    pub is_full: bool,
    /// `iRev`: the period of every seed on the list.
    pub period: u16,
    /// `indexWithinI`: counts the lists of one period from 0.
    pub index: u8,
    /// Neighbours with the same `jmax`, authorities and `iMax` share those fields on the wire, so
    /// sorted entries are shortest.
    pub individual: Vec<RevokedVehicle>,
    pub groups: Vec<RevokedSeeds>,
}

/// An `IndividualRevocation`, with the values of the groups around it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RevokedVehicle {
    /// `jmax`: its tickets in one period are numbered below this.
    pub tickets_per_period: u8,
    pub seeds: RevokedSeeds,
}

/// The seeds of a vehicle, or as a `GroupCrlEntry` those of a group of vehicles.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RevokedSeeds {
    /// The ids of the two linkage authorities.
    pub authorities: [u16; 2],
    /// `iMax`: there are no tickets for later periods.
    pub last_period: u16,
    pub seeds: [[u8; 16]; 2],
}

impl LinkageCrl {
    /// Reads what follows the tag of `alternative`, which is from 2 to 5.
    pub(super) fn read(head: CrlHead, alternative: u8, reader: &mut Reader<'_>) -> Result<Self> {
        let mut list = Self {
            series: head.series,
            craca: head.craca,
            issue_date: head.issue_date,
            next_crl: head.next_crl,
            priority: head.priority,
            is_full: matches!(alternative, FULL | FULL_WITH_ALGORITHMS),
            period: 0,
            index: 0,
            individual: Vec::new(),
            groups: Vec::new(),
        };
        const FIELD: &str = "ToBeSignedLinkageValueCrl";
        if alternative < FULL_WITH_ALGORITHMS {
            let [extended, individual, groups] = reader.preamble(FIELD)?;
            list.read_entries(reader, individual, groups)?;
            read_single_seed_addition(reader, FIELD, extended)?;
        } else {
            // Both identifiers of algorithms are NULL, and so take no bytes.
            reader.open_type(FIELD, |reader| {
                let [extended, individual, groups, single_seed] = reader.preamble(FIELD)?;
                list.read_entries(reader, individual, groups)?;
                reader.optional(single_seed, refuse_single_seeds)?;
                reader.skip_extensions(FIELD, extended)
            })?;
        }
        Ok(list)
    }

    fn read_entries(
        &mut self,
        reader: &mut Reader<'_>,
        has_individual: bool,
        has_groups: bool,
    ) -> Result<()> {
        self.period = reader.u16("iRev")?;
        self.index = reader.u8("indexWithinI")?;
        if has_individual {
            for_each_extensible(reader, "JMaxGroup", |reader| {
                let tickets_per_period = reader.u8("jmax")?;
                for_each_extensible(reader, "LAGroup", |reader| {
                    let authorities = [reader.u16("la1Id")?, reader.u16("la2Id")?];
                    self.read_vehicles(reader, tickets_per_period, authorities)
                })
            })?;
        }
        if has_groups {
            for_each_extensible(reader, "GroupCrlEntry", |reader| {
                let last_period = reader.u16("iMax")?;
                let first = (reader.u16("la1Id")?, reader.array("linkageSeed1")?);
                let second = (reader.u16("la2Id")?, reader.array("linkageSeed2")?);
                self.groups.push(RevokedSeeds {
                    authorities: [first.0, second.0],
                    last_period,
                    seeds: [first.1, second.1],
                });
                Ok(())
            })?;
        }
        Ok(())
    }

    /// A `SequenceOfIMaxGroup`.
    fn read_vehicles(
        &mut self,
        reader: &mut Reader<'_>,
        tickets_per_period: u8,
        authorities: [u16; 2],
    ) -> Result<()> {
        for _ in 0..reader.quantity("IMaxGroup")? {
            let [extended] = reader.preamble("IMaxGroup")?;
            let last_period = reader.u16("iMax")?;
            for_each_extensible(reader, "IndividualRevocation", |reader| {
                let seeds = [reader.array("linkageSeed1")?, reader.array("linkageSeed2")?];
                self.individual.push(RevokedVehicle {
                    tickets_per_period,
                    seeds: RevokedSeeds {
                        authorities,
                        last_period,
                        seeds,
                    },
                });
                Ok(())
            })?;
            read_single_seed_addition(reader, "IMaxGroup", extended)?;
        }
        Ok(())
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        let head = CrlHead {
            series: self.series,
            craca: self.craca,
            issue_date: self.issue_date,
            next_crl: self.next_crl,
            priority: self.priority,
        };
        head.write(writer);
        writer.choice(FULL + u8::from(!self.is_full));
        // One of the two must be present, so a list without entries has an empty `individual`.
        let has_groups = !self.groups.is_empty();
        let has_individual = !self.individual.is_empty() || !has_groups;
        writer.preamble([false, has_individual, has_groups]);
        writer.u16(self.period);
        writer.u8(self.index);
        if has_individual {
            self.write_individual(writer);
        }
        if has_groups {
            writer.sequence_of(&self.groups, |group, writer| {
                writer.preamble([false]);
                writer.u16(group.last_period);
                for (authority, seed) in group.authorities.iter().zip(&group.seeds) {
                    writer.u16(*authority);
                    writer.bytes(seed);
                }
            });
        }
    }

    fn write_individual(&self, writer: &mut Writer) {
        let jmax = |it: &RevokedVehicle| it.tickets_per_period;
        let authorities = |it: &RevokedVehicle| it.seeds.authorities;
        let last_period = |it: &RevokedVehicle| it.seeds.last_period;
        write_runs(writer, &self.individual, jmax, |writer, run| {
            writer.u8(jmax(&run[0]));
            write_runs(writer, run, authorities, |writer, run| {
                authorities(&run[0]).iter().for_each(|id| writer.u16(*id));
                write_runs(writer, run, last_period, |writer, run| {
                    writer.u16(last_period(&run[0]));
                    writer.sequence_of(run, |vehicle, writer| {
                        writer.preamble([false]);
                        writer.bytes(vehicle.seeds.seeds.as_flattened());
                    });
                });
            });
        });
    }
}

/// Writes one extensible SEQUENCE for each run of entries with the same `key`.
fn write_runs<Key: PartialEq>(
    writer: &mut Writer,
    entries: &[RevokedVehicle],
    key: impl Fn(&RevokedVehicle) -> Key,
    mut write: impl FnMut(&mut Writer, &[RevokedVehicle]),
) {
    let runs = Vec::from_iter(entries.chunk_by(|one, next| key(one) == key(next)));
    writer.sequence_of(&runs, |run, writer| {
        writer.preamble([false]);
        write(writer, run);
    });
}

/// Reads a SEQUENCE OF SEQUENCEs that have an extension marker and no optional field.
fn for_each_extensible<'a>(
    reader: &mut Reader<'a>,
    field: &'static str,
    mut read: impl FnMut(&mut Reader<'a>) -> Result<()>,
) -> Result<()> {
    for _ in 0..reader.quantity(field)? {
        reader.extensible(field, &mut read)?;
    }
    Ok(())
}

/// The first extension addition revokes by a single seed. Skipping it would quietly leave vehicles unrevoked.
fn read_single_seed_addition(
    reader: &mut Reader<'_>,
    field: &'static str,
    extended: bool,
) -> Result<()> {
    if !extended {
        return Ok(());
    }
    reader.extensions(field, |index, reader| match index {
        0 => refuse_single_seeds(reader),
        _ => Ok(()),
    })
}

fn refuse_single_seeds(reader: &mut Reader<'_>) -> Result<()> {
    const PROBLEM: Problem =
        Problem::Unsupported("revokes by a single linkage seed, which is not supported");
    match reader.quantity("singleSeed")? {
        0 => Ok(()),
        _ => Err(reader.error("singleSeed", PROBLEM)),
    }
}
