//! A US crowd, heard by a receiver that holds a long revocation list by linkage value.

use postroad_pki::{Edition, Error, Holder, Profile, TestPki, VehicleSeeds};
use postroad_station::TrustStore;
use postroad_wire::Time64;
use serde::Serialize;

use crate::bench::Clock;

/// Any will do.
const PERIOD: u16 = 100;

/// What the list costs.
#[derive(Debug, Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct Revocation {
    pub vehicles: usize,
    pub list_bytes: usize,
    /// Reading and checking the list, and expanding its first period. That is done once, and is not in the rates.
    pub start_ms: f64,
    /// The seeds and their expansions, at the end of a pass.
    pub memory_bytes: usize,
    /// `tuned_per_s` over the same without the list.
    pub ratio_to_no_list: f64,
}

/// An implicit ticket with a linkage value, of a vehicle that is not revoked.
pub(super) fn ticket(pki: &TestPki) -> Result<Holder, Error> {
    let profile = Profile {
        id: VehicleSeeds::random(PERIOD).ticket_id(PERIOD, 0),
        ..pki.ticket_profile.clone()
    };
    pki.unsealed_implicit(&profile)
}

/// Adds a list of so many vehicles, and leaves `trust` as after the period's first ticket: that period is expanded,
/// and the next is not begun.
pub(super) fn add_list(
    trust: &mut TrustStore,
    pki: &TestPki,
    vehicles: usize,
    now: Time64,
) -> Result<Revocation, Error> {
    let revoked = Vec::from_iter((0..vehicles).map(|_| VehicleSeeds::random(PERIOD)));
    let list = pki
        .authorisation
        .linkage_crl(&revoked, PERIOD, 0, Edition::new(now, 1))?;
    let first = ticket(pki)?;
    let (findings, time) =
        Clock::best().time(|| trust.add_all([&list[..], first.certificate.as_bytes()]));
    assert!(
        findings[0].result.is_ok(),
        "the plan allows no list that a receiver refuses"
    );
    Ok(Revocation {
        vehicles,
        list_bytes: list.len(),
        start_ms: time.as_secs_f64() * 1e3,
        memory_bytes: 0,
        ratio_to_no_list: 1.0,
    })
}
