//! Sender and Receiver. Times are microseconds since 1970.

use std::path::PathBuf;

use postroad::{Outgoing, Policy, Psid, Reception, SenderConfig, Tickets, Time64, TrustStore};
use pyo3::prelude::*;

use crate::error;
use crate::verdict::Verdict;

#[pyclass(module = "postroad._native")]
pub struct Sender {
    sender: postroad::Sender,
    tickets: Tickets,
}

#[pymethods]
impl Sender {
    /// `splitting` is the limit, split, schedule, redundancy in percent, and whether to repeat the message.
    #[new]
    fn new(
        py: Python<'_>,
        tickets: PathBuf,
        passphrase: Option<String>,
        splitting: (usize, String, String, u16, bool),
        unix_us: i64,
    ) -> PyResult<Self> {
        let mut config = SenderConfig::default();
        (config.mtu, config.redundancy_percent, config.repeat_message) =
            (splitting.0, splitting.3, splitting.4);
        (config.split, config.schedule) = (
            splitting.1.parse().map_err(error)?,
            splitting.2.parse().map_err(error)?,
        );
        let mut tickets = Tickets::new(tickets, passphrase.as_deref());
        let credentials = py
            .detach(|| tickets.next_valid(Time64::from_unix_micros(unix_us)))
            .map_err(error)?;
        Ok(Self {
            sender: postroad::Sender::new(credentials, config).map_err(error)?,
            tickets,
        })
    }

    fn sign(
        &mut self,
        py: Python<'_>,
        payload: &[u8],
        psid: u32,
        unix_us: i64,
    ) -> PyResult<Vec<Vec<u8>>> {
        let outgoing = Outgoing::new(Psid(psid), payload);
        Ok(py
            .detach(|| {
                self.sender
                    .send(&outgoing, Time64::from_unix_micros(unix_us))
            })
            .map_err(error)?
            .frames)
    }

    fn listen(&mut self, receiver: &mut Receiver) {
        self.sender.listen(&mut receiver.receiver);
    }

    fn change_pseudonym(&mut self, py: Python<'_>, unix_us: i64) -> PyResult<()> {
        let credentials = py
            .detach(|| self.tickets.next_valid(Time64::from_unix_micros(unix_us)))
            .map_err(error)?;
        self.sender.change_pseudonym(credentials);
        Ok(())
    }

    fn ticket(&self) -> String {
        self.sender.ticket_id().to_string()
    }

    fn suite(&self) -> String {
        self.sender.suite().to_string()
    }
}

#[pyclass(module = "postroad._native")]
pub struct Receiver {
    receiver: postroad::Receiver,
    #[pyo3(get)]
    warnings: Vec<String>,
}

#[pymethods]
impl Receiver {
    #[new]
    fn new(py: Python<'_>, trust: Vec<PathBuf>, require: &str, forensic: bool) -> PyResult<Self> {
        let mut policy = Policy::requiring(require.parse().map_err(error)?);
        policy.forensic = forensic;
        let (trust, warnings) = py.detach(|| TrustStore::load(trust)).map_err(error)?;
        let warnings = warnings.iter().map(ToString::to_string).collect();
        Ok(Self {
            receiver: postroad::Receiver::new(trust, policy),
            warnings,
        })
    }

    /// Without a time, the message is judged at its own.
    fn receive(
        &mut self,
        py: Python<'_>,
        frame: &[u8],
        tag: u64,
        unix_us: Option<i64>,
    ) -> Vec<Verdict> {
        let mut reception = Reception::tagged(tag);
        reception.time_from_message = unix_us.is_none();
        let now = unix_us.map(Time64::from_unix_micros).unwrap_or_default();
        Verdict::all(py.detach(|| self.receiver.receive(frame, reception, now)))
    }

    fn advance(&mut self, unix_us: i64) -> Vec<Verdict> {
        Verdict::all(self.receiver.advance(Time64::from_unix_micros(unix_us)))
    }

    fn finish(&mut self) -> Vec<Verdict> {
        Verdict::all(self.receiver.finish())
    }
}
