use postroad_wire::lists::{
    EtsiCrl, HashCrl, LinkageCrl, List, RevokedSeeds, TrustCommand, TrustEntry, TrustList,
    TrustListKind,
};

use super::node::{Node, joined};
use super::{CertificateFacts, Facts, certificate};

pub fn describe(list: &List, facts: &mut Facts) -> Node {
    facts.kind = if matches!(list, List::Trust(_)) {
        "trust-list"
    } else {
        "revocation-list"
    };
    facts.certificates = Some(Vec::new());
    match list {
        List::EtsiCrl(crl) => etsi_crl(crl, facts),
        List::HashCrl(crl) => hash_crl(crl, facts),
        List::LinkageCrl(crl) => linkage_crl(crl, facts),
        List::Trust(list) => trust_list(list, facts),
    }
}

fn extent(is_full: bool) -> &'static str {
    if is_full { "full" } else { "delta" }
}

fn etsi_crl(crl: &EtsiCrl, facts: &mut Facts) -> Node {
    facts.revoked = Some(crl.entries.iter().map(ToString::to_string).collect());
    Node::new(
        "revocation list",
        format_args!("ETSI, {} revoked", crl.entries.len()),
    )
    .child(Node::new("issued", crl.this_update).sized(4))
    .child(Node::new("next update", crl.next_update).sized(4))
    .children(
        crl.entries
            .iter()
            .map(|id| Node::new("revoked", id).sized(id.0.len())),
    )
}

fn hash_crl(crl: &HashCrl, facts: &mut Facts) -> Node {
    facts.revoked = Some(
        crl.entries
            .iter()
            .map(|entry| entry.id.to_string())
            .collect(),
    );
    let revoked = crl.entries.iter().map(|entry| {
        Node::new(
            "revoked",
            format_args!("{}, until {}", entry.id, entry.expiry),
        )
        .sized(15)
    });
    Node::new(
        "revocation list",
        format_args!(
            "IEEE, {}, serial {}, {} revoked",
            extent(crl.is_full),
            crl.serial,
            crl.entries.len()
        ),
    )
    .child(
        Node::new(
            "scope",
            format_args!("authority {}, series {}", crl.craca, crl.series),
        )
        .sized(10),
    )
    .child(Node::new("issued", crl.issue_date).sized(4))
    .child(Node::new("next update", crl.next_crl).sized(4))
    .children(
        crl.priority
            .map(|priority| Node::new("priority", priority).sized(1)),
    )
    .children(revoked)
}

fn linkage_crl(crl: &LinkageCrl, facts: &mut Facts) -> Node {
    let count = crl.individual.len() + crl.groups.len();
    facts.revoked_by_linkage = Some(count);
    let seeds = |it: &RevokedSeeds| {
        let [first, second] =
            [0, 1].map(|at| format!("{:04x}:{}", it.authorities[at], hex::encode(it.seeds[at])));
        format!(
            "seeds {first} and {second}, until period {}",
            it.last_period
        )
    };
    let vehicles = crl.individual.iter().map(|it| {
        let value = format!(
            "{}, {} tickets in each",
            seeds(&it.seeds),
            it.tickets_per_period
        );
        Node::new("revoked vehicle", value).sized(33)
    });
    let groups = crl
        .groups
        .iter()
        .map(|it| Node::new("revoked group", seeds(it)).sized(39));
    let scope = format!("authority {}, series {}", crl.craca, crl.series);
    let period = format!("{}, list {} in it", crl.period, crl.index);
    Node::new(
        "revocation list",
        format_args!(
            "IEEE, {}, by linkage value, {count} revoked",
            extent(crl.is_full)
        ),
    )
    .child(Node::new("scope", scope).sized(10))
    .child(Node::new("issued", crl.issue_date).sized(4))
    .child(Node::new("next update", crl.next_crl).sized(4))
    .children(crl.priority.map(|it| Node::new("priority", it).sized(1)))
    .child(Node::new("period", period).sized(3))
    .children(vehicles)
    .children(groups)
}

fn trust_list(list: &TrustList, facts: &mut Facts) -> Node {
    let counts = facts.entries.get_or_insert_default();
    let certificates = facts.certificates.get_or_insert_default();
    for entry in list.entries() {
        *counts.entry(entry.name()).or_default() += 1;
        certificates.extend(
            entry
                .certificate()
                .map(|it| CertificateFacts::new(it, Some(entry.name()))),
        );
        certificates.extend(
            entry
                .successor_to()
                .map(|it| CertificateFacts::new(it, Some("link"))),
        );
    }
    let owner = if list.kind == TrustListKind::Root {
        "a root's"
    } else {
        "a list manager's"
    };
    let commands = list.commands.iter().map(|command| match command {
        TrustCommand::Add(added) => entry(added),
        TrustCommand::DeleteCertificate(id) => Node::new("delete certificate", id),
        TrustCommand::DeleteDistributionCentre(url) => Node::new("delete distribution centre", url),
    });
    Node::new(
        "trust list",
        format_args!(
            "{owner}, {}, sequence {}",
            extent(list.is_full),
            list.sequence
        ),
    )
    .child(Node::new("next update", list.next_update).sized(4))
    .children(commands)
}

fn entry(entry: &TrustEntry) -> Node {
    let node = match entry {
        TrustEntry::Root { .. } => Node::group("add root"),
        TrustEntry::EnrolmentAuthority {
            aa_access_point,
            its_access_point,
            ..
        } => Node::new("add enrolment authority", aa_access_point).children(
            its_access_point
                .iter()
                .map(|url| Node::new("for stations", url)),
        ),
        TrustEntry::AuthorisationAuthority { access_point, .. } => {
            Node::new("add authorisation authority", access_point)
        }
        TrustEntry::DistributionCentre { url, certificates } => {
            Node::new("add distribution centre", url).child(Node::new("for", joined(certificates)))
        }
        TrustEntry::Manager { access_point, .. } => Node::new("add list manager", access_point),
    };
    node.children(
        entry
            .certificate()
            .map(|it| certificate::describe("certificate", it)),
    )
    .children(
        entry
            .successor_to()
            .map(|it| certificate::describe("link certificate", it)),
    )
}
