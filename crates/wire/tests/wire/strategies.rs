//! Arbitrary values of every structure. The comparison with `rasn-its` in `interop/oracles` uses them too.

use postroad_wire::*;
use proptest::collection::vec;
use proptest::option::of;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

pub fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1609),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Whether values may use what other implementations cannot read.
#[derive(Clone, Copy, PartialEq)]
pub struct Experimental(pub bool);

pub fn bytes(len: std::ops::RangeInclusive<usize>) -> impl Strategy<Value = Vec<u8>> {
    vec(any::<u8>(), len)
}

fn filled(len: usize, seed: u8) -> Vec<u8> {
    (0..len)
        .map(|index| seed.wrapping_add((index * 7) as u8))
        .collect()
}

fn algorithms(Experimental(experimental): Experimental) -> &'static [Algorithm] {
    if experimental {
        &Algorithm::ALL
    } else {
        &Algorithm::ALL[..4]
    }
}

fn key(algorithms: &'static [Algorithm]) -> impl Strategy<Value = VerificationKey> {
    (select(algorithms), any::<u8>()).prop_map(|(algorithm, seed)| {
        let mut key = filled(algorithm.key_len(), seed);
        key[0] = 2 | seed & 1;
        VerificationKey::new(algorithm, &key).unwrap()
    })
}

