//! Every JSON key of a release is still printed.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::pki::Serving;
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

/// `held` has paragraphs: a line of shell, which runs after `prelude`, then keys that its output must have.
fn assert_keys(sandbox: &Sandbox, prelude: &str, held: &str) {
    let paragraphs = held.split("\n\n");
    for (command, released) in paragraphs.map(|it| it.split_once('\n').unwrap()) {
        let run = sandbox.shell(&format!("{prelude} {command}"));
        let mut keys = BTreeSet::new();
        for document in serde_json::Deserializer::from_str(&run.stdout).into_iter() {
            collect_keys("", &document.unwrap(), &mut keys);
        }
        let gone = released.split_whitespace().filter(|it| !keys.contains(*it));
        let gone: Vec<_> = gone.collect();
        assert!(gone.is_empty(), "{command} lacks {gone:?}: {}", run.stderr);
    }
}

#[test]
fn every_released_key_is_still_there() {
    assert_keys(&Sandbox::new(), "", include_str!("../released/keys.txt"));
}

/// Its commands find a classical PKI in `pki`, served at `$SERVICE`, and the enrolled vehicle `ann`.
#[test]
fn every_key_that_the_second_release_added_is_still_there() {
    let sandbox = Sandbox::with_sample("format-1-classical");
    let service = Serving::with(&sandbox, "pki --listen 0");
    let prelude = format!("SERVICE={};", service.url);
    assert_keys(&sandbox, &prelude, include_str!("../released/keys_2.txt"));
}
