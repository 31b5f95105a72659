//! What `plan` shows: the answer first, and then all that it rests on.

mod answer;
mod assumptions;
mod candidates;
mod timeline;

use postroad_files::{FileError, OutputSet};
use postroad_plan::{Basis, Candidate, Plan};
use postroad_sim::results::Verdict;
use postroad_sim::scenario_file;
use postroad_station::Suite;

use crate::number::{counted, short};
use crate::{Element, Page};

pub use answer::Answer;
pub use assumptions::table as assumptions_table;
pub use candidates::table as candidates_table;

/// The name of the file that repeats a plan.
const SETTINGS_FILE: &str = "plan.toml";

/// Adds the report, its data, its settings and its scenarios. Returns the text of `results.json`.
pub fn add_files(plan: &Plan, files: &mut OutputSet) -> Result<String, FileError> {
    let folder = files.folder().to_owned();
    let unwritable = |error| FileError::new(&folder, error);
    files.add(SETTINGS_FILE, plan.settings.to_toml().map_err(unwritable)?)?;
    for road in &plan.roads {
        let scenario = scenario_file::to_toml(&road.scenario).map_err(unwritable)?;
        files.add(format!("{}.toml", road.baseline.density), scenario)?;
    }
    crate::folder::add_report(
        files,
        page(plan),
        candidates::in_full(plan),
        plan,
        plan.format,
    )
}

fn page(plan: &Plan) -> String {
    let mut page = Page::new("Which suite, at what cost, and by when", describe(plan));
    page.style(include_str!("plan/plan.css"));
    write_answer(&mut page, plan);
    candidates::write(&mut page, plan);
    timeline::write(&mut page, plan);
    if !plan.steps.is_empty() {
        let steps = plan
            .steps
            .iter()
            .map(|step| format!("# {}\n{}", step.purpose, step.command));
        page.section("Carrying it out")
            .paragraph("These commands rehearse the migration on a pilot PKI, in an empty folder.")
            .code(Vec::from_iter(steps).join("\n"));
    }
    assumptions::write(&mut page, plan);
    page.finish()
}

fn write_answer(page: &mut Page, plan: &Plan) {
    let answer = Answer::of(plan);
    let chosen = candidate(plan, plan.recommendation.suite);
    let tone = match (plan.recommendation.basis, chosen.and_then(|it| it.verdict)) {
        (Basis::NothingFits, _) => "bad",
        (Basis::Stopgap, _) | (_, Some(Verdict::Strained)) => "fair",
        _ => "good",
    };
    let reasons = answer.reasons.iter().map(|it| Element::new("p").text(it));
    let headline = Element::new("p").class("headline").text(&answer.headline);
    page.section("Recommendation").html(
        Element::new("div")
            .class(format_args!("recommendation {tone}"))
            .child(headline)
            .children(reasons),
    );
    for (heading, sentences) in answer.lists() {
        page.subheading(heading).list(sentences);
    }
    for note in &answer.notes {
        page.note(note);
    }
}

fn candidate(plan: &Plan, suite: Option<Suite>) -> Option<&Candidate> {
    plan.results.iter().find(|it| Some(it.suite) == suite)
}

/// What was planned for, in one line.
pub fn describe(plan: &Plan) -> String {
    let situation = &plan.situation;
    format!(
        "{} on {}, {}; tickets of {}; processor {}",
        assumptions::region(situation.region),
        situation.radio,
        assumptions::traffic(situation),
        span(situation.ticket_lifetime_s),
        assumptions::device(plan),
    )
}

/// A length of time in its largest unit.
fn span(seconds: u64) -> String {
    let units = [
        (31_556_952, "year"),
        (86_400, "day"),
        (3600, "hour"),
        (60, "minute"),
    ];
    let (size, unit) = units
        .into_iter()
        .find(|(size, _)| seconds >= *size)
        .unwrap_or((1, "second"));
    counted(short(seconds as f64 / size as f64), unit)
}
