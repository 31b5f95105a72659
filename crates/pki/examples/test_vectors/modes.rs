//! One file for each mode: a chain, its lists, and traffic that is good, incomplete or forged.

use std::time::Duration;

use postroad_pki::{Edition, Holder, Keys};
use postroad_station::signing::{
    self, binding, co_signature_input, list_signature_input, message_id,
};
use postroad_station::{Protection, Split};
use postroad_wire::attestation::RequiredFrom;
use postroad_wire::trailer::ObjectKind::{Attestation, CoSignature};
use postroad_wire::{Algorithm, Ieee1609Dot2Data};
use serde_json::json;

use crate::derive::{parts, text};
use crate::traffic::Expected::{Accepted, Rejected};
use crate::traffic::{Pki, Traffic, authority_keys, config};
use crate::{Outcome, START};

const ITS_G5_MTU: usize = 1428;
const DAY: Duration = Duration::from_secs(24 * 3600);

pub fn classical() -> Outcome {
    let mut pki = Pki::uniform("classical")?;
    let trust = pki.trust(&[]);
    let sent = Traffic::send(&pki.ticket, config(ITS_G5_MTU, Split::Coded), 2, START)?;
    pki.add(
        "the ticket, then its digest",
        &trust,
        "classical",
        sent,
        Accepted("classical"),
    );

    let bare = Traffic::bare(&pki.ticket, START)?;
    pki.add(
        "below the required protection",
        &trust,
        "pq-certificate",
        bare.clone(),
        Rejected("pq-missing"),
    );
    let changed = bare.changed(|frames| {
        let at = position(&frames[0].1, b"test message");
        frames[0].1[at] = b'T';
    });
    pki.add(
        "a changed payload",
        &trust,
        "classical",
        changed,
        Rejected("bad-signature"),
    );
    pki.into_file("ECDSA alone, as IEEE 1609.2 has it.")
}

pub fn partial() -> Outcome {
    let rule = RequiredFrom {
        time: (START + DAY).to_time32(),
        protection: Protection::PqCertificate,
    };
    let keys = [
        authority_keys("partial:slh-dsa-shake-128s")?,
        authority_keys("partial:falcon-512")?,
    ];
    let mut pki = Pki::new(keys, "partial:falcon-512", Some(rule))?;
    let (trust, protected) = (pki.trust(&[]), Accepted("pq-certificate"));

    let sent = Traffic::send(&pki.ticket, config(400, Split::Coded), 4, START)?;
    pki.add(
        "two rounds of a coded attestation",
        &trust,
        "pq-certificate",
        sent.clone(),
        protected,
    );
    let lossy = sent.changed(|frames| {
        // The second frame of each message is its piece of the attestation.
        frames.remove(3);
        frames.remove(1);
    });
    pki.add(
        "the first round is lost, and repair pieces suffice",
        &trust,
        "classical",
        lossy,
        protected,
    );

    let bare = Traffic::bare(&pki.ticket, START)?;
    let attestation = pki.ticket.attestation.clone().ok_or("no attestation")?;
    let attested = |bytes: &[u8]| bare.with_objects(&[(Attestation, pki.ticket.id().0, bytes)]);
    let other_form = attested(attestation.as_bytes()).changed(|frames| {
        let ticket = pki.ticket.certificate.as_bytes();
        let form_of_r = position(&frames[0].1, ticket) + ticket.len() - 65;
        frames[0].1[form_of_r] = 0x82;
    });
    let mut newer = attestation.as_bytes().to_vec();
    newer[1] = 2;
    let newer = attested(&newer);
    let forger = Holder {
        keys: Keys::generate(keys[1])?,
        ..pki.authority.clone()
    };
    let forged = attested(
        forger
            .attest(&pki.ticket.certificate, attestation.claims())?
            .as_bytes(),
    );

    pki.add(
        "the ticket's r is not sent x-only",
        &trust,
        "pq-certificate",
        other_form,
        protected,
    );
    pki.add(
        "an attestation under another key",
        &trust,
        "pq-certificate",
        forged,
        Rejected("pq-invalid"),
    );
    pki.add(
        "an attestation of version 2 grants nothing",
        &trust,
        "classical",
        newer,
        Accepted("classical"),
    );
    pki.add(
        "no trailer, before requiredFrom",
        &trust,
        "classical",
        bare,
        Accepted("classical"),
    );
    let late = Traffic::bare(&pki.ticket, START + DAY)?;
    pki.add(
        "no trailer, at requiredFrom",
        &trust,
        "classical",
        late,
        Rejected("pq-missing"),
    );
    pki.into_file("partial:falcon-512, below an SLH-DSA root whose attestation has a requiredFrom.")
}

