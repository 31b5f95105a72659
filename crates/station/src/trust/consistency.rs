//! Whether a certificate stays within what its issuer may grant (IEEE 1609.2, clause 5.1.2.4).
//!
//! Validity and region nest, so the certificate above settles them. Permissions do not: an authority
//! that claims `all` says nothing of the PSIDs that its issuer has named and limited. So what a
//! certificate may do itself is compared with every ancestor.

use core::ops::RangeInclusive;

use postroad_wire::{
    EndEntityType, HashedId8, Psid, PsidGroupPermissions, Ssp, SspRange, SubjectPermissions,
    ToBeSignedCertificate,
};

use super::chain::Chain;
use crate::region;
use crate::rejection::Inconsistency;

/// The error names the ancestor whose grant is exceeded.
pub(super) fn check(
    subject: &ToBeSignedCertificate,
    issuer: &Chain,
) -> Result<(), (HashedId8, Inconsistency)> {
    check_nesting(subject, issuer).map_err(|what| (issuer.id(), what))?;
    for (distance, ancestor) in (1..).zip(issuer.links()) {
        check_permissions(subject, ancestor.certificate().tbs(), distance)
            .map_err(|what| (ancestor.id(), what))?;
    }
    Ok(())
}

fn check_nesting(subject: &ToBeSignedCertificate, issuer: &Chain) -> Result<(), Inconsistency> {
    let granter = issuer.certificate().tbs();
    if subject.validity.start < granter.validity.start
        || subject.validity.end() > granter.validity.end()
    {
        return Err(Inconsistency::Validity {
            own: subject.validity,
            issuer: granter.validity,
        });
    }
    if let (Some(inner), Some((_, outer))) = (&subject.region, issuer.region())
        && !region::includes(outer, inner)
    {
        return Err(Inconsistency::Region);
    }
    Ok(())
}

/// `distance` is the length of the chain below `granter`, down to and including the subject.
fn check_permissions(
    subject: &ToBeSignedCertificate,
    granter: &ToBeSignedCertificate,
    distance: i64,
) -> Result<(), Inconsistency> {
    // The level is in the top three bits. The rest are confidence.
    if subject
        .assurance_level
        .zip(granter.assurance_level)
        .is_some_and(|(own, most)| own >> 5 > most >> 5)
    {
        return Err(Inconsistency::AssuranceLevel);
    }
    let grants = &granter.issue_permissions[..];
    // An authority ends no chain, and its issuer's grants seldom name a length for its own messages.
    let own_length = subject
        .issue_permissions
        .is_empty()
        .then_some(distance..=distance);
    for permission in &subject.app_permissions {
        let allows = |range: &SspRange| allows_ssp(range, permission.ssp.as_ref());
        check_claim(
            grants,
            Some(permission.psid),
            allows,
            own_length.as_ref(),
            EndEntityType::APP,
        )?;
    }
    for group in &subject.request_permissions {
        check_group(grants, group, distance..=distance, EndEntityType::ENROL)?;
    }
    for group in &subject.issue_permissions {
        let (shortest, longest) = lengths(group).into_inner();
        check_group(
            grants,
            group,
            shortest.saturating_add(distance)..=longest.saturating_add(distance),
            end_entities(group),
        )?;
    }
    Ok(())
}

/// Checks a range of permissions that the subject may pass on or ask for.
fn check_group(
    grants: &[PsidGroupPermissions],
    group: &PsidGroupPermissions,
    lengths: RangeInclusive<i64>,
    types: EndEntityType,
) -> Result<(), Inconsistency> {
    let each_type = [EndEntityType::APP, EndEntityType::ENROL]
        .into_iter()
        .filter(|one| types.contains(*one));
    for end_entity in each_type {
        match &group.subject_permissions {
            SubjectPermissions::All => {
                check_claim(grants, None, |_| true, Some(&lengths), end_entity)?
            }
            SubjectPermissions::Explicit(claims) => claims.iter().try_for_each(|claim| {
                let allows = |range: &SspRange| {
                    allows_range(range, claim.range.as_ref().unwrap_or(&SspRange::All))
                };
                check_claim(grants, Some(claim.psid), allows, Some(&lengths), end_entity)
            })?,
        }
    }
    Ok(())
}

