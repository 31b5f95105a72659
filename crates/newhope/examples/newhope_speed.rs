//! Times a whole key exchange with each implementation that this processor can run.
//!
//!     cargo run --release -p postroad-newhope --example newhope_speed

use std::hint::black_box;
use std::time::Instant;

use postroad_newhope::{Implementation, Kem, LengthError, ParameterSet};

const ROUNDS: usize = 501;

fn main() -> Result<(), LengthError> {
    println!("Median microseconds of {ROUNDS} interleaved rounds");
    println!(
        "{:<28}  generate  encapsulate  decapsulate   total  speed-up",
        ""
    );
    for set in ParameterSet::ALL {
        let mut samples: Vec<_> = Implementation::available()
            .map(|implementation| (implementation, Vec::new()))
            .collect();
        for round in 0..ROUNDS {
            for (implementation, times) in &mut samples {
                times.push(time_exchange(set, *implementation, round)?);
            }
        }
        let mut plain_total = None;
        for (implementation, mut times) in samples {
            let [generate, encapsulate, decapsulate] = [0, 1, 2].map(|operation| {
                times.sort_by(|a, b| a[operation].total_cmp(&b[operation]));
                times[ROUNDS / 2][operation]
            });
            let total = generate + encapsulate + decapsulate;
            let speed_up = *plain_total.get_or_insert(total) / total;
            println!(
                "{:<18}{:<10}{generate:>10.1}{encapsulate:>13.1}{decapsulate:>13.1}{total:>8.1}{speed_up:>10.2}",
                set.name(),
                implementation.name(),
            );
        }
    }
    Ok(())
}

fn time_exchange(
    set: ParameterSet,
    implementation: Implementation,
    round: usize,
) -> Result<[f64; 3], LengthError> {
    let kem = Kem::with_implementation(set, implementation);
    let mut key_seed = [0; 64];
    key_seed[..size_of::<usize>()].copy_from_slice(&round.to_le_bytes());
    let mut public_key = vec![0; set.public_key_len()];
    let mut secret_key = vec![0; set.secret_key_len()];
    let mut ciphertext = vec![0; set.ciphertext_len()];
    Ok([
        microseconds(|| kem.generate(&key_seed, &mut public_key, &mut secret_key))?,
        microseconds(|| kem.encapsulate(&public_key, &[1; 32], &mut ciphertext))?,
        microseconds(|| kem.decapsulate(&secret_key, &ciphertext))?,
    ])
}

fn microseconds<T>(work: impl FnOnce() -> Result<T, LengthError>) -> Result<f64, LengthError> {
    let start = Instant::now();
    black_box(work()?);
    Ok(start.elapsed().as_secs_f64() * 1e6)
}
