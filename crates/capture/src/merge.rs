//! The frames of several files as one stream, in the order of their timestamps.
//!
//! A shell sorts `drive.pcap10` before `drive.pcap2`, and a receiver whose clock jumped back and forth would misjudge
//! what it hears. A file without timestamps keeps its place: the files before it are read first, and those after it last.

use crate::{Capture, Frame, Unread};
use postroad_files::FileError;
use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

/// Files that overlap in time are open together, and systems allow a process about a thousand.
const MAX_OPEN_FILES: usize = 200;

#[derive(Debug)]
pub enum MergedItem {
    Frame(Arc<Path>, Frame),
    Warning(FileError),
    /// A file cannot be read any further. The others go on.
    Failure(FileError),
}

pub struct Merged {
    /// In the order given.
    unopened: VecDeque<Arc<Path>>,
    /// The present run of files with timestamps that have not begun yet, the latest first.
    waiting: Vec<Waiting>,
    /// The file without timestamps that ends the present run.
    untimed: Option<OpenFile>,
    open: Vec<OpenFile>,
    notices: VecDeque<MergedItem>,
    expects_clock_offset: bool,
    unread: Unread,
}

struct Waiting {
    first_us: i64,
    path: Arc<Path>,
    /// Only a pipe stays open, since it cannot be read twice.
    pipe: Option<OpenFile>,
}

struct OpenFile {
    path: Arc<Path>,
    capture: Capture,
    /// Read when it is needed and no sooner, so that a frame from a pipe does not wait for the one after it.
    next: Option<Frame>,
    /// The timestamp of `next`, or the last one before it.
    stamp_us: Option<i64>,
}

impl Merged {
    /// `-` is standard input.
    pub fn new(paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        Self {
            unopened: paths.into_iter().map(|path| path.as_ref().into()).collect(),
            waiting: Vec::new(),
            untimed: None,
            open: Vec::new(),
            notices: VecDeque::new(),
            expects_clock_offset: false,
            unread: Unread::default(),
        }
    }

    /// The caller will [correct each time](Frame::set_clock_offset), so those of an unset clock need no warning.
    pub fn expect_clock_offset(&mut self) {
        self.expects_clock_offset = true;
    }

    /// What was passed over in the files that have ended.
    pub fn unread(&self) -> &Unread {
        &self.unread
    }

    /// Looks at the first frame of each file, up to one without a timestamp.
    fn start_run(&mut self) {
        while let Some(path) = self.unopened.pop_front() {
            let Some(file) = self.open_file(path) else {
                continue;
            };
            let Some(first_us) = file.stamp_us else {
                self.untimed = Some(file);
                break;
            };
            let path = file.path.clone();
            let is_pipe = !path.is_file() || *path == *Path::new("-");
            let pipe = is_pipe.then_some(file);
            self.waiting.push(Waiting {
                first_us,
                path,
                pipe,
            });
        }
        // The sort is stable, so files that start together keep their order.
        self.waiting.sort_by_key(|file| file.first_us);
        self.waiting.reverse();
    }

    /// `None` if it has no frame.
    fn open_file(&mut self, path: Arc<Path>) -> Option<OpenFile> {
        let mut capture = match Capture::open(&path) {
            Ok(capture) => capture,
            Err(error) => {
                self.notices.push_back(MergedItem::Failure(error));
                return None;
            }
        };
        if self.expects_clock_offset {
            capture.expect_clock_offset();
        }
        let mut file = OpenFile {
            path,
            capture,
            next: None,
            stamp_us: None,
        };
        file.read_next(&mut self.notices, &mut self.unread)
            .then_some(file)
    }

    /// Opens the files that begin no later than the earliest frame at hand.
    fn open_due_files(&mut self) {
        while let Some(first_us) = self.waiting.last().map(|file| file.first_us)
            && self.open.iter().all(|file| file.stamp_us > Some(first_us))
            && let Some(Waiting { path, pipe, .. }) = self.waiting.pop()
        {
            if self.open.len() == MAX_OPEN_FILES {
                let problem = format!(
                    "more than {MAX_OPEN_FILES} files overlap in time; join them with mergecap"
                );
                self.notices
                    .push_back(MergedItem::Failure(FileError::new(path, problem)));
            } else if let Some(file) = pipe.or_else(|| self.open_file(path)) {
                self.open.push(file);
            }
        }
    }
}

impl OpenFile {
    /// Whether there is a next frame. If not, adds the file's warnings to `notices`, and what it passed over to `unread`.
    fn read_next(&mut self, notices: &mut VecDeque<MergedItem>, unread: &mut Unread) -> bool {
        if self.next.is_some() {
            return true;
        }
        match self.capture.next() {
            Some(Ok(frame)) => {
                self.stamp_us = frame.stamp_us.or(self.stamp_us);
                self.next = Some(frame);
                return true;
            }
            Some(Err(error)) => notices.push_back(MergedItem::Failure(error)),
            None => {}
        }
        notices.extend(self.capture.warnings().into_iter().map(MergedItem::Warning));
        unread.extend(&self.capture.unread());
        false
    }
}

impl Iterator for Merged {
    type Item = MergedItem;

    fn next(&mut self) -> Option<MergedItem> {
        loop {
            self.open
                .retain_mut(|file| file.read_next(&mut self.notices, &mut self.unread));
            self.open_due_files();
            if let Some(notice) = self.notices.pop_front() {
                return Some(notice);
            }
            if let Some(file) = self.open.iter_mut().min_by_key(|file| file.stamp_us) {
                return Some(MergedItem::Frame(file.path.clone(), file.next.take()?));
            }
            match self.untimed.take() {
                Some(file) => self.open.push(file),
                None if self.unopened.is_empty() => return None,
                None => self.start_run(),
            }
        }
    }
}
