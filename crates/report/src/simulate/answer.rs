//! The answer in a sentence per suite.

use postroad_sim::scenario::Level;
use postroad_sim::{Results, SuiteResult};

use super::{baseline, duration, is_post_quantum, notes, share, summary_table};
use crate::chart::colour_class;
use crate::number::{fixed, percent, short};
use crate::{Element, Page};

/// The longest of the latency budgets, that of basic safety messages.
const LATENCY_LIMIT_MS: f64 = 100.0;
/// Doing no worse than classical means nothing where classical hardly gets through either.
const LEAST_DELIVERY_TO_JUDGE: f64 = 0.25;
const RULES: &str = "“Does not fit”: over 10% of messages are never sent, delivery is more than 20 points below \
    classical's, the channel is busier than the congestion control's target, or over 5% of messages take more than \
    100 ms. “Strained”: over 1% are never sent, delivery is more than 5 points below classical's, or fewer than four in \
    five delivered messages reach the suite's protection (not counted in a mixed fleet). Without classical in the run, delivery \
    must reach 80% to fit, and 50% to be strained. These thresholds are \
    Postroad's own, not a standard's.";

/// What one suite achieved, in words.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    pub suite: String,
    /// `None` if too little got through to judge.
    pub verdict: Option<Verdict>,
    /// Continues after the suite's name.
    pub sentence: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// It fits, but has no post-quantum protection to show for it.
    Baseline,
    Fits,
    Strained,
    DoesNotFit,
}

impl Verdict {
    pub fn label(self) -> &'static str {
        match self {
            Self::Baseline => "Baseline",
            Self::Fits => "Fits",
            Self::Strained => "Strained",
            Self::DoesNotFit => "Does not fit",
        }
    }

    fn class(self) -> &'static str {
        match self {
            Self::Baseline => "plain",
            Self::Fits => "good",
            Self::Strained => "fair",
            Self::DoesNotFit => "bad",
        }
    }
}

pub fn answers(results: &Results) -> Vec<Answer> {
    results
        .results
        .iter()
        .map(|result| answer(result, results))
        .collect()
}

fn answer(result: &SuiteResult, results: &Results) -> Answer {
    let range = short(results.scenario.measure.delivery_range_m);
    let Some(delivery) = result.delivery_ratio else {
        let sentence = format!(
            "had no receiver within {range} m of a sender, so there is no delivery to report."
        );
        return Answer {
            suite: result.suite.clone(),
            verdict: None,
            sentence,
        };
    };
    let mut sentence = format!(
        "delivers {} of messages within {range} m",
        percent(delivery, 1)
    );
    if let (true, Some(protected)) = (is_post_quantum(result), result.protected_ratio) {
        let how = match result.best_protection {
            Some(Level::PqMessage) => "a post-quantum signature",
            _ => "a post-quantum certificate",
        };
        sentence += &format!(" ({} with {how})", percent(protected, 1));
    }
    let busy = percent(result.channel_busy_ratio, 1);
    sentence +=
        &match baseline(results).filter(|today| is_post_quantum(result) && today.airtime_s > 0.0) {
            Some(today) => format!(
                " and takes {} times the airtime of classical",
                fixed(result.airtime_s / today.airtime_s, 1)
            ),
            None => format!(" and keeps the channel {busy} busy"),
        };
    let faults = faults(result, delivery, results);
    let has_evidence = delivery >= LEAST_DELIVERY_TO_JUDGE && result.protected_ratio != Some(0.0);
    let verdict = match faults.first() {
        Some(&(verdict, _)) => Some(verdict),
        None if is_post_quantum(result) => has_evidence.then_some(Verdict::Fits),
        None => Some(Verdict::Baseline),
    };
    match (faults.first(), result.time_to_pq_near_ms.p95) {
        (Some((_, fault)), _) => sentence += &format!(", but {fault}"),
        (None, _) if verdict.is_none() => {
            sentence += "; too little gets through in this scenario to judge it"
        }
        (None, Some(ms)) if is_post_quantum(result) => {
            let near = short(results.scenario.measure.near_m);
            let when = if ms == 0.0 {
                "already".to_owned()
            } else {
                format!("within {}", duration(ms))
            };
            sentence += &format!("; 95% of neighbours that reach {near} m are protected {when}");
        }
        _ => {}
    }
    Answer {
        suite: result.suite.clone(),
        verdict,
        sentence: sentence + ".",
    }
}

