//! The zip file of a download: `I.info`, and a file `I_J` for each ticket, with both numbers in hex.

use std::io::{Cursor, Read, Write};

use postroad_pki::enrolment::scms::FileName;
use postroad_wire::scms::{DownloadInfo, Pdu};
use postroad_wire::{Time64, encode_unsecured};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

/// A ticket with an SLH-DSA attestation has 9 KB.
const MAX_FILE_LEN: u64 = 16 << 10;

/// Nothing is compressed, since most of it is encrypted.
pub fn zip(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Vec<u8> {
    let write = || {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, bytes) in files {
            archive.start_file(name, SimpleFileOptions::default())?;
            archive.write_all(&bytes)?;
        }
        archive.finish()
    };
    write()
        .expect("the names differ, and memory takes every write")
        .into_inner()
}

pub(crate) fn pack(name: FileName, answers: Vec<(u8, Vec<u8>)>, now: Time64) -> Vec<u8> {
    let info = Pdu::DownloadInfo(DownloadInfo {
        generated: now.to_time32(),
        period: name.period,
        request_hash: name.request,
        next_download: now.to_time32(),
        activation_tree: None,
    });
    let info = (
        format!("{:X}.info", name.period),
        encode_unsecured(&info.encode()),
    );
    let file = |(index, answer)| (format!("{:X}_{index:X}", name.period), answer);
    zip([info].into_iter().chain(answers.into_iter().map(file)))
}

/// The answers for one period, by their index. `None` if the bytes are no such archive.
pub fn unpack(archive: &[u8], period: u16) -> Option<Vec<(u8, Vec<u8>)>> {
    let mut archive = ZipArchive::new(Cursor::new(archive)).ok()?;
    let mut answers = Vec::new();
    for index in 0..=u8::MAX {
        let name = format!("{period:X}_{index:X}");
        if archive.index_for_name(&name).is_some() {
            let mut answer = Vec::new();
            let mut file = archive.by_name(&name).ok()?.take(MAX_FILE_LEN);
            file.read_to_end(&mut answer).ok()?;
            answers.push((index, answer));
        }
    }
    Some(answers)
}
