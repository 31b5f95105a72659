//! Trailers and splits by themselves, which take no signature algorithm to check.

use postroad_station::{Reassembler, Split};
use postroad_wire::trailer::{self, Entry, ObjectKind, Piece, Trailer};
use serde_json::{Value, json};

use crate::derive::{parts, text};
use crate::traffic::{Pki, Traffic, config, name_of};
use crate::{Outcome, START};

pub fn trailers() -> Value {
    const PIECE: &str = "01 0013 12 0102030405060708 74f81f 0005 0003 01 0405";
    const REQUEST: &str = "02 0008 0909090909090909";
    let cases = [
        (
            "a piece and a request",
            format!("5051 01 0021 {PIECE} {REQUEST}"),
        ),
        (
            "two requests in one entry",
            "5051 01 0013 02 0010 0909090909090909 0a0a0a0a0a0a0a0a".into(),
        ),
        ("padding follows", format!("5051 01 000b {REQUEST} 000000")),
        ("no entries", "5051 01 0000".into()),
        (
            "an unknown type",
            format!("5051 01 0010 4d 0002 beef {REQUEST}"),
        ),
        (
            "an unknown kind",
            format!("5051 01 0021 {} {REQUEST}", PIECE.replace(" 12 ", " f2 ")),
        ),
        (
            "an unknown split",
            format!("5051 01 0021 {} {REQUEST}", PIECE.replace(" 12 ", " 1f ")),
        ),
        (
            "a piece shorter than its fields",
            format!("5051 01 000f 01 0001 12 {REQUEST}"),
        ),
        (
            "a request that is no multiple of 8 bytes",
            format!("5051 01 000f 02 0001 09 {REQUEST}"),
        ),
        ("no marker", "00000000".into()),
        ("version 2", format!("5051 02 000b {REQUEST}")),
        ("the frame ends first", format!("5051 01 000c {REQUEST}")),
        (
            "an entry runs past the end",
            format!("5051 01 000e {REQUEST} 02 0008 0909090909090909"),
        ),
    ];
    let case =
        |(name, bytes): (&str, String)| json!({"name": name, "bytes": bytes.replace(' ', "")});
    json!({"format": 1, "description": "Trailers: good, partly unknown, and damaged.", "trailers": cases.map(case)})
}

pub fn splits() -> Outcome {
    let identity: Vec<u8> = (0..16).map(|at| u8::from(at % 5 == 0)).collect();
    Ok(json!({
        "format": 1,
        "description": "Objects and their pieces, each piece in a continuation frame of its own.",
        "objects": [
            coded("coded: the example of the manual", &[1, 2, 3, 4, 5], 3, &[0, 1, 2, 3, 255]),
            coded(
                "coded: the identity matrix, so that each repair piece is its row of coefficients",
                &identity,
                4,
                &[0, 1, 2, 3, 4, 5, 6, 7, 128, 255],
            ),
            sent("plain: an attestation", "partial:falcon-512", 280, Split::Plain, 3)?,
            sent("coded: two rounds of an attestation", "partial:falcon-512", 280, Split::Coded, 6)?,
            sent("structured: ML-DSA-44", "hybrid:ml-dsa-44", 1428, Split::Structured, 1)?,
            sent("structured: ML-DSA-65", "hybrid:ml-dsa-65", 1428, Split::Structured, 1)?,
        ],
    }))
}

/// The pieces of a co-signature or, where there is none, of an attestation, as the Sender cuts it.
fn sent(name: &str, suite: &str, mtu: usize, split: Split, messages: u32) -> Outcome {
    let ticket = Pki::uniform(suite)?.ticket;
    let kind = match ticket.keys.post_quantum {
        Some(_) => ObjectKind::CoSignature,
        None => ObjectKind::Attestation,
    };
    let frames = Traffic::send(&ticket, config(mtu, split), messages, START)?.frames;
    let trailers: Vec<_> = frames
        .iter()
        .filter_map(|(_, frame)| parts(frame).1)
        .collect();
    let mut pieces: Vec<_> = trailers
        .iter()
        .flat_map(Trailer::pieces)
        .filter(|piece| piece.object.kind == kind)
        .collect();
    pieces.sort_by_key(|piece| piece.index);
    let mut reassembler = Reassembler::default();
    let rebuilt = (1..)
        .zip(&pieces)
        .find_map(|(count, piece)| Some((count, reassembler.add(piece)?)));
    let (needed, object) = rebuilt.ok_or("too few pieces")?;
    Ok(case(name, &object, needed, pieces.into_iter()))
}

/// No Sender cuts objects as small as these, so their pieces are worked out here, by the manual's formula.
fn coded(name: &str, object: &[u8], piece_len: usize, indices: &[u8]) -> Value {
    let quotient = |dividend, divisor| {
        (0..=255)
            .find(|&it| product(it, divisor) == dividend)
            .unwrap()
    };
    let data = |&index: &u8| match object.chunks(piece_len).nth(index.into()) {
        Some(block) => block.to_vec(),
        None => {
            let mut sum = vec![0; piece_len];
            for (at, &byte) in object.iter().enumerate() {
                sum[at % piece_len] ^= quotient(byte, index ^ (at / piece_len) as u8);
            }
            sum
        }
    };
    let data: Vec<_> = indices.iter().map(data).collect();
    let header = name_of(
        ObjectKind::Attestation,
        [1, 2, 3, 4, 5, 6, 7, 8],
        object,
        Split::Coded,
        piece_len,
    );
    let pieces = indices.iter().zip(&data).map(|(&index, data)| Piece {
        object: header,
        index,
        data,
    });
    case(name, object, object.len().div_ceil(piece_len), pieces)
}

fn product(a: u8, b: u8) -> u8 {
    (0..8).rev().fold(0u8, |sum, bit| {
        (sum << 1) ^ ((sum >> 7) * 0x1d) ^ (((b >> bit) & 1) * a)
    })
}

fn case<'a>(
    name: &str,
    object: &[u8],
    needed: usize,
    pieces: impl Iterator<Item = Piece<'a>>,
) -> Value {
    let frame = |piece| {
        let mut frame = Vec::new();
        trailer::append(&mut frame, &[Entry::Piece(piece)]);
        text(frame)
    };
    json!({"name": name, "object": text(object), "needed": needed, "frames": pieces.map(frame).collect::<Value>()})
}
