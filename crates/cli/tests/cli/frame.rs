//! What all commands share.

use crate::support::Sandbox;

#[test]
fn wrong_usage_exits_with_2() {
    Sandbox::new()
        .run("completion-s")
        .fails_with(&["completions"]);
}

/// Generating the script also makes clap check every command's definition.
#[test]
fn completions_name_the_program() {
    let run = Sandbox::new().run("completions bash").exits(0);
    assert!(run.stdout.contains("_postroad"));
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let sandbox = Sandbox::new();
    let output = sandbox
        .command()
        .args(["completions", "bash"])
        .stdout(writer)
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    // A process that another test is starting may hold the reading end for a moment.
    assert!(matches!(output.status.code(), Some(141 | 0)));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error_and_no_panic() {
    let full = std::fs::File::create("/dev/full").unwrap();
    let sandbox = Sandbox::new();
    let output = sandbox
        .command()
        .args(["completions", "bash"])
        .stdout(full)
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write to standard output"));
}
