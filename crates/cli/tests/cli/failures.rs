//! A closed pipe, a full disk, a read-only folder and Ctrl-C give no panic and no half-written file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{fs, io, thread};

use crate::support::Sandbox;

/// Each makes `disk/out`, and changes no other file.
const WRITERS: [&str; 7] = [
    "simulate --vehicles 3 --duration 1 --suite classical --pcap disk/out/a.pcapng --out disk/out",
    "migrate air.pcapng --suite partial:falcon-512 --out disk/out",
    "assess --out disk/out",
    "bench algorithms --algorithm ecdsa-p256 --out disk/out",
    "pki init disk/out --suite hybrid:falcon-512",
    "tls cert --out disk/out",
    "sweep grid.toml --out disk/out",
];

const PRINTERS: [&str; 14] = [
    "simulate --vehicles 3 --duration 1 --suite classical",
    "simulate --vehicles 3 --duration 1 --suite classical --json",
    "sweep grid.toml",
    "verify air.pcapng --trust road/trust",
    "verify air.pcapng --trust road/trust --json",
    "inspect air.pcapng",
    "migrate air.pcapng --suite classical --out migrated",
    "assess",
    "bench algorithms --algorithm ecdsa-p256",
    "pki list pki",
    "sign --tickets tickets payloads.hex",
    "encrypt --to tickets/0.oer --trust pki/trust payloads.hex",
    "decrypt --key tickets/0.key secret.bin",
    "completions bash",
];

fn prepared() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("payloads.hex", "01\n02\n");
    sandbox.write(
        "grid.toml",
        "[settings]\nvehicles = 3\nduration = 1\n[grid]\nsuites = ['classical']\n",
    );
    fs::create_dir(sandbox.path("disk")).unwrap();
    sandbox
        .shell(
            "set -e
            postroad simulate --vehicles 3 --duration 1 --suite classical --pcap air.pcapng --out road
            postroad pki init pki --suite partial:falcon-512
            postroad pki ticket pki --out tickets --encryption
            postroad encrypt --to tickets/0.oer --trust pki/trust payloads.hex > secret.bin",
        )
        .exits(0);
    sandbox
}

/// Every file and folder below one, with the files' content.
fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(snapshot(&path));
        }
        found.insert(path.clone(), fs::read(path).unwrap_or_default());
    }
    found
}

#[track_caller]
fn assert_empty(sandbox: &Sandbox, command: &str) {
    let left: Vec<_> = snapshot(&sandbox.path("disk")).into_keys().collect();
    assert!(left.is_empty(), "{command} left {left:?}");
}

#[test]
fn a_closed_pipe_ends_a_command_silently() {
    let sandbox = prepared();
    for command in PRINTERS {
        let (_, closed) = io::pipe().unwrap();
        let mut postroad = sandbox.command();
        let ended = postroad
            .args(command.split(' '))
            .stdout(closed)
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&ended.stderr);
        assert_eq!(ended.status.code(), Some(141), "{command}: {stderr}");
        assert!(!stderr.contains("error"), "{command}: {stderr}");
    }
}

#[test]
fn standard_output_on_a_full_disk_is_an_error() {
    let sandbox = prepared();
    for command in PRINTERS {
        let run = sandbox.shell(&format!("postroad {command} > /dev/full"));
        run.fails_with(&["cannot write to standard output", "No space left"]);
    }
}

#[test]
fn a_full_standard_error_changes_no_exit_status() {
    let sandbox = Sandbox::new();
    sandbox
        .shell("postroad verify missing.pcap 2> /dev/full")
        .exits(2);
}

#[test]
fn a_write_that_fails_halfway_leaves_nothing() {
    let sandbox = prepared();
    for command in WRITERS {
        // No file may have more than 512 bytes.
        let run = sandbox.shell(&format!("ulimit -f 1; postroad {command}"));
        run.fails_with(&["disk/out", "larger than the system allows"]);
        assert_empty(&sandbox, command);
    }
}

#[test]
fn a_failed_run_keeps_the_report_before_it() {
    let sandbox = prepared();
    for command in &WRITERS[..4] {
        sandbox.run(command).exits(0);
        let before = snapshot(&sandbox.path("disk"));
        sandbox
            .shell(&format!("ulimit -f 1; postroad {command}"))
            .exits(2);
        assert!(snapshot(&sandbox.path("disk")) == before, "{command}");
        sandbox.shell("rm -r disk/out").exits(0);
    }
}

#[test]
#[ignore = "mounts file systems, which needs root"]
fn a_full_disk_and_a_read_only_one_are_named_and_get_nothing() {
    let sandbox = prepared();
    let disks = [
        ("ro", "true", "read-only"),
        (
            "size=8k",
            "head -c 8192 /dev/zero > disk/filler",
            "disk is full",
        ),
    ];
    for (options, fill, cause) in disks {
        for command in WRITERS.into_iter().chain(["pki ticket pki --out disk/out"]) {
            let script = format!(
                "mount -t tmpfs -o {options} none disk && {fill} || exit 99
                \"$0\" {command} > /dev/null; status=$?; ls -A disk | grep -v filler; exit $status"
            );
            let run = sandbox.shell(&format!("unshare --mount sh -c '{script}' \"$0\""));
            assert_eq!(run.fails_with(&["disk/out", cause]).stdout, "", "{command}");
        }
    }
}

/// Starts a command whose standard input never ends, and waits until it has begun its output.
fn started(sandbox: &Sandbox, command: &str) -> Child {
    let mut postroad = sandbox.command();
    postroad.args(command.split(' ')).stdin(Stdio::piped());
    let mut child = postroad
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !sandbox.path("disk/out").exists() {
        assert_eq!(child.try_wait().unwrap(), None, "{command}");
        thread::sleep(Duration::from_millis(2));
    }
    child
}

fn interrupt(child: &Child) {
    let kill = format!("kill -INT {}", child.id());
    Command::new("sh").args(["-c", &kill]).status().unwrap();
}

#[test]
fn ctrl_c_leaves_nothing_whether_a_command_stops_itself_or_is_made_to() {
    let sandbox = prepared();
    let long = [
        "simulate --duration 600 --suite classical --pcap disk/out/a.pcapng --out disk/out",
        "pki init disk/out --suite hybrid:slh-dsa-shake-128s",
    ];
    for (command, is_impatient) in long.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut child = started(&sandbox, command);
        interrupt(&child);
        while is_impatient && child.try_wait().unwrap().is_none() {
            interrupt(&child);
        }
        assert_eq!(child.wait().unwrap().code(), Some(130), "{command}");
        assert_empty(&sandbox, command);
    }
}

#[test]
fn ctrl_c_ends_a_command_that_waits_for_input() {
    let sandbox = Sandbox::new();
    let command = "migrate - --suite classical --out disk/out";
    fs::create_dir(sandbox.path("disk")).unwrap();
    let mut child = started(&sandbox, command);
    while child.try_wait().unwrap().is_none() {
        interrupt(&child);
    }
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_empty(&sandbox, command);
}