/// What keeps a suite from fitting, the gravest first. Keep [`RULES`] in step.
fn faults(result: &SuiteResult, delivery: f64, results: &Results) -> Vec<(Verdict, String)> {
    let scenario = &results.scenario;
    let mut faults = Vec::new();
    let mut judge = |value: f64, strained: f64, unfit: f64, words: String| match value {
        _ if value > unfit => faults.push((Verdict::DoesNotFit, words)),
        _ if value > strained => faults.push((Verdict::Strained, words)),
        _ => {}
    };
    let skipped = share(result.messages_skipped, result.messages_sent);
    judge(
        skipped,
        0.01,
        0.1,
        format!(
            "congestion control drops {} of its messages",
            percent(skipped, 0)
        ),
    );
    let unsigned = share(result.messages_unsigned, result.messages_sent);
    judge(
        unsigned,
        0.01,
        0.1,
        format!(
            "signing is too slow for {} of its messages",
            percent(unsigned, 0)
        ),
    );
    if let Some(today) = baseline(results).and_then(|today| today.delivery_ratio) {
        let points = fixed((today - delivery) * 100.0, 0);
        judge(
            today - delivery,
            0.05,
            0.2,
            format!("delivery is {points} points below classical's"),
        );
    }
    if baseline(results).is_none() {
        judge(
            1.0 - delivery,
            0.2,
            0.5,
            "too many are lost (add classical to see whether the suite is the cause)".to_owned(),
        );
    }
    let target = scenario.etsi.target_busy_ratio;
    judge(
        result.channel_busy_ratio,
        target,
        target,
        format!(
            "the channel's load is above the target of {}",
            percent(target, 0)
        ),
    );
    if let Some(ms) = result.latency_ms.p95 {
        judge(
            ms,
            LATENCY_LIMIT_MS,
            LATENCY_LIMIT_MS,
            format!("one message in twenty takes over {}", duration(ms)),
        );
    }
    if let Some(protected) = result
        .protected_ratio
        .filter(|_| scenario.legacy_share == 0.0)
    {
        let unprotected = 1.0 - protected / delivery;
        judge(
            unprotected,
            0.2,
            1.0,
            format!(
                "{} of what arrives falls short of that protection",
                percent(unprotected, 0)
            ),
        );
    }
    faults.sort_by_key(|&(verdict, _)| verdict != Verdict::DoesNotFit);
    faults
}

/// What the suite's best protection is worth against someone who can break any ECDSA key.
fn worth(result: &SuiteResult) -> &'static str {
    match result.best_protection {
        None => "Unsigned frames, for comparing the radio model with its reference.",
        Some(Level::Classical) => "Today's ECDSA. A quantum attacker can forge everything.",
        Some(Level::PqCertificate) => {
            "A quantum attacker cannot invent tickets, but can forge under a real one by breaking its key before it expires."
        }
        Some(Level::PqMessage) => {
            "A quantum attacker cannot forge a message that has this protection."
        }
    }
}

pub(super) fn write(page: &mut Page, results: &Results) {
    let cards = results
        .results
        .iter()
        .zip(answers(results))
        .enumerate()
        .map(|(index, (result, answer))| {
            let badge = |verdict: Verdict| {
                Element::new("span")
                    .class(format_args!("verdict {}", verdict.class()))
                    .text(verdict.label())
            };
            let sentence = Element::new("p")
                .child(Element::new("strong").text(&answer.suite))
                .text(format_args!(" {}", answer.sentence));
            let words = Element::new("div")
                .child(sentence)
                .child(Element::new("p").class("note").text(worth(result)));
            Element::new("li")
                .class(colour_class(index))
                .child(words)
                .children(answer.verdict.map(badge))
        });
    page.section("Answer")
        .html(Element::new("ul").class("answers").children(cards));
    page.table(&summary_table(results));
    for note in notes(results) {
        page.note(note);
    }
    page.folded(
        "How the verdicts are given",
        Element::new("p").class("note").text(RULES),
    );
}
