//! The report's order and its words.

use postroad_assess::{Assessment, Basis};
use postroad_model::device::Operation;

use super::document::Document;
use super::figures::{self, Measure};
use super::{cores, premises, profile_table, queues, ranking, sizes, small_evidence, verdicts};

pub(super) fn document(assessment: &Assessment) -> Document {
    let mut document = Document::new(format!("Which algorithms fit {}", assessment.device.name));
    ranking(&mut document, assessment);
    answer(&mut document, assessment);
    sizes_in_one_frame(&mut document, assessment);
    splitting(&mut document, assessment);
    batches_and_delayed_keys(&mut document, assessment);
    speed(&mut document, assessment);
    transmission(&mut document, assessment);
    queueing(&mut document, assessment);
    document
}

fn ranking(document: &mut Document, assessment: &Assessment) {
    let conclusion = ranking::conclusion(assessment);
    document.section("Ranking").paragraph(format_args!(
        "{} {}",
        conclusion
            .as_deref()
            .unwrap_or("No algorithm passes, even with splitting."),
        ranking::RULE
    ));
    let [signatures, more_signatures] = ranking::tables(assessment, true);
    let [kems, more_kems] = ranking::tables(assessment, false);
    document
        .table("Signatures", signatures)
        .folded("Further signatures", more_signatures)
        .chart(ranking::plot(assessment))
        .table("Key encapsulation", kems)
        .folded("Further KEMs", more_kems);
    for premise in premises(assessment) {
        document.note(premise);
    }
    if !assessment.notes.is_empty() {
        document.warning(assessment.notes.join(" ").replace('`', "\""));
    }
}

fn answer(document: &mut Document, assessment: &Assessment) {
    document
        .section("Verdicts")
        .list(verdicts::conclusion(assessment))
        .table("Signatures", verdicts::signatures(assessment))
        .table("Key encapsulation", verdicts::kems(assessment))
        .note("Green meets its requirement, orange is a limit, and red rules the algorithm out. A dash is unknown or does not apply.")
        .table("Reasons and margins, in one frame", verdicts::reasons(assessment, |finding| &finding.judgement))
        .folded(
            "Every check, met or not",
            verdicts::checks_in_full(assessment),
        );
}

fn sizes_in_one_frame(document: &mut Document, assessment: &Assessment) {
    let size = &assessment.requirements.size;
    let [orange, red] = size.band_bytes;
    document.section("Sizes").paragraph(format_args!(
        "In bytes: green up to {orange}, orange up to {red}, red above. Type A is a certificate's permissions and \
         attributes alone. B adds an ECDSA key and signature, as today. C has a post-quantum key and signature in \
         their place (pure), D has both pairs (hybrid), and E is B with only a post-quantum signature (partial)."
    ));
    document.note(match assessment.sizes {
        Basis::Published => "The public key of Classic McEliece6688128 is corrected from the printed 104,992 bytes. \
                             Falcon's private keys are as printed; encoded, they have 1281 and 2305 bytes.",
        Basis::Encoded => "Types D and E are a certificate and its attestation. An authority's attestation holds its \
                           post-quantum key in both. A signed message has headers and names its ticket by digest.",
    });
    let payload = size.payload_bytes.first().copied().unwrap_or_default();
    document
        .table("Certificates", sizes::certificates(assessment))
        .table("Signed messages", sizes::signed_messages(assessment))
        .table("Encrypted messages", sizes::encrypted_messages(assessment))
        .table(
            format_args!("Cryptography's bytes, and their share of a message with a {payload}-byte payload"),
            sizes::shares(assessment, |share| share.of_small_message),
        )
        .note("Encryption is ECIES beside ECDSA, and otherwise ML-KEM-768. The certificate is of type B or C. Red is more than a frame.")
        .folded("As a share of one frame", sizes::shares(assessment, |share| share.of_frame));
}

