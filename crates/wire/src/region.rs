//! Places, and the regions to which a certificate can be confined.

use crate::coer::{Problem, Reader, Result, Writer};
use alloc::vec::Vec;
use core::fmt;

const UNITS_PER_DEGREE: f64 = 1e7;

/// `TwoDLocation`: WGS 84, in tenths of a microdegree.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Location {
    pub latitude: i32,
    pub longitude: i32,
}

impl Location {
    /// What a sender without a position fix sends.
    pub const UNKNOWN: Self = Self {
        latitude: 900_000_001,
        longitude: 1_800_000_001,
    };

    /// Rounds to the nearest unit, and clamps to the globe.
    pub fn from_degrees(latitude: f64, longitude: f64) -> Self {
        let units = |degrees: f64| (degrees * UNITS_PER_DEGREE + 0.5f64.copysign(degrees)) as i32;
        Self {
            latitude: units(latitude).clamp(-900_000_000, 900_000_000),
            longitude: units(longitude).clamp(-1_799_999_999, 1_800_000_000),
        }
    }

    pub fn latitude_degrees(&self) -> f64 {
        f64::from(self.latitude) / UNITS_PER_DEGREE
    }

    pub fn longitude_degrees(&self) -> f64 {
        f64::from(self.longitude) / UNITS_PER_DEGREE
    }

    /// Whether this is a place on the globe.
    pub fn is_known(&self) -> bool {
        self.latitude.unsigned_abs() <= 900_000_000
            && self.longitude.unsigned_abs() <= 1_800_000_000
    }

    #[inline]
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let (latitude, longitude) = (reader.i32("latitude")?, reader.i32("longitude")?);
        if !(-900_000_000..=Self::UNKNOWN.latitude).contains(&latitude) {
            return Err(reader.error_behind(8, "latitude", Problem::OutOfRange));
        }
        if !(-1_799_999_999..=Self::UNKNOWN.longitude).contains(&longitude) {
            return Err(reader.error_behind(4, "longitude", Problem::OutOfRange));
        }
        Ok(Self {
            latitude,
            longitude,
        })
    }

    pub fn write(&self, writer: &mut Writer) {
        writer.i32(self.latitude);
        writer.i32(self.longitude);
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.is_known() {
            return f.write_str("an unknown position");
        }
        let north = if self.latitude < 0 { 'S' } else { 'N' };
        let east = if self.longitude < 0 { 'W' } else { 'E' };
        let (latitude, longitude) = (
            self.latitude_degrees().abs(),
            self.longitude_degrees().abs(),
        );
        write!(f, "{latitude:.5} {north} {longitude:.5} {east}")
    }
}

/// `ThreeDLocation`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Location3d {
    pub location: Location,
    /// Decimetres above a level 409.6 m below the ellipsoid.
    pub elevation: u16,
}

impl Location3d {
    #[inline]
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        Ok(Self {
            location: Location::read(reader)?,
            elevation: reader.u16("elevation")?,
        })
    }

    pub fn write(&self, writer: &mut Writer) {
        self.location.write(writer);
        writer.u16(self.elevation);
    }
}

/// On the ellipsoid.
impl From<Location> for Location3d {
    fn from(location: Location) -> Self {
        Self {
            location,
            elevation: 4096,
        }
    }
}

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
