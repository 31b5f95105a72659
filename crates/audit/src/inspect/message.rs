use postroad_wire::coer::{self, Result};
use postroad_wire::encrypted::{Ciphertext, EncryptedData, EncryptedKey, RecipientInfo};
use postroad_wire::enrolment::LinkMessage;
use postroad_wire::lists::List;
use postroad_wire::{
    Certificate, Content, EncryptionKey, HashedId3, HeaderInfo, Ieee1609Dot2Data, InnerData, Psid,
    SignedData, Signer, geonet,
};

use super::node::{Node, excerpt, joined};
use super::{
    CertificateFacts, Facts, application, certificate, link, link_address, list, permissions,
    post_quantum, scms,
};

/// Lists hold signed messages, which hold the electors' signatures. Only a crafted file goes deeper.
const MAX_DEPTH: u8 = 6;

/// Also returns the bytes that follow the message.
pub fn describe<'a>(bytes: &'a [u8], facts: &mut Facts) -> Result<(Node, &'a [u8])> {
    let (message, rest) = Ieee1609Dot2Data::decode(bytes)?;
    let (kind, node) = match &message.content {
        Content::Signed(signed) => {
            facts.kind = "message";
            return Ok((signed_message(signed, message.bytes.len(), facts)?, rest));
        }
        Content::Unsecured(bytes) => (
            "unsecured",
            Node::group("unsecured message").children(data(bytes, facts)),
        ),
        Content::Encrypted(bytes) => ("encrypted", encrypted(&EncryptedData::decode(bytes)?)),
        Content::SignedCertificateRequest(bytes) => {
            ("certificate-request", scms::signed_request(bytes, facts)?)
        }
    };
    facts.kind = kind;
    Ok((node.sized(message.bytes.len()), rest))
}

fn signed_message(signed: &SignedData<'_>, len: usize, facts: &mut Facts) -> Result<Node> {
    facts.psid = Some(signed.header.psid.0);
    facts.generation_time = signed.header.generation_time.map(|time| time.to_string());
    let signer = signer(&signed.signer, facts)?.sized(signed.signer.encoded_len());
    let payload_len = coer::encode(|writer| signed.payload.write(writer)).len();
    // Taken as remainders, since senders differ in how they encode these two.
    let header =
        header(&signed.header, facts)?.sized(signed.tbs_data.len().saturating_sub(payload_len));
    let signature_len = len.saturating_sub(3 + signed.tbs_data.len() + signed.signer.encoded_len());
    Ok(Node::new("signed message", signed.hash)
        .sized(len)
        .child(payload(signed, facts)?.sized(payload_len))
        .child(header)
        .child(signer)
        .child(certificate::signature("signature", &signed.signature).sized(signature_len)))
}

fn payload(signed: &SignedData<'_>, facts: &mut Facts) -> Result<Node> {
    let content = match (signed.payload.data, List::in_message(signed)) {
        (Some(InnerData::Unsecured(bytes)), Some(Ok(read))) => {
            vec![list::describe(&read, facts).sized(bytes.len())]
        }
        (Some(InnerData::Unsecured(bytes)), Some(Err(error))) => {
            let node = match LinkMessage::decode(bytes) {
                Ok(link) if signed.header.psid == Psid::CTL => link::describe(&link, facts),
                _ => facts.fail(&error),
            };
            vec![node.sized(bytes.len())]
        }
        (Some(InnerData::Unsecured(bytes)), None) => data(bytes, facts),
        (Some(InnerData::Secured(bytes)), _) => {
            let mut inner = Facts {
                depth: facts.depth,
                ..Facts::default()
            };
            vec![describe(bytes, &mut inner)?.0]
        }
        (None, _) => Vec::new(),
    };
    let hash = signed.payload.external_hash.map(|hash| hash.as_bytes());
    let hash = hash.map(|hash| Node::new("hash of external data", excerpt(hash)).sized(hash.len()));
    Ok(Node::group("payload").children(content).children(hash))
}

/// A whole message that another's content holds. Its facts are not the frame's.
pub fn nested(bytes: &[u8], depth: u8) -> Node {
    if depth >= MAX_DEPTH {
        return Node::new("not read", "it is nested too deeply").sized(bytes.len());
    }
    let mut facts = Facts {
        depth: depth + 1,
        ..Facts::default()
    };
    match describe(bytes, &mut facts) {
        Ok((node, _)) => node,
        Err(error) => facts.fail(&error),
    }
}

/// In Europe, network headers come first.
pub fn data(bytes: &[u8], facts: &mut Facts) -> Vec<Node> {
    if let Some(node) = scms::payload(bytes, facts) {
        return vec![node];
    }
    let Ok(packet) = geonet::Packet::decode(bytes) else {
        return vec![application::describe("data", bytes, facts)];
    };
    let port = packet
        .port
        .map(|port| format!(", BTP port {port}"))
        .unwrap_or_default();
    let source = packet.source;
    let headers = Node::new(
        "GeoNetworking",
        format_args!("{}{port}", packet.kind.name()),
    )
    .sized(packet.headers_len)
    .child(Node::new(
        "source",
        format_args!(
            "{} at {}",
            link_address(&source.address[2..]),
            source.location
        ),
    ));
    vec![
        headers,
        application::describe("data", &bytes[packet.headers_len..], facts),
    ]
}

