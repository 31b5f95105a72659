//! The recommendation in sentences, for a reader with two minutes.

use postroad_assess::Status;
use postroad_plan::{Alternative, Basis, Candidate, Change, Density, Plan, Region};
use postroad_sim::results::Verdict;
use postroad_station::{Mode, Protection};

use super::{candidate, span};
use crate::number::{counted, fixed, percent, short};

#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Answer {
    pub headline: String,
    pub reasons: Vec<String>,
    costs: Vec<String>,
    gaps: Vec<String>,
    changes: Vec<String>,
    pub notes: Vec<String>,
}

impl Answer {
    pub fn of(plan: &Plan) -> Self {
        let recommendation = &plan.recommendation;
        let mut answer = Self {
            changes: recommendation
                .alternatives
                .iter()
                .map(|it| change(it, plan))
                .collect(),
            notes: plan.notes.clone(),
            ..Self::default()
        };
        let unjudged = plan.roads.iter().map(|road| road.baseline.density);
        for density in unjudged.filter(|it| {
            plan.results
                .iter()
                .any(|candidate| candidate.on(*it).is_some_and(|road| road.verdict.is_none()))
        }) {
            answer.notes.push(format!(
                "On the {density} road even today's messages hardly get through, so it counts only against suites that clearly do not fit."
            ));
        }
        if answer.changes.is_empty() {
            answer.changes.push("No single constraint would.".into());
        }
        let Some(chosen) = candidate(plan, recommendation.suite) else {
            answer.headline = "Nothing fits.".into();
            answer.reasons.push(format!(
                "None of the {} candidates both keeps to the constraints and fits all three roads within {} ms. The table says why for each.",
                plan.results.len(),
                short(plan.settings.constraints.latency_budget_ms),
            ));
            return answer;
        };
        let suite = chosen.suite;
        let year = plan.timeline.earliest_cut_over_year;
        answer.headline = match recommendation.basis {
            Basis::Stopgap => format!(
                "Nothing that protects every message fits. Adopt {suite} as a stopgap; receivers can require it from {year}."
            ),
            _ => format!("Adopt {suite}. Receivers can require it from {year}."),
        };
        answer.reasons = vec![what(chosen), why(chosen, plan), when(plan)];
        answer.costs = costs(chosen, plan);
        answer.gaps = gaps(chosen, plan);
        if let Some(road) = chosen.roads.iter().find(|road| !road.settled) {
            answer.notes.push(format!(
                "Congestion control had not settled on the {0} road, so those figures are provisional. Run {0}.toml with a longer --warm-up.",
                road.density
            ));
        }
        answer
    }

    /// Those that have something to say, each with its heading.
    pub fn lists(&self) -> impl Iterator<Item = (&'static str, &[String])> {
        let lists = [
            ("What it costs", &self.costs[..]),
            ("What it does not protect", &self.gaps),
            ("What would change the answer", &self.changes),
        ];
        lists
            .into_iter()
            .filter(|(_, sentences)| !sentences.is_empty())
    }
}

/// For a reader to whom the suite's name says nothing.
fn what(chosen: &Candidate) -> String {
    let addition = match chosen.suite.mode() {
        Mode::Tesla => ", and each message gets a short tag whose key follows a moment later",
        Mode::Hybrid => ", and the vehicle adds one to each message",
        _ => "",
    };
    format!(
        "Today's messages stay as they are. The authority vouches for each vehicle with a post-quantum signature{addition}."
    )
}

fn why(chosen: &Candidate, plan: &Plan) -> String {
    let threat = format!(
        "Tickets (a vehicle's pseudonym certificates) last {}, and an attacker is assumed to break one's key in {}",
        span(plan.situation.ticket_lifetime_s),
        span(plan.settings.constraints.break_time.value.0.as_secs()),
    );
    let among = match chosen.verdict {
        Some(Verdict::Fits) => "fit all three roads",
        _ => "at most strain a road (none fits all three)",
    };
    match plan.recommendation.basis {
        Basis::TicketsExpireFirst => format!(
            "{threat}, so it is enough that nobody can invent tickets. Of the allowed suites that {among}, this one takes the least airtime."
        ),
        Basis::ProtectsMessages => format!(
            "{threat}, so each message needs protection of its own. Of the allowed suites that give that and {among}, this one takes the least airtime."
        ),
        _ => format!(
            "{threat}, so each message needs protection of its own. Every suite that gives that is ruled out or does not fit. \
             This one only stops invented tickets; of the allowed suites that {among}, it takes the least airtime."
        ),
    }
}

