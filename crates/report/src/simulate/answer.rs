//! The answer in a few sentences per suite.

use postroad_sim::results::{Enforced, Fault, FaultKind, MixedFleet, Verdict};
use postroad_sim::scenario::Protection;
use postroad_sim::{Results, SuiteResult};

use super::{
    CAVEATS_HEADING, baseline, caveats, clock_lags, duration, has_delayed_keys, is_post_quantum,
    notes, or_gap, summary_table,
};
use crate::chart::{colour_class, suite_colour};
use crate::number::{counted, fixed, percent, short};
use crate::{Element, Page};

const RULES: &str = "Each suite is also run with upgraded receivers that require its protection, and compared with \
    classical under no policy. “Does not fit”: it delivers in time over 20% fewer messages than classical, between \
    upgraded vehicles or from them to legacy ones; over 10% of the messages that classical sends are never sent; the \
    channel is busier than the congestion control's target; or the scenario requires more than the suite gives. \
    “Strained”: over 5% fewer are delivered in time, or over 1% are never sent. There is no verdict where classical \
    delivers under a quarter of what it sends to receivers in radio range. These thresholds are Postroad's own, not a \
    standard's.";

/// What one suite achieved, in words.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    pub suite: String,
    pub verdict: Option<Verdict>,
    /// Continues after the suite's name. More sentences may follow the first.
    pub sentence: String,
}

pub fn answers(results: &Results) -> Vec<Answer> {
    let answer = |result: &SuiteResult| {
        let mut sentences = vec![headline(result, results)];
        sentences.extend(on_late_keys(result, results));
        if let Some(fleet) = result
            .enforced
            .as_ref()
            .and_then(|it| it.mixed_fleet.as_ref())
            && is_post_quantum(result)
        {
            sentences.extend(on_legacy_vehicles(fleet));
        }
        sentences.extend(on_forgers(result));
        sentences.extend(clock_lags::conclusion(result, results));
        sentences.extend(on_capacity(result, results));
        if !result.settled {
            sentences.push("The run had not settled, so these figures are provisional".into());
        }
        Answer {
            suite: result.suite.clone(),
            verdict: result.verdict,
            sentence: sentences.join(". ") + ".",
        }
    };
    results.results.iter().map(answer).collect()
}

fn headline(result: &SuiteResult, results: &Results) -> String {
    let measure = &results.scenario.measure;
    let range = short(measure.delivery_range_m);
    let Some(delivery) = result.delivery_ratio else {
        return format!(
            "had no receiver within {range} m of a sender, so there is no delivery to report"
        );
    };
    let busy = percent(result.channel_busy_ratio, 1);
    let mut sentence = match &result.enforced {
        Some(enforced) if is_post_quantum(result) => {
            match protected_delivery(result, enforced, results) {
                Some(words) => words,
                None => format!("protects nothing: no two upgraded vehicles came within {range} m"),
            }
        }
        Some(enforced) => format!(
            "delivers {} of messages within {range} m and {}, and keeps the channel {busy} busy",
            percent(or_gap(enforced.in_time_ratio), 1),
            duration(measure.latency_budget_ms),
        ),
        None => format!(
            "delivers {} of messages within {range} m and keeps the channel {busy} busy",
            percent(delivery, 1)
        ),
    };
    let has_pairs = result
        .enforced
        .as_ref()
        .is_some_and(|it| it.judged().in_time_ratio.is_some());
    match (result.verdict, result.faults.first()) {
        (None, _) if has_pairs => {
            sentence += "; even under classical too little gets through here to judge it";
        }
        (_, Some(fault)) => sentence += &format!(", but {}", describe(fault, results)),
        (Some(Verdict::Fits), None) => sentence.extend(time_to_protection(result, results)),
        _ => {}
    }
    sentence
}

