//! Degrees or metres, and from degrees to a plane.

use super::recording::{Sample, Track, median};

/// Larger than any map projection's coordinates, in metres.
pub(super) const LARGEST_COORDINATE: f64 = 1e8;
const EQUATOR_RADIUS_M: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 0.006_694_379_990_14;

pub(super) fn is_on_the_globe(sample: &Sample) -> bool {
    sample.x.abs() <= 180.0 && sample.y.abs() <= 90.0
}

/// Whether metres would make no sense: all traffic within one metre, or moving by millimetres.
///
/// `None` if everything stands on one spot, which says nothing.
pub(super) fn look_like_degrees(tracks: &[Track]) -> Option<bool> {
    let samples = || tracks.iter().flatten();
    let first = samples().next()?;
    let reach = samples()
        .map(|sample| first.distance_to(sample))
        .fold(0.0, f64::max);
    let legs = tracks
        .iter()
        .flat_map(|track| track.windows(2))
        .map(|leg| leg[0].distance_to(&leg[1]));
    let usual_leg = median(legs.filter(|&length| length > 0.0));
    (reach > 0.0).then(|| reach < 0.5 || usual_leg.is_some_and(|length| length < 0.005))
}

/// Turns longitude (x) and latitude (y) into metres from the first sample, and returns that origin.
///
/// The plane touches the WGS 84 ellipsoid there, which is exact to about 0.2% within 10 km.
pub(super) fn project(tracks: &mut [Track]) -> Option<(f64, f64)> {
    let &Sample {
        x: longitude,
        y: latitude,
        ..
    } = tracks.iter().flatten().next()?;
    let (sine, cosine) = libm::sincos(latitude.to_radians());
    let flattening = 1.0 - ECCENTRICITY_SQUARED * sine * sine;
    let across_m = EQUATOR_RADIUS_M / flattening.sqrt();
    let meridian_m = across_m * (1.0 - ECCENTRICITY_SQUARED) / flattening;
    for sample in tracks.iter_mut().flatten() {
        let east_degrees = (sample.x - longitude + 180.0).rem_euclid(360.0) - 180.0;
        sample.x = east_degrees.to_radians() * across_m * cosine;
        sample.y = (sample.y - latitude).to_radians() * meridian_m;
    }
    Some((latitude, longitude))
}
