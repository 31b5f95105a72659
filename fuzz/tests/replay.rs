//! Every harness on its seeds, so that none rots between runs of the fuzzer.

use postroad_fuzz::TARGETS;

#[test]
fn every_target_accepts_its_seeds_and_survives_their_halves() {
    let mut refused = Vec::new();
    for target in TARGETS {
        for (index, seed) in (target.seeds)().iter().enumerate() {
            if !(target.run)(seed) {
                refused.push(format!("{} seed-{index}", target.name));
            }
            (target.run)(&seed[..seed.len() / 2]);
        }
    }
    assert!(refused.is_empty(), "{refused:?}");
}
