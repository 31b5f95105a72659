//! Kim and Seo's tables 3 to 5 (Applied Sciences 13, 5874, 2023), measured on a Jetson AGX Xavier.

use postroad_wire::Algorithm;
use serde::Serialize;

/// Milliseconds with their optimised code; for ECDSA, which has none, with the reference code.
/// Their Dilithium is the forerunner of ML-DSA.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Published {
    pub algorithm: &'static str,
    /// Table 3: key generation, sending and receiving, in frames of 12,000 bytes.
    pub first_contact_cv2x_ms: f64,
    /// Table 4: the same in frames of 2000 bytes.
    pub first_contact_wave_ms: f64,
    /// Table 5.
    pub steady_send_ms: f64,
    pub steady_receive_ms: f64,
}

pub fn published() -> Vec<Published> {
    let rows = [
        (Algorithm::EcdsaP256, [3.9, 3.9, 1.9, 1.6]),
        (Algorithm::MlDsa44, [1.9, 2.4, 1.6, 0.4]),
        (Algorithm::MlDsa65, [2.4, 3.6, 2.5, 0.8]),
        (Algorithm::MlDsa87, [3.0, 4.5, 2.9, 1.0]),
        (Algorithm::Falcon512, [12.7, 12.7, 1.1, 0.1]),
        (Algorithm::Falcon1024, [33.3, 33.3, 2.0, 0.1]),
    ];
    let row = |(algorithm, times): (Algorithm, [f64; 4])| Published {
        algorithm: algorithm.name(),
        first_contact_cv2x_ms: times[0],
        first_contact_wave_ms: times[1],
        steady_send_ms: times[2],
        steady_receive_ms: times[3],
    };
    rows.map(row).into()
}
