//! Runs every operation with its secrets marked undefined, for Valgrind to watch. `.ci/checks/newhope.sh` runs it.
//!
//! With the name of an operation as its argument it also branches on that operation's secret result. Valgrind
//! must report that, which shows that the marks reach all the way through.

use std::hint::black_box;

use postroad_newhope::valgrind::{mark_public, mark_secret};
use postroad_newhope::{Implementation, Kem, LengthError, ParameterSet};

fn main() -> Result<(), LengthError> {
    let leak = std::env::args().nth(1);
    let observe = |operation: &str, secret: &[u8]| {
        if leak.as_deref() == Some(operation) && black_box(secret)[0] & 1 == 0 {
            println!("leaked a bit from {operation}");
        }
    };
    for implementation in Implementation::available() {
        for set in ParameterSet::ALL {
            exchange(set, implementation, observe)?;
        }
        println!("ran {}", implementation.name());
    }
    Ok(())
}

fn exchange(
    set: ParameterSet,
    implementation: Implementation,
    observe: impl Fn(&str, &[u8]),
) -> Result<(), LengthError> {
    let kem = Kem::with_implementation(set, implementation);
    let (mut key_seed, mut seed) = ([1; 64], [2; 32]);
    mark_secret(&mut key_seed);
    mark_secret(&mut seed);

    let mut public_key = vec![0; set.public_key_len()];
    let mut secret_key = vec![0; set.secret_key_len()];
    kem.generate(&key_seed, &mut public_key, &mut secret_key)?;
    mark_public(&public_key);
    observe("generate", &secret_key);

    let mut ciphertext = vec![0; set.ciphertext_len()];
    observe(
        "encapsulate",
        kem.encapsulate(&public_key, &seed, &mut ciphertext)?
            .as_bytes(),
    );
    mark_public(&ciphertext);

    observe(
        "decapsulate",
        kem.decapsulate(&secret_key, &ciphertext)?.as_bytes(),
    );
    ciphertext[0] ^= 1;
    observe(
        "decapsulate",
        kem.decapsulate(&secret_key, &ciphertext)?.as_bytes(),
    );
    Ok(())
}
