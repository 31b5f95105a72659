//! What is timed for each kind of algorithm, and how its result is checked. Checks are not timed.

use postroad_crypto::{
    self as crypto, KemAlgorithm, KemSecretKey, SignatureAlgorithm, SigningKey, random_bytes,
};
use postroad_model::device::{Operation, Timing};

use super::sampler::{Run, Sampler};
use super::{Error, MESSAGE_BYTES};

/// Inputs kept for the reverse operation to take in rotation, since times can depend on them.
const KEPT_INPUTS: usize = 64;

pub(super) fn signature(
    sampler: &Sampler,
    algorithm: SignatureAlgorithm,
) -> Result<Vec<Timing>, Error> {
    let mut newest = None;
    let mut timings = vec![sampler.sample(Operation::Keygen, None, || {
        let (key, took) = sampler.clock.time(|| SigningKey::generate(algorithm));
        let key = newest.insert(key?);
        let is_right = key
            .public_key()
            .verify(b"check", &key.sign(b"check")?)
            .is_ok();
        Ok(Run { took, is_right })
    })?];
    let mut key = newest.ok_or(sampler.wrong_result(Operation::Keygen))?;
    for message_bytes in MESSAGE_BYTES {
        timings.extend(sign_and_verify(sampler, &mut key, message_bytes)?);
    }
    Ok(timings)
}

fn sign_and_verify(
    sampler: &Sampler,
    key: &mut SigningKey,
    message_bytes: usize,
) -> Result<[Timing; 2], Error> {
    let mut signed = Vec::new();
    let sign = sampler.sample(Operation::Sign, Some(message_bytes), || {
        let mut message = vec![0; message_bytes];
        random_bytes(&mut message);
        let (signature, took) = loop {
            match sampler.clock.time(|| key.sign(&message)) {
                (Err(crypto::Error::KeyExhausted(algorithm)), _) => {
                    *key = SigningKey::generate(algorithm)?
                }
                (signature, took) => break (signature?, took),
            }
        };
        // A receiver decodes a neighbour's key once, so that is not part of a verification.
        let parsed = key
            .public_key()
            .parse()
            .map_err(|_| sampler.wrong_result(Operation::Keygen))?;
        let is_right = parsed.verify(&message, &signature).is_ok();
        if signed.len() < KEPT_INPUTS {
            signed.push((parsed, message, signature));
        }
        Ok(Run { took, is_right })
    })?;

    let accepts_forgery = signed
        .iter()
        .any(|(key, message, signature)| key.verify(&message[1..], signature).is_ok());
    let mut turn = 0;
    let verify = sampler.sample(Operation::Verify, Some(message_bytes), || {
        let (key, message, signature) = &signed[turn % signed.len()];
        turn += 1;
        let (verdict, took) = sampler.clock.time(|| key.verify(message, signature));
        Ok(Run {
            took,
            is_right: verdict.is_ok() && !accepts_forgery,
        })
    })?;
    Ok([sign, verify])
}

pub(super) fn kem(sampler: &Sampler, algorithm: KemAlgorithm) -> Result<Vec<Timing>, Error> {
    let mut newest = None;
    let keygen = sampler.sample(Operation::Keygen, None, || {
        let (key, took) = sampler.clock.time(|| KemSecretKey::generate(algorithm));
        let key = newest.insert(key?);
        let (ciphertext, secret) = key.public_key().encapsulate()?;
        Ok(Run {
            took,
            is_right: key.decapsulate(&ciphertext)? == secret,
        })
    })?;
    let key = newest.ok_or(sampler.wrong_result(Operation::Keygen))?;

    let mut encapsulated = Vec::new();
    let encapsulate = sampler.sample(Operation::Encapsulate, None, || {
        let (result, took) = sampler.clock.time(|| key.public_key().encapsulate());
        let (ciphertext, secret) = result?;
        let is_right = key.decapsulate(&ciphertext)? == secret;
        if encapsulated.len() < KEPT_INPUTS {
            encapsulated.push((ciphertext, secret));
        }
        Ok(Run { took, is_right })
    })?;

    let mut turn = 0;
    let decapsulate = sampler.sample(Operation::Decapsulate, None, || {
        let (ciphertext, secret) = &encapsulated[turn % encapsulated.len()];
        turn += 1;
        let (result, took) = sampler.clock.time(|| key.decapsulate(ciphertext));
        Ok(Run {
            took,
            is_right: result? == *secret,
        })
    })?;
    Ok(vec![keygen, encapsulate, decapsulate])
}
