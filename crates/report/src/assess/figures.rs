//! Chen's five figures, and the duty cycles.

use postroad_assess::{Assessment, Curve, Finding, Point};
use postroad_model::device::Operation;
use postroad_model::transmission::RADIOS;

use super::short_name;
use super::verdicts::is_signature;
use crate::{Axis, BarChart, LineChart, Series};

/// As many as have colours of their own.
const MOST_ALGORITHMS: usize = 8;
/// Who is drawn when there are more: today's algorithm, and those of the protocol.
const PREFERRED: [&str; 7] = [
    "ecdsa-p256",
    "ml-dsa-44",
    "ml-dsa-65",
    "ml-dsa-87",
    "falcon-512",
    "falcon-1024",
    "slh-dsa-shake-128s",
];

/// The signature algorithms to draw, out of those with something to show. The tables have the rest.
fn drawn(assessment: &Assessment, has_data: impl Fn(&str) -> bool) -> Vec<&Finding> {
    let signatures = assessment.results.iter().filter(is_signature);
    let mut findings: Vec<_> = signatures
        .filter(|finding| has_data(finding.candidate.name))
        .collect();
    let is_preferred = |finding: &&Finding| PREFERRED.contains(&finding.candidate.algorithm.name());
    if findings.len() > MOST_ALGORITHMS && findings.iter().any(is_preferred) {
        findings.retain(is_preferred);
    }
    findings.truncate(MOST_ALGORITHMS);
    findings
}

pub(super) fn transmission(assessment: &Assessment) -> Option<BarChart> {
    let radios = RADIOS.map(|radio| radio.name);
    let mut chart = BarChart::grouped(
        "Transmission time of a signature",
        Axis::log("Time (ms)"),
        radios,
    );
    let findings = drawn(assessment, |_| true);
    for name in findings.iter().map(|finding| finding.candidate.name) {
        chart.row(
            short_name(name),
            assessment
                .transmission
                .iter()
                .filter(|time| time.algorithm == name)
                .map(|time| time.ms),
        );
    }
    (!findings.is_empty()).then_some(chart)
}

#[derive(Clone, Copy)]
pub(super) enum Measure {
    ResponseTime,
    QueueLength,
}

/// `curves` are of one operation.
pub(super) fn queue(
    assessment: &Assessment,
    curves: &[&Curve],
    measure: Measure,
) -> Option<LineChart> {
    let work = if curves.first()?.operation == Operation::Sign {
        "signing"
    } else {
        "verifying"
    };
    let (title, axis, value): (_, _, fn(&Point) -> Option<f64>) = match measure {
        Measure::ResponseTime => ("Mean response time", "Response time (ms)", |point| {
            point.response_ms
        }),
        Measure::QueueLength => ("Mean queue length", "Packets waiting", |point| {
            point.queue_length
        }),
    };
    let mut chart = LineChart::new(
        format!("{title} for {work}"),
        Axis::linear("Arrivals a second"),
        Axis::log(axis),
    );
    let findings = drawn(assessment, |name| {
        curves.iter().any(|curve| curve.algorithm == name)
    });
    for (colour, finding) in findings.iter().enumerate() {
        for curve in curves
            .iter()
            .filter(|curve| curve.algorithm == finding.candidate.name)
        {
            let is_chens = curve.model == Curve::CHENS_MODEL;
            let mut name = if is_chens {
                curve.algorithm.to_owned()
            } else {
                format!("{} {}", curve.algorithm, curve.model)
            };
            if curve.points.iter().any(|point| point.overload) {
                let capacity = curve.service_per_s * f64::from(curve.cores);
                name += &format!(" (overload from {})", crate::number::short(capacity));
            }
            let points = curve
                .points
                .iter()
                .map(|point| (point.arrivals_per_s, value(point).unwrap_or(f64::NAN)));
            let series = Series::new(name, points).colour(colour);
            chart.series(if is_chens { series } else { series.dashed() });
        }
    }
    Some(chart)
}

pub(super) fn duty_cycles(assessment: &Assessment) -> Option<BarChart> {
    const MODES: [&str; 4] = ["classical", "partial", "hybrid", "pure"];
    let limit = assessment.requirements.traffic.duty_cycle_percent / 100.0;
    let axis = Axis::percent("Share of the time on air").reference(limit, "limit");
    let mut chart = BarChart::grouped("One vehicle's duty cycle", axis, MODES);
    let findings = drawn(assessment, |_| true);
    for finding in &findings {
        let load = |wanted| {
            finding
                .with_splitting
                .modes
                .iter()
                .find(|mode| mode.mode == wanted)?
                .load
        };
        chart.row(
            short_name(finding.candidate.name),
            MODES.map(|mode| load(mode).map_or(f64::NAN, |load| load.duty_cycle)),
        );
    }
    (!findings.is_empty()).then_some(chart)
}
