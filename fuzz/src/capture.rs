//! Capture files and datagrams, through `inspect`, `verify` and `migrate`.

use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;

use postroad_audit::inspect::{Inspector, Node};
use postroad_audit::migrate::{self, Migration};
use postroad_audit::verify::{Options, Verifier};
use postroad_capture::{Capture, Frame, Merged, MergedItem, PcapngWriter, parse_hex_line};
use postroad_pki::files::load_trust;
use postroad_station::{SenderConfig, TrustStore, signing};
use postroad_wire::network::{Headers, Network};
use postroad_wire::{Certificate, Psid, geonet, wsmp};

use crate::containers::{CONTAINERS, Packet};
use crate::input::{Input, Reader, counted, dispatch, explained, seed};
use crate::samples::{self, PKIS, at};
use crate::scratch::Scratch;

/// A small gzip file can hold millions.
const MAX_FRAMES: usize = 100;
const READERS: [Reader; 7] = [inspect, verify, migrate, trust, link, datagram, merge];
const ETSI_121: &str = include_str!("../../crates/audit/tests/samples/etsi-1.2.1.hex");
const APPLICATIONS: &str = include_str!("../../crates/audit/tests/samples/applications.hex");

pub fn run(input: &[u8]) -> bool {
    dispatch(&READERS, input)
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut files = Vec::new();
    for pki in [&PKIS[0], &PKIS[2], &PKIS[4], &PKIS[5]] {
        let frames = samples::frames(pki, 2);
        files.extend([pcapng(&frames), hex_lines(&frames)]);
    }
    let frame = samples::frames(&PKIS[0], 1).remove(0);
    let mut seeds = Vec::new();
    let packet = geonet::secured_packet(&frame);
    for (link_type, bytes) in link_layers(&packet) {
        seeds.push(seed(&[4, (link_type >> 8) as u8, link_type as u8], &bytes));
        files.extend((link_type == 1).then(|| pcap(link_type, &bytes)));
    }
    files.extend([samples::gzip(&files[0]), frame.clone()]);
    for file in &files {
        seeds.extend([0, 1, 2].map(|reader| seed(&[reader], file)));
    }
    let material = [
        samples::trust_files(&PKIS[1]),
        samples::lists(&PKIS[1]).into(),
    ]
    .concat();
    for file in material.iter().chain([&hex_lines(&material)]) {
        seeds.extend([0, 1, 3].map(|reader| seed(&[reader], file)));
    }
    for region in samples::regions() {
        let mut profile = PKIS[0].ticket_profile.clone();
        profile.region = Some(region);
        seeds.push(seed(
            &[0],
            PKIS[0].holder(&profile).unwrap().certificate.as_bytes(),
        ));
    }
    let packets =
        Vec::from_iter(
            (0..)
                .zip(samples::frames(&PKIS[0], 2))
                .map(|(ms, frame)| Packet {
                    time: at(ms),
                    network: Network::GeoNetworking,
                    frame,
                }),
        );
    for container in CONTAINERS {
        seeds.push(seed(&[0], (container.write)(&packets)));
    }
    seeds.extend([0, 1, 2].map(|reader| seed(&[reader], ETSI_121)));
    for line in ETSI_121.lines().chain(APPLICATIONS.lines()) {
        let bytes = parse_hex_line(line).unwrap();
        seeds.extend((!bytes.is_empty()).then(|| seed(&[5], bytes)));
    }
    seeds.push(seed(&[6], [counted(&files[0]), files[2].clone()].concat()));
    seeds.extend([packet, wsmp::encode(Psid::BSM, &frame).unwrap()].map(|it| seed(&[5], it)));
    seeds
}