fn signature(algorithms: &'static [Algorithm]) -> impl Strategy<Value = Signature<'static>> {
    (select(algorithms), any::<u8>()).prop_map(|(algorithm, seed)| {
        Signature::new(algorithm, filled(algorithm.signature_len(), seed)).unwrap()
    })
}

fn point() -> impl Strategy<Value = CompressedPoint> {
    (2..=3u8, any::<[u8; 32]>())
        .prop_map(|(prefix, x)| CompressedPoint::from_sec1(&[&[prefix], &x[..]].concat()).unwrap())
}

fn encryption_key() -> impl Strategy<Value = PublicEncryptionKey> {
    prop_oneof![
        point().prop_map(BaseEncryptionKey::EciesP256),
        point().prop_map(BaseEncryptionKey::EciesBrainpoolP256)
    ]
    .prop_map(PublicEncryptionKey::new)
}

pub fn psid() -> impl Strategy<Value = Psid> {
    (any::<u32>(), 0..32u32).prop_map(|(value, shift)| Psid(value >> shift))
}

pub fn location() -> impl Strategy<Value = Location> {
    (-900_000_000..=900_000_000, -1_799_999_999..=1_800_000_000).prop_map(
        |(latitude, longitude)| Location {
            latitude,
            longitude,
        },
    )
}

fn region() -> BoxedStrategy<Region> {
    let subregions = (any::<u8>(), vec(any::<u16>(), 0..3))
        .prop_map(|(region, subregions)| Subregions { region, subregions });
    let identified = prop_oneof![
        any::<u16>().prop_map(IdentifiedRegion::Country),
        (any::<u16>(), bytes(0..=3))
            .prop_map(|(country, regions)| IdentifiedRegion::Regions { country, regions }),
        (any::<u16>(), vec(subregions, 0..3))
            .prop_map(|(country, regions)| IdentifiedRegion::Subregions { country, regions }),
    ];
    let rectangle = (location(), location()).prop_map(|(north_west, south_east)| Rectangle {
        north_west,
        south_east,
    });
    prop_oneof![
        (location(), any::<u16>())
            .prop_map(|(centre, radius_m)| Region::Circle { centre, radius_m }),
        vec(rectangle, 0..3).prop_map(Region::Rectangles),
        vec(location(), 3..6).prop_map(Region::Polygon),
        vec(identified, 0..3).prop_map(Region::Identified),
    ]
    .boxed()
}

fn app_permissions() -> BoxedStrategy<Vec<PsidSsp>> {
    let ssp = prop_oneof![
        bytes(0..=140).prop_map(Ssp::Opaque),
        bytes(0..=31).prop_map(Ssp::Bitmap)
    ];
    vec(
        (psid(), of(ssp)).prop_map(|(psid, ssp)| PsidSsp { psid, ssp }),
        0..3,
    )
    .boxed()
}

fn groups() -> BoxedStrategy<Vec<PsidGroupPermissions>> {
    let range = prop_oneof![
        vec(bytes(0..=4), 0..3).prop_map(SspRange::Opaque),
        Just(SspRange::All),
        (bytes(1..=32), bytes(1..=32)).prop_map(|(value, mask)| SspRange::Bitmap { value, mask }),
    ];
    let ranges = vec(
        (psid(), of(range)).prop_map(|(psid, range)| PsidSspRange { psid, range }),
        0..3,
    );
    let subject = prop_oneof![
        ranges.prop_map(SubjectPermissions::Explicit),
        Just(SubjectPermissions::All)
    ];
    let ee_type = select(&[
        EndEntityType::APP,
        EndEntityType::ENROL,
        EndEntityType::BOTH,
    ]);
    let group = (subject, select(&[1i64, 2, 128]), -1..3i64, ee_type).prop_map(
        |(subject_permissions, min_chain_length, chain_length_range, ee_type)| {
            PsidGroupPermissions {
                subject_permissions,
                min_chain_length,
                chain_length_range,
                ee_type,
            }
        },
    );
    vec(group, 0..3).boxed()
}

fn id() -> BoxedStrategy<CertificateId> {
    prop_oneof![
        any::<(u16, [u8; 9], Option<([u8; 4], [u8; 9])>)>().prop_map(
            |(i_cert, linkage_value, group)| CertificateId::Linkage(LinkageData {
                i_cert,
                linkage_value,
                group
            })
        ),
        ".{0,40}".prop_map(CertificateId::Name),
        bytes(1..=64).prop_map(CertificateId::Binary),
        Just(CertificateId::None),
    ]
    .boxed()
}

fn validity() -> impl Strategy<Value = ValidityPeriod> {
    use Duration::*;
    let units: &[fn(u16) -> Duration] = &[
        Microseconds,
        Milliseconds,
        Seconds,
        Minutes,
        Hours,
        SixtyHours,
        Years,
    ];
    (any::<u32>(), select(units), any::<u16>()).prop_map(|(start, unit, count)| ValidityPeriod {
        start: Time32(start),
        duration: unit(count),
    })
}

fn hash(Experimental(experimental): Experimental) -> impl Strategy<Value = HashAlgorithm> {
    let all = &[
        HashAlgorithm::Sha256,
        HashAlgorithm::Sha384,
        HashAlgorithm::Sha512,
    ];
    select(&all[..2 + usize::from(experimental)])
}

#[derive(Debug, Clone)]
pub struct CertificateParts {
    pub issuer: Issuer,
    pub tbs: ToBeSignedCertificate,
    pub signature: Option<Signature<'static>>,
}

impl CertificateParts {
    pub fn assemble(&self) -> Certificate {
        Certificate::assemble(self.issuer, &self.tbs, self.signature.as_ref()).unwrap()
    }
}

pub fn certificate_parts(experimental: Experimental) -> BoxedStrategy<CertificateParts> {
    let post_quantum = &Algorithm::ALL[4..];
    let required = (
        id(),
        validity(),
        key(algorithms(experimental)),
        any::<([u8; 3], u16)>(),
    );
    let optional = (
        of(region()),
        app_permissions(),
        groups(),
        groups(),
        of(encryption_key()),
        any::<(Option<u8>, bool, Option<u8>)>(),
    );
    let inline = (of(key(post_quantum)), of(signature(post_quantum)));
    let outer = (
        hash(experimental),
        any::<Option<[u8; 8]>>(),
        signature(algorithms(experimental)),
        proptest::option::weighted(0.2, point()),
    );
    (required, optional, inline, outer)
        .prop_map(
            move |(
                (id, validity, key, (craca, series)),
                optional,
                inline,
                (hash, issuer, signature, implicit),
            )| {
                let implicit = implicit.filter(|_| issuer.is_some());
                let key =
                    implicit.map_or(KeyIndicator::Key(key), KeyIndicator::ReconstructionValue);
                let mut tbs = ToBeSignedCertificate::new(id, validity, key);
                tbs.craca_id = HashedId3(craca);
                tbs.crl_series = series;
                (
                    tbs.region,
                    tbs.app_permissions,
                    tbs.issue_permissions,
                    tbs.request_permissions,
                    tbs.encryption_key,
                    (tbs.assurance_level, tbs.can_request_rollover, tbs.flags),
                ) = optional;
                if experimental.0 {
                    (tbs.alt_verification_key, tbs.alt_signature) = inline;
                } else {
                    // rasn-its 0.30 lacks the SIZE (8) of `flags`, and so expects a length before them.
                    tbs.flags = None;
                }
                let issuer = issuer.map_or(Issuer::SelfSigned(hash), |id| {
                    Issuer::Digest(hash, HashedId8(id))
                });
                CertificateParts {
                    issuer,
                    tbs,
                    signature: implicit.is_none().then_some(signature),
                }
            },
        )
        .boxed()
}

pub fn certificate(experimental: Experimental) -> impl Strategy<Value = Certificate> {
    certificate_parts(experimental).prop_map(|parts| parts.assemble())
}

/// What a signed message borrows from.
#[derive(Debug, Clone)]
pub struct MessageParts {
    pub hash: HashAlgorithm,
    data: Option<Vec<u8>>,
    external_hash: Option<[u8; 32]>,
    header: HeaderInfo<'static>,
    requests: Vec<[u8; 3]>,
    requested: Option<Certificate>,
    digest: Option<[u8; 8]>,
    certificate: Option<Certificate>,
    pub signature: Signature<'static>,
}

impl MessageParts {
    pub fn payload(&self) -> Payload<'_> {
        Payload {
            data: self.data.as_deref().map(InnerData::Unsecured),
            external_hash: self.external_hash.as_ref().map(ExternalHash::Sha256),
        }
    }

    pub fn header(&self) -> HeaderInfo<'_> {
        HeaderInfo {
            inline_p2pcd_request: &self.requests,
            requested_certificate: self.requested.as_ref().map(Certificate::as_bytes),
            ..self.header.clone()
        }
    }

    pub fn signer(&self) -> Signer<'_> {
        match (&self.certificate, self.digest) {
            (Some(certificate), _) => Signer::certificate(certificate.as_bytes()),
            (None, Some(digest)) => Signer::Digest(HashedId8(digest)),
            (None, None) => Signer::SelfSigned,
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        encode_signed(
            self.hash,
            &encode_tbs_data(&self.payload(), &self.header()),
            &self.signer(),
            &self.signature,
        )
    }
}

