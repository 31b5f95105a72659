//! Signing. Times are microseconds since 1970.

use std::path::PathBuf;
use std::time::Duration;

use postroad::network::{self, Fix, Framer, Message, Network};
use postroad::{ClockReading, Outgoing, Psid, SenderEvent, Tickets, Time64};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::credentials::{Credentials, signing_error};
use crate::receiver::Receiver;
use crate::settings::{self, Position};
use crate::{error, seconds};

#[pyclass(module = "postroad._native")]
pub struct Sender {
    pub sender: postroad::Sender,
    /// `None` if its credentials came from memory.
    tickets: Option<Tickets>,
    framer: Option<Framer>,
}

#[derive(FromPyObject)]
enum Source<'py> {
    Memory(PyRef<'py, Credentials>),
    Folder(PathBuf),
}

/// All of a message but its payload.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Header {
    psid: u32,
    position: Option<Position>,
    expiry_us: Option<i64>,
    with_certificate: bool,
    port: Option<u16>,
    radius_m: Option<u16>,
}

impl Header {
    /// For a message that gets no network headers.
    pub fn outgoing<'a>(&self, payload: &'a [u8]) -> PyResult<Outgoing<'a>> {
        if self.port.or(self.radius_m).is_some() {
            return Err(error("port and radius_m need a sender with a network"));
        }
        let mut outgoing = Outgoing::new(Psid(self.psid), payload);
        outgoing.location = self.fix()?.map(|fix| fix.location);
        outgoing.expiry = self.expiry_us.map(Time64::from_unix_micros);
        outgoing.with_certificate = self.with_certificate;
        Ok(outgoing)
    }

    fn message<'a>(&self, body: &'a [u8]) -> Message<'a> {
        let mut message = Message::new(Psid(self.psid), body);
        message.port = self.port;
        message.radius_m = self.radius_m;
        message.expiry = self.expiry_us.map(Time64::from_unix_micros);
        message.with_certificate = self.with_certificate;
        message
    }

    fn fix(&self) -> PyResult<Option<Fix>> {
        self.position.map(settings::fix).transpose()
    }
}

/// An event as a dict. All have the same keys, so that a list of them is a table.
#[derive(Default, IntoPyObject)]
struct EventRow {
    event: &'static str,
    ticket: String,
    cause: Option<String>,
    lost: Option<u32>,
    psid: Option<u32>,
    generation_time: Option<f64>,
}

#[pymethods]
impl Sender {
    #[new]
    fn new(
        py: Python<'_>,
        source: Source<'_>,
        passphrase: Option<String>,
        options: &Bound<'_, PyDict>,
        unix_us: i64,
    ) -> PyResult<Self> {
        let config = settings::sender_config(options)?;
        let (credentials, tickets) = match source {
            Source::Memory(credentials) => (credentials.0.clone(), None),
            Source::Folder(folder) => {
                let mut tickets = Tickets::new(folder, passphrase.as_deref());
                (next_valid(py, &mut tickets, unix_us)?, Some(tickets))
            }
        };
        Ok(Self {
            sender: postroad::Sender::new(credentials, config).map_err(error)?,
            tickets,
            framer: None,
        })
    }

    fn set_network(&mut self, network: &str, link_address: [u8; 6]) -> PyResult<()> {
        let network: Network = network.parse().map_err(error)?;
        self.framer = Some(Framer::new(network, link_address));
        Ok(())
    }

    fn cam(&self, position: Position, unix_us: i64) -> PyResult<Vec<u8>> {
        let framer = self.framer.as_ref().ok_or_else(|| {
            error("a CAM's station id comes from the link address: give the sender a network")
        })?;
        Ok(framer.cam(settings::fix(position)?, Time64::from_unix_micros(unix_us)))
    }

    fn sign(
        &mut self,
        py: Python<'_>,
        payload: &[u8],
        header: Header,
        unix_us: i64,
    ) -> PyResult<Vec<Vec<u8>>> {
        let now = Time64::from_unix_micros(unix_us);
        let sender = &mut self.sender;
        let frames = match &mut self.framer {
            Some(framer) => {
                let fix = header.fix()?;
                py.detach(|| framer.send(sender, &header.message(payload), fix, now))
            }
            None => {
                let outgoing = header.outgoing(payload)?;
                py.detach(|| sender.send(&outgoing, now).map(|sent| sent.frames))
            }
        };
        frames.map_err(|failure| signing_error(py, failure))
    }