pub fn hybrid_falcon() -> Outcome {
    const SUITE: &str = "hybrid:falcon-512";
    let root = authority_keys(SUITE)?;
    let mut pki = Pki::new([root, root.with_encryption(SUITE.parse()?)], SUITE, None)?;
    let (trust, known) = (pki.trust(&[]), pki.trust(&["ticket.oer", "ticket.att"]));
    let sent = Traffic::send(&pki.ticket, config(ITS_G5_MTU, Split::Coded), 4, START)?;
    pki.add(
        "four messages on ITS-G5",
        &trust,
        "pq-message",
        sent,
        Accepted("pq-message"),
    );

    let bare = Traffic::bare(&pki.ticket, START)?;
    let (message, _) = Ieee1609Dot2Data::decode(&bare.frames[0].1)?;
    let tbs_data = message.signed().ok_or("not signed")?.tbs_data;
    let (ticket, id) = (
        pki.ticket.clone(),
        message_id(tbs_data, &pki.ticket.certificate),
    );
    let co_signed = |input: fn(Algorithm, &[u8; 64], &[u8]) -> Vec<u8>| -> Outcome<Traffic> {
        let key = ticket.keys.post_quantum.as_ref().ok_or("no second key")?;
        let signature = signing::sign(key, |algorithm| {
            input(algorithm, &binding(&ticket.certificate), tbs_data)
        })?;
        Ok(bare.with_objects(&[(CoSignature, id[..8].try_into()?, signature.as_bytes())]))
    };
    let good = co_signed(co_signature_input)?;
    let newer = good.changed(|frames| frames[0].1[message.bytes.len() + 2] = 2);
    let mislabelled = co_signed(list_signature_input)?;
    let unanchored: Vec<_> = known
        .iter()
        .filter(|name| *name != "root.att")
        .cloned()
        .collect();
    pki.add(
        "no co-signature",
        &known,
        "pq-message",
        bare.clone(),
        Rejected("pq-missing"),
    );
    pki.add(
        "a co-signature under the label for lists",
        &known,
        "pq-message",
        mislabelled,
        Rejected("pq-invalid"),
    );
    pki.add(
        "a trailer of version 2 is passed over",
        &known,
        "classical",
        newer,
        Accepted("pq-certificate"),
    );
    pki.add(
        "the root's post-quantum key is not configured",
        &unanchored,
        "classical",
        good,
        Accepted("classical"),
    );

    let list = pki.authority.hash_crl(
        std::slice::from_ref(&ticket.certificate),
        Edition::new(START, 1),
    )?;
    pki.lists = vec![
        json!({"name": "revocation", "signer": "authority", "list": text(&list)}),
        json!({"name": "stripped-revocation", "signer": "authority", "list": text(parts(&list).0)}),
    ];
    let [revoking, stripped] =
        ["revocation.list", "stripped-revocation.list"].map(|list| pki.trust(&[list]));
    pki.add(
        "revoked by a co-signed list",
        &revoking,
        "classical",
        bare.clone(),
        Rejected("revoked"),
    );
    pki.add(
        "a list without its co-signature is refused",
        &stripped,
        "classical",
        bare.clone(),
        Accepted("classical"),
    );
    pki.into_file("hybrid:falcon-512, with lists, and a KEM key in the authority's attestation.")
}

