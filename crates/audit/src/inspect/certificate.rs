use postroad_station::signing::hashed_id8;
use postroad_wire::{
    BaseEncryptionKey, Certificate, CertificateId, IdentifiedRegion, Issuer, KeyIndicator,
    PublicEncryptionKey, Region, Signature, VerificationKey,
};

use super::node::{Node, excerpt, joined};
use super::permissions;

pub fn describe(name: &'static str, certificate: &Certificate) -> Node {
    let form = if certificate.is_implicit() {
        "implicit"
    } else {
        "explicit"
    };
    let canonical = certificate.canonical() == certificate.as_bytes();
    let remark = if canonical {
        ""
    } else {
        ", not sent in canonical form"
    };
    let issuer = match certificate.issuer() {
        Issuer::Digest(hash, id) => Node::new("issuer", format_args!("{id}, {hash}")),
        Issuer::SelfSigned(hash) => Node::new("issuer", format_args!("self, {hash}")),
    };
    let signature_len = certificate.sizes().signature;
    Node::new(
        name,
        format_args!("{}, {form}{remark}", hashed_id8(certificate)),
    )
    .sized(certificate.as_bytes().len())
    .child(issuer.sized_as(|writer| certificate.issuer().write(writer)))
    .child(to_be_signed(certificate))
    .children(
        certificate
            .signature()
            .map(|value| signature("signature", value).sized(signature_len)),
    )
}

fn to_be_signed(certificate: &Certificate) -> Node {
    let tbs = certificate.tbs();
    let sizes = certificate.sizes();
    let validity = Node::new(
        "validity",
        format_args!("{} to {}", tbs.validity.start, tbs.validity.end()),
    );
    let assurance = |level: u8| {
        Node::new(
            "assurance",
            format_args!("level {}, confidence {}", level >> 5, level & 3),
        )
        .sized(1)
    };
    let key = match &tbs.key {
        KeyIndicator::Key(key) => verification_key("verification key", key),
        KeyIndicator::ReconstructionValue(point) => {
            Node::new("reconstruction value", excerpt(&point.0))
        }
    };
    let extensions = Node::group("extensions")
        .sized(sizes.extensions)
        .children(
            tbs.flags
                .map(|flags| Node::new("flags", format_args!("{flags:08b}")).sized(1)),
        )
        .children(
            tbs.alt_verification_key
                .iter()
                .map(|key| verification_key("alternative key", key)),
        )
        .children(
            tbs.alt_signature
                .iter()
                .map(|value| signature("alternative signature", value)),
        );
    Node::group("to be signed")
        .sized(sizes.to_be_signed)
        .child(Node::new("id", id(&tbs.id)).sized_as(|writer| tbs.id.write(writer)))
        .child(
            Node::new(
                "revocation",
                format_args!("authority {}, series {}", tbs.craca_id, tbs.crl_series),
            )
            .sized(5),
        )
        .child(validity.sized_as(|writer| tbs.validity.write(writer)))
        .children(
            tbs.region
                .iter()
                .map(|value| region(value).sized_as(|writer| value.write(writer))),
        )
        .children(tbs.assurance_level.map(assurance))
        .children(permissions::to_sign(&tbs.app_permissions))
        .children(permissions::groups("may issue", &tbs.issue_permissions))
        .children(permissions::groups("may request", &tbs.request_permissions))
        .children(
            tbs.can_request_rollover
                .then(|| Node::group("may request rollover")),
        )
        .children(
            tbs.encryption_key
                .iter()
                .map(|key| encryption_key(key).sized(sizes.encryption_key)),
        )
        .child(key.sized(sizes.key))
        .children((sizes.extensions > 0).then_some(extensions))
}

fn id(id: &CertificateId) -> String {
    match id {
        CertificateId::Name(name) => format!("\"{name}\""),
        CertificateId::Binary(bytes) => hex::encode(bytes),
        CertificateId::None => "none".into(),
        CertificateId::Linkage(data) => {
            let group = data.group.map(|(j, value)| {
                format!(
                    ", group {} at j = {}",
                    hex::encode(value),
                    u32::from_be_bytes(j)
                )
            });
            format!(
                "linkage value {} at i = {}{}",
                hex::encode(data.linkage_value),
                data.i_cert,
                group.unwrap_or_default()
            )
        }
    }
}

fn region(region: &Region) -> Node {
    match region {
        Region::Circle { centre, radius_m } => {
            Node::new("region", format_args!("{radius_m} m around {centre}"))
        }
        Region::Rectangles(rectangles) => {
            Node::group("region").children(rectangles.iter().map(|it| {
                Node::new(
                    "rectangle",
                    format_args!("{} to {}", it.north_west, it.south_east),
                )
            }))
        }
        Region::Polygon(corners) => Node::new("region", "polygon")
            .children(corners.iter().map(|corner| Node::new("corner", corner))),
        Region::Identified(regions) => Node::new(
            "region",
            format_args!(
                "by UN M49 number: {}",
                joined(regions.iter().map(identified))
            ),
        ),
    }
}

fn identified(region: &IdentifiedRegion) -> String {
    match region {
        IdentifiedRegion::Country(country) => country.to_string(),
        IdentifiedRegion::Regions { country, regions } => {
            format!("{country} (regions {})", joined(regions))
        }
        IdentifiedRegion::Subregions { country, regions } => {
            let parts = regions
                .iter()
                .map(|it| format!("{} ({})", it.region, joined(&it.subregions)));
            format!("{country} (regions {})", joined(parts))
        }
    }
}

pub fn verification_key(name: &'static str, key: &VerificationKey) -> Node {
    Node::new(
        name,
        format_args!("{} {}", key.algorithm(), excerpt(key.as_bytes())),
    )
    .sized_as(|writer| key.write(writer))
}

pub fn signature(name: &'static str, signature: &Signature<'_>) -> Node {
    Node::new(
        name,
        format_args!(
            "{} {}",
            signature.algorithm(),
            excerpt(signature.as_bytes())
        ),
    )
    .sized(Signature::encoded_len(signature.algorithm()))
}

pub fn encryption_key(key: &PublicEncryptionKey) -> Node {
    let value = match &key.key {
        BaseEncryptionKey::EciesP256(point) => format!("ecies-p256 {}", excerpt(&point.0)),
        BaseEncryptionKey::EciesBrainpoolP256(point) => {
            format!("ecies-brainpool-p256 {}", excerpt(&point.0))
        }
        BaseEncryptionKey::Other { alternative, bytes } => {
            format!("alternative {alternative} {}", excerpt(bytes))
        }
    };
    Node::new("encryption key", value)
}
