//! A forger's attack on one ticket's delayed keys. It knows only what its own radio has decoded.

use std::collections::VecDeque;
use std::time::Duration;

use postroad_crypto::short_hash::step_down;
use postroad_station::delayed_keys::{self, KeySchedule, SEGMENT_LEN};
use postroad_station::signing::{Binding, binding};
use postroad_station::{Outgoing, SendError, Sender, Transmission};
use postroad_wire::trailer::{self, Entry, HEADER_LEN, Margin, Tagged, Trailer};
use postroad_wire::tree::Node;
use postroad_wire::{Ieee1609Dot2Data, Time64};

use crate::fleet::{Author, Outbound, Packet};
use crate::results::ByteShares;

/// More than the largest margin leaves open at ten messages a second.
const MOST_HELD_FRAMES: usize = 16;
/// Older keys are tried back to this many slots, beyond which a CAM is stale anyway.
const OLDEST_KEY_SLOTS: u32 = 32;

/// With its index.
type Key = (u32, Node);

pub(in crate::fleet) struct TagForger {
    /// Signs with the broken ECDSA key, and adds no trailer.
    sender: Sender,
    victim: [u8; 6],
    frame_limit: usize,
    salt: Node,
    binding: Binding,
    schedule: KeySchedule,
    newest_key: Option<Key>,
    /// With its message's generation time.
    latest_tag: Option<(Tagged, Time64)>,
    /// The victim's frames whose keys are not out yet, with those keys' indices.
    held: VecDeque<(u32, Packet)>,
    turns: u32,
}

/// The time that a forged message claims, and its tag.
#[derive(Clone, Copy)]
pub(in crate::fleet) struct Attempt {
    generated: Time64,
    margin: Margin,
    tag: Tag,
}

#[derive(Clone, Copy)]
enum Tag {
    /// Made with this key, whether or not it is the one that the time calls for.
    Under(Node),
    /// Taken from a genuine message.
    Moved([u8; 8]),
}

impl TagForger {
    /// `victim` is the link address that goes with the sender's ticket.
    pub(in crate::fleet) fn new(sender: Sender, victim: [u8; 6], frame_limit: usize) -> Self {
        let credentials = sender.credentials();
        Self {
            victim,
            frame_limit,
            salt: delayed_keys::salt_of(credentials.key().public_key()),
            binding: binding(credentials.ticket()),
            schedule: KeySchedule::of(credentials.ticket()),
            sender,
            newest_key: None,
            latest_tag: None,
            held: VecDeque::new(),
            turns: 0,
        }
    }

    /// If the frame shows a new key of the victim's, gives the forgery to send at once: a true tag,
    /// which only its time of arrival can betray.
    pub(in crate::fleet) fn overhear(&mut self, packet: &Packet) -> Option<Attempt> {
        if packet.link_address != self.victim || packet.is_forged {
            return None;
        }
        let key = self.read(packet)?;
        if self.newest_key.is_some_and(|(index, _)| index >= key.0) {
            return None;
        }
        self.newest_key = Some(key);
        self.backdated(key)
    }

    /// A genuine frame whose key is out by now.
    pub(in crate::fleet) fn next_replay(&mut self) -> Option<Outbound> {
        let (newest, _) = self.newest_key?;
        if self.held.front()?.0 > newest {
            return None;
        }
        let (_, mut packet) = self.held.pop_front()?;
        packet.is_forged = true;
        let secured = packet.secured().len();
        Some(Outbound {
            message_frames: 1,
            bytes: ByteShares {
                headers: (packet.bytes_on_air - secured) as u64,
                payload: secured as u64,
                ..ByteShares::default()
            },
            packets: vec![packet],
            author: Author::Replayer,
        })
    }

