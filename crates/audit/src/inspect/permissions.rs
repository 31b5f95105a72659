use postroad_wire::{
    EndEntityType, Psid, PsidGroupPermissions, PsidSsp, PsidSspRange, Ssp, SspRange,
    SubjectPermissions,
};

use super::node::{Node, joined};

pub fn psid(psid: Psid) -> String {
    psid.name()
        .map_or_else(|| psid.to_string(), |name| format!("{psid} ({name})"))
}

pub fn to_sign(permissions: &[PsidSsp]) -> Option<Node> {
    let permission = |permission: &PsidSsp| {
        let ssp = match &permission.ssp {
            None => String::new(),
            Some(Ssp::Bitmap(bytes)) => format!(", SSP {}", hex::encode(bytes)),
            Some(Ssp::Opaque(bytes)) => format!(", opaque SSP {}", hex::encode(bytes)),
        };
        Node::new("PSID", psid(permission.psid) + &ssp).sized_as(|writer| permission.write(writer))
    };
    (!permissions.is_empty()).then(|| {
        Node::group("may sign")
            .sized_as(|writer| writer.sequence_of(permissions, PsidSsp::write))
            .children(permissions.iter().map(permission))
    })
}

pub fn groups(name: &'static str, groups: &[PsidGroupPermissions]) -> impl Iterator<Item = Node> {
    groups.iter().map(move |group| {
        let kinds = [
            (EndEntityType::APP, "tickets"),
            (EndEntityType::ENROL, "enrolment credentials"),
        ];
        let kinds: Vec<_> = kinds
            .iter()
            .filter(|(kind, _)| group.ee_type.contains(*kind))
            .map(|(_, name)| *name)
            .collect();
        let kinds = if kinds.is_empty() {
            "nothing".into()
        } else {
            kinds.join(" and ")
        };
        let least = group.min_chain_length;
        let length = match group.chain_length_range {
            0 => least.to_string(),
            -1 => format!("{least} or more"),
            more => format!("{least} to {}", least.saturating_add(more)),
        };
        let node = Node::new(name, format_args!("{kinds}, by chains of {length}"))
            .sized_as(|writer| group.write(writer));
        match &group.subject_permissions {
            SubjectPermissions::All => node.child(Node::new("PSID", "all")),
            SubjectPermissions::Explicit(ranges) => node.children(ranges.iter().map(range)),
        }
    })
}

fn range(range: &PsidSspRange) -> Node {
    let ssps = match &range.range {
        None | Some(SspRange::All) => "any SSP".into(),
        Some(SspRange::Opaque(choices)) => format!(
            "opaque SSP among {}",
            joined(choices.iter().map(hex::encode))
        ),
        Some(SspRange::Bitmap { value, mask }) => format!(
            "SSP {} under mask {}",
            hex::encode(value),
            hex::encode(mask)
        ),
    };
    Node::new("PSID", format_args!("{}, {ssps}", psid(range.psid)))
        .sized_as(|writer| range.write(writer))
}