pub fn hybrid_ml_dsa() -> Outcome {
    let keys = [
        authority_keys("hybrid:ml-dsa-87")?.on_curve(Algorithm::EcdsaBrainpoolP384),
        authority_keys("hybrid:ml-dsa-44")?,
    ];
    let mut pki = Pki::new(keys, "hybrid:ml-dsa-44", None)?;
    let known = pki.trust(&["ticket.oer", "ticket.att"]);
    let (mut repaired, mut repeated) = (
        config(ITS_G5_MTU, Split::Coded),
        config(ITS_G5_MTU, Split::Structured),
    );
    (repaired.redundancy_percent, repeated.repeat_message) = (50, true);
    for (name, config) in [
        ("the plain split", config(ITS_G5_MTU, Split::Plain)),
        (
            "the structured split",
            config(ITS_G5_MTU, Split::Structured),
        ),
        ("the structured split, with the message repeated", repeated),
        ("the coded split, with a repair piece", repaired),
        ("a message over the frame limit", config(200, Split::Plain)),
    ] {
        let sent = Traffic::send(&pki.ticket, config, 1, START)?;
        pki.add(name, &known, "pq-message", sent, Accepted("pq-message"));
    }
    pki.into_file(
        "hybrid:ml-dsa-44 in each split, below a root with brainpoolP384r1 and ML-DSA-87.",
    )
}

pub fn inline() -> Outcome {
    let mut pki = Pki::uniform("inline:falcon-512")?;
    let trust = pki.trust(&[]);
    let sent = Traffic::send(&pki.ticket, config(ITS_G5_MTU, Split::Coded), 2, START)?;
    pki.add(
        "the ticket, then its digest",
        &trust,
        "pq-certificate",
        sent,
        Accepted("pq-certificate"),
    );

    // What someone can make who has broken the authority's ECDSA key.
    let mut tbs = pki.ticket.certificate.tbs().clone();
    tbs.alt_signature = pki.authority.certificate.tbs().alt_signature.clone();
    let forged = Holder {
        certificate: pki.authority.sign_certificate(&tbs)?,
        ..pki.ticket.clone()
    };
    let name = "a ticket with good ECDSA and another certificate's altSignatureValue";
    pki.add(
        name,
        &trust,
        "pq-certificate",
        Traffic::bare(&forged, START)?,
        Rejected("pq-invalid"),
    );
    pki.into_file("inline:falcon-512.")
}

pub fn pure() -> Outcome {
    let keys = [
        authority_keys("pure:falcon-1024")?,
        authority_keys("pure:ml-dsa-65")?,
    ];
    let mut pki = Pki::new(keys, "pure:ml-dsa-44", None)?;
    let (trust, protected) = (pki.trust(&[]), Accepted("pq-message"));
    let mut repaired = config(ITS_G5_MTU, Split::Coded);
    repaired.redundancy_percent = 10;
    let coded = Traffic::send(&pki.ticket, repaired, 1, START)?;
    let lossy = coded.changed(|frames| drop(frames.remove(1)));
    let structured = Traffic::send(&pki.ticket, config(ITS_G5_MTU, Split::Structured), 2, START)?;
    pki.add(
        "a whole message in coded pieces",
        &trust,
        "pq-message",
        coded,
        protected,
    );
    pki.add(
        "the same, with its second frame lost",
        &trust,
        "pq-message",
        lossy,
        protected,
    );
    pki.add(
        "heads apart from structured signatures",
        &trust,
        "pq-message",
        structured,
        protected,
    );
    pki.into_file(
        "pure:ml-dsa-44, below an ML-DSA-65 authority and a Falcon-1024 root: all three hashes.",
    )
}

fn position(frame: &[u8], part: &[u8]) -> usize {
    frame
        .windows(part.len())
        .position(|window| window == part)
        .expect("the part is in the frame")
}
