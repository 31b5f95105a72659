//! Trailers, and the objects that their pieces make.

use postroad_station::Reassembler;
use postroad_station::encryption::Scheme;
use postroad_wire::Algorithm;
use postroad_wire::attestation::{Attestation, Claims};
use postroad_wire::batch::BatchPath;
use postroad_wire::trailer::{Entry, ObjectKind, Piece, Trailer};
use postroad_wire::tree::SegmentPath;

use super::node::{Node, excerpt, joined};
use super::{Facts, certificate, message, small_evidence};

#[derive(Debug, Default)]
pub struct Trailers {
    pieces: Reassembler,
    /// The latest `pure` message that lacks only its signature, with its subject.
    head: Option<([u8; 8], Vec<u8>)>,
}

impl Trailers {
    /// Whatever follows a message, or fills a continuation frame.
    pub fn describe(&mut self, bytes: &[u8], facts: &mut Facts) -> Vec<Node> {
        self.describe_nested(bytes, facts, false)
    }

    fn describe_nested(
        &mut self,
        bytes: &[u8],
        facts: &mut Facts,
        in_rebuilt_message: bool,
    ) -> Vec<Node> {
        let trailer = match Trailer::read(bytes) {
            Ok(trailer) => trailer,
            Err(error) => return vec![facts.fail(&error).sized(bytes.len())],
        };
        let mut nodes = Vec::new();
        if let Some(trailer) = trailer {
            let entries = trailer.entries().map(|entry| {
                self.entry(&entry, in_rebuilt_message)
                    .sized(entry.encoded_len())
            });
            nodes.push(
                Node::group("trailer")
                    .sized(trailer.encoded_len())
                    .children(entries),
            );
        }
        let stray = &bytes[trailer.map_or(0, |trailer| trailer.encoded_len())..];
        nodes.extend(
            (!stray.is_empty())
                .then(|| Node::new("stray bytes", excerpt(stray)).sized(stray.len())),
        );
        nodes
    }

    fn entry(&mut self, entry: &Entry<'_>, in_rebuilt_message: bool) -> Node {
        match entry {
            Entry::Request(subjects) => Node::new(
                "asks for attestations",
                joined(subjects.iter().map(hex::encode)),
            ),
            Entry::ObjectRequest(kind, subjects) => Node::new(
                "asks for",
                format_args!(
                    "the {} of {}",
                    kind.name(),
                    joined(subjects.iter().map(hex::encode))
                ),
            ),
            Entry::Tagged(tagged) => small_evidence::tagged(tagged),
            Entry::Key(key) => small_evidence::lone_key(key),
            Entry::Unknown { entry_type, .. } => {
                Node::new("unknown entry", format_args!("type {entry_type}"))
            }
            Entry::Piece(piece) => {
                let Piece { object, index, .. } = piece;
                let kind = object.kind.name();
                let subject = hex::encode(object.subject);
                let len = object.len;
                let split = object.split;
                let node = Node::new(
                    "piece",
                    format_args!("index {index} of {kind} {subject} ({len} bytes, {split})"),
                );
                let whole = self
                    .pieces
                    .add(piece)
                    .map(|bytes| self.object(piece, bytes, in_rebuilt_message));
                node.children(whole.map(|whole| Node::group("completes").children(whole)))
            }
        }
    }

    fn object(&mut self, piece: &Piece<'_>, bytes: Vec<u8>, in_rebuilt_message: bool) -> Vec<Node> {
        let kind = piece.object.kind;
        let subject = piece.object.subject;
        let opaque = vec![Node::new(kind.name(), excerpt(&bytes)).sized(bytes.len())];
        let decoded = |node: Result<Node, postroad_wire::DecodeError>| match node {
            Ok(node) => vec![node.sized(bytes.len())],
            Err(error) => vec![Node::new("unreadable", error)],
        };
        match kind {
            ObjectKind::Attestation | ObjectKind::CommittedAttestation => {
                decoded(Attestation::decode(&bytes).map(|it| attestation(&it)))
            }
            ObjectKind::BatchPath => {
                decoded(BatchPath::decode(&bytes).map(|it| small_evidence::batch_path(&it)))
            }
            ObjectKind::SegmentPath => {
                decoded(SegmentPath::decode(&bytes).map(|it| small_evidence::segment_path(&it)))
            }
            ObjectKind::CoSignature | ObjectKind::ListSignature => {
                let algorithm = Algorithm::ALL
                    .into_iter()
                    .find(|it| it.is_post_quantum() && it.signature_len() == bytes.len());
                let guess = algorithm
                    .map(|algorithm| format!("of the size of {algorithm}, "))
                    .unwrap_or_default();
                vec![Node::new(kind.name(), guess + &excerpt(&bytes)).sized(bytes.len())]
            }
            _ if in_rebuilt_message => opaque,
            ObjectKind::Message => self.rebuilt_message(&bytes),
            ObjectKind::MessageHead => {
                self.head = Some((subject, bytes));
                opaque
            }
            ObjectKind::MessageSignature => match self.head.take_if(|(of, _)| *of == subject) {
                Some((_, head)) => self.rebuilt_message(&[head, bytes].concat()),
                None => opaque,
            },
        }
    }

    fn rebuilt_message(&mut self, bytes: &[u8]) -> Vec<Node> {
        let facts = &mut Facts::default();
        match message::describe(bytes, facts) {
            Ok((node, rest)) => [vec![node], self.describe_nested(rest, facts, true)].concat(),
            Err(error) => vec![facts.fail(&error)],
        }
    }
}

pub fn attestation(attestation: &Attestation) -> Node {
    Node::group("attestation")
        .sized(attestation.as_bytes().len())
        .children(claims(attestation.claims()))
        .child(certificate::signature("signature", attestation.signature()))
}

pub fn claims(claims: &Claims) -> Vec<Node> {
    let kem_key = claims.kem_key.as_ref().map(|key| {
        Node::new(
            "KEM key",
            format_args!("{} {}", kem_name(key.algorithm), excerpt(&key.bytes)),
        )
        .sized(key.bytes.len())
    });
    let rule = claims.required_from.map(|rule| {
        Node::new(
            "requires",
            format_args!("{} from {}", rule.protection, rule.time),
        )
        .sized(5)
    });
    let commitment = claims.commitment.map(|it| {
        let root = hex::encode(it.root);
        Node::new(
            "delayed keys",
            format_args!("root {root}, depth {}", it.depth),
        )
        .sized(18)
    });
    let subject = Node::new("subject", claims.subject).sized(claims.subject.0.len());
    let key = claims.verification_key.as_ref();
    let key = key.map(|key| certificate::verification_key("verification key", key));
    let all = [Some(subject), key, kem_key, rule, commitment];
    all.into_iter().flatten().collect()
}

/// By its alternative of `EncryptedDataEncryptionKey`.
pub fn kem_name(alternative: u8) -> String {
    let scheme = Scheme::ALL
        .into_iter()
        .find(|scheme| *scheme as u8 == alternative);
    scheme.map_or_else(
        || format!("alternative {alternative}"),
        |scheme| scheme.to_string(),
    )
}