fn frames(bytes: &[u8]) -> Option<Vec<Frame>> {
    let mut capture = explained(Capture::new("capture", Cursor::new(bytes.to_vec())))?;
    let frames: Vec<_> = capture
        .by_ref()
        .take(MAX_FRAMES)
        .filter_map(explained)
        .collect();
    // The packets of an aggregate share their number.
    let steps = frames
        .windows(2)
        .map(|pair| pair[1].number - pair[0].number);
    assert!(steps.max().unwrap_or(0) <= 1 && frames.iter().take(1).all(|frame| frame.number == 1));
    capture.unread();
    capture.warnings();
    Some(frames).filter(|frames| !frames.is_empty())
}

fn inspect(input: &mut Input<'_>) -> Option<()> {
    check_trees(&frames(input.rest())?);
    Some(())
}

fn check_trees(frames: &[Frame]) {
    /// The sizes of the parts never exceed that of the whole.
    fn size(nodes: &[Node]) -> usize {
        let size_of = |node: &Node| {
            let inner = size(&node.children);
            assert!(node.bytes.is_none_or(|bytes| inner <= bytes), "{node:#?}");
            node.bytes.unwrap_or(0)
        };
        nodes.iter().map(size_of).sum()
    }
    let mut inspector = Inspector::default();
    for frame in frames {
        let item = inspector.inspect(frame);
        assert!(size(&item.parts) <= frame.len, "{item:#?}");
        serde_json::to_string(&item).unwrap();
    }
}

/// Every message gets one record, in the order of the frames. With nothing trusted, none is accepted.
fn verify(input: &mut Input<'_>) -> Option<()> {
    let frames = frames(input.rest())?;
    let mut verifier = Verifier::new(TrustStore::new(), &Options::default()).unwrap();
    let file = Arc::from(Path::new("capture"));
    frames.iter().for_each(|frame| verifier.feed(&file, frame));
    verifier.finish();
    let records: Vec<_> = std::iter::from_fn(|| verifier.poll()).collect();
    assert!(records.iter().all(|record| record.result.is_err()));
    assert!(records.is_sorted_by_key(|record| record.place.frame));
    assert_eq!(verifier.summary().messages(), records.len() as u64);
    serde_json::to_string(&(records, verifier.summary())).unwrap();
    Some(())
}

/// Whatever goes in, what comes out verifies.
fn migrate(input: &mut Input<'_>) -> Option<()> {
    let settings = migrate::Settings {
        key_margin: None,
        suite: "classical".parse().unwrap(),
        mtu: None,
        sender: SenderConfig::default(),
    };
    let originals = frames(input.rest())?;
    let mut migration = Migration::new(settings, Vec::new(), at(0)).unwrap();
    explained(
        originals
            .iter()
            .take(8)
            .try_for_each(|frame| migration.add(frame)),
    )?;
    let migrated = migration.finish().unwrap();
    let trust = Vec::from_iter(migrated.trust_files.into_iter().map(|file| file.1));
    let mut verifier = Verifier::new(samples::store(&trust), &Options::default()).unwrap();
    let file = Arc::from(Path::new("migrated"));
    frames(&migrated.output)?
        .iter()
        .for_each(|frame| verifier.feed(&file, frame));
    verifier.finish();
    let records: Vec<_> = std::iter::from_fn(|| verifier.poll()).collect();
    assert!(
        records.iter().all(|record| record.result.is_ok()),
        "{records:?}"
    );
    assert_eq!(records.len() as u64, migrated.summary.after.messages);
    Some(())
}

fn trust(input: &mut Input<'_>) -> Option<()> {
    let bytes = input.rest();
    let mut trust = explained(load_trust([&Scratch::new("trust", bytes).path]))?;
    let refused = trust
        .items
        .iter()
        .filter(|item| item.finding.result.is_err());
    assert!(refused.count() <= trust.warnings.len());
    if let Ok(certificate) = Certificate::decode(bytes) {
        let is_trusted = trust.store.chain(signing::hashed_id8(&certificate)).is_ok();
        assert!(!is_trusted || certificate.is_self_signed());
    }
    Some(())
}