/// Looks for one grant that covers a claim on a PSID or, with `None`, on all of them. The error
/// comes from the grant that got furthest.
fn check_claim(
    grants: &[PsidGroupPermissions],
    psid: Option<Psid>,
    allows: impl Fn(&SspRange) -> bool,
    claimed_lengths: Option<&RangeInclusive<i64>>,
    end_entity: EndEntityType,
) -> Result<(), Inconsistency> {
    let ranges = grants.iter().flat_map(|grant| {
        let explicit = match &grant.subject_permissions {
            SubjectPermissions::Explicit(ranges) => &ranges[..],
            SubjectPermissions::All => &[],
        };
        let named = explicit
            .iter()
            .filter(move |range| Some(range.psid) == psid);
        named.map(move |named| (grant, named.range.as_ref().unwrap_or(&SspRange::All)))
    });
    // `all` stands for the PSIDs that no other grant names.
    let is_named = ranges.clone().next().is_some();
    let general = grants
        .iter()
        .filter(|grant| !is_named && grant.subject_permissions == SubjectPermissions::All);

    // An ETSI enrolment credential has its PSID as an application permission, under either type.
    let either_type = psid == Some(Psid::CERTIFICATE_REQUEST);

    let mut closest = (0, psid.map_or(Inconsistency::AllPsids, Inconsistency::Psid));
    for (grant, range) in ranges.chain(general.map(|grant| (grant, &SspRange::All))) {
        let granted = lengths(grant);
        let failure = if let Some(psid) = psid
            && !allows(range)
        {
            (1, Inconsistency::Ssp(psid))
        } else if claimed_lengths
            .is_some_and(|own| !granted.contains(own.start()) || !granted.contains(own.end()))
        {
            (2, Inconsistency::ChainLength)
        } else if !either_type && !end_entities(grant).contains(end_entity) {
            (3, Inconsistency::EndEntityType)
        } else {
            return Ok(());
        };
        closest = core::cmp::max_by_key(closest, failure, |(rank, _)| *rank);
    }
    Err(closest.1)
}

fn lengths(group: &PsidGroupPermissions) -> RangeInclusive<i64> {
    let shortest = group.min_chain_length;
    shortest..=if group.chain_length_range == -1 {
        i64::MAX
    } else {
        shortest.saturating_add(group.chain_length_range)
    }
}

/// The 2016 edition's default had no bit set, and meant `app`.
fn end_entities(group: &PsidGroupPermissions) -> EndEntityType {
    if group.ee_type.0 & EndEntityType::BOTH.0 == 0 {
        EndEntityType::APP
    } else {
        group.ee_type
    }
}

fn allows_ssp(range: &SspRange, ssp: Option<&Ssp>) -> bool {
    match (range, ssp) {
        (SspRange::All, _) => true,
        (SspRange::Opaque(allowed), None) => allowed.iter().any(|value| value.is_empty()),
        (SspRange::Opaque(allowed), Some(Ssp::Opaque(ssp))) => allowed.contains(ssp),
        (SspRange::Bitmap { value, mask }, Some(Ssp::Bitmap(ssp))) => {
            fixed_bits(value, mask)
                .all(|(at, value, mask)| ssp.get(at).is_some_and(|byte| byte & mask == value))
                && ssp.len() <= mask.len()
        }
        _ => false,
    }
}

fn allows_range(outer: &SspRange, inner: &SspRange) -> bool {
    match (outer, inner) {
        (SspRange::All, _) => true,
        (SspRange::Opaque(allowed), SspRange::Opaque(values)) => {
            values.iter().all(|value| allowed.contains(value))
        }
        (
            SspRange::Bitmap { value, mask },
            SspRange::Bitmap {
                value: inner_value,
                mask: inner_mask,
            },
        ) => {
            let keeps = |(at, value, mask): (usize, u8, u8)| {
                inner_mask.get(at).is_some_and(|inner| inner & mask == mask)
                    && inner_value
                        .get(at)
                        .is_some_and(|inner| inner & mask == value)
            };
            fixed_bits(value, mask).all(keeps) && inner_mask.len() <= mask.len()
        }
        _ => false,
    }
}

/// The place, value and mask of each byte in which a range fixes any bit.
fn fixed_bits(value: &[u8], mask: &[u8]) -> impl Iterator<Item = (usize, u8, u8)> {
    let bytes = mask.iter().enumerate().filter(|(_, mask)| **mask != 0);
    bytes.map(|(at, &mask)| (at, value.get(at).map_or(0, |value| value & mask), mask))
}
