use postroad_station::Suite;
use postroad_wire::Time64;

pub fn now() -> Time64 {
    "2026-12-01T12:00:00Z".parse().unwrap()
}

pub fn suite(name: &str) -> Suite {
    name.parse().unwrap()
}

/// One suite of each mode.
pub fn suites() -> [Suite; 5] {
    [
        "classical",
        "partial:falcon-512",
        "hybrid:ml-dsa-44",
        "inline:falcon-512",
        "pure:ml-dsa-65",
    ]
    .map(suite)
}
