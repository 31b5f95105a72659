//! The messages of IEEE 1609.2.1.

use postroad_wire::coer::Result;
use postroad_wire::scms::{
    Expansion, ListStatus, Management, Pdu, SignedElectorsList, SignedRequest, TicketRequest,
};
use postroad_wire::{Certificate, KeyIndicator, ToBeSignedCertificate};

use super::node::{Node, excerpt, joined};
use super::{Facts, certificate, message, permissions, post_quantum};

/// `None` unless the bytes are an `ScmsPdu`.
pub fn payload(bytes: &[u8], facts: &mut Facts) -> Option<Node> {
    let node = describe(&Pdu::decode(bytes).ok()?, facts);
    Some(node.sized(bytes.len()))
}

/// The content of a `signedCertificateRequest`.
pub fn signed_request(bytes: &[u8], facts: &mut Facts) -> Result<Node> {
    // Earlier credential systems put other things here.
    let Ok(request) = SignedRequest::decode(bytes) else {
        return Ok(Node::new("certificate request", excerpt(bytes)));
    };
    let signer = message::signer(&request.signer, facts)?;
    Ok(Node::new("certificate request", request.hash)
        .child(describe(&request.content, facts).sized(request.tbs_request.len()))
        .child(signer.sized(request.signer.encoded_len()))
        .child(certificate::signature("signature", &request.signature)))
}

fn describe(pdu: &Pdu, facts: &mut Facts) -> Node {
    let depth = facts.depth;
    let attestation = post_quantum::attestation;
    let key_info =
        |info: Option<[u8; 32]>| info.map(|_| Node::new("private key info", "not shown").sized(32));
    let (name, parts) = match pdu {
        Pdu::CredentialRequest(request) => {
            let id = request.canonical_id.as_deref().map(String::from_utf8_lossy);
            let second_key = request.post_quantum_key.as_ref();
            let node = Node::new("generated", request.generated);
            let mut parts = vec![node, subject(request.is_implicit, &request.tbs)];
            parts.extend(id.map(|id| Node::new("canonical id", id)));
            parts.extend(second_key.map(|key| certificate::verification_key("second key", key)));
            ("EeEcaCertRequest", parts)
        }
        Pdu::CredentialResponse(response) => {
            let mut parts = vec![Node::new("request", response.request_hash)];
            parts.extend(certificates("issuer", &response.chain));
            parts.push(certificate::describe("credential", &response.certificate));
            parts.extend(key_info(response.private_key_info));
            parts.extend(response.attestation.as_ref().map(attestation));
            ("EcaEeCertResponse", parts)
        }
        Pdu::TicketRequest(request) => ("EeRaCertRequest", ticket_request(request)),
        Pdu::Acknowledgement(ack) => {
            let mut parts = vec![
                Node::new("generated", ack.generated),
                Node::new("request", ack.request_hash),
                Node::new("next download", ack.next_download),
            ];
            parts.extend(ack.first_period.map(|it| Node::new("first period", it)));
            ("RaEeCertAck", parts)
        }
        Pdu::DownloadRequest(request) => (
            "EeRaDownloadRequest",
            vec![
                Node::new("generated", request.generated),
                Node::new("file", &request.file_name),
            ],
        ),
        Pdu::DownloadInfo(info) => (
            "RaEeCertInfo",
            vec![
                Node::new("generated", info.generated),
                Node::new("period", info.period),
                Node::new("request", info.request_hash),
                Node::new("next download", info.next_download),
            ],
        ),
        Pdu::TicketResponse(response) => {
            let mut parts = vec![
                Node::new("generated", response.generated),
                certificate::describe("ticket", &response.certificate),
            ];
            parts.extend(key_info(response.private_key_info));
            parts.extend(response.attestation.as_ref().map(attestation));
            ("AcaEeCertResponse", parts)
        }
        Pdu::SuccessorRequest(request) => (
            "EeRaSuccessorEnrollmentCertRequest",
            vec![message::nested(request, depth)],
        ),
        Pdu::Management(content) => management(content, depth),
    };
    facts.scms_message = Some(name);
    Node::new("IEEE 1609.2.1", name).children(parts)
}

