use std::sync::Arc;

use postroad_pki::{Holder, TestPki};
use postroad_station::{Chain, Reason, Suite, TrustStore};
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

pub fn trust_of(pki: &TestPki) -> TrustStore {
    let mut trust = TrustStore::new();
    let files = pki.trust_files();
    assert!(
        trust
            .add_all(files.iter().map(|(_, bytes)| &bytes[..]))
            .iter()
            .all(|finding| finding.result.is_ok())
    );
    trust
}

pub fn validate(trust: &TrustStore, holder: &Holder) -> Result<Arc<Chain>, Reason> {
    trust
        .validate(&holder.certificate, holder.attestation.as_ref(), now())
        .map_err(|rejection| rejection.reason())
}