fn when(plan: &Plan) -> String {
    let fleet = &plan.settings.fleet;
    let timeline = &plan.timeline;
    let cut_over = timeline.earliest_cut_over_year;
    // A deadline falls at the end of its year, and a cut-over at the start of one.
    let missed = timeline
        .deadlines
        .iter()
        .filter(|it| it.year + 1 < cut_over);
    let mut missed = Vec::from_iter(missed.map(|it| it.year.to_string()));
    missed.dedup();
    let deadlines = match missed.is_empty() {
        true => String::new(),
        false => format!(
            " It misses the published deadlines for {}.",
            missed.join(" and ")
        ),
    };
    format!(
        "If upgrades start in {}, then {cut_over} is the first year in which a cut-over (refusing messages that lack the protection) \
         shuts out no more than the tolerated {} of the fleet.{deadlines} That follows from assumptions about the fleet, and is no forecast.",
        fleet.start_year,
        short_percent(fleet.tolerated_loss),
    )
}

fn costs(chosen: &Candidate, plan: &Plan) -> Vec<String> {
    let mut costs = Vec::new();
    if let Some(ratio) = chosen.airtime_ratio() {
        let captured = chosen
            .capture_airtime_ratio
            .map(|it| format!(", and {} times on the captures", fixed(it, 2)));
        costs.push(format!(
            "Each message takes {} times today's airtime on the usual road{}.",
            fixed(ratio, 2),
            captured.unwrap_or_default()
        ));
    }
    let in_time = |density| {
        let road = chosen.on(density)?;
        let own = road.in_time_ratio?;
        let today = road.baseline_in_time_ratio?;
        Some(format!(
            "{} on the {density} road (today {})",
            percent(own, 1),
            percent(today, 1)
        ))
    };
    let shares = Vec::from_iter(
        [Density::Usual, Density::Jammed]
            .into_iter()
            .filter_map(in_time),
    );
    if !shares.is_empty() {
        costs.push(format!(
            "Messages that reach a neighbour with their protection within {} ms: {}.",
            short(plan.settings.constraints.latency_budget_ms),
            shares.join(", and ")
        ));
    }
    let strained = chosen
        .roads
        .iter()
        .filter(|it| it.verdict == Some(Verdict::Strained));
    let strained = Vec::from_iter(strained.map(|it| format!("the {} road", it.density)));
    if !strained.is_empty() {
        costs.push(format!(
            "It strains {}: vehicles there get noticeably fewer messages in time than today.",
            strained.join(" and ")
        ));
    }
    let at_cut_over = plan.timeline.at_cut_over();
    if at_cut_over.shut_out > 0.0 {
        costs.push(format!(
            "The cut-over shuts out {} of the fleet, or {} vehicles: upgraded ones no longer accept their messages.",
            percent(at_cut_over.shut_out, 1),
            fixed(at_cut_over.shut_out * at_cut_over.vehicles, 0)
        ));
    }
    costs.extend(needs(chosen, plan));
    costs
}

/// What it asks of vehicles and of the PKI.
fn needs(chosen: &Candidate, plan: &Plan) -> Vec<String> {
    let mode = chosen.suite.mode();
    let clock_bound_ms = plan.roads[0].scenario.security.clock_bound_ms;
    let is_untimed = chosen
        .processor
        .iter()
        .any(|check| check.status == Status::Unknown);
    let needs = [
        (mode == Mode::Tesla, format!("Vehicles' clocks must agree within {} ms.", short(clock_bound_ms))),
        (
            mode == Mode::Tesla && plan.situation.ticket_lifetime() > postroad_plan::LONGEST_KEYED_TICKET,
            "Tickets must be shortened, as delayed keys last 100 days at most.".into(),
        ),
        (chosen.suite.is_batched(), "Vehicles must be online often enough to fetch the PKI's batch list.".into()),
        (mode == Mode::Hybrid, "Every vehicle makes a post-quantum signature for each message.".into()),
        (
            is_untimed,
            "The processor's profile has no time for that, so it is not known whether the unit can.".into(),
        ),
        (
            mode != Mode::Partial && plan.situation.region == Region::Us,
            "The US credential system's butterfly keys cannot give such tickets without linking them, so each needs a request of its own, as in Europe.".into(),
        ),
    ];
    needs
        .into_iter()
        .filter_map(|(applies, words)| applies.then_some(words))
        .collect()
}

