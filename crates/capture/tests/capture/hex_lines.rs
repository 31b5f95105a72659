use crate::support::*;
use postroad_capture::{Body, parse_hex_line};

fn spelt(byte: impl Fn(&u8) -> String, separator: &str) -> String {
    message()
        .iter()
        .map(byte)
        .collect::<Vec<_>>()
        .join(separator)
}

#[test]
fn hex_is_read_however_it_is_spelt() {
    let plain = hex::encode(message());
    let lines = [
        plain.to_uppercase(),
        format!("  0x{plain}\t"),
        format!("\"{plain}\"; # a comment"),
        spelt(|byte| format!("{byte:02x}"), " "),
        spelt(|byte| format!("{byte:02X}"), ":"),
        spelt(|byte| format!("{byte:x}"), ":"),
        spelt(|byte| format!("{byte:#x}"), ", "),
        spelt(|byte| format!("{byte:#04x}"), ""),
        spelt(|byte| format!("\\x{byte:02x}"), ""),
        hex::encode(ethernet_frame()),
    ];
    for line in lines {
        assert_eq!(read(&line).bodies(), [secured()], "{line}");
    }
}

#[test]
fn files_are_read_however_they_were_saved() {
    let plain = hex::encode(message());
    for end in ["\n", "\r\n", "\r"] {
        let text = format!("\u{feff}Frames of 2026-12-01{end}{end}{plain}{end}  {end}{plain}");
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for file in [text.into_bytes(), utf16] {
            let read = read(file);
            let places: Vec<_> = read
                .frames
                .iter()
                .map(|frame| (frame.number, frame.line))
                .collect();
            assert_eq!(places, [(1, Some(3)), (2, Some(5))]);
            assert_eq!(read.warnings, ["in, line 1: not hex, so taken as a title"]);
            assert_eq!(read.bodies(), [secured(), secured()]);
        }
    }
}

#[test]
fn a_slip_is_named_with_its_line() {
    let plain = hex::encode(message());
    assert!(
        read(format!("{plain}\n{plain}f\n"))
            .error
            .unwrap()
            .starts_with("in, line 2: it has an odd number")
    );
    assert!(
        read(format!("{plain}\nwords\n"))
            .error
            .unwrap()
            .starts_with("in, line 2: 'w' is not a hex digit")
    );
    assert!(
        read(format!("O{}\n{plain}\n", &plain[1..]))
            .error
            .unwrap()
            .starts_with("in, line 1: 'O' is not")
    );
}

#[test]
fn a_last_line_cut_inside_a_byte_is_kept() {
    let read = read(format!("{}\n03810", hex::encode(message())));
    assert!(read.warnings[0].contains("cut off"));
    assert_eq!(read.bodies(), [secured(), Body::Secured(vec![3, 0x81])]);
}

#[test]
fn lines_without_frames_are_counted_from_the_last_frame() {
    let stretch = "\n".repeat(100_000) + &hex::encode(message()) + "\n";
    assert_eq!(read(stretch.repeat(2)).bodies(), [secured(), secured()]);
    assert_eq!(
        read(format!("# one more\n{stretch}")).error.unwrap(),
        "in, line 100001: more than 100000 lines pass without a frame"
    );
}

/// Work for each digit that grew with the indent would take hours here.
#[test]
fn a_deep_indent_is_read_once() {
    let line = " ".repeat(500_000) + &"1 ".repeat(200_000);
    assert_eq!(parse_hex_line(&line).unwrap(), [1; 200_000]);
}
