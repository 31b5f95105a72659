//! Places on the globe.

use crate::coer::{Problem, Reader, Result, Writer};
use core::{fmt, ops::RangeInclusive};

const UNITS_PER_DEGREE: f64 = 1e7;
/// What the encoding allows. The last value of each means "unknown".
const LATITUDES: RangeInclusive<i32> = -900_000_000..=900_000_001;
const LONGITUDES: RangeInclusive<i32> = -1_799_999_999..=1_800_000_001;
/// 180° W, which has no encoding but is the same meridian as 180° E.
const DATE_LINE_WEST: i32 = -1_800_000_000;

/// A position in WGS 84: the `TwoDLocation` of IEEE 1609.2.
///
/// A coordinate that lies off the globe is sent as unknown.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Location {
    /// Tenths of a microdegree north.
    pub latitude: i32,
    /// Tenths of a microdegree east.
    pub longitude: i32,
}

impl Location {
    /// What a sender without a position fix sends.
    pub const UNKNOWN: Self = Self {
        latitude: 900_000_001,
        longitude: 1_800_000_001,
    };

    /// From degrees north and east, rounded to the nearest unit. What is off the globe or not a
    /// number gives [`Self::UNKNOWN`].
    pub fn from_degrees(latitude: f64, longitude: f64) -> Self {
        if !(latitude.abs() <= 90.0 && longitude.abs() <= 180.0) {
            return Self::UNKNOWN;
        }
        let units = |degrees: f64| (degrees * UNITS_PER_DEGREE + 0.5f64.copysign(degrees)) as i32;
        Self {
            latitude: units(latitude),
            longitude: units(longitude).max(*LONGITUDES.start()),
        }
    }

    /// Degrees north, which mean nothing unless the position [is known](Self::is_known).
    pub fn latitude_degrees(&self) -> f64 {
        f64::from(self.latitude) / UNITS_PER_DEGREE
    }

    /// Degrees east, which mean nothing unless the position [is known](Self::is_known).
    pub fn longitude_degrees(&self) -> f64 {
        f64::from(self.longitude) / UNITS_PER_DEGREE
    }

    /// Whether this is a place on the globe.
    pub fn is_known(&self) -> bool {
        self.latitude.unsigned_abs() <= 900_000_000
            && self.longitude.unsigned_abs() <= 1_800_000_000
    }

    #[inline]
    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let (latitude, longitude) = (reader.i32("latitude")?, reader.i32("longitude")?);
        if !LATITUDES.contains(&latitude) {
            return Err(reader.error_behind(8, "latitude", Problem::OutOfRange));
        }
        if !LONGITUDES.contains(&longitude) {
            return Err(reader.error_behind(4, "longitude", Problem::OutOfRange));
        }
        Ok(Self {
            latitude,
            longitude,
        })
    }

    pub(crate) fn write(&self, writer: &mut Writer) {
        // The fields are public, and a value outside its range would make the whole message unreadable.
        let or_unknown = |value, range: RangeInclusive<i32>| match range.contains(&value) {
            true => value,
            false => *range.end(),
        };
        let longitude = match self.longitude {
            DATE_LINE_WEST => -DATE_LINE_WEST,
            other => other,
        };
        writer.i32(or_unknown(self.latitude, LATITUDES));
        writer.i32(or_unknown(longitude, LONGITUDES));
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
    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        Ok(Self {
            location: Location::read(reader)?,
            elevation: reader.u16("elevation")?,
        })
    }

    pub(crate) fn write(&self, writer: &mut Writer) {
        self.location.write(writer);
        writer.u16(self.elevation);
    }
}

/// On the ellipsoid.
#[doc(hidden)]
impl From<Location> for Location3d {
    fn from(location: Location) -> Self {
        Self {
            location,
            elevation: 4096,
        }
    }
}
