//! The binary logs of on-board units in the US DOT's connected vehicle pilots, as its Operational Data Environment
//! (usdot-jpo-ode/jpo-ode) reads them: records of a little-endian header and a message, with nothing before them.

use crate::frame::{Body, Layers};
use crate::record::{ByteOrder, Entry, Input, LIKELY_SECONDS, Stop, read_body};
use crate::stored;
use std::io::{BufRead, Read};

const ORDER: ByteOrder = ByteOrder { big_endian: false };
/// Several times what a radio carries, and little enough to reject bytes that are read as a header but are none.
const LONGEST_MESSAGE: u16 = 16_384;

/// Where a kind of log has its fields. The time is 4 bytes of Unix seconds and 2 of milliseconds, and the
/// header ends with the message's length.
#[derive(Clone, Copy)]
pub struct Layout {
    header_len: usize,
    /// Whether the first byte says where the message came from.
    has_source: bool,
    /// Of the unit's own latitude and longitude.
    position_at: Option<usize>,
    time_at: usize,
    holds_messages: bool,
}

const RECEIVED_OR_BSM: Layout = Layout {
    header_len: 26,
    has_source: true,
    position_at: Some(1),
    time_at: 17,
    holds_messages: true,
};
const DISTRESS: Layout = Layout {
    header_len: 25,
    has_source: false,
    position_at: Some(0),
    time_at: 16,
    holds_messages: true,
};
const SPAT: Layout = Layout {
    header_len: 14,
    has_source: true,
    position_at: None,
    time_at: 4,
    holds_messages: true,
};
const DRIVER_ALERT: Layout = Layout {
    header_len: 24,
    holds_messages: false,
    ..DISTRESS
};

impl Layout {
    /// The kind of log that `start` begins. No log has a magic number, so all of its first record must make sense.
    pub fn recognise(start: &[u8]) -> Option<Self> {
        if crate::search::starts_signed(start) {
            return None;
        }
        [RECEIVED_OR_BSM, DISTRESS, SPAT, DRIVER_ALERT]
            .into_iter()
            .find(|layout| layout.starts(start))
    }

    fn starts(&self, start: &[u8]) -> bool {
        let Some((header, content)) = start.split_at_checked(self.header_len) else {
            return false;
        };
        let is_content = match self.holds_messages {
            // IEEE 1609.2, WSMP or SAE J2735.
            true => {
                matches!(content, [3, 0x80..=0x82 | 0..=1, ..] | [0x0b, 1..=4, ..] | [0, 18..=47, ..])
            }
            false => content
                .get(..3)
                .is_some_and(|text| text.iter().all(u8::is_ascii_alphabetic)),
        };
        // A unit without a fix has no date either, but then it still signs or frames its messages as usual.
        let has_date = LIKELY_SECONDS.contains(&i64::from(ORDER.u32(header, self.time_at)));
        let is_sure =
            has_date || (self.position_at.is_some() && crate::search::starts_signed(content));
        self.fits(header) && self.message_len(header) > 0 && is_content && is_sure
    }

    fn fits(&self, header: &[u8]) -> bool {
        const LAST_SOURCE: u8 = 5;
        // In tenths of a microdegree. One more than the largest value means that there is none.
        let is_within = |at, limit: u32| (ORDER.u32(header, at) as i32).unsigned_abs() <= limit + 1;
        let has_position = |at| is_within(at, 900_000_000) && is_within(at + 4, 1_800_000_000);
        (!self.has_source || header[0] <= LAST_SOURCE)
            && self.position_at.is_none_or(has_position)
            && ORDER.u16(header, self.time_at + 4) <= 1000
            && self.message_len(header) <= LONGEST_MESSAGE
    }

    fn message_len(&self, header: &[u8]) -> u16 {
        ORDER.u16(header, self.header_len - 2)
    }
}

pub struct ObuLog {
    input: Input,
    layout: Layout,
    /// Commsignia's units end each record with a line feed.
    has_line_feeds: bool,
    message: Vec<u8>,
}

impl ObuLog {
    pub fn new(input: Input, layout: Layout) -> Self {
        Self {
            input,
            layout,
            has_line_feeds: false,
            message: Vec::new(),
        }
    }

    pub fn next(&mut self) -> Result<Option<Entry>, Stop> {
        let layout = self.layout;
        let mut header = Vec::with_capacity(layout.header_len);
        self.input
            .by_ref()
            .take(layout.header_len as u64)
            .read_to_end(&mut header)?;
        // Where a header starts with the latitude, a line feed may be its first byte.
        let is_line_feed = header.first() == Some(&b'\n')
            && (self.has_line_feeds || header.len() < layout.header_len || !layout.fits(&header));
        if is_line_feed {
            self.has_line_feeds = true;
            header.remove(0);
            if let Some(&next) = self.input.fill_buf()?.first() {
                header.push(next);
                self.input.consume(1);
            }
        }
        if header.is_empty() {
            return Ok(None);
        }
        if header.len() < layout.header_len {
            return Err(Stop::CutOff);
        }
        if !layout.fits(&header) || header.iter().all(|&byte| byte == 0) {
            return Err(Stop::Damaged(
                "a record's header is not that of an on-board unit's log".into(),
            ));
        }
        read_body(
            &mut self.input,
            layout.message_len(&header).into(),
            &mut self.message,
        )?;
        let seconds = i64::from(ORDER.u32(&header, layout.time_at));
        let milliseconds = i64::from(ORDER.u16(&header, layout.time_at + 4));
        Ok(Some(Entry {
            unix_us: Some(seconds * 1_000_000 + milliseconds * 1000),
            ..Entry::new(self.packets(), self.message.len())
        }))
    }

    fn packets(&self) -> Vec<Layers> {
        if !self.layout.holds_messages {
            return vec![Layers::other("driver alert")];
        }
        match stored::packets(&self.message) {
            // The log says that it is a message, and the receiver will say what is wrong with it.
            none if none.is_empty() => vec![Body::Secured(self.message.clone()).into()],
            packets => packets,
        }
    }
}
