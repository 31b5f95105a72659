//! Sets `packed_instructions` on Cortex-M4 and M7. Stable Rust has no `target_feature` for them.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(packed_instructions)");
    if std::env::var("TARGET").is_ok_and(|target| target.starts_with("thumbv7em-")) {
        println!("cargo::rustc-cfg=packed_instructions");
    }
}