fn header() -> BoxedStrategy<HeaderInfo<'static>> {
    let key = prop_oneof![
        encryption_key().prop_map(EncryptionKey::Public),
        any::<[u8; 16]>().prop_map(EncryptionKey::Aes128Ccm)
    ];
    let numbers = any::<(
        Option<u64>,
        Option<u64>,
        Option<[u8; 3]>,
        Option<([u8; 3], u16)>,
        Option<u8>,
    )>();
    (psid(), of((location(), any::<u16>())), of(key), numbers)
        .prop_map(
            |(
                psid,
                place,
                encryption_key,
                (generated, expires, request, crl, pdu_functional_type),
            )| HeaderInfo {
                psid,
                generation_time: generated.map(Time64),
                expiry_time: expires.map(Time64),
                generation_location: place.map(|(location, elevation)| Location3d {
                    location,
                    elevation,
                }),
                p2pcd_learning_request: request.map(HashedId3),
                missing_crl: crl.map(|(id, crl_series)| MissingCrl {
                    craca_id: HashedId3(id),
                    crl_series,
                }),
                encryption_key,
                pdu_functional_type,
                ..HeaderInfo::default()
            },
        )
        .boxed()
}

pub fn message_parts(experimental: Experimental) -> BoxedStrategy<MessageParts> {
    let content = (
        hash(experimental),
        of(bytes(0..=300)),
        any::<Option<[u8; 32]>>(),
    );
    // rasn 0.30 expects a length before `pduFunctionalType`, although it is an INTEGER (0..255).
    let header = header().prop_map(move |header| HeaderInfo {
        pdu_functional_type: header.pdu_functional_type.filter(|_| experimental.0),
        ..header
    });
    let header = (
        header,
        vec(any::<[u8; 3]>(), 0..3),
        of(certificate(experimental)),
    );
    let signer = (
        any::<Option<[u8; 8]>>(),
        of(certificate(experimental)),
        signature(algorithms(experimental)),
    );
    (content, header, signer)
        .prop_map(
            |(
                (hash, data, external_hash),
                (header, requests, requested),
                (digest, certificate, signature),
            )| MessageParts {
                hash,
                data,
                external_hash,
                header,
                requests,
                requested,
                digest,
                certificate,
                signature,
            },
        )
        .boxed()
}

pub fn hash_crl() -> impl Strategy<Value = lists::HashCrl> {
    let entry = any::<([u8; 10], u32)>().prop_map(|(id, expiry)| lists::RevokedHash {
        id: HashedId10(id),
        expiry: Time32(expiry),
    });
    (
        any::<(u16, [u8; 8], u32, u32, Option<u8>, bool, u32)>(),
        vec(entry, 0..4),
    )
        .prop_map(
            |((series, craca, issued, next, priority, is_full, serial), entries)| lists::HashCrl {
                series,
                craca: HashedId8(craca),
                issue_date: Time32(issued),
                next_crl: Time32(next),
                priority,
                is_full,
                serial,
                entries,
            },
        )
}

pub fn linkage_crl() -> impl Strategy<Value = lists::LinkageCrl> {
    // Few values, so that neighbours often share their groups.
    let seeds = || {
        (1..3u16, 0..2u16, any::<[[u8; 16]; 2]>()).prop_map(|(second, last_period, seeds)| {
            lists::RevokedSeeds {
                authorities: [0x1234, second],
                last_period,
                seeds,
            }
        })
    };
    let vehicle =
        (19..21u8, seeds()).prop_map(|(tickets_per_period, seeds)| lists::RevokedVehicle {
            tickets_per_period,
            seeds,
        });
    (
        hash_crl(),
        any::<(u16, u8)>(),
        vec(vehicle, 0..8),
        vec(seeds(), 0..3),
    )
        .prop_map(
            |(head, (period, index), individual, groups)| lists::LinkageCrl {
                series: head.series,
                craca: head.craca,
                issue_date: head.issue_date,
                next_crl: head.next_crl,
                priority: head.priority,
                is_full: head.is_full,
                period,
                index,
                individual,
                groups,
            },
        )
}