fn protected_delivery(
    result: &SuiteResult,
    enforced: &Enforced,
    results: &Results,
) -> Option<String> {
    let measure = &results.scenario.measure;
    let pairs = enforced.judged();
    let protection = match result.best_protection {
        _ if has_delayed_keys(result) => "a delayed key",
        Some(Protection::PqMessage) => "a post-quantum signature",
        _ => "a post-quantum certificate",
    };
    let (messages, airtime_ratio) = match &enforced.mixed_fleet {
        Some(fleet) => (
            "messages between upgraded vehicles",
            fleet.upgraded_airtime_ratio,
        ),
        None => ("messages", result.airtime_ratio),
    };
    let mut words = format!(
        "delivers {} of {messages} within {} m and {} to receivers that require {protection} (classical: {})",
        percent(pairs.in_time_ratio?, 1),
        short(measure.delivery_range_m),
        duration(measure.latency_budget_ms),
        percent(or_gap(pairs.baseline_in_time_ratio), 1),
    );
    if let Some(ratio) = airtime_ratio {
        words += &format!(
            ", at {} times the airtime for each one sent",
            fixed(ratio, 2)
        );
    }
    Some(words)
}

fn describe(fault: &Fault, results: &Results) -> String {
    let share = percent(fault.share, 0);
    match fault.kind {
        FaultKind::Policy => {
            "this scenario's receivers require more than it gives, and then accept none".into()
        }
        FaultKind::CongestionControl => format!("congestion control drops {share} of its messages"),
        FaultKind::SlowSigning => format!("signing is too slow for {share} of its messages"),
        FaultKind::Delivery => format!(
            "that is {} fewer than classical delivers",
            percent(fault.share, 1)
        ),
        FaultKind::LegacyDelivery => {
            format!("legacy vehicles get {share} fewer of its messages than under classical")
        }
        FaultKind::ChannelLoad => format!(
            "the channel's load of {share} is above the target of {}",
            percent(results.scenario.etsi.target_busy_ratio, 0)
        ),
    }
}

fn time_to_protection(result: &SuiteResult, results: &Results) -> Option<String> {
    let when = match result.time_to_pq_near_ms.p95? {
        0.0 => "already".to_owned(),
        ms => format!("within {}", duration(ms)),
    };
    let near = short(results.scenario.measure.near_m);
    Some(format!(
        "; 95% of upgraded neighbours that reach {near} m are protected {when}"
    ))
}

/// The verdict counts a late message as lost. With delayed keys, most are only late.
fn on_late_keys(result: &SuiteResult, results: &Results) -> Option<String> {
    if !has_delayed_keys(result) {
        return None;
    }
    let enforced = result.enforced.as_ref()?;
    let pairs = enforced.judged();
    let latency = enforced.latency_ms;
    let delivered = pairs.delivery_ratio?;
    let median_ms = latency.p50?;
    let p95_ms = latency.p95?;
    let mut sentence = format!(
        "Receivers that wait for the key get {}, half of them within {} and 95% within {}",
        percent(delivered, 1),
        duration(median_ms),
        duration(p95_ms),
    );
    let is_late = |fault: &Fault| fault.kind == FaultKind::Delivery;
    let usual = pairs.baseline_in_time_ratio?;
    if result.faults.iter().all(is_late) && !result.faults.is_empty() && delivered >= 0.95 * usual {
        sentence += &format!(
            ". So it is the budget of {} that this suite misses, and the channel has room for it",
            duration(results.scenario.measure.latency_budget_ms)
        );
    }
    Some(sentence)
}

fn on_legacy_vehicles(fleet: &MixedFleet) -> Vec<String> {
    let mut sentences = Vec::new();
    if let Some(share) = fleet.shut_out_ratio {
        sentences.push(format!(
            "A cut-over shuts out the {}, whose messages are {} of those that upgraded vehicles should get",
            counted(fleet.legacy_vehicles, "legacy vehicle"),
            percent(share, 0)
        ));
    }
    let heard = fleet.upgraded_to_legacy;
    if let Some((ratio, usual)) = heard.in_time_ratio.zip(heard.baseline_in_time_ratio) {
        sentences.push(format!(
            "Legacy vehicles get {} of upgraded vehicles' messages in time (classical: {})",
            percent(ratio, 1),
            percent(usual, 1)
        ));
    }
    sentences
}

