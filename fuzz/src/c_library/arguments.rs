//! The C library's structures, filled from the fuzzer's bytes. Zeros give the usual values.

use std::ffi::{CStr, c_char};
use std::ptr::{null, null_mut};

use postroad_c::*;

use crate::input::Input;

pub const NETWORKS: &[&CStr] = &[c"geonetworking", c"wsmp"];
const PROTECTIONS: &[&CStr] = &[c"classical", c"pq-certificate", c"pq-message"];

/// Null, one of `names`, or a name that is wrong.
pub fn name(input: &mut Input<'_>, names: &[&'static CStr]) -> *const c_char {
    match input.index(names.len() + 3).checked_sub(1) {
        None => null(),
        Some(at) => [names, &[c"", c"\xff"]].concat()[at].as_ptr(),
    }
}

pub fn buffer(input: &mut Input<'_>) -> Vec<u8> {
    vec![0; input.number_or(8192).min(1 << 17) as usize]
}

fn size_or(input: &mut Input<'_>, usual: usize) -> usize {
    input.number_or(usual as u64) as usize
}

pub fn sender_config(input: &mut Input<'_>) -> PostroadSenderConfig {
    let usual = postroad_sender_config_default();
    PostroadSenderConfig {
        mtu: size_or(input, usual.mtu),
        split: name(input, &[c"plain", c"structured", c"coded"]),
        schedule: name(input, &[c"continuous", c"periodic", c"adaptive"]),
        certificate_interval_us: input.number_or(usual.certificate_interval_us),
        answer_interval_us: input.number_or(usual.answer_interval_us),
        fallback_interval_us: input.number_or(usual.fallback_interval_us),
        key_margin_us: input.number_or(usual.key_margin_us),
        redundancy_percent: input.number_or(usual.redundancy_percent.into()) as u16,
        header_bitmap_bits: input.number_or(usual.header_bitmap_bits.into()) as u8,
        repeat_message: input.flags()[0],
        ..usual
    }
}

pub fn policy(input: &mut Input<'_>) -> PostroadPolicy {
    let usual = postroad_policy_default();
    let [forensic, legacy, strict, ..] = input.flags();
    PostroadPolicy {
        require: name(input, PROTECTIONS),
        required_later: name(input, PROTECTIONS),
        required_from_unix_us: input.number_or(0) as i64,
        cam_age_us: input.number_or(usual.cam_age_us),
        bsm_age_us: input.number_or(usual.bsm_age_us),
        other_age_us: input.number_or(usual.other_age_us),
        future_tolerance_us: input.number_or(usual.future_tolerance_us),
        piece_wait_us: input.number_or(usual.piece_wait_us),
        total_wait_us: input.number_or(usual.total_wait_us),
        max_signers: size_or(input, usual.max_signers),
        memory_bytes: size_or(input, usual.memory_bytes),
        prepared_key_bytes: size_or(input, usual.prepared_key_bytes),
        backend: name(input, &[c"tuned", c"library"]),
        threads: size_or(input, usual.threads),
        clock_bound_us: input.number_or(5000),
        forensic,
        legacy,
        strict,
        ..usual
    }
}

pub fn position(input: &mut Input<'_>) -> PostroadPosition {
    let mut real_or = |usual: f64| f64::from_bits(input.number_or(usual.to_bits()));
    PostroadPosition {
        latitude_degrees: real_or(48.85),
        longitude_degrees: real_or(2.35),
        speed_mps: real_or(20.0),
        heading_degrees: real_or(90.0),
    }
}

/// A message points to its payload and position, so it is only lent.
pub fn with_message<T>(input: &mut Input<'_>, call: impl FnOnce(&PostroadMessage) -> T) -> T {
    let payload = vec![7; input.number_or(40).min(1 << 17) as usize];
    let position = position(input);
    let [has_no_position, with_certificate, ..] = input.flags();
    call(&PostroadMessage {
        psid: input.number_or(36) as u32,
        payload: payload.as_ptr(),
        payload_len: payload.len(),
        position: if has_no_position {
            null()
        } else {
            &raw const position
        },
        expiry_unix_us: input.number_or(0) as i64,
        port: input.number_or(0) as u16,
        radius_m: input.number_or(0) as u16,
        with_certificate,
        reserved: [0; 4],
    })
}

pub fn key(secret: &[u8]) -> PostroadKey {
    PostroadKey {
        secret: secret.as_ptr(),
        secret_len: secret.len(),
        sign: None,
        context: null_mut(),
        release: None,
        time_limit_us: 0,
    }
}

/// The bytes that a [`PostroadCertificate`] points to.
pub struct Certified {
    certificate: Vec<u8>,
    attestation: Option<Vec<u8>>,
}

impl Certified {
    pub fn damaged(input: &mut Input<'_>, genuine: &postroad_station::Certified) -> Self {
        Self {
            certificate: input.damage(genuine.certificate.as_bytes()),
            attestation: (genuine.attestation.as_ref()).map(|it| input.damage(it.as_bytes())),
        }
    }

    pub fn view(&self) -> PostroadCertificate {
        PostroadCertificate {
            certificate: self.certificate.as_ptr(),
            certificate_len: self.certificate.len(),
            attestation: self.attestation.as_ref().map_or(null(), Vec::as_ptr),
            attestation_len: self.attestation.as_ref().map_or(0, Vec::len),
        }
    }
}