fn splitting(document: &mut Document, assessment: &Assessment) {
    let traffic = &assessment.requirements.traffic;
    let (radio, resource) = match traffic.sidelink {
        Some(sidelink) => (
            format!("{}, each frame once", sidelink.name()),
            "sub-channels",
        ),
        None => (format!("802.11p at {} Mbit/s", traffic.rate_mbps), "time"),
    };
    document
        .section("With splitting")
        .paragraph(format_args!(
            "Splitting lifts the frame limit, and the channel becomes the limit. Here one vehicle sends {} messages a \
             second with a {}-byte payload, {} of them with its ticket, on {radio}. It may use {}% of the \
             {resource} and {} frames a second. In the mode \"key\", a KEM's public key goes out with each ticket.",
            traffic.messages_per_s, traffic.payload_bytes, traffic.tickets_per_s,
            traffic.duty_cycle_percent, traffic.frames_per_s,
        ))
        .note("A split message needs all its frames. To see what loss and a busy road do to it, run postroad simulate.")
        .chart(figures::duty_cycles(assessment))
        .table("What changes", verdicts::changes(assessment, |_| true))
        .folded("Reasons and margins, with splitting", verdicts::reasons(assessment, |finding| &finding.with_splitting.judgement))
        .folded("Frames, bytes and duty cycle of every mode", sizes::splitting(assessment));
}

fn batches_and_delayed_keys(document: &mut Document, assessment: &Assessment) {
    let duty_cycles = small_evidence::duty_cycles(assessment);
    if duty_cycles.is_empty() {
        return;
    }
    document
        .section("With batches and delayed keys")
        .paragraph(small_evidence::EXPLANATION)
        .table(
            "One vehicle's duty cycle, in the colour of the suite's verdict",
            duty_cycles,
        )
        .folded(
            "Each suite's verdict and reasons",
            small_evidence::reasons(assessment),
        )
        .paragraph("What tesla+batch does not give:")
        .list(small_evidence::caveats(assessment));
}

fn speed(document: &mut Document, assessment: &Assessment) {
    let device = &assessment.device;
    let speed = &assessment.requirements.speed;
    document.section("Speed").paragraph(format_args!(
        "Service rates of one core, from mean times. Verification is red below {} a second, and orange below {}.",
        speed.verify_per_s, speed.verify_wanted_per_s
    ));
    let libraries: Vec<_> = device
        .libraries
        .iter()
        .map(|(name, version)| format!("{name} {version}"))
        .collect();
    if !libraries.is_empty() {
        document.note(format_args!("Libraries: {}.", libraries.join(", ")));
    }
    for note in &device.notes {
        document.note(format_args!("From the profile: {note}"));
    }
    document
        .table("Operations a second", queues::service_rates(assessment))
        .folded("The whole profile", profile_table(device));
}

fn transmission(document: &mut Document, assessment: &Assessment) {
    if assessment.transmission.is_empty() {
        return;
    }
    document
        .section("Transmission time")
        .paragraph(
            "The signature alone at each radio's nominal rate, after Chen. That is one sender's best case on an \
             empty channel, not what a vehicle in traffic gets.",
        )
        .chart(figures::transmission(assessment))
        .table("Milliseconds for one signature", queues::transmission(assessment));
}

fn queueing(document: &mut Document, assessment: &Assessment) {
    if assessment.queues.is_empty() {
        return;
    }
    let requirements = &assessment.requirements;
    document.section("Queues").paragraph(format_args!(
        "Packets arrive at random and wait their turn. Solid curves are Chen's M/M/1 model. Dashed ones, if any, use \
         the measured variance where there is one, on {}. A curve ends where overload begins.",
        cores(requirements.speed.cores.get())
    ));
    for operation in [Operation::Sign, Operation::Verify] {
        let curves: Vec<_> = assessment
            .queues
            .iter()
            .filter(|curve| curve.operation == operation)
            .collect();
        if curves.is_empty() {
            document.note(format_args!(
                "The profile has no {operation} times, so those two figures are missing."
            ));
        }
        for measure in [Measure::ResponseTime, Measure::QueueLength] {
            document.chart(figures::queue(assessment, &curves, measure));
        }
    }
    document.table(
        "At the highest arrival rate",
        queues::at_highest_rate(assessment),
    );
    document
        .section("Neighbours")
        .paragraph(format_args!(
            "The most neighbours, at {} messages a second each, for which 99% of verifications finish within {} ms. \
             This counts the processor only: the channel fills up much sooner.",
            requirements.traffic.messages_per_s, requirements.queue.deadline_ms
        ))
        .table("Neighbours served", queues::neighbours(assessment));
}
