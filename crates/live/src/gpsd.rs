//! Positions from gpsd, in its JSON protocol.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use postroad_wire::Location;
use serde::Deserialize;

use crate::latest_fix::{self, FixWriter};
use crate::{Error, Fix, Positions, failed};

const WATCH: &[u8] = b"?WATCH={\"enable\":true,\"json\":true}\n";
/// gpsd reports every second, so a connection that is silent for this long is made anew.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(10);
const RETRY_INTERVAL: Duration = Duration::from_secs(1);
/// Its reports of satellites are the longest, at some kilobytes.
const MAX_LINE: u64 = 64 << 10;

/// Follows the gpsd at `HOST:PORT` on a thread of its own. One that is absent or goes away is tried again.
pub fn follow_gpsd(address: &str) -> Result<Positions, Error> {
    let doing = format!("cannot find gpsd at {address:?}; write it like 127.0.0.1:2947");
    let addresses = Vec::from_iter(address.to_socket_addrs().map_err(failed(doing))?);
    let (writer, positions) = latest_fix::channel();
    let follow = move || {
        while writer.is_read() {
            let mut sockets = addresses
                .iter()
                .map(|it| TcpStream::connect_timeout(it, SILENCE_TIMEOUT));
            if let Some(socket) = sockets.find_map(Result::ok) {
                // The station says so itself when it has no position.
                let _ = watch(socket, &writer);
            }
            std::thread::sleep(RETRY_INTERVAL);
        }
    };
    let thread = std::thread::Builder::new().name("gpsd".into());
    thread
        .spawn(follow)
        .map_err(failed("cannot start a thread"))?;
    Ok(positions)
}

fn watch(mut socket: TcpStream, writer: &FixWriter) -> io::Result<()> {
    socket.set_read_timeout(Some(SILENCE_TIMEOUT))?;
    socket.write_all(WATCH)?;
    let mut reports = BufReader::new(socket);
    loop {
        let mut line = Vec::new();
        reports
            .by_ref()
            .take(MAX_LINE)
            .read_until(b'\n', &mut line)?;
        // A line without its end is too long, or the last of a connection.
        if !writer.is_read() || !line.ends_with(b"\n") {
            return Ok(());
        }
        if let Some(fix) = gpsd_fix(&line) {
            writer.write(fix);
        }
    }
}

/// The fix in a `TPV` report. `None` for other reports, and for one without a fix.
#[doc(hidden)]
pub fn gpsd_fix(line: &[u8]) -> Option<Fix> {
    #[derive(Deserialize)]
    struct Report {
        class: String,
        /// 2 and 3 are fixes in that many dimensions.
        mode: u8,
        lat: f64,
        lon: f64,
        /// In metres a second.
        speed: Option<f64>,
        /// In degrees from true north.
        track: Option<f64>,
    }

    let report: Report = serde_json::from_slice(line).ok()?;
    let is_on_the_globe = report.lat.abs() <= 90.0 && report.lon.abs() <= 180.0;
    (report.class == "TPV" && report.mode >= 2 && is_on_the_globe).then(|| {
        Fix::new(
            Location::from_degrees(report.lat, report.lon),
            report.speed.filter(|speed| *speed >= 0.0),
            report.track.filter(|track| (0.0..=360.0).contains(track)),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_report_with_a_fix_gives_a_position() {
        let fix =
            gpsd_fix(br#"{"class":"TPV","mode":3,"lat":48.1,"lon":-11.5,"speed":2.5,"alt":9}"#)
                .unwrap();
        assert_eq!(fix.location, Location::from_degrees(48.1, -11.5));
        assert_eq!((fix.speed_mps, fix.heading_degrees), (Some(2.5), None));
        for other in [
            r#"{"class":"TPV","mode":1,"lat":48.1,"lon":11.5}"#,
            r#"{"class":"TPV","mode":3,"lat":91,"lon":11.5}"#,
            r#"{"class":"TPV","mode":3}"#,
            r#"{"class":"GST","mode":3,"lat":2.1,"lon":1.5}"#,
        ] {
            assert_eq!(gpsd_fix(other.as_bytes()), None, "{other}");
        }
    }
}
