//! The messages between the two ends of a benchmark, as lines of JSON.

use serde::{Deserialize, Serialize};

use super::host::{Order, Started};
use crate::Error;
use crate::server::Stats;

const FORMAT: u64 = 1;

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub(super) enum Message {
    Start(Order),
    Started(Started),
    Stop,
    Stopped(Stats),
    Failed { problem: String },
}

impl Message {
    pub fn to_line(&self) -> String {
        let mut value = serde_json::to_value(self).expect("a message has only text as keys");
        value["format"] = FORMAT.into();
        format!("{value}\n")
    }
}

/// Reads a line as either end would, and writes it again. For the fuzz harness.
pub fn rewrite_control_line(line: &[u8]) -> Result<String, Error> {
    parse(line).map(|message| message.to_line())
}

pub(super) fn parse(line: &[u8]) -> Result<Message, Error> {
    let value: serde_json::Value = serde_json::from_slice(line).map_err(|_| foreign())?;
    match value["format"].as_u64() {
        Some(FORMAT) => serde_json::from_value(value).map_err(|error| {
            Error::Setup(format!("the two ends may be different versions: {error}"))
        }),
        Some(other) => Err(Error::Setup(format!(
            "one end speaks format {other} and the other format {FORMAT}; run the same version on both"
        ))),
        None => Err(foreign()),
    }
}

pub(super) fn foreign() -> Error {
    let problem = "the other end is not `postroad tls bench`, or is busy with another run";
    Error::Setup(problem.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_is_read_and_a_newer_one_is_refused_by_name() {
        let line = r#"{"type":"start","pair":{"key_exchange":"x25519","signature":"rsa-2048"},"clients":8,"seconds":3,"format":1}"#;
        let order = parse(line.as_bytes()).unwrap();
        assert!(matches!(order, Message::Start(Order { clients: 8, .. })));
        let newer = parse(line.replace(":1}", ":2}").as_bytes()).unwrap_err();
        assert!(newer.to_string().contains("format 2"), "{newer}");
    }
}