    fn declare_clock(&mut self, unix_us: i64, monotonic_us: u64) -> PyResult<()> {
        let time = Time64::from_unix_micros(unix_us);
        let reading = ClockReading::new(time, Duration::from_micros(monotonic_us));
        self.sender.declare_clock(reading);
        match &mut self.tickets {
            Some(tickets) => tickets.keep_record(&self.sender).map_err(error),
            None => Ok(()),
        }
    }

    fn next_deadline(&self) -> Option<i64> {
        self.sender.next_deadline().map(Time64::to_unix_micros)
    }

    fn last_key_time(&self) -> Option<i64> {
        self.sender.last_key_time().map(Time64::to_unix_micros)
    }

    fn keys(
        &mut self,
        is_last: bool,
        position: Option<Position>,
        unix_us: i64,
    ) -> PyResult<Vec<Vec<u8>>> {
        let fix = position.map(settings::fix).transpose()?;
        let now = Time64::from_unix_micros(unix_us);
        let next_key = || match is_last {
            true => self.sender.flush_key(),
            false => self.sender.poll_key(),
        };
        let wrap = |key: Vec<u8>| match &self.framer {
            Some(framer) => framer.wrap_key(&key, fix, now).map_err(error),
            None => Ok(key),
        };
        std::iter::from_fn(next_key).map(wrap).collect()
    }

    fn listen(&mut self, receiver: &mut Receiver) {
        self.sender.listen(&mut receiver.receiver);
    }

    fn change_pseudonym(
        &mut self,
        py: Python<'_>,
        credentials: Option<&Credentials>,
        unix_us: i64,
    ) -> PyResult<()> {
        let credentials = match (credentials, &mut self.tickets) {
            (Some(credentials), _) => credentials.0.clone(),
            (None, Some(tickets)) => next_valid(py, tickets, unix_us)?,
            (None, None) => return Err(error("this sender has no folder: give it credentials")),
        };
        self.sender.change_pseudonym(credentials);
        Ok(())
    }

    fn events(&mut self) -> Vec<EventRow> {
        let ticket = self.ticket();
        let row = |event| EventRow {
            event,
            ticket: ticket.clone(),
            ..EventRow::default()
        };
        let convert = |event| match event {
            SenderEvent::PseudonymChanged { .. } => Some(row("pseudonym-changed")),
            SenderEvent::SigningFailed {
                psid,
                generation_time,
                failure,
                lost,
                ..
            } => Some(EventRow {
                cause: Some(failure.name().into()),
                lost: Some(lost),
                psid: Some(psid.0),
                generation_time: Some(seconds(generation_time)),
                ..row("signing-failed")
            }),
            SenderEvent::DelayedKeysStopped { ticket, fault, .. } => Some(EventRow {
                ticket: ticket.to_string(),
                cause: Some(fault.to_string()),
                ..row("delayed-keys-stopped")
            }),
            _ => None,
        };
        let events = std::iter::from_fn(|| self.sender.poll_event());
        events.filter_map(convert).collect()
    }

    fn ticket(&self) -> String {
        self.sender.ticket_id().to_string()
    }

    fn suite(&self) -> String {
        self.sender.suite().to_string()
    }
}

fn next_valid(
    py: Python<'_>,
    tickets: &mut Tickets,
    unix_us: i64,
) -> PyResult<postroad::Credentials> {
    py.detach(|| tickets.next_valid(Time64::from_unix_micros(unix_us)))
        .map_err(error)
}

/// The BTP port and the application's bytes in a payload that was accepted under GeoNetworking.
#[pyfunction]
pub fn port_and_body(payload: &[u8]) -> PyResult<(u16, &[u8])> {
    network::port_and_body(payload)
        .ok_or_else(|| error("the payload has no GeoNetworking and BTP headers"))
}
