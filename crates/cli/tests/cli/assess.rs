//! `postroad assess`.

use crate::support::Sandbox;

#[test]
fn the_terminal_gives_verdicts_reasons_and_a_conclusion() {
    let run = Sandbox::new()
        .run("assess --device RPI3 --sizes published")
        .exits(0);
    for phrase in [
        "published figures: Lonc",
        "ticket of type E (partial): 1440 bytes, 12 over the limit of 1428",
        "Signatures in one frame: Falcon-512 fits with limits.",
        "KEMs in one frame: Kyber512 and Kyber768 fit with limits.",
        "--features survey",
    ] {
        assert!(
            run.stdout.contains(phrase),
            "{phrase} is not in {}",
            run.stdout
        );
    }
}

#[test]
fn json_and_the_folder_hold_the_same_results() {
    let sandbox = Sandbox::new();
    let run = sandbox.run("assess --device i7-10510u --sizes published --algorithm kyber768,dilithium2 --out report --json").exits(0);
    let json = run.json();
    assert_eq!(json["format"], 1);
    assert_eq!(json["results"][0]["sizes"]["at_partial"], 2580);
    assert_eq!(json["results"][1]["algorithm"], "Kyber768");
    assert_eq!(json["results"][1]["verdict"], "fits-with-limits");
    assert_eq!(json["results"][1]["sizes"]["payload_480"], 1568);
    assert_eq!(sandbox.read("report/results.json"), run.stdout);
    assert!(
        sandbox
            .read("report/results.csv")
            .contains("\nKyber768,fits-with-limits,")
    );
    assert!(
        sandbox
            .read("report/report.md")
            .contains("| Kyber768 | 1184 | 2400 | 1088 | 1344 | 1248 | 1568 | 2208 |")
    );

    let html = sandbox.read("report/report.html");
    for figure in [
        "Transmission time of a signature",
        "Mean response time for signing",
        "Mean queue length for signing",
        "Mean response time for verifying",
        "Mean queue length for verifying",
    ] {
        assert!(html.contains(figure), "{figure}");
    }
}

#[test]
fn edited_requirements_change_the_verdict() {
    let sandbox = Sandbox::new();
    let template = sandbox.run("assess --print-requirements").exits(0).stdout;
    sandbox.write(
        "mine.toml",
        template.replace("frame_bytes = 1428", "frame_bytes = 2304"),
    );
    let verdict = |more: &str| {
        let run = sandbox.run(&format!(
            "assess --device r7-5700g --algorithm falcon-512 --json {more}"
        ));
        run.exits(0).json()["results"][0]["verdict"].clone()
    };
    assert_eq!(verdict(""), "fits-with-limits");
    assert_eq!(verdict("--requirements mine.toml"), "fits");
}

#[test]
fn a_profiles_text_stays_text() {
    let sandbox = Sandbox::new();
    let row = r#"{"algorithm": "falcon-512", "operation": "verify", "mean_us": 1e6}"#;
    sandbox.write(
        "unit.json",
        format!(r#"{{"name": "<b>\u001b", "notes": ["<b>\u001b"], "results": [{row}]}}"#),
    );
    let run = sandbox
        .run("assess --device unit.json --out report")
        .exits(0);
    assert!(!run.stdout.contains('\x1b'));
    for name in ["report/report.html", "report/report.md"] {
        let report = sandbox.read(name);
        assert!(
            !report.contains("<b>") && report.contains("overload"),
            "{name}"
        );
    }
}

#[test]
fn bad_input_is_named_and_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "unit.json",
        r#"{"results": [{"algorithm": "falcon-512", "operation": "sign", "mean_us": 0}]}"#,
    );
    sandbox.write("mine.toml", "[speed]\nsign_ms = -5\n");
    sandbox
        .run("assess --device unit.json --out report")
        .fails_with(&["unit.json", "mean_us"]);
    sandbox
        .run("assess --requirements mine.toml --out report")
        .fails_with(&["mine.toml", "speed.sign_ms"]);
    sandbox
        .run("assess --device rpi5")
        .fails_with(&["rpi5", "jetson-xavier"]);
    sandbox
        .run("assess --sizes published --algorithm mayo-1")
        .fails_with(&["mayo-1", "encoded"]);
    assert!(!sandbox.path("report").exists());
}
