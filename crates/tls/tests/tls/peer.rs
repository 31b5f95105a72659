//! Other people's TLS programs as child processes.

use std::io::{BufRead, BufReader, Write};
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;

use crate::support::PATIENCE;

/// Ends with the test, whatever happens.
pub struct Peer {
    child: Child,
    lines: Receiver<String>,
    seen: String,
}

impl Peer {
    pub fn start(mut command: Command) -> Self {
        let (output, writer) = std::io::pipe().unwrap();
        command.stdin(Stdio::piped());
        command.stderr(writer.try_clone().unwrap()).stdout(writer);
        let (sender, lines) = channel();
        let mut output = BufReader::new(output).lines().map_while(Result::ok);
        thread::spawn(move || output.try_for_each(|line| sender.send(line)));
        Self {
            child: command.spawn().unwrap(),
            lines,
            seen: String::new(),
        }
    }

    /// Waits for a line that has `phrase`, and returns what follows it.
    #[track_caller]
    pub fn expect(&mut self, phrase: &str) -> String {
        while let Ok(line) = self.lines.recv_timeout(PATIENCE) {
            self.seen.extend([&line, "\n"]);
            if let Some((_, rest)) = line.split_once(phrase) {
                return rest.trim().to_owned();
            }
        }
        panic!("no {phrase:?} in:\n{}", self.seen);
    }

    /// Waits for a server to say where it listens.
    #[track_caller]
    pub fn address(&mut self) -> SocketAddr {
        self.expect("ACCEPT").parse().unwrap()
    }

    pub fn type_line(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
