//! Output on a thread of its own, for commands that must carry on when nobody reads it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// What may wait for a slow reader. An important item may take twice as much, so that others cannot crowd it out.
const BACKLOG_BYTES: usize = 8 << 20;
/// About what an item takes in the queue, however short it is.
const OVERHEAD_BYTES: usize = 256;
/// At the end, a reader that takes nothing for this long is not waited for.
const STALL_TIMEOUT: Duration = Duration::from_secs(5);

/// Hands items to a printer without ever waiting for it. Those that find no room are dropped, and counted.
pub struct SideOutput<Item> {
    queue: Sender<Option<(Item, usize)>>,
    waiting_bytes: Arc<AtomicUsize>,
    dropped: AtomicU64,
    printer: JoinHandle<()>,
}

impl<Item: Send + 'static> SideOutput<Item> {
    pub fn start(mut print: impl FnMut(Item) + Send + 'static) -> std::io::Result<Self> {
        let (queue, items) = channel();
        let waiting_bytes = Arc::new(AtomicUsize::new(0));
        let waiting = Arc::clone(&waiting_bytes);
        let printer = thread::Builder::new()
            .name("output".into())
            .spawn(move || {
                while let Ok(Some((item, size))) = items.recv() {
                    print(item);
                    waiting.fetch_sub(size, Ordering::Relaxed);
                }
            })?;
        Ok(Self {
            queue,
            waiting_bytes,
            dropped: AtomicU64::new(0),
            printer,
        })
    }

    /// `len` is about the memory that the item holds.
    pub fn offer(&self, item: Item, len: usize, is_important: bool) {
        let size = len + OVERHEAD_BYTES;
        let room = if is_important {
            2 * BACKLOG_BYTES
        } else {
            BACKLOG_BYTES
        };
        if self.waiting_bytes.load(Ordering::Relaxed) + size > room {
            self.dropped.fetch_add(1, Ordering::Relaxed);
            return;
        }
        self.waiting_bytes.fetch_add(size, Ordering::Relaxed);
        let _ = self.queue.send(Some((item, size)));
    }

    pub fn is_idle(&self) -> bool {
        self.waiting_bytes.load(Ordering::Relaxed) == 0
    }

    pub fn dropped(&self) -> u64 {
        self.dropped.load(Ordering::Relaxed)
    }

    /// Waits until all is printed. Returns false if the reader has stalled instead.
    pub fn finish(&self) -> bool {
        let _ = self.queue.send(None);
        let mut last_progress = (Instant::now(), usize::MAX);
        while !self.printer.is_finished() {
            let waiting = self.waiting_bytes.load(Ordering::Relaxed);
            if waiting != last_progress.1 {
                last_progress = (Instant::now(), waiting);
            } else if last_progress.0.elapsed() > STALL_TIMEOUT {
                return false;
            }
            thread::sleep(Duration::from_millis(2));
        }
        true
    }
}
