//! Runs the binary in a folder of its own.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, thread};

use serde_json::Value;

pub const PKI_SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../pki-service/tests/samples");

/// A path in the outside test data, for tests marked `#[ignore]`.
pub fn test_data(name: &str) -> PathBuf {
    let folder =
        std::env::var_os("POSTROAD_TEST_DATA").expect("POSTROAD_TEST_DATA names the test data");
    Path::new(&folder).join(name)
}

/// A temporary working folder.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Starts with a copy of a PKI and its vehicles that an earlier release stored.
    pub fn with_sample(name: &str) -> Self {
        let sandbox = Self::new();
        sandbox
            .shell(&format!("cp -R '{PKI_SAMPLES}/{name}/.' ."))
            .exits(0);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The binary, set to start in this folder.
    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_postroad"));
        command.current_dir(self.0.path());
        command
    }

    /// Runs `postroad` with arguments that are separated by spaces.
    pub fn run(&self, arguments: &str) -> Run {
        self.run_with(arguments.split_whitespace(), b"")
    }

    /// Runs `postroad` with any arguments, and `input` on standard input.
    pub fn run_with(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>, input: &[u8]) -> Run {
        Run::of(self.command().args(arguments), input)
    }

    /// Runs a line of shell in which `postroad` is the binary.
    pub fn shell(&self, line: &str) -> Run {
        let script = format!("postroad() {{ \"$0\" \"$@\"; }}; {line}");
        let mut command = Command::new("sh");
        command
            .current_dir(self.0.path())
            .args(["-c", &script, env!("CARGO_BIN_EXE_postroad")]);
        Run::of(&mut command, b"")
    }

    /// Like [`shell`](Self::shell), in 1 GiB of address space.
    pub fn capped(&self, line: &str) -> Run {
        // Each thread reserves address space, so the cap must not depend on the number of cores.
        self.shell(&format!(
            "ulimit -v 1048576; export RAYON_NUM_THREADS=2 MALLOC_ARENA_MAX=2; {line}"
        ))
    }
}

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub stdout_bytes: Vec<u8>,
}

impl Run {
    fn of(command: &mut Command, input: &[u8]) -> Self {
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = thread::scope(|scope| {
            // The command may rightly stop before it has read everything.
            scope.spawn(move || stdin.write_all(input).ok());
            child.wait_with_output().unwrap()
        });
        Self {
            status: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            stdout_bytes: output.stdout,
        }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(
            self.status,
            Some(status),
            "{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Asserts exit status 2, and an error that has each of the phrases.
    #[track_caller]
    pub fn fails_with(self, phrases: &[&str]) -> Self {
        for phrase in phrases {
            assert!(
                self.stderr.contains(phrase),
                "no {phrase:?} in: {}",
                self.stderr
            );
        }
        self.exits(2)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}\n{}", self.stdout, self.stderr))
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}
