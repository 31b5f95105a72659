//! Handshakes per second of server CPU: `postroad tls serve` against `openssl s_server`.
//!
//! Usage, on Linux: `versus_openssl POSTROAD OPENSSL [ROUNDS]`, naming the two programs. Both run as
//! processes on loopback with the same certificate, and take turns under the same load.

use std::error::Error;
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::time::Duration;
use std::{env, fs, thread};

use postroad_tls::load::Load;
use postroad_tls::*;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const OURS: &str = "tls serve --listen 127.0.0.1:0 --cert server.pem --threads 1 --quiet";
/// Like ours it issues no tickets; `-www` keeps it from printing a report for each connection.
const THEIRS: &str = "s_server -accept 127.0.0.1:0 -cert server.pem -key server.key -tls1_3 \
    -groups X25519MLKEM768 -num_tickets 0 -no_cache -www";

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [postroad, openssl, rest @ ..] = &arguments[..] else {
        return Err("usage: versus_openssl POSTROAD OPENSSL [ROUNDS]".into());
    };
    let rounds = rest.first().map_or(Ok(7), |text| text.parse::<usize>())?;

    let folder = tempfile::tempdir()?;
    let validity = Validity::days_from_now(1);
    let root = Authority::generate(Signature::MlDsa44, validity)?;
    let leaf = root.issue(Signature::MlDsa44, Usage::Server, &["localhost"], validity)?;
    fs::write(folder.path().join("server.pem"), leaf.certificate_pem())?;
    fs::write(folder.path().join("server.key"), leaf.key_pem())?;
    let policy = Policy::only(KeyExchange::X25519MlKem768);
    let client = ClientConfig::new(&root.roots()?, None, &policy)?;

    let ours = Process::start(postroad, OURS, folder.path())?;
    let theirs = Process::start(openssl, THEIRS, folder.path())?;
    for server in [&ours, &theirs] {
        let _warm_up = server.measure(&client)?;
    }
    println!("handshakes per second of server CPU\npostroad   openssl   ratio");
    let mut ratios = Vec::new();
    for _ in 0..rounds.max(1) {
        let (ours, theirs) = (ours.measure(&client)?, theirs.measure(&client)?);
        println!("{ours:8.0}  {theirs:8.0}  {:6.2}", ours / theirs);
        ratios.push(ours / theirs);
    }
    ratios.sort_by(f64::total_cmp);
    println!("median ratio {:.2}", ratios[ratios.len() / 2]);
    Ok(())
}

struct Process {
    child: Child,
    address: SocketAddr,
}

impl Process {
    fn start(program: &str, arguments: &str, folder: &Path) -> Result<Self> {
        let mut child = Command::new(fs::canonicalize(program)?)
            .args(arguments.split_whitespace())
            .current_dir(folder)
            .stdout(Stdio::piped())
            .spawn()?;
        let output = child.stdout.take().ok_or("no output")?;
        let mut lines = BufReader::new(output).lines().map_while(|line| line.ok());
        let address = lines.find_map(|line| line.split(' ').find_map(|word| word.parse().ok()));
        thread::spawn(move || lines.for_each(drop));
        let address = address.ok_or("the server did not say where it listens")?;
        Ok(Self { child, address })
    }

    fn measure(&self, client: &ClientConfig) -> Result<f64> {
        let before = self.cpu_s()?;
        let load = Load::new(16, Duration::from_secs(1));
        let tally = load.run(client, self.address, "localhost", &AtomicBool::new(false))?;
        match tally.first_failure {
            Some(failure) => Err(failure.into()),
            None => Ok(tally.handshakes as f64 / (self.cpu_s()? - before)),
        }
    }

    /// The scheduler's count of nanoseconds run, over all the process's threads.
    fn cpu_s(&self) -> Result<f64> {
        let mut nanoseconds = 0.0;
        for task in fs::read_dir(format!("/proc/{}/task", self.child.id()))? {
            let counts = fs::read_to_string(task?.path().join("schedstat"))?;
            nanoseconds += counts.split(' ').next().unwrap_or("").parse::<f64>()?;
        }
        Ok(nanoseconds / 1e9)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
