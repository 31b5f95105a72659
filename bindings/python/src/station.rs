//! Sender and Receiver. Times are microseconds since 1970.

use std::path::PathBuf;

use postroad::files::{Passphrase, Tickets, load_trust};
use postroad::{Event, Outgoing, Policy, Psid, Reception, SenderConfig, Time64};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error;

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
        let mut tickets = Tickets::new(tickets, passphrase.and_then(Passphrase::new));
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
        receiver.receiver.inform(&mut self.sender);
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
        self.sender.credentials().suite().to_string()
    }
}

#[pyclass(module = "postroad._native")]
pub struct Receiver {
    receiver: postroad::Receiver,
    #[pyo3(get)]
    warnings: Vec<String>,
}

type Events<'py> = PyResult<Vec<Bound<'py, PyDict>>>;

#[pymethods]
impl Receiver {
    #[new]
    fn new(py: Python<'_>, trust: Vec<PathBuf>, require: &str, forensic: bool) -> PyResult<Self> {
        let mut policy = Policy::requiring(require.parse().map_err(error)?);
        policy.forensic = forensic;
        let trust = py.detach(|| load_trust(trust)).map_err(error)?;
        let warnings = trust.warnings.iter().map(ToString::to_string).collect();
        Ok(Self {
            receiver: postroad::Receiver::new(trust.store, policy),
            warnings,
        })
    }

    /// Without a time, the message is judged at its own.
    fn receive<'py>(
        &mut self,
        py: Python<'py>,
        frame: &[u8],
        tag: u64,
        unix_us: Option<i64>,
    ) -> Events<'py> {
        let mut reception = Reception::tagged(tag);
        reception.time_from_message = unix_us.is_none();
        let now = unix_us.map(Time64::from_unix_micros).unwrap_or_default();
        rows(
            py,
            py.detach(|| self.receiver.receive(frame, reception, now)),
        )
    }

    fn advance<'py>(&mut self, py: Python<'py>, unix_us: i64) -> Events<'py> {
        rows(py, self.receiver.advance(Time64::from_unix_micros(unix_us)))
    }

    fn finish<'py>(&mut self, py: Python<'py>) -> Events<'py> {
        rows(py, self.receiver.finish())
    }
}

/// Every row has the same keys, so that a list of them is a table.
fn rows(py: Python<'_>, events: Vec<Event>) -> Events<'_> {
    let mut rows = Vec::new();
    for event in events {
        let (kind, tag, signer, protection) = match &event {
            Event::Accepted(delivery) => (
                "accepted",
                delivery.tag(),
                Some(delivery.signer()),
                Some(delivery.protection()),
            ),
            Event::Upgraded {
                tag,
                signer,
                protection,
            } => ("upgraded", *tag, Some(*signer), Some(*protection)),
            Event::Rejected(refusal) => (
                refusal.rejection.reason().verdict(),
                refusal.tag,
                refusal.signer,
                None,
            ),
            _ => continue,
        };
        let delivery = if let Event::Accepted(delivery) = &event {
            Some(delivery)
        } else {
            None
        };
        let refusal = if let Event::Rejected(refusal) = &event {
            Some(refusal)
        } else {
            None
        };
        let psid = delivery
            .map(|delivery| delivery.psid())
            .or(refusal.and_then(|refusal| refusal.psid));
        let generated = delivery
            .map(|delivery| delivery.generation_time())
            .or(refusal.and_then(|refusal| refusal.generation_time));
        let row = PyDict::new(py);
        row.set_item("frame", tag)?;
        row.set_item("verdict", kind)?;
        row.set_item(
            "reason",
            refusal.map(|refusal| refusal.rejection.reason().name()),
        )?;
        row.set_item(
            "signature",
            refusal.map_or("valid", |refusal| refusal.signature.name()),
        )?;
        row.set_item("protection", protection.map(|protection| protection.name()))?;
        row.set_item("signer", signer.map(|signer| signer.to_string()))?;
        row.set_item("psid", psid.map(|psid| psid.0))?;
        row.set_item(
            "generated",
            generated.map(|time| time.to_unix_micros() as f64 / 1e6),
        )?;
        row.set_item("payload", delivery.map(|delivery| delivery.payload()))?;
        row.set_item("ssp", delivery.and_then(|delivery| delivery.ssp()))?;
        row.set_item(
            "detail",
            refusal.map(|refusal| refusal.rejection.to_string()),
        )?;
        rows.push(row);
    }
    Ok(rows)
}
