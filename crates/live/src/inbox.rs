//! Where other threads leave work for the station. When it is full, the oldest frame is shed.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use postroad_capture::Frame;
use postroad_wire::Time64;

use crate::applications::Request;
use crate::lock;

/// Caps the queue when frames are far larger than any radio's.
const MAX_BYTES: usize = 16 << 20;
/// Taken at once. What is taken can no longer be shed, and delays the next beacon.
const BATCH: usize = 64;
const MAX_REQUESTS: usize = 256;

pub(crate) struct Inbox {
    state: Mutex<State>,
    filled: Condvar,
    max_frames: usize,
}

#[derive(Default)]
struct State {
    frames: VecDeque<(Time64, Frame)>,
    bytes: usize,
    requests: Vec<Request>,
    shed: u64,
}

#[derive(Default)]
pub(crate) struct Work {
    /// With their times of arrival.
    pub frames: Vec<(Time64, Frame)>,
    pub requests: Vec<Request>,
    pub shed: u64,
    /// No frame is left waiting.
    pub is_drained: bool,
}

impl Inbox {
    pub fn new(max_frames: usize) -> Self {
        Self {
            state: Mutex::default(),
            filled: Condvar::new(),
            max_frames,
        }
    }

    pub fn add_frame(&self, time: Time64, frame: Frame) {
        let mut state = lock(&self.state);
        state.bytes += frame.len;
        state.frames.push_back((time, frame));
        while (state.frames.len() > self.max_frames || state.bytes > MAX_BYTES)
            && let Some((_, oldest)) = state.frames.pop_front()
        {
            state.bytes -= oldest.len;
            state.shed += 1;
        }
        self.filled.notify_one();
    }

    /// Gives the request back if too many are waiting.
    pub fn add_request(&self, request: Request) -> Result<(), Request> {
        let mut state = lock(&self.state);
        if state.requests.len() >= MAX_REQUESTS {
            return Err(request);
        }
        state.requests.push(request);
        self.filled.notify_one();
        Ok(())
    }

    /// Waits at most `patience` for something to do.
    pub fn take(&self, patience: Duration) -> Work {
        let is_idle = |state: &mut State| state.frames.is_empty() && state.requests.is_empty();
        let waited = self
            .filled
            .wait_timeout_while(lock(&self.state), patience, is_idle);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner).0;
        let count = state.frames.len().min(BATCH);
        let frames: Vec<_> = state.frames.drain(..count).collect();
        state.bytes -= frames.iter().map(|(_, frame)| frame.len).sum::<usize>();
        let (requests, shed) = (
            std::mem::take(&mut state.requests),
            std::mem::take(&mut state.shed),
        );
        Work {
            frames,
            requests,
            shed,
            is_drained: state.frames.is_empty(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_inbox_sheds_the_oldest_and_counts_them() {
        let inbox = Inbox::new(3);
        (0..10).for_each(|time| inbox.add_frame(Time64(time), Frame::from_ethernet(&[0; 60])));
        let work = inbox.take(Duration::ZERO);
        assert_eq!(
            work.frames
                .iter()
                .map(|(time, _)| time.0)
                .collect::<Vec<_>>(),
            [7, 8, 9]
        );
        assert_eq!(
            (work.shed, work.is_drained, inbox.take(Duration::ZERO).shed),
            (7, true, 0)
        );
    }
}
