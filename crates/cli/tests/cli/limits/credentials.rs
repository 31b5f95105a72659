//! Keys, certificates, the PKI and TLS.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::pki::{Serving, with_tickets};
use crate::support::{PKI_SAMPLES, Run, Sandbox};

/// Runs `postroad` on a disk that takes no file beyond so many blocks of 512 bytes.
fn cramped(sandbox: &Sandbox, blocks: u32, arguments: &str) -> Run {
    sandbox.capped(&format!(
        "trap '' XFSZ; ulimit -f {blocks}; postroad {arguments}"
    ))
}

/// Asserts that `t` holds whole tickets and nothing else, and that they are those in the PKI's database.
#[track_caller]
fn assert_database_agrees(sandbox: &Sandbox) -> usize {
    let count = sandbox.run("pki list lab --json").json()["ticket_count"].as_u64();
    let names = fs::read_dir(sandbox.path("t")).unwrap();
    let mut names = Vec::from_iter(names.map(|it| it.unwrap().file_name().into_string().unwrap()));
    let tickets = (0..count.unwrap()).flat_map(|n| ["key", "oer"].map(|end| format!("{n}.{end}")));
    let mut expected = Vec::from_iter(tickets.chain(["authorities".into()]));
    names.sort();
    expected.sort();
    assert_eq!(names, expected);
    names.len() / 2
}

/// Sends Ctrl-C once `file` exists, and gives what the command printed.
fn interrupt(sandbox: &Sandbox, arguments: &str, file: &str) -> String {
    let mut command = sandbox.command();
    command.args(arguments.split(' '));
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !sandbox.path(file).exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(5));
    }
    let kill = format!("kill -INT {}", child.id());
    Command::new("sh").args(["-c", &kill]).status().unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn an_endless_file_is_refused_wherever_one_is_read() {
    let sandbox = with_tickets("classical");
    sandbox.run("tls cert").exits(0);
    sandbox.write("huge.key", "POSTROAD-KEY\x01\x00");
    let huge = fs::File::options()
        .append(true)
        .open(sandbox.path("huge.key"));
    huge.unwrap().set_len(8 << 30).unwrap();
    let encrypt = "encrypt --trust lab/trust --kem ecies --to";
    for (arguments, phrase) in [
        ("pki init new --config /dev/zero", "limit"),
        (
            "pki ticket lab --out t --passphrase-file /dev/zero",
            "limit",
        ),
        ("pki revoke lab /dev/zero", "limit"),
        ("pki certify lab --key /dev/zero --out own.oer", "limit"),
        ("pki list lab --issue ectl --root /dev/zero", "limit"),
        (&format!("{encrypt} /dev/zero"), "limit"),
        (&format!("{encrypt} t/0.oer /dev/zero"), "limit"),
        ("decrypt --key t/0.key < /dev/zero", "limit"),
        ("decrypt --key /dev/zero", "not a Postroad key file"),
        ("decrypt --key huge.key", "limit"),
        ("tls serve --listen 0 --cert /dev/zero", "limit"),
        ("tls serve --listen 0 --key /dev/zero", "limit"),
        ("tls serve --listen 0 --client-trust /dev/zero", "limit"),
    ] {
        let run = sandbox.capped(&format!("postroad {arguments}"));
        run.fails_with(&[phrase]);
    }
}

#[test]
fn a_huge_file_in_a_pki_a_vehicle_or_a_ticket_folder_is_refused() {
    const SIGN: &str = "sign --tickets tickets --at 2026-12-01T12:00:00Z";
    for (file, command) in [
        ("pki/state/database.url", "pki list pki"),
        ("pki/trust/authorisation-2.batches", "pki seal pki"),
        ("pki/links/root-2.oer", "pki serve pki --listen 0"),
        ("car/vehicle.toml", "pki update car"),
        ("tickets/0.path", SIGN),
        ("tickets/0.released", SIGN),
        ("tickets/0.tesla.key", SIGN),
    ] {
        let sandbox = Sandbox::with_sample("format-1-fleet");
        let tickets = format!("{PKI_SAMPLES}/../../../pki/tests/samples/small-evidence-1/tickets");
        sandbox
            .shell(&format!("cp -R '{tickets}' . && truncate -s 2G {file}"))
            .exits(0);
        let run = sandbox.capped(&format!("echo 01 | postroad {command}"));
        run.fails_with(&[file, "limit"]);
    }
}

#[test]
fn a_ticket_with_delayed_keys_lasts_a_hundred_days_at_most() {
    let run = Sandbox::new()
        .capped("postroad pki init lab --suite tesla:falcon-512 --ticket-lifetime 101d");
    run.fails_with(&["100 days"]);
}

