//! Regions as people write them.

use std::str::FromStr;

use postroad_wire::{IdentifiedRegion, Location, Rectangle, Region};

use super::BadValue;

const FORMS: &str = "write circle:LAT,LON,METRES or rectangle:NORTH,WEST,SOUTH,EAST or polygon:LAT,LON,LAT,LON,... \
                     in degrees with a decimal point, or country:276,250 with UN M49 numbers";

/// With [`MAX_PERMISSIONS`](super::MAX_PERMISSIONS), it keeps a certificate well under the 64 KiB that is read.
const MAX_NUMBERS: usize = 2000;

/// A region such as `circle:48.1,11.6,5000` or `country:276`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Area(pub Region);

impl FromStr for Area {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        if words(text).nth(MAX_NUMBERS).is_some() {
            return Err(BadValue(format!(
                "a region has at most {MAX_NUMBERS} numbers; simplify its outline"
            )));
        }
        parse(text)
            .map(Self)
            .map_err(|problem| BadValue(format!("{text:?} is not a region: {problem}")))
    }
}

fn parse(text: &str) -> Result<Region, &'static str> {
    let (shape, numbers) = text.split_once(':').ok_or(FORMS)?;
    let numbers = words(numbers)
        .map(str::parse)
        .collect::<Result<Vec<f64>, _>>()
        .map_err(|_| FORMS)?;
    match (shape.trim().to_ascii_lowercase().as_str(), &numbers[..]) {
        ("circle", &[latitude, longitude, radius]) => Ok(Region::Circle {
            centre: location(&[latitude, longitude])?,
            radius_m: whole(radius, u16::MAX)
                .ok_or("the radius is a whole number from 1 to 65535 metres")?,
        }),
        ("rectangle" | "rectangles", [_, ..]) if numbers.len() % 4 == 0 => numbers
            .as_chunks()
            .0
            .iter()
            .map(rectangle)
            .collect::<Result<_, _>>()
            .map(Region::Rectangles),
        ("polygon", _) if numbers.len() % 2 == 0 && numbers.len() >= 6 => numbers
            .as_chunks()
            .0
            .iter()
            .map(location)
            .collect::<Result<_, _>>()
            .map(Region::Polygon),
        ("country" | "countries", [_, ..]) => {
            let country = |&number: &f64| whole(number, 999).map(IdentifiedRegion::Country);
            let countries: Option<_> = numbers.iter().map(country).collect();
            countries
                .map(Region::Identified)
                .ok_or("a country is a UN M49 number from 1 to 999")
        }
        _ => Err(FORMS),
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', ';', ' ']).filter(|word| !word.is_empty())
}

fn whole(number: f64, most: u16) -> Option<u16> {
    (number.fract() == 0.0 && (1.0..=f64::from(most)).contains(&number)).then_some(number as u16)
}

fn location(&[latitude, longitude]: &[f64; 2]) -> Result<Location, &'static str> {
    let on_the_globe = latitude.abs() <= 90.0 && longitude.abs() <= 180.0;
    let location = on_the_globe.then(|| Location::from_degrees(latitude, longitude));
    location.ok_or("latitudes run from -90 to 90, and longitudes from -180 to 180")
}

fn rectangle(&[north, west, south, east]: &[f64; 4]) -> Result<Rectangle, &'static str> {
    if north <= south || west == east {
        return Err("give the north-west corner first, then the south-east one");
    }
    Ok(Rectangle {
        north_west: location(&[north, west])?,
        south_east: location(&[south, east])?,
    })
}

/// A position such as `48.1,11.6`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Position(pub Location);

impl FromStr for Position {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        let degrees = |(north, east): (&str, &str)| {
            Some([north.trim().parse().ok()?, east.trim().parse().ok()?])
        };
        let degrees = text
            .split_once(',')
            .and_then(degrees)
            .ok_or("write LAT,LON in degrees, as in 48.1,11.6");
        let location = degrees.and_then(|degrees| location(&degrees));
        location
            .map(Self)
            .map_err(|problem| BadValue(format!("{text:?} is not a position: {problem}")))
    }
}