/// One record of any link type, so that the fuzzer need not keep a file's lengths right.
fn link(input: &mut Input<'_>) -> Option<()> {
    let frames = frames(&pcap(input.number(), input.rest()))?;
    check_trees(&frames);
    frames[0].body.for_receiver().map(drop)
}

/// What the live station's links hand over.
fn datagram(input: &mut Input<'_>) -> Option<()> {
    let bytes = input.rest();
    check_trees(&[Frame::from_ethernet(bytes)]);
    check_trees(&[Frame::from_datagram(bytes)?]);
    Some(())
}

/// Merging two files loses no frame, and keeps the order within each.
fn merge(input: &mut Input<'_>) -> Option<()> {
    let files = [input.counted(), input.rest()];
    let expected = [frames(files[0])?, frames(files[1])?];
    if expected.iter().any(|frames| frames.len() == MAX_FRAMES) {
        return None;
    }
    let scratch = Scratch::new("0", files[0]);
    scratch.add("1", files[1]);
    let mut merged = [Vec::new(), Vec::new()];
    for item in Merged::new(["0", "1"].map(|name| scratch.folder.path().join(name))) {
        if let MergedItem::Frame(file, frame) = item {
            merged[usize::from(file.ends_with("1"))].push(frame);
        }
    }
    assert_eq!(merged, expected);
    Some(())
}

pub fn pcapng(frames: &[Vec<u8>]) -> Vec<u8> {
    let mut writer = PcapngWriter::new(Vec::new()).unwrap();
    let headers = Headers::new(Network::GeoNetworking, Psid::CAM, samples::source());
    for (tick, frame) in (1..).zip(frames) {
        let packet = headers.wrap(frame).unwrap();
        writer
            .write(at(100 * tick), [2; 6], Network::GeoNetworking, &packet)
            .unwrap();
    }
    writer.finish().unwrap()
}

fn hex_lines(frames: &[Vec<u8>]) -> Vec<u8> {
    String::from_iter(frames.iter().map(|frame| hex::encode(frame) + "\n")).into()
}

fn pcap(link_type: u16, bytes: &[u8]) -> Vec<u8> {
    let seconds = at(0).to_unix_seconds() as u32;
    let len = bytes.len() as u32;
    let header = [0xa1b2_c3d4, 0x0004_0002, 0, 0, 65_535, link_type.into()];
    let words = header.into_iter().chain([seconds, 0, len, len]);
    words
        .flat_map(u32::to_le_bytes)
        .chain(bytes.iter().copied())
        .collect()
}

/// A GeoNetworking packet in each link layer, by `LINKTYPE_` number.
fn link_layers(packet: &[u8]) -> [(u16, Vec<u8>); 10] {
    let typed = [&geonet::ETHER_TYPE.to_be_bytes(), packet].concat();
    let wlan = [&[0x88][..], &[0; 25], &[0xaa, 0xaa, 3, 0, 0, 0], &typed].concat();
    let udp_len = (packet.len() as u16 + 8).to_be_bytes();
    let udp = [&[0; 4][..], &udp_len, &[0; 2], packet].concat();
    let ipv4 = [&[0x45][..], &[0; 8], &[17], &[0; 10], &udp].concat();
    [
        (1, [&[2; 12][..], &[0x81, 0, 0, 1], &typed].concat()),
        (0, [&[2, 0, 0, 0][..], &ipv4].concat()),
        (101, [&[0x60][..], &[0; 39], &[17], &[0; 7], &udp].concat()),
        (127, [&[0, 0, 9, 0, 2, 0, 0, 0, 0][..], &wlan].concat()),
        (192, [&[0, 0, 8, 0, 105, 0, 0, 0][..], &wlan].concat()),
        (113, [&[0, 0, 0, 1, 0, 6][..], &[2; 8], &typed].concat()),
        (276, [&typed[..2], &[0; 18], packet].concat()),
        (147, packet.to_vec()),
        (105, wlan),
        (228, ipv4),
    ]
}
