//! The flags that say how frames are cut and sent, in `sign`, `migrate` and `station`.

use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use postroad_station::{Schedule, SenderConfig, Split};

/// With its headers, a frame still fits a UDP datagram and a GeoNetworking packet.
const MAX_MTU: i64 = 65_000;
const MAX_REDUNDANCY: f64 = 2.5;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Frames")]
pub struct SenderFlags {
    /// The most bytes of secured message and trailer in a frame [default: 1428]
    #[arg(long, value_name = "BYTES", value_parser = clap::value_parser!(u16).range(*SenderConfig::MTU_RANGE.start() as i64..=MAX_MTU))]
    mtu: Option<u16>,
    /// How large objects are cut into frames: plain, structured or coded
    #[arg(long, default_value_t)]
    split: Split,
    /// When attestations are sent: continuous, periodic or adaptive
    #[arg(long, default_value_t)]
    schedule: Schedule,
    /// Extra coded pieces of each message or signature, as a share of those needed, such as 0.5
    #[arg(long = "redundancy", value_name = "SHARE", default_value = "0", value_parser = percent_of_share)]
    redundancy_percent: u16,
    /// Put the whole message beside each piece of its signature, as Kim and Seo do
    #[arg(long)]
    repeat_message: bool,
    /// The header's extension bitmap: 2 bits for stock Vanetza, or 4 for its post-quantum build; inline always has 4
    #[arg(long, value_name = "BITS", default_value = "2", value_parser = PossibleValuesParser::new(["2", "4"]).try_map(|bits| bits.parse::<u8>()))]
    header_bitmap: u8,
    /// Under tesla, the least time from a message to its key; it shows on the air, so keep one value for a radio [default: 40; a sidelink needs 130]
    #[arg(long, value_name = "MS", value_parser = clap::value_parser!(u16).range(5..=1275))]
    key_margin: Option<u16>,
}

impl SenderFlags {
    /// `None` unless the user gave one.
    pub fn mtu(&self) -> Option<usize> {
        self.mtu.map(Into::into)
    }

    /// `None` unless the user gave one.
    pub fn key_margin(&self) -> Option<Duration> {
        self.key_margin.map(|ms| Duration::from_millis(ms.into()))
    }

    pub fn config(&self) -> SenderConfig {
        let mut config = SenderConfig::default();
        config.mtu = self.mtu().unwrap_or(config.mtu);
        config.split = self.split;
        config.schedule = self.schedule;
        config.redundancy_percent = self.redundancy_percent;
        config.repeat_message = self.repeat_message;
        config.header_bitmap_bits = self.header_bitmap;
        config.key_margin = self.key_margin().unwrap_or(config.key_margin);
        config
    }

    /// The same again, for another process.
    pub fn to_arguments(&self) -> Vec<String> {
        let mut arguments = vec![
            format!("--split={}", self.split),
            format!("--header-bitmap={}", self.header_bitmap),
            format!("--schedule={}", self.schedule),
            format!(
                "--redundancy={}",
                f64::from(self.redundancy_percent) / 100.0
            ),
        ];
        arguments.extend(self.mtu.map(|mtu| format!("--mtu={mtu}")));
        arguments.extend(self.key_margin.map(|ms| format!("--key-margin={ms}")));
        arguments.extend(self.repeat_message.then(|| "--repeat-message".into()));
        arguments
    }
}

fn percent_of_share(text: &str) -> Result<u16, String> {
    match text.parse() {
        Ok(share @ 0.0..=MAX_REDUNDANCY) => Ok(f64::round(share * 100.0) as u16),
        _ => Err(format!(
            "give a share from 0 to {MAX_REDUNDANCY}, such as 0.5 for half as many again"
        )),
    }
}
