//! What a profile records of the machine and the libraries.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};

use postroad_crypto::{Algorithm, Family, KemAlgorithm, SignatureAlgorithm};
use postroad_model::device::{Device, Origin};

use super::{Clock, Plan};

/// The only record of the dependencies' versions that cargo gives a crate.
const LOCK_FILE: &str = include_str!("../../../../Cargo.lock");

pub(super) fn describe(plan: &Plan, clock: Clock) -> Device {
    let mut device = Device::new(&plan.name, Origin::Measured);
    device.source = Some(format!(
        "postroad {}, bench algorithms",
        env!("CARGO_PKG_VERSION")
    ));
    device.cpu = Some(cpu().unwrap_or_else(|| format!("unknown {ARCH} processor")));
    device.cores = std::thread::available_parallelism()
        .ok()
        .and_then(|cores| cores.get().try_into().ok());
    device.system = Some(format!("{OS} {ARCH}"));
    device.clock = Some(clock.name().to_owned());
    device.libraries = library_versions(&plan.algorithms);
    if cfg!(debug_assertions) {
        device
            .notes
            .push("Measured with a debug build, which is slower: build with --release.".to_owned());
    }
    if plan.algorithms.contains(&SignatureAlgorithm::Xmss.into()) {
        device.notes.push("The XMSS library rebuilds its tree for each signature; a signer that keeps the tree is far faster.".to_owned());
    }
    device
}

fn libraries(algorithm: Algorithm) -> &'static [&'static str] {
    match (algorithm, algorithm.family()) {
        (
            Algorithm::Signature(SignatureAlgorithm::EcdsaBrainpoolP256)
            | Algorithm::Kem(KemAlgorithm::EciesBrainpoolP256),
            _,
        ) => &["bp256"],
        (Algorithm::Signature(SignatureAlgorithm::EcdsaBrainpoolP384), _) => &["bp384"],
        (_, Family::Falcon) => &["fn-dsa-kgen", "fn-dsa-sign", "fn-dsa-vrfy"],
        (_, Family::SlhDsa) => &["slh-dsa"],
        (_, Family::Lms) => &["hbs-lms"],
        (_, Family::Xmss) => &["xmss"],
        (_, Family::Hqc) => &["hqc-kem"],
        (_, Family::NewHope) => &["postroad-newhope"],
        _ if algorithm.feature() == "survey" => &["oqs", "oqs-sys"],
        _ => &["aws-lc-rs", "aws-lc-sys"],
    }
}

fn library_versions(algorithms: &[Algorithm]) -> BTreeMap<String, String> {
    let names = algorithms
        .iter()
        .flat_map(|&algorithm| libraries(algorithm));
    names
        .map(|&name| {
            (
                name.to_owned(),
                locked_version(name).unwrap_or("unknown").to_owned(),
            )
        })
        .collect()
}

fn locked_version(package: &str) -> Option<&'static str> {
    let heading = format!("name = \"{package}\"");
    let version = LOCK_FILE
        .lines()
        .skip_while(|line| *line != heading)
        .nth(1)?;
    version.split('"').nth(1)
}

fn cpu() -> Option<String> {
    if cfg!(target_os = "macos") {
        let sysctl = std::process::Command::new("sysctl")
            .args(["-n", "machdep.cpu.brand_string"])
            .output();
        return Some(
            String::from_utf8(sysctl.ok()?.stdout)
                .ok()?
                .trim()
                .to_owned(),
        );
    }
    match std::fs::read_to_string("/proc/cpuinfo") {
        Ok(cpuinfo) => cpu_in(&cpuinfo),
        Err(_) => std::env::var("PROCESSOR_IDENTIFIER").ok(),
    }
}

fn cpu_in(cpuinfo: &str) -> Option<String> {
    let field = |wanted: &str| {
        let mut fields = cpuinfo.lines().filter_map(|line| line.split_once(':'));
        fields
            .find(|(name, _)| name.trim() == wanted)
            .map(|(_, value)| value.trim())
    };
    // Arm kernels name the board if anything, and the core only by number.
    let named = ["Model", "model name", "Hardware", "uarch"]
        .into_iter()
        .find_map(field);
    named.map(str::to_owned).or_else(|| {
        Some(format!(
            "Arm implementer {}, part {}",
            field("CPU implementer")?,
            field("CPU part")?
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_library_has_a_version() {
        let versions = library_versions(&Algorithm::all().collect::<Vec<_>>());
        assert_eq!(versions["fn-dsa-vrfy"], "0.3.0");
        assert!(
            versions.values().all(|version| version != "unknown"),
            "{versions:?}"
        );
    }

    #[test]
    fn processors_are_named_on_x86_and_arm() {
        assert_eq!(
            cpu_in("model\t\t: 1\nmodel name\t: AMD EPYC\n").unwrap(),
            "AMD EPYC"
        );
        let core = "CPU implementer\t: 0x41\nCPU part\t: 0xd08\n";
        assert_eq!(cpu_in(core).unwrap(), "Arm implementer 0x41, part 0xd08");
        assert_eq!(
            cpu_in(&format!("{core}Model\t\t: Raspberry Pi 4\n")).unwrap(),
            "Raspberry Pi 4"
        );
    }
}
