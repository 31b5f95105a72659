//! libFuzzer on the target that `POSTROAD_FUZZ_TARGET` names. `fuzz/run` builds and starts it.

#![no_main]

use std::sync::LazyLock;
use std::{env, fs, path::Path, process};

use postroad_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("POSTROAD_FUZZ_TARGET").unwrap_or_default();
    Target::named(&name).unwrap_or_else(|| {
        TARGETS.iter().for_each(|it| println!("{}", it.name));
        process::exit(if name.is_empty() { 0 } else { 2 })
    })
});

/// Also makes the target's keys, so that no input is timed with them.
fn write_seeds() {
    let seeds = (TARGET.seeds)();
    let Some(folder) = env::var_os("POSTROAD_FUZZ_SEEDS") else {
        return;
    };
    for (index, seed) in seeds.iter().enumerate() {
        let path = Path::new(&folder).join(format!("seed-{index}"));
        fs::write(path, seed).expect("the corpus folder is writable");
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| {
    (TARGET.run)(input);
});
