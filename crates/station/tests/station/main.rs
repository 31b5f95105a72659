//! Real senders and receivers, joined by a fake link on a virtual clock.

mod chains;
mod exchange;
mod floods;
mod forgers;
mod lists;
mod messages;
mod splitting;
mod support;
mod versions;
