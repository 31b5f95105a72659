//! Distances and polygons on a sphere.
//!
//! Angles are radians. Polygon edges are straight in latitude and longitude, and take the short
//! way round, so the 180th meridian needs no special case.

use core::f64::consts::{PI, TAU};

use libm::{asin, atan2, cos, sin, sqrt};

pub(super) const EARTH_RADIUS_M: f64 = 6_371_008.8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Point {
    pub latitude: f64,
    pub longitude: f64,
}

impl Point {
    /// The great-circle distance.
    pub fn distance_m(self, other: Self) -> f64 {
        let north = sin((other.latitude - self.latitude) / 2.0);
        let east = sin((other.longitude - self.longitude) / 2.0);
        let haversine = north * north + cos(self.latitude) * cos(other.latitude) * east * east;
        2.0 * EARTH_RADIUS_M * asin(sqrt(haversine.clamp(0.0, 1.0)))
    }

    /// The point reached by travelling `distance_m` on a bearing, clockwise from north.
    pub fn moved(self, bearing: f64, distance_m: f64) -> Self {
        let arc = distance_m / EARTH_RADIUS_M;
        let sine = sin(self.latitude) * cos(arc) + cos(self.latitude) * sin(arc) * cos(bearing);
        let east = atan2(
            sin(bearing) * sin(arc) * cos(self.latitude),
            cos(arc) - sin(self.latitude) * sine,
        );
        Self {
            latitude: asin(sine),
            longitude: short_way(self.longitude + east),
        }
    }

    /// The point a `share` of the way along the edge to `other`.
    pub fn towards(self, other: Self, share: f64) -> Self {
        Self {
            latitude: self.latitude + share * (other.latitude - self.latitude),
            longitude: short_way(
                self.longitude + share * short_way(other.longitude - self.longitude),
            ),
        }
    }
}

/// The same direction, between -π and π. The input is less than a turn outside that.
pub(super) fn short_way(angle: f64) -> f64 {
    match angle {
        angle if angle > PI => angle - TAU,
        angle if angle < -PI => angle + TAU,
        angle => angle,
    }
}

/// Where a point lies relative to a closed ring.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Inside,
    /// Within the margin of an edge, on either side.
    Border,
    Outside,
}

/// Counts the edges that lie due north of `point`: an odd number encloses it.
pub(super) fn side(ring: impl Iterator<Item = Point> + Clone, point: Point, margin_m: f64) -> Side {
    let margin = margin_m / EARTH_RADIUS_M;
    let east_scale = cos(point.latitude);
    let mut inside = false;
    for (from, to) in edges(ring) {
        let (x0, y0) = (
            short_way(from.longitude - point.longitude),
            from.latitude - point.latitude,
        );
        let (x1, y1) = (
            short_way(to.longitude - point.longitude),
            to.latitude - point.latitude,
        );
        if (x1 - x0).abs() > PI {
            continue; // The edge crosses the opposite meridian.
        }
        if distance_squared((x0 * east_scale, y0), (x1 * east_scale, y1)) <= margin * margin {
            return Side::Border;
        }
        if (x0 > 0.0) != (x1 > 0.0) && y0 - x0 * (y1 - y0) / (x1 - x0) > 0.0 {
            inside = !inside;
        }
    }
    if inside { Side::Inside } else { Side::Outside }
}

/// Each corner with the next, and the last with the first.
pub(super) fn edges(
    ring: impl Iterator<Item = Point> + Clone,
) -> impl Iterator<Item = (Point, Point)> {
    ring.clone().zip(ring.cycle().skip(1))
}

/// From the origin to the nearest point of a segment in the plane.
fn distance_squared((x0, y0): (f64, f64), (x1, y1): (f64, f64)) -> f64 {
    let (dx, dy) = (x1 - x0, y1 - y0);
    let length_squared = (dx * dx + dy * dy).max(f64::MIN_POSITIVE);
    let along = (-(x0 * dx + y0 * dy) / length_squared).clamp(0.0, 1.0);
    let (x, y) = (x0 + along * dx, y0 + along * dy);
    x * x + y * y
}
