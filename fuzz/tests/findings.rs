//! What the fuzzer has found, each cut down to its cause. A harness panics if the fault is back.

use postroad_fuzz::Target;
use postroad_wire::{Psid, encode_unsecured, wsmp};

/// Whether the target accepts an input that starts with these choices.
fn accepts(target: &str, choices: &[u8], body: impl AsRef<[u8]>) -> bool {
    (Target::named(target).unwrap().run)(&[choices, body.as_ref()].concat())
}

#[test]
fn migrate_signs_no_list_with_a_vehicles_ticket() {
    let is_migrated = |psid| {
        let packet = wsmp::encode(psid, &encode_unsecured(b"list")).unwrap();
        accepts("capture", &[2], hex::encode(packet) + "\n")
    };
    let psids = [Psid::BSM, Psid::CRL, Psid::CTL, Psid::IEEE_CRL];
    assert_eq!(psids.map(is_migrated), [true, false, false, false]);
}
