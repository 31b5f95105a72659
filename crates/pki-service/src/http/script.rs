//! Both ends of HTTP on bytes in memory, for the fuzzer.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use super::connection::{Connection, Transport};
use super::{client, server};
use crate::Service;

/// All that the service writes to a client that sends `requests` in segments of `segment_len`.
pub fn serve(service: &Service, requests: &[u8], segment_len: usize) -> Vec<u8> {
    let (connection, written) = connect(requests, segment_len);
    server::answer_requests(connection, service, &AtomicBool::new(false));
    written.try_iter().flatten().collect()
}

/// The status and body of each response, up to the first that the client cannot read.
pub fn responses(bytes: &[u8], segment_len: usize) -> Vec<(u16, Vec<u8>)> {
    let (mut connection, _) = connect(bytes, segment_len);
    connection.allow(Duration::from_secs(3600));
    std::iter::from_fn(|| client::read_response(&mut connection).ok())
        .map(|(status, body, _)| (status, body))
        .collect()
}

fn connect(bytes: &[u8], segment_len: usize) -> (Connection, Receiver<Vec<u8>>) {
    let (written, record) = channel();
    let script = Script {
        unread: bytes.to_vec().into(),
        segment_len,
        written,
    };
    (Connection::new(Transport::Script(script)), record)
}

pub(super) struct Script {
    unread: VecDeque<u8>,
    segment_len: usize,
    written: Sender<Vec<u8>>,
}

impl Script {
    pub fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = buffer.len().min(self.segment_len);
        self.unread.read(&mut buffer[..len])
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        self.written.send(bytes.into()).map_err(io::Error::other)?;
        Ok(bytes.len())
    }
}
