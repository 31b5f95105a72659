//! Whole captures, through the code of `postroad verify` and `postroad migrate`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use postroad_audit::migrate::{Progress, Request};
use postroad_audit::verify::{ClockOffset, Corrected, Options, Verifier};
use postroad_capture::{Body, Frame, Merged, MergedItem, NetworkHeader};
use postroad_pki::files::load_trust;
use postroad_report::audit as report;
use postroad_station::signing::hashed_id8;
use postroad_wire::{Certificate, HashedId8, Ieee1609Dot2Data, Signer, Time64, position};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::receiver::refused_items;
use crate::settings::{self, Keyword, TrustSources};
use crate::verdict::Verdict;
use crate::{Failure, error, interruptibly, seconds, warn};

/// The final verdict on each message in the files, or else in the frames.
#[pyfunction]
pub fn verify(
    py: Python<'_>,
    files: Vec<PathBuf>,
    frames: Vec<Vec<u8>>,
    trust: TrustSources,
    keywords: &Bound<'_, PyDict>,
) -> PyResult<Vec<Verdict>> {
    let (trust_files, encoded) = trust;
    let (options, offset) = verify_options(keywords)?;
    let mut warnings = Vec::new();
    let verdicts = interruptibly(py, |cancel| {
        let mut trust = load_trust(&trust_files)?;
        warnings.extend(trust.warnings.iter().map(ToString::to_string));
        let findings = trust.store.add_all(encoded.iter().map(Vec::as_slice));
        warnings.extend(refused_items(findings.into_iter().map(|it| it.result)));

        let mut verifier = Verifier::new(trust.store, &options)?;
        verifier.keep_content();
        let no_file: Arc<Path> = Path::new("").into();
        let in_memory = (1..).zip(&frames);
        let in_memory = in_memory.flat_map(|(number, bytes)| Frame::from_stored(number, bytes));
        let in_memory = in_memory.map(|frame| MergedItem::Frame(no_file.clone(), frame));
        let mut in_files = Corrected::new(Merged::new(&files), offset, false);
        let mut verdicts = Vec::new();
        let mut take = |verifier: &mut Verifier| {
            verdicts.extend(std::iter::from_fn(|| verifier.poll()).map(Verdict::of_record));
        };
        let items = in_files.by_ref().chain(in_memory);
        for_each_frame(items, cancel, &mut warnings, |file, frame| {
            verifier.feed(&file, &frame);
            take(&mut verifier);
        })?;
        verifier.finish();
        take(&mut verifier);

        let mut summary = verifier.summary().clone();
        summary.clock_offset_us = in_files.offset_us();
        warnings.extend(report::clock_advice(&summary));
        warnings.extend(report::unread(in_files.unread()));
        Ok(verdicts)
    });
    warn(py, warnings)?;
    verdicts
}

fn verify_options(keywords: &Bound<'_, PyDict>) -> PyResult<(Options, Option<ClockOffset>)> {
    let mut options = Options::default();
    let mut offset = None;
    for keyword in Keyword::all(keywords) {
        match keyword.name() {
            "require" => options.require = keyword.named()?,
            "at" => options.at = Some(Time64::from_unix_micros(keyword.get()?)),
            "clock_offset_s" => offset = Some(keyword.named()?),
            "clock_bound_ms" => options.clock_bound = Some(keyword.duration()?),
            "strict" => options.strict = keyword.get()?,
            "omitted_data" => options.omitted_data = Some(keyword.get()?),
            "backend" => options.backend = keyword.named()?,
            "threads" => options.threads = keyword.threads()?,
            _ => return Err(keyword.unknown()),
        }
    }
    if options.at.is_some() && offset.is_some() {
        return Err(error("give either at or clock_offset_s"));
    }
    options.has_fitted_times = matches!(offset, Some(ClockOffset::Auto));
    Ok((options, offset))
}

/// One frame of a capture. Nothing in it has been verified.
#[derive(Default, IntoPyObject)]
pub struct Row {
    file: String,
    frame: u64,
    time: Option<f64>,
    source: Option<String>,
    network: Option<&'static str>,
    kind: &'static str,
    length: usize,
    psid: Option<u32>,
    signer: Option<String>,
    generation_time: Option<f64>,
    latitude: Option<f64>,
    longitude: Option<f64>,
    data: Option<Vec<u8>>,
}

#[pyfunction]
pub fn read_capture(py: Python<'_>, files: Vec<PathBuf>) -> PyResult<Vec<Row>> {
    let mut warnings = Vec::new();
    let rows = interruptibly(py, |cancel| {
        let mut merged = Merged::new(&files);
        let mut rows = Vec::new();
        for_each_frame(&mut merged, cancel, &mut warnings, |file, frame| {
            rows.push(Row::of(&file, frame));
        })?;
        warnings.extend(report::unread(merged.unread()));
        Ok(rows)
    });
    warn(py, warnings)?;
    rows
}

