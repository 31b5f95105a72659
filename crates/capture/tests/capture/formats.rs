use crate::support::*;
use flate2::{Compression, write::GzEncoder};
use postroad_capture::{Body, PcapngWriter};
use postroad_wire::network::Network;
use postroad_wire::*;
use std::io::Write;
use std::time::Duration;

fn pcapng(count: u64) -> Vec<u8> {
    let mut writer = PcapngWriter::new(Vec::new()).unwrap();
    for index in 0..count {
        let time = now() + Duration::from_micros(index);
        writer
            .write(
                time,
                SENDER,
                Network::GeoNetworking,
                &geonet::secured_packet(&message()),
            )
            .unwrap();
    }
    writer.finish().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn big_endian_block(kind: u32, words: &[u32], data: &[u8]) -> Vec<u8> {
    let mut body: Vec<u8> = words
        .iter()
        .flat_map(|word| word.to_be_bytes())
        .chain(data.iter().copied())
        .collect();
    body.resize(body.len().next_multiple_of(4), 0);
    let len = (body.len() as u32 + 12).to_be_bytes();
    [&kind.to_be_bytes()[..], &len, &body, &len].concat()
}

#[test]
fn what_we_write_reads_back() {
    let frames = read(pcapng(2)).frames;
    let facts: Vec<_> = frames
        .into_iter()
        .map(|frame| (frame.number, frame.time, frame.source, frame.body))
        .collect();
    assert_eq!(
        facts,
        [0, 1].map(|index| (
            index + 1,
            Some(Time64(now().0 + index)),
            Some(SENDER),
            secured()
        ))
    );
}

#[test]
fn pcap_comes_in_both_byte_orders_and_resolutions() {
    let frame = ethernet_frame();
    let len = frame.len() as u32;
    for (magic, ticks) in [(0xa1b2_c3d4, 250), (0xa1b2_3c4d, 250_999)] {
        for order in [u32::to_le_bytes, u32::to_be_bytes] {
            let headers = [magic, 0x0002_0002, 0, 0, 65_535, 1, UNIX_S, ticks, len, len]
                .map(order)
                .concat();
            let frames = read([headers, frame.clone()].concat()).frames;
            assert_eq!(
                (frames[0].time, &frames[0].body),
                (Some(Time64(now().0 + 250)), &secured())
            );
        }
    }
}

#[test]
fn pcapng_sections_have_their_own_order_interfaces_and_clocks() {
    let frame = ethernet_frame();
    let len = frame.len() as u32;
    let resolution = 0x0009_0001;
    let offset = 0x000e_0008;
    let file = [
        pcapng(1),
        big_endian_block(0x0a0d_0d0a, &[0x1a2b_3c4d, 0x0001_0000, !0, !0], &[]),
        big_endian_block(1, &[0x0001_0000, 0], &[]),
        big_endian_block(
            1,
            &[0x0001_0000, 0, resolution, 0x8a00_0000, offset, 0, UNIX_S],
            &[],
        ),
        big_endian_block(0x0bad, &[1, 2, 3], &[]),
        big_endian_block(6, &[1, 0, 512, len, len], &frame),
        big_endian_block(3, &[len], &frame),
    ];
    let read = read(file.concat());
    let times: Vec<_> = read.frames.iter().map(|frame| frame.time).collect();
    assert_eq!(
        times,
        [Some(now()), Some(now() + Duration::from_millis(500)), None]
    );
    assert_eq!(read.bodies(), [secured(), secured(), secured()]);
}

#[test]
fn every_form_may_be_gzipped() {
    for file in [
        pcapng(1),
        pcap(1, &[&ethernet_frame()]),
        hex::encode(message()).into(),
        message(),
    ] {
        let (first, second) = file.split_at(20);
        assert_eq!(
            read([gzip(first), gzip(second)].concat()).bodies(),
            [secured()]
        );
    }
}

#[test]
fn a_cut_capture_gives_what_it_holds_and_a_warning() {
    let frame = ethernet_frame();
    let lines = format!("{0}\n{0}\n{0}\n", hex::encode(message()));
    for file in [
        pcapng(3),
        pcap(1, &[&frame, &frame, &frame]),
        gzip(&pcapng(3)),
        gzip(lines.as_bytes()),
    ] {
        for missing in [15, 60, frame.len() + 3] {
            let read = read(&file[..file.len() - missing]);
            assert_eq!(
                read.warnings,
                ["in: cut off in the middle; frames read before that: 2"]
            );
            assert_eq!(read.bodies(), [secured(), secured()]);
        }
    }
}

#[test]
fn an_impossible_length_is_an_error_after_the_good_frames() {
    let read = read([pcap(1, &[&ethernet_frame()]), vec![0xff; 40]].concat());
    assert_eq!(read.frames.len(), 1);
    assert_eq!(
        read.error.unwrap(),
        "in: cannot be read from frame 2 on: a record of 4294967295 bytes is over the limit of 4 MiB"
    );
}

#[test]
fn zeros_after_the_last_frame_are_no_frames() {
    let read = read([pcap(1, &[&ethernet_frame()]), vec![0; 4096]].concat());
    assert_eq!(read.frames.len(), 1);
    assert!(read.error.unwrap().contains("from frame 2 on: zeros"));
}

#[test]
fn blocks_without_frames_are_passed_over_up_to_a_limit() {
    let section = big_endian_block(0x0a0d_0d0a, &[0x1a2b_3c4d, 0x0001_0000, !0, !0], &[]);
    let with = |count| {
        [
            section.clone(),
            big_endian_block(5, &[], &[]).repeat(count),
            pcapng(1),
        ]
        .concat()
    };
    assert_eq!(read(with(99_000)).bodies(), [secured()]);
    assert!(
        read(with(100_000))
            .error
            .unwrap()
            .contains("more than 100000 blocks")
    );
    let huge = [&section[..], &[0, 0, 0, 5, 0xff, 0, 0, 0]].concat();
    assert!(read(huge).error.unwrap().contains("more than 64 MiB"));
}

#[test]
fn a_newer_pcapng_is_refused_by_its_version() {
    let section = big_endian_block(0x0a0d_0d0a, &[0x1a2b_3c4d, 0x0002_0000], b"another layout");
    assert!(
        read(section)
            .error
            .unwrap()
            .ends_with("it is pcapng version 2; this release reads version 1")
    );
}

#[test]
fn oddities_are_pointed_out() {
    assert!(read(pcap(9999, &[&[0]])).warnings[0].contains("link type 9999"));
    let mut file = pcap(1, &[&ethernet_frame()]);
    (file[27], file[37]) = (0, 9);
    let read = read(file);
    assert!(read.warnings[0].contains("snap length") && read.warnings[1].contains("before 2004"));
    assert_eq!(read.frames[0].time, None);
}

#[test]
fn a_raw_file_may_start_at_any_layer() {
    let wsm = wsmp::encode(Psid::BSM, &message()).unwrap();
    for file in [
        message(),
        geonet::secured_packet(&message()),
        wsm,
        ethernet_frame(),
    ] {
        assert_eq!(read(file).bodies(), [secured()]);
    }
    assert_eq!(
        read(continuation()).bodies(),
        [Body::Continuation(continuation())]
    );
}

#[test]
fn other_files_are_refused() {
    assert_eq!(read("").error.unwrap(), "in: it is empty");
    for file in [
        &b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..],
        "just some words\n".repeat(50).as_bytes(),
        b"a title\n",
        b"\n\n",
    ] {
        let read = read(file);
        assert!(read.error.unwrap().starts_with("in: not a pcap") && read.warnings.is_empty());
    }
}

#[test]
fn no_damage_makes_a_reader_panic() {
    for mut file in [
        pcapng(2),
        pcap(1, &[&ethernet_frame()]),
        gzip(&pcapng(1)),
        message(),
    ] {
        for at in 0..file.len() {
            assert!(read(&file[..at]).frames.len() <= 2);
            let original = file[at];
            for value in [0, 1, 0x7f, 0xff] {
                file[at] = value;
                let read = read(&file);
                assert!(
                    !read.frames.is_empty()
                        || read.error.is_some()
                        || !read.warnings.is_empty()
                        || original == 6
                );
            }
            file[at] = original;
        }
    }
}