fn header(header: &HeaderInfo<'_>, facts: &mut Facts) -> Result<Node> {
    let requested = header
        .requested_certificate
        .map(Certificate::decode)
        .transpose()?;
    let carried = facts.certificates.get_or_insert_default();
    carried.extend(
        requested
            .iter()
            .map(|it| CertificateFacts::new(it, Some("requested"))),
    );
    let requests = header.requests().count();
    let reply_key = header.encryption_key.as_ref().map(|key| match key {
        EncryptionKey::Public(key) => certificate::encryption_key(key),
        EncryptionKey::Aes128Ccm(_) => Node::new("encryption key", "aes-128-ccm"),
        EncryptionKey::OtherSymmetric { alternative, .. } => Node::new(
            "encryption key",
            format_args!("symmetric alternative {alternative}"),
        ),
    });
    let missing_crl = header
        .missing_crl
        .map(|crl| format!("authority {}, series {}", crl.craca_id, crl.crl_series));
    Ok(Node::group("header")
        .child(
            Node::new("PSID", permissions::psid(header.psid))
                .sized_as(|writer| writer.unsigned(header.psid.0.into())),
        )
        .children(
            header
                .generation_time
                .map(|time| Node::new("generated", time).sized(8)),
        )
        .children(
            header
                .expiry_time
                .map(|time| Node::new("expires", time).sized(8)),
        )
        .children(
            header
                .generation_location
                .map(|place| Node::new("location", place.location).sized(10)),
        )
        .children((requests > 0).then(|| {
            Node::new("asks for certificates", joined(header.requests()))
                .sized(requests * size_of::<HashedId3>())
        }))
        .children(missing_crl.map(|crl| Node::new("lacks revocation list", crl).sized(6)))
        .children(reply_key)
        .children(requested.map(|it| certificate::describe("requested certificate", &it)))
        .children(
            header
                .pdu_functional_type
                .map(|kind| Node::new("functional type", kind).sized(1)),
        )
        .children(
            header
                .contributed_extensions
                .map(|it| Node::new("contributed extensions", excerpt(it)).sized(it.len())),
        ))
}

pub fn signer(signer: &Signer<'_>, facts: &mut Facts) -> Result<Node> {
    let mut certificates = Vec::new();
    let (form, id) = match signer {
        Signer::Digest(id) => ("digest", Some(id.to_string())),
        Signer::SelfSigned => ("self", None),
        Signer::Certificates(chain) => {
            certificates = chain
                .iter()
                .map(Certificate::decode)
                .collect::<Result<_>>()?;
            let roles = std::iter::once("signer").chain(std::iter::repeat("issuer"));
            let all: Vec<_> = certificates
                .iter()
                .zip(roles)
                .map(|(it, role)| CertificateFacts::new(it, Some(role)))
                .collect();
            (
                "certificate",
                facts
                    .certificates
                    .insert(all)
                    .first()
                    .map(|it| it.hashed_id8.clone()),
            )
        }
    };
    let value = match (&id, signer) {
        (Some(id), Signer::Digest(_)) => format!("digest {id}"),
        (None, _) => form.into(),
        _ => String::new(),
    };
    facts.signer_form = Some(form);
    facts.signer = id;
    Ok(Node::new("signer", value).children(
        certificates
            .iter()
            .map(|it| certificate::describe("certificate", it)),
    ))
}

fn encrypted(data: &EncryptedData<'_>) -> Node {
    let recipients = data.recipients.iter().map(|recipient| {
        let (holder, id, key) = match recipient {
            RecipientInfo::PreSharedKey(id) => ("pre-shared key", id, None),
            RecipientInfo::Symmetric(id, key) => {
                ("symmetric key", id, Some(ciphertext("encrypted key", key)))
            }
            RecipientInfo::Certificate(id, key) => ("certificate", id, Some(encrypted_key(key))),
            RecipientInfo::SignedData(id, key) => {
                ("sender of message", id, Some(encrypted_key(key)))
            }
            RecipientInfo::ResponseKey(id, key) => ("response key", id, Some(encrypted_key(key))),
        };
        Node::new("recipient", format_args!("{holder} {id}")).children(key)
    });
    Node::group("encrypted message")
        .children(recipients)
        .child(ciphertext("ciphertext", &data.ciphertext))
}

fn encrypted_key(key: &EncryptedKey<'_>) -> Node {
    const ECIES_LEN: usize = 33 + 16 + 16;
    let (scheme, len) = match key {
        EncryptedKey::EciesP256(_) => ("ecies-p256".into(), ECIES_LEN),
        EncryptedKey::EciesBrainpoolP256(_) => ("ecies-brainpool-p256".into(), ECIES_LEN),
        EncryptedKey::Extension { alternative, bytes } => {
            (post_quantum::kem_name(*alternative), bytes.len())
        }
    };
    Node::new("encrypted key", scheme).sized(len)
}

fn ciphertext(name: &'static str, ciphertext: &Ciphertext<'_>) -> Node {
    let (cipher, len) = match ciphertext {
        Ciphertext::Aes128Ccm { nonce, bytes } => ("aes-128-ccm".into(), nonce.len() + bytes.len()),
        Ciphertext::Aes256Ccm { nonce, bytes } => ("aes-256-ccm".into(), nonce.len() + bytes.len()),
        Ciphertext::Unknown { alternative, bytes } => {
            (format!("alternative {alternative}"), bytes.len())
        }
    };
    Node::new(name, cipher).sized(len)
}