    /// At its own turns it tries one thing after another. `None` stands for a message without a tag.
    pub(in crate::fleet) fn next_attempt(&mut self, now: Time64) -> Option<Attempt> {
        self.turns += 1;
        let (tagged, generated) = self.latest_tag?;
        let (index, key) = self.newest_key?;
        let margin = tagged.margin;
        match self.turns % 4 {
            // In time, under a key that is out in place of the one that is not.
            1 => Some(Attempt {
                generated: now,
                margin,
                tag: Tag::Under(key),
            }),
            2 => Some(Attempt {
                generated,
                margin,
                tag: Tag::Moved(tagged.tag),
            }),
            3 => {
                let older = index.checked_sub(1 + self.turns / 4 % OLDEST_KEY_SLOTS)?;
                self.backdated((older, self.key_at(older)?))
            }
            _ => None,
        }
    }

    /// The message always has its ticket, so that no receiver refuses it for lack of that.
    pub(in crate::fleet) fn forge(
        &mut self,
        mut outgoing: Outgoing<'_>,
        attempt: Attempt,
    ) -> Result<Transmission, SendError> {
        outgoing.with_certificate = true;
        let mut sent = self.sender.send(&outgoing, attempt.generated)?;
        if let [frame] = &mut sent.frames[..]
            && let Some(tagged) = self.entry_for(frame, attempt)
            && frame.len() + HEADER_LEN + Entry::Tagged(tagged).encoded_len() <= self.frame_limit
        {
            let before = frame.len();
            trailer::append(frame, &[Entry::Tagged(tagged)]);
            sent.sizes.delayed_key = frame.len() - before;
        }
        Ok(sent)
    }

    fn entry_for(&self, message: &[u8], attempt: Attempt) -> Option<Tagged> {
        let tag = match attempt.tag {
            Tag::Moved(tag) => tag,
            Tag::Under(key) => {
                let (data, _) = Ieee1609Dot2Data::decode(message).ok()?;
                let tbs_data = data.signed()?.canonical_tbs_data();
                let index = self.schedule.tag_index(attempt.generated, attempt.margin)?;
                delayed_keys::tag(&self.salt, (index, &key), &self.binding, &tbs_data)
            }
        };
        // It passes on the key for its earlier forgeries, to receivers that cannot hear the victim.
        let released = self.schedule.newest_released(attempt.generated)?;
        Some(Tagged {
            margin: attempt.margin,
            tag,
            key: self.key_at(released),
        })
    }

    /// Claims the latest time for which this key is the right one.
    fn backdated(&self, (index, key): Key) -> Option<Attempt> {
        let margin = self.latest_tag?.0.margin;
        let released = self.schedule.release_time(index);
        Some(Attempt {
            generated: released - Duration::from_micros(margin.as_micros()),
            margin,
            tag: Tag::Under(key),
        })
    }

    /// Every key of its segment below the newest follows from that one.
    fn key_at(&self, index: u32) -> Option<Node> {
        let (newest, key) = self.newest_key?;
        let steps = newest.checked_sub(index)?;
        (index / SEGMENT_LEN == newest / SEGMENT_LEN)
            .then(|| step_down(&self.salt, newest, key, steps))
    }

    /// Notes the tag in one of the victim's frames, and gives its key.
    fn read(&mut self, packet: &Packet) -> Option<Key> {
        let (generated, rest) = match Ieee1609Dot2Data::decode(packet.secured()) {
            Ok((data, rest)) => (data.signed()?.header.generation_time, rest),
            Err(_) => (None, packet.secured()),
        };
        let mut entries = Trailer::read(rest).ok()??.entries();
        match entries.find(|entry| matches!(entry, Entry::Tagged(_) | Entry::Key(_)))? {
            Entry::Key(lone) => Some((lone.index, lone.key)),
            Entry::Tagged(tagged) => {
                let generated = generated?;
                self.latest_tag = Some((tagged, generated));
                if self.held.len() == MOST_HELD_FRAMES {
                    self.held.pop_front();
                }
                let index = self.schedule.tag_index(generated, tagged.margin)?;
                self.held.push_back((index, packet.clone()));
                self.schedule.newest_released(generated).zip(tagged.key)
            }
            _ => None,
        }
    }
}