impl Row {
    fn of(file: &Path, frame: Frame) -> Self {
        let (kind, data) = match frame.body {
            Body::Secured(bytes) => ("secured", Some(bytes)),
            Body::Continuation(bytes) => ("continuation", Some(bytes)),
            Body::Unsecured(bytes) => ("unsecured", Some(bytes)),
            Body::Certificate(bytes) => ("certificate", Some(bytes)),
            Body::Attestation(bytes) => ("attestation", Some(bytes)),
            Body::Batch(bytes) => ("batch", Some(bytes)),
            Body::Malformed(_) => ("malformed", None),
            Body::Fragment | Body::Other(_) => ("other", None),
        };
        let claims = match (kind, &data) {
            ("secured", Some(bytes)) => Self::claims_of(bytes),
            _ => None,
        };
        let address = |bytes: [u8; 6]| bytes.map(|byte| format!("{byte:02x}")).join(":");
        Self {
            file: file.display().to_string(),
            frame: frame.number,
            time: frame.stamp_us.map(|stamp_us| stamp_us as f64 / 1e6),
            source: frame.source.map(address),
            network: frame.network.map(|header| match header {
                NetworkHeader::GeoNetworking { .. } => "geonetworking",
                NetworkHeader::Wsmp { .. } => "wsmp",
            }),
            kind,
            length: frame.len,
            data,
            ..claims.unwrap_or_default()
        }
    }

    /// What a signed message says of itself.
    fn claims_of(bytes: &[u8]) -> Option<Self> {
        let (message, _trailer) = Ieee1609Dot2Data::decode(bytes).ok()?;
        let signed = message.signed()?;
        let header = &signed.header;
        let in_body = || position::in_body(header.psid, signed.payload.unsecured_data()?);
        let location = header.generation_location.map(|it| it.location);
        let location = location.filter(|it| it.is_known()).or_else(in_body);
        Some(Self {
            psid: Some(header.psid.0),
            signer: signer_id(&signed.signer).map(|id| id.to_string()),
            generation_time: header.generation_time.map(seconds),
            latitude: location.map(|it| it.latitude_degrees()),
            longitude: location.map(|it| it.longitude_degrees()),
            ..Self::default()
        })
    }
}

fn signer_id(signer: &Signer<'_>) -> Option<HashedId8> {
    match signer {
        Signer::Digest(id) => Some(*id),
        Signer::Certificates(chain) => Some(hashed_id8(&Certificate::decode(chain.first()).ok()?)),
        Signer::SelfSigned => None,
    }
}

/// Stops at an unreadable file, since a table that lacks it would look whole.
fn for_each_frame(
    items: impl Iterator<Item = MergedItem>,
    cancel: &AtomicBool,
    warnings: &mut Vec<String>,
    mut take: impl FnMut(Arc<Path>, Frame),
) -> Result<(), Failure> {
    for item in items.take_while(|_| !cancel.load(Ordering::Relaxed)) {
        match item {
            MergedItem::Frame(file, frame) => take(file, frame),
            MergedItem::Warning(warning) => warnings.push(warning.to_string()),
            MergedItem::Failure(failure) => return Err(failure.into()),
        }
    }
    Ok(())
}

/// Gives the text of `results.json`.
#[pyfunction]
pub fn migrate(
    py: Python<'_>,
    captures: Vec<PathBuf>,
    suites: Vec<String>,
    out: PathBuf,
    radio: Option<&str>,
    options: &Bound<'_, PyDict>,
) -> PyResult<String> {
    let suites = suites.iter().map(|name| name.parse());
    let suites = suites.collect::<Result<Vec<_>, _>>().map_err(error)?;
    let mut request = Request::new(&captures, &suites, postroad_host::now()).map_err(error)?;
    request.radio = radio.map(str::parse).transpose().map_err(error)?;
    request.sender = settings::sender_config(options)?;
    let is_given = |name| Keyword::all(options).any(|keyword| keyword.name() == name);
    request.mtu = is_given("mtu").then_some(request.sender.mtu);
    request.key_margin = is_given("key_margin_ms").then_some(request.sender.key_margin);
    let mut warnings = Vec::new();
    let document = interruptibly(py, |cancel| {
        let note = |progress| {
            if let Progress::Warning(warning) = progress {
                warnings.push(warning);
            }
        };
        Ok(postroad_report::migrate::run_into(&out, &request, cancel, note)?.1)
    });
    warn(py, warnings)?;
    document
}
