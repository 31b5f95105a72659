//! Wireshark as an independent reader of our captures, network headers and CAMs.

use crate::support::*;
use postroad_capture::PcapngWriter;
use postroad_wire::geonet::{self, PositionVector};
use postroad_wire::network::Network;
use postroad_wire::{Location, cam::Cam, wsmp};
use std::process::Command;

#[test]
#[ignore = "needs tshark"]
fn tshark_reads_our_frames_without_complaint() {
    let place = Location::from_degrees(48.1, -11.5);
    let source = PositionVector::new(SENDER, now(), place);
    let cam = Cam {
        speed_cm_s: Some(3300),
        heading_decidegrees: Some(2700),
        ..Cam::new(7, now(), place)
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut writer = PcapngWriter::new(file.as_file()).unwrap();
    for len in [41, 100, 1000] {
        let frame = [
            signed(&geonet::single_hop(
                &source,
                geonet::CAM_PORT,
                &cam.encode(len),
            )),
            continuation(),
        ]
        .concat();
        writer
            .write(
                now(),
                SENDER,
                Network::GeoNetworking,
                &geonet::secured_packet(&frame),
            )
            .unwrap();
    }
    writer
        .write(
            now(),
            SENDER,
            Network::GeoNetworking,
            &geonet::continuation_packet(&source, &continuation()),
        )
        .unwrap();
    writer
        .write(
            now(),
            SENDER,
            Network::Wsmp,
            &wsmp::encode(wsmp::CONTINUATION_PSID, &continuation()).unwrap(),
        )
        .unwrap();

    let tshark = |arguments: &str| {
        let output = Command::new("tshark")
            .arg("-r")
            .arg(file.path())
            .args(arguments.split(' '))
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    };
    let fields = "frame.time_epoch its.latitude its.longitude its.speedValue its.headingValue geonw.src_pos.lat btpb.dstport wsmp.psid _ws.expert _ws.malformed";
    let table = tshark(&format!("-T fields -e {}", fields.replace(' ', " -e ")));
    // Every single-hop packet gets this note.
    let table = table.replace(
        "Expert Info (Note/Sequence): \"Remain Hop Limit\" only 1",
        "",
    );
    let rows: Vec<_> = table
        .lines()
        .map(|row| row.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    let cam = "481000000 -115000000 3300 2700 481000000 2001";
    assert_eq!(
        rows,
        [cam, cam, cam, "481000000 49232", "0x0000007f"]
            .map(|row| format!("{UNIX_S}.000000000 {row}"))
    );
}