fn gaps(chosen: &Candidate, plan: &Plan) -> Vec<String> {
    let timeline = &plan.timeline;
    let exposed = timeline.exposure.iter().map(|it| match it.years {
        0 => format!("none if it comes in {}", it.quantum_year),
        years => format!(
            "{} if it comes in {}",
            counted(years, "year"),
            it.quantum_year
        ),
    });
    let mut before = format!(
        "Anything before the cut-over in {}, since receivers accept ECDSA alone until then.",
        timeline.earliest_cut_over_year
    );
    if !timeline.exposure.is_empty() {
        before += &format!(
            " Time of exposure to a quantum computer: {}.",
            Vec::from_iter(exposed).join("; ")
        );
    }
    let mut gaps = vec![before];
    if chosen.protection == Protection::PqCertificate {
        gaps.push(match plan.recommendation.basis {
            Basis::Stopgap => "Messages under a real ticket whose key has been broken. The assumed attacker can forge those, also after the cut-over.".into(),
            _ => format!(
                "Messages under a real ticket, once a key can be broken in less than {}.",
                span(plan.situation.ticket_lifetime_s)
            ),
        });
    }
    gaps.extend(
        crate::caveats::of(chosen.suite)
            .into_iter()
            .map(String::from),
    );
    gaps.push("Jamming, and a vehicle that signs lies with a valid ticket. No standard has these formats yet.".into());
    gaps
}

fn change(alternative: &Alternative, plan: &Plan) -> String {
    let lifetime = span(plan.situation.ticket_lifetime_s);
    let break_time = span(plan.settings.constraints.break_time.value.0.as_secs());
    let condition = match alternative.change {
        Change::ApprovedOnly(true) => "only approved algorithms may be used".into(),
        Change::ApprovedOnly(false) => "Falcon may be used".into(),
        Change::PostQuantumSigning(true) => "vehicles can make post-quantum signatures".into(),
        Change::PostQuantumSigning(false) => "vehicles cannot make post-quantum signatures".into(),
        Change::TrustedClocks(true) => "vehicles have trusted clocks".into(),
        Change::TrustedClocks(false) => "vehicles' clocks cannot be trusted".into(),
        Change::Online(true) => "vehicles are online".into(),
        Change::Online(false) => "vehicles are offline".into(),
        Change::BreaksInTime(true) => format!("breaking a key takes less than {lifetime}"),
        Change::BreaksInTime(false) => {
            format!("breaking a key takes {lifetime} or more, or tickets last {break_time} or less")
        }
        Change::DensestRoad(density) => format!("no road is denser than the {density} one"),
        Change::LatencyBudgetMs(ms) => format!("protection may take {} ms", short(ms)),
    };
    let Some(other) = candidate(plan, alternative.suite) else {
        return format!("If {condition}, nothing fits.");
    };
    let airtime = other
        .airtime_ratio()
        .map(|it| format!(", at {} times today's airtime", fixed(it, 2)));
    let named = format!("{}{}", other.suite, airtime.unwrap_or_default());
    let is_same = alternative.suite == plan.recommendation.suite;
    match (alternative.change, alternative.basis) {
        (Change::LatencyBudgetMs(ms), _) => format!(
            "If {condition}, probably {named}: 95% of its messages are protected by then. Check with --latency-budget {ms}."
        ),
        (_, Basis::Stopgap) if is_same => {
            format!("If {condition}, this suite is only a stopgap, and nothing better fits.")
        }
        (_, Basis::Stopgap) => format!("If {condition}, only the stopgap {named}."),
        _ if is_same => format!("If {condition}, this suite is enough."),
        _ => format!("If {condition}, {named}."),
    }
}

pub(super) fn short_percent(share: f64) -> String {
    format!("{}%", short(share * 100.0))
}