fn ticket_request(request: &TicketRequest) -> Vec<Node> {
    let mut parts = vec![
        Node::new("generated", request.generated),
        subject(request.is_implicit, &request.tbs),
    ];
    // The keys of an expansion would link the vehicle's cocoon keys, so they are not shown.
    parts.extend(request.expansion.as_ref().map(|expansion| {
        let (name, key) = match expansion {
            Expansion::Original(it) => (expansion.name(), Some(&it.encryption_key)),
            Expansion::None(key) => ("none", Some(key)),
            _ => (expansion.name(), None),
        };
        Node::new("butterfly expansion", name).children(key.map(certificate::encryption_key))
    }));
    parts.extend(request.most_tickets.map(|it| Node::new("most tickets", it)));
    parts
}

fn subject(is_implicit: bool, tbs: &ToBeSignedCertificate) -> Node {
    let form = if is_implicit { "implicit" } else { "explicit" };
    let validity = format!("{} to {}", tbs.validity.start, tbs.validity.end());
    let key = match &tbs.key {
        KeyIndicator::Key(key) => certificate::verification_key("verification key", key),
        KeyIndicator::ReconstructionValue(it) => Node::new("reconstruction value", excerpt(&it.0)),
    };
    Node::new("asks for", form)
        .child(Node::new("validity", validity))
        .children(permissions::to_sign(&tbs.app_permissions))
        .children(permissions::groups("may request", &tbs.request_permissions))
        .children(tbs.encryption_key.iter().map(certificate::encryption_key))
        .child(key)
}

fn management(content: &Management, depth: u8) -> (&'static str, Vec<Node>) {
    match content {
        Management::CompositeCrl {
            lists,
            electors_list,
        } => {
            let all = lists.iter().chain([electors_list]);
            (
                "CompositeCrl",
                all.map(|it| message::nested(it, depth)).collect(),
            )
        }
        Management::CertificateChain {
            electors_list,
            others,
        } => {
            let mut parts = vec![message::nested(electors_list, depth)];
            parts.extend(certificates("certificate", others));
            ("CertificateChain", parts)
        }
        Management::ElectorsList(signed) => ("MultiSignedCtl", electors_list(signed, depth)),
        Management::CtlSignature(signature) => (
            "ToBeSignedCtlSignature",
            vec![
                series(&signature.series, signature.sequence),
                Node::new("hash of the list", excerpt(&signature.list_hash)),
            ],
        ),
        Management::Status(status) => ("CertificateManagementInfoStatus", list_status(status)),
    }
}

fn electors_list(signed: &SignedElectorsList, depth: u8) -> Vec<Node> {
    let list = &signed.list;
    let mut parts = vec![
        series(&list.series, list.sequence),
        Node::new("effective", list.effective),
    ];
    for (name, hashes) in [
        ("elector", &list.electors),
        ("removed elector", &list.removed_electors),
    ] {
        parts.extend(hashes.iter().map(|hash| Node::new(name, excerpt(hash))));
    }
    for (name, hashes) in [("root", &list.roots), ("removed root", &list.removed_roots)] {
        parts.extend(hashes.iter().map(|hash| Node::new(name, excerpt(hash))));
    }
    parts.extend(list.quorum.map(|it| Node::new("quorum", it)));
    parts.extend(certificates("certificate", &signed.certificates));
    parts.extend(
        signed
            .signatures
            .iter()
            .map(|it| message::nested(it, depth)),
    );
    parts
}

fn list_status(status: &ListStatus) -> Vec<Node> {
    let mut parts = vec![Node::new("chain file changed", status.chain_file)];
    for (authority, series, time) in &status.revocation_lists {
        let value = format!("authority {authority}, series {series}, issued {time}");
        parts.push(Node::new("revocation list", value));
    }
    for (id, sequence, time) in &status.electors_lists {
        parts.push(series(id, *sequence).child(Node::new("changed", time)));
    }
    for (psids, time) in &status.misbehaviour_authorities {
        let value = format!("for PSIDs {}, changed {time}", joined(psids));
        parts.push(Node::new("misbehaviour authority", value));
    }
    let changed = status.registration_authority;
    parts.extend(changed.map(|time| Node::new("registration authority changed", time)));
    parts
}

fn series(id: &[u8; 8], sequence: u16) -> Node {
    let id = hex::encode(id);
    Node::new(
        "trust list",
        format_args!("series {id}, sequence {sequence}"),
    )
}

fn certificates(name: &'static str, all: &[Certificate]) -> impl Iterator<Item = Node> {
    all.iter().map(move |it| certificate::describe(name, it))
}
