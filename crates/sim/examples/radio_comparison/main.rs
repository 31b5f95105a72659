//! Compares the radio models with their references, prints the differences and redraws the figures.
//!
//! `cargo run --release -p postroad-sim --example radio_comparison -- REFERENCES docs/images`

mod plot;
mod references;

use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [folder, images] = &arguments[..] else {
        return Err("give the folder of ns3-80211p.csv, lte-mode4-published.csv and nr-v2x-wilab.csv, then one for the figures".into());
    };
    std::fs::create_dir_all(images)?;

    let cases = references::wifi(folder, 1.0, 4)?;
    println!(
        "| 802.11p | Busy ratio | Its difference | Frames, largest difference | Messages, largest difference |"
    );
    println!("|---|---|---|---|---|");
    for case in &cases {
        println!(
            "| {} | {:.3} | {:+.3} | {:.3} | {:.3} |",
            case.frames.name,
            case.busy_ratio,
            case.busy_ratio - case.reference_busy_ratio,
            case.frames.largest_error(),
            case.messages.largest_error()
        );
    }
    let curves: Vec<_> = cases.iter().map(|case| &case.messages).collect();
    std::fs::write(
        images.join("radio-80211p.svg"),
        plot::svg("802.11p against ns-3 3.37", &curves)?,
    )?;

    println!(
        "\n| LTE-V2X mode 4 | Rate | Mean difference | Largest difference |\n|---|---|---|---|"
    );
    for rate_hz in [10.0, 20.0] {
        let curves = references::lte(folder, rate_hz, 2)?;
        for curve in &curves {
            println!(
                "| {} | {rate_hz} Hz | {:.3} | {:.3} |",
                curve.name,
                curve.mean_error(),
                curve.largest_error()
            );
        }
        if rate_hz == 10.0 {
            let title = "LTE-V2X mode 4 at 10 Hz against Gonzalez-Martin and others (2019)";
            std::fs::write(
                images.join("radio-lte-v2x.svg"),
                plot::svg(title, &curves.iter().collect::<Vec<_>>())?,
            )?;
        }
    }

    println!("\n| NR-V2X mode 2 | Mean difference | Largest difference |\n|---|---|---|");
    let curves = references::nr(folder, 8)?;
    for curve in &curves {
        let mean = curve.mean_error();
        let largest = curve.largest_error();
        println!("| {} | {mean:.3} | {largest:.3} |", curve.name);
    }
    let title = "NR-V2X mode 2 against WiLabV2Xsim 6.1";
    std::fs::write(
        images.join("radio-nr-v2x.svg"),
        plot::svg(title, &curves.iter().collect::<Vec<_>>())?,
    )?;
    Ok(())
}