/// Under the policy that the verdict is about.
fn on_forgers(result: &SuiteResult) -> Option<String> {
    let policies = &result.forgery.as_ref()?.policies;
    let policy = policies
        .iter()
        .find(|it| Some(it.require) == result.best_protection)?;
    let count = |number: u64| fixed(number as f64, 0);
    let receivers = match is_post_quantum(result) {
        true => "Receivers that require its protection",
        false => "Upgraded receivers",
    };
    let mut sentence = format!(
        "{receivers} accept {} of {} forgeries under invented tickets",
        count(policy.minted_accepted),
        count(policy.minted_heard),
    );
    if policy.stolen_heard > 0 {
        sentence += &format!(
            ", and {} of {} under broken real ones",
            count(policy.stolen_accepted),
            count(policy.stolen_heard),
        );
    }
    if policy.accepted_by_legacy > 0 {
        sentence += &format!(
            "; legacy vehicles accept {}",
            count(policy.accepted_by_legacy)
        );
    }
    Some(sentence)
}

fn on_capacity(result: &SuiteResult, results: &Results) -> Option<String> {
    let capacity = result.capacity.as_ref()?;
    let vehicles = counted(capacity.vehicles, "vehicle");
    let mut sentence = match capacity.vehicles {
        0 => "It meets the capacity goal with no number of vehicles tried".to_owned(),
        _ if capacity.limited_by.is_empty() => {
            format!("It meets the capacity goal with {vehicles}, where the search ended")
        }
        _ => format!("It meets the capacity goal with up to {vehicles}"),
    };
    if let Some(today) = baseline(results).and_then(|today| today.capacity.as_ref())
        && is_post_quantum(result)
    {
        let bound = if today.limited_by.is_empty() {
            "at least "
        } else {
            ""
        };
        sentence += &format!(" (classical: {bound}{})", today.vehicles);
    }
    if capacity.trials.iter().any(|trial| !trial.settled) {
        sentence += ", though some trials had not settled";
    }
    Some(sentence)
}

/// What the suite's best protection is worth against someone who can break any ECDSA key.
fn worth(result: &SuiteResult) -> &'static str {
    match result.best_protection {
        None => "Unsigned frames, for comparing the radio model with its reference.",
        Some(Protection::Classical) => "Today's ECDSA. A quantum attacker can forge everything.",
        Some(Protection::PqCertificate) => {
            "Where this is required, a quantum attacker cannot invent tickets, but can forge under a real one by breaking its key before it expires."
        }
        _ if has_delayed_keys(result) => {
            "Where this is required, a quantum attacker cannot forge a message, as long as clocks keep within their bound. Until its key comes, a message is as safe as under a partial suite."
        }
        Some(Protection::PqMessage) => {
            "Where this is required, a quantum attacker cannot forge a message. Other receivers still accept ECDSA forgeries if they trust an ECDSA authority."
        }
    }
}

fn badge(verdict: Verdict) -> Element {
    let class = match verdict {
        Verdict::Baseline => "plain",
        Verdict::Fits => "good",
        Verdict::Strained => "fair",
        Verdict::DoesNotFit => "bad",
    };
    Element::new("span")
        .class(format_args!("verdict {class}"))
        .text(verdict.label())
}

pub(super) fn write(page: &mut Page, results: &Results) {
    let card = |(result, answer): (&SuiteResult, Answer)| {
        let sentence = Element::new("p")
            .child(Element::new("strong").text(&answer.suite))
            .text(format_args!(" {}", answer.sentence));
        let words = Element::new("div")
            .child(sentence)
            .child(Element::new("p").class("note").text(worth(result)));
        Element::new("li")
            .class(colour_class(suite_colour(&result.suite)))
            .child(words)
            .children(answer.verdict.map(badge))
    };
    let cards = results.results.iter().zip(answers(results)).map(card);
    page.section("Answer")
        .html(Element::new("ul").class("answers").children(cards));
    page.table(&summary_table(results));
    for note in notes(results) {
        page.note(note);
    }
    let caveats = caveats(results);
    if !caveats.is_empty() {
        page.subheading(CAVEATS_HEADING).list(caveats);
    }
    page.folded(
        "How the verdicts are given",
        Element::new("p").class("note").text(RULES),
    );
}
