//! The regions to which a certificate can be confined.

use crate::Location;
use crate::coer::{Problem, Reader, Result, Writer};
use alloc::vec::Vec;

/// `GeographicRegion`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Region {
    Circle {
        centre: Location,
        radius_m: u16,
    },
    Rectangles(Vec<Rectangle>),
    /// At least three corners.
    Polygon(Vec<Location>),
    Identified(Vec<IdentifiedRegion>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rectangle {
    pub north_west: Location,
    pub south_east: Location,
}

impl Region {
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        Ok(match reader.choice("region")? {
            0 => Self::Circle {
                centre: Location::read(reader)?,
                radius_m: reader.u16("radius")?,
            },
            1 => Self::Rectangles(reader.sequence_of("rectangularRegion", |reader| {
                Ok(Rectangle {
                    north_west: Location::read(reader)?,
                    south_east: Location::read(reader)?,
                })
            })?),
            2 => {
                if reader.clone().quantity("polygonalRegion")? < 3 {
                    let problem = Problem::Invalid("has fewer than three corners");
                    return Err(reader.error("polygonalRegion", problem));
                }
                Self::Polygon(reader.sequence_of("polygonalRegion", Location::read)?)
            }
            3 => Self::Identified(reader.sequence_of("identifiedRegion", IdentifiedRegion::read)?),
            other => return Err(reader.unknown("region", other)),
        })
    }

    pub fn write(&self, writer: &mut Writer) {
        match self {
            Self::Circle { centre, radius_m } => {
                writer.choice(0);
                centre.write(writer);
                writer.u16(*radius_m);
            }
            Self::Rectangles(rectangles) => {
                writer.choice(1);
                writer.sequence_of(rectangles, |rectangle, writer| {
                    rectangle.north_west.write(writer);
                    rectangle.south_east.write(writer);
                });
            }
            Self::Polygon(corners) => {
                writer.choice(2);
                writer.sequence_of(corners, Location::write);
            }
            Self::Identified(regions) => {
                writer.choice(3);
                writer.sequence_of(regions, IdentifiedRegion::write);
            }
        }
    }
}

/// A country, by its UN M49 number, or parts of one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum IdentifiedRegion {
    Country(u16),
    Regions {
        country: u16,
        regions: Vec<u8>,
    },
    Subregions {
        country: u16,
        regions: Vec<Subregions>,
    },
}

/// `RegionAndSubregions`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Subregions {
    pub region: u8,
    pub subregions: Vec<u16>,
}

impl IdentifiedRegion {
    pub fn country(&self) -> u16 {
        match *self {
            Self::Country(country)
            | Self::Regions { country, .. }
            | Self::Subregions { country, .. } => country,
        }
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        Ok(match reader.choice("identifiedRegion")? {
            0 => Self::Country(reader.u16("countryOnly")?),
            1 => Self::Regions {
                country: reader.u16("countryOnly")?,
                regions: reader.sequence_of("regions", |reader| reader.u8("region"))?,
            },
            2 => Self::Subregions {
                country: reader.u16("countryOnly")?,
                regions: reader.sequence_of("regionAndSubregions", |reader| {
                    Ok(Subregions {
                        region: reader.u8("region")?,
                        subregions: reader
                            .sequence_of("subregions", |reader| reader.u16("subregion"))?,
                    })
                })?,
            },
            other => return Err(reader.unknown("identifiedRegion", other)),
        })
    }

    fn write(&self, writer: &mut Writer) {
        writer.choice(match self {
            Self::Country(_) => 0,
            Self::Regions { .. } => 1,
            Self::Subregions { .. } => 2,
        });
        writer.u16(self.country());
        match self {
            Self::Country(_) => {}
            Self::Regions { regions, .. } => {
                writer.sequence_of(regions, |&id, writer| writer.u8(id))
            }
            Self::Subregions { regions, .. } => writer.sequence_of(regions, |entry, writer| {
                writer.u8(entry.region);
                writer.sequence_of(&entry.subregions, |&id, writer| writer.u16(id));
            }),
        }
    }
}
