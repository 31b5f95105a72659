//! Captures in and out.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.

mod clock;
mod frame;
mod hex_lines;
mod link;
mod network;
mod pcap;
mod pcapng;
mod reader;
mod record;
mod trust;
mod writer;

pub use clock::now;
pub use frame::{Body, Frame, NetworkHeader};
pub use hex_lines::{HexError, parse_hex_line};
pub use reader::{Capture, Format};
pub use trust::{Trust, TrustItem, load_trust};
pub use writer::PcapngWriter;