#[test]
fn absurd_numbers_are_refused() {
    let sandbox = with_tickets("classical");
    let beyond = [
        "0",
        "-1",
        "NaN",
        "inf",
        "4294967296",
        "18446744073709551615",
    ];
    for flag in [
        "pki ticket lab --out new --count=N",
        "pki ticket lab --out new --lifetime=Nd",
        "pki ticket lab --out new --region=circle:48,11,N",
        "pki init new --suite classical --ticket-lifetime=Ns",
        "pki list lab --issue crl --next-update=Ny",
        "pki bench --clients=N",
        "pki bench --seconds=N",
        "tls cert new --days=N",
        "tls serve --listen 0 --threads=N",
        "tls serve --listen 0 --max-connections=N",
        "tls serve --listen 0 --idle-timeout=N",
        "tls bench --clients=N",
        "tls bench --seconds=N",
        "tls bench --bandwidth=N",
    ] {
        for number in beyond {
            let run = sandbox.capped(&format!("postroad {}", flag.replace('N', number)));
            // Read as a real number, the longest is quoted rounded.
            run.fails_with(&[&number[..number.len().min(15)]]);
        }
    }
    let run = sandbox.capped("postroad pki ticket lab --out new --count 100001");
    run.fails_with(&["100000"]);
    assert!(!sandbox.path("new").exists());
}

#[test]
fn the_largest_settings_give_files_that_can_be_read_back() {
    let sandbox = Sandbox::new();
    let init = |rectangles: usize, psids: u32| {
        let region = vec!["49,11,48,12"; rectangles].join(",");
        let ssp = "01".repeat(31);
        let psids = Vec::from_iter((1000..1000 + psids).map(|psid| format!("'{psid}:{ssp}'")));
        let level = format!(
            "region = 'rectangle:{region}'\npermissions = [{}]",
            psids.join(",")
        );
        sandbox.write("big.toml", format!("[root]\n{level}\n[tickets]\n{level}"));
        sandbox.capped("postroad pki init lab --suite pure:ml-dsa-87 --config big.toml")
    };
    init(501, 1).fails_with(&["line 2", "at most 2000 numbers"]);
    init(1, 257).fails_with(&["line 3", "at most 256"]);
    init(500, 256).exits(0);
    sandbox
        .capped("postroad pki ticket lab --out t --encryption")
        .exits(0);
    let there_and_back = "echo kept | postroad encrypt --to t/0.oer --trust lab/trust | postroad decrypt --key t/0.key";
    assert_eq!(sandbox.capped(there_and_back).exits(0).stdout, "kept\n");
}

#[test]
fn a_full_disk_leaves_no_half_made_folder() {
    let sandbox = Sandbox::new();
    sandbox
        .run("pki init lab --suite hybrid:ml-dsa-44")
        .exits(0);
    for arguments in [
        "pki init new/pki --suite hybrid:ml-dsa-44",
        "pki ticket lab --out new/t",
        "pki register lab car --out new/car",
        "tls cert new/tls",
    ] {
        cramped(&sandbox, 4, arguments).fails_with(&["cannot"]);
        assert!(!sandbox.path("new").exists(), "{arguments}");
    }

    let server = Serving::start(&sandbox);
    sandbox.run("pki register lab car --out car").exits(0);
    let enrol = format!("pki enrol car --url {}", server.url);
    cramped(&sandbox, 4, &enrol).fails_with(&["cannot write"]);
    assert!(!sandbox.path("car/credentials").exists());
    sandbox.run(&enrol).exits(0);
    let refill = format!("pki refill car --url {} --out new", server.url);
    cramped(&sandbox, 4, &refill).fails_with(&["cannot write"]);
    assert!(!sandbox.path("new").exists());
}

#[test]
fn a_database_that_fills_up_agrees_with_the_tickets_and_the_user_hears_of_them() {
    let sandbox = with_tickets("classical");
    let run = cramped(&sandbox, 100, "pki ticket lab --out t --count 100 --json");
    let reported = run.fails_with(&["authorisation.sqlite"]).json()["tickets"].take();
    assert_eq!(
        assert_database_agrees(&sandbox),
        2 + reported.as_array().unwrap().len()
    );
}

#[test]
fn after_ctrl_c_the_database_agrees_with_the_tickets_and_the_user_hears_of_them() {
    let sandbox = with_tickets("classical");
    let said = interrupt(&sandbox, "pki ticket lab --out t --count 100000", "t/4.oer");
    let issued = assert_database_agrees(&sandbox);
    assert!(
        said.starts_with(&format!("{} tickets: t/2.oer", issued - 2)),
        "{said}"
    );

    let server = Serving::start(&sandbox);
    sandbox
        .run("pki register lab car --out car --quota 100000")
        .exits(0);
    sandbox
        .run(&format!("pki enrol car --url {}", server.url))
        .exits(0);
    let refill = format!("pki refill car --url {} --out t --count 100000", server.url);
    let said = interrupt(&sandbox, &refill, &format!("t/{}.oer", issued + 2));
    let fetched = assert_database_agrees(&sandbox) - issued;
    assert!(said.starts_with(&format!("{fetched} tickets")), "{said}");
}
