//! Results are never read back, so what must last is their names: today's files have all that the samples have.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::support::Sandbox;

/// Every key's path, or every column.
fn names(file: &Path) -> BTreeSet<String> {
    fn paths(path: &str, value: &Value) -> Vec<String> {
        match value {
            Value::Object(fields) => fields
                .iter()
                .flat_map(|(key, value)| paths(&format!("{path}.{key}"), value))
                .collect(),
            Value::Array(items) => items.iter().flat_map(|item| paths(path, item)).collect(),
            _ => vec![path.to_owned()],
        }
    }
    let text = std::fs::read_to_string(file).unwrap();
    if file.extension().unwrap() == "json" {
        let document: Value = serde_json::from_str(&text).unwrap();
        assert_eq!(document["format"], 1, "{file:?}");
        return paths("", &document).into_iter().collect();
    }
    let (header, rows) = text.split_once('\n').unwrap();
    assert!(
        header.ends_with(",format") && rows.ends_with(",1\n"),
        "{file:?}"
    );
    header.split(',').map(String::from).collect()
}

fn keeps_the_names_of(sample: &str, files: usize, arguments: &str) {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../report/tests/samples");
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.toml",
        include_str!("../../../../sim/tests/samples/sweep-1.toml"),
    );
    sandbox.run(&format!("{arguments} --out out")).exits(0);

    let kept: Vec<_> = samples.join(sample).read_dir().unwrap().flatten().collect();
    assert_eq!(kept.len(), files);
    for file in kept {
        let (then, now) = (
            names(&file.path()),
            names(&sandbox.path("out").join(file.file_name())),
        );
        let gone: Vec<_> = then.difference(&now).collect();
        assert!(gone.is_empty(), "{:?} lacks {gone:?}", file.file_name());
    }
}

#[test]
fn a_simulation_keeps_the_names_of_format_1() {
    let arguments = "simulate --scenario bench --suite classical --vehicles 3 --duration 0.5 --runs 2 \
                     --forger-share 0.3 --max-vehicles 3 --set measure.bin_m=500";
    keeps_the_names_of("simulate-1", 2, arguments);
}

#[test]
fn a_sweep_keeps_the_names_of_format_1() {
    keeps_the_names_of("sweep-1", 2, "sweep s.toml");
}

#[test]
#[cfg(feature = "assess")]
fn an_assessment_keeps_the_names_of_format_1() {
    let arguments =
        "assess --device i7-10510u-python --algorithm falcon-512,ml-kem-768 --arrivals 10";
    keeps_the_names_of("assess-1", 8, arguments);
}
