//! Link certificates, by which a root or a trust list manager names its successor (ETSI TS 102 941).

use postroad_wire::enrolment::{Link, LinkMessage};

use super::node::Node;
use super::{Facts, message};

pub fn describe(link: &LinkMessage<'_>, facts: &mut Facts) -> Node {
    // They travel as trust lists do, and `verify` counts them as such.
    facts.kind = "trust-list";
    match link {
        LinkMessage::Manager(link) => successor("of a list manager", link),
        LinkMessage::Root(link) => successor("of a root", link),
        LinkMessage::DoubleSigned(inner) => {
            Node::new("link certificate", "signed by the successor too")
                .child(message::nested(inner, facts.depth))
        }
    }
}

fn successor(whose: &str, link: &Link) -> Node {
    let hash = |name, bytes: &[u8]| Node::new(name, hex::encode(bytes)).sized(bytes.len());
    Node::new("link certificate", whose)
        .child(Node::new("expires", link.expiry).sized(4))
        .child(hash("hash of the successor", &link.certificate_hash))
        .children(
            (link.post_quantum_key).map(|it| hash("fingerprint of its post-quantum key", &it)),
        )
}
