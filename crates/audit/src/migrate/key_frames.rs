//! The frames that `tesla` adds between messages, each with a delayed key alone.

use std::io::{self, Write};

use postroad_capture::PcapngWriter;
use postroad_wire::Time64;

use super::pseudonyms::Pseudonym;
use super::radio::Link;
use super::summary::Broadcast;
use super::{Error, Migration, Summary};

impl<W: Write> Migration<W> {
    /// Writes, in order, the keys that are due up to a time.
    pub(super) fn write_keys_due(&mut self, until: Time64) -> Result<(), Error> {
        while let Some(&(time, source)) = self.key_deadlines.first()
            && time <= until
        {
            self.key_deadlines.pop_first();
            let Some(pseudonym) = self.pseudonyms.get_mut(source) else {
                continue;
            };
            pseudonym.set_clock(time);
            while let Some(frame) = pseudonym.sender.poll_key() {
                write_key(
                    &frame,
                    pseudonym,
                    time,
                    &self.link,
                    &mut self.output,
                    &mut self.summary,
                )?;
            }
            let next = pseudonym.sender.next_deadline().filter(|next| *next > time);
            self.key_deadlines.extend(next.map(|at| (at, source)));
        }
        Ok(())
    }

    /// A pseudonym that has been given up still sends the keys that it owes.
    pub(super) fn write_last_keys(&mut self) -> Result<(), Error> {
        for mut pseudonym in self.pseudonyms.take_retired() {
            let Some(time) = pseudonym.sender.last_key_time() else {
                continue;
            };
            pseudonym.set_clock(time);
            while let Some(frame) = pseudonym.sender.flush_key() {
                write_key(
                    &frame,
                    &pseudonym,
                    time,
                    &self.link,
                    &mut self.output,
                    &mut self.summary,
                )?;
            }
        }
        Ok(())
    }
}

fn write_key<W: Write>(
    frame: &[u8],
    pseudonym: &Pseudonym,
    time: Time64,
    link: &Link,
    output: &mut PcapngWriter<W>,
    summary: &mut Summary,
) -> io::Result<()> {
    let headers = pseudonym.headers.expect("a key follows a message");
    let packet = headers.wrap(frame).expect("a key fits every packet");
    output.write(time, pseudonym.address, headers.network, &packet)?;
    let mut broadcast = Broadcast::of_key(frame.len());
    broadcast.add_frame(frame.len(), link.cost(packet.len()));
    summary.count_after(time, broadcast);
    summary.key_frames += 1;
    Ok(())
}
