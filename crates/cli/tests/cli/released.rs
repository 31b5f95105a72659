//! Every JSON key of a release is still printed.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::Sandbox;

/// Keys at every depth, joined by dots. Arrays add nothing to a name.
fn collect_keys(prefix: &str, value: &Value, keys: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|it| collect_keys(prefix, it, keys)),
        Value::Object(fields) => {
            for (name, value) in fields {
                keys.insert(format!("{prefix}{name}"));
                collect_keys(&format!("{prefix}{name}."), value, keys);
            }
        }
        _ => {}
    }
}

/// The file has paragraphs: a line of shell, then keys that its output must have.
#[test]
fn every_released_key_is_still_there() {
    let sandbox = Sandbox::new();
    let paragraphs = include_str!("../released/keys.txt").split("\n\n");
    for (command, released) in paragraphs.map(|it| it.split_once('\n').unwrap()) {
        let (run, mut keys) = (sandbox.shell(command), BTreeSet::new());
        for document in serde_json::Deserializer::from_str(&run.stdout).into_iter() {
            collect_keys("", &document.unwrap(), &mut keys);
        }
        let gone = released.split_whitespace().filter(|it| !keys.contains(*it));
        let gone: Vec<_> = gone.collect();
        assert!(gone.is_empty(), "{command} lacks {gone:?}: {}", run.stderr);
    }
}
