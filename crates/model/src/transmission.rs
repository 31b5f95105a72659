//! Transmission time at a radio's nominal rate, as Chen compares signatures.
//!
//! A nominal rate is one sender's best case on an empty channel, not a budget for each vehicle.

/// A radio and its nominal rate.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct NominalRadio {
    pub name: &'static str,
    pub mbit_per_s: f64,
}

/// The V2X rates are for 1500-byte frames, from Anwar, Franchi and Fettweis (IEEE VTC 2019).
/// Zigbee's is that of 2.4 GHz, and LoRa's is about its highest.
pub const RADIOS: [NominalRadio; 6] = [
    NominalRadio::new("802.11p", 23.08),
    NominalRadio::new("802.11bd", 26.32),
    NominalRadio::new("lte-v2x", 17.49),
    NominalRadio::new("nr-v2x", 24.0),
    NominalRadio::new("zigbee", 0.25),
    NominalRadio::new("lora", 0.05),
];

impl NominalRadio {
    const fn new(name: &'static str, mbit_per_s: f64) -> Self {
        Self { name, mbit_per_s }
    }

    pub fn transmission_ms(&self, bytes: usize) -> f64 {
        8.0 * bytes as f64 / (self.mbit_per_s * 1e3)
    }
}
