//! Every decoder of `postroad-wire`. What one reads must write, and read back the same.

use std::fmt::Debug;

use postroad_wire::attestation::Attestation;
use postroad_wire::batch::{BatchList, BatchPath};
use postroad_wire::cam::Cam;
use postroad_wire::coer::Reader;
use postroad_wire::encrypted::EncryptedData;
use postroad_wire::enrolment::{InnerEcRequest, PkiMessage, Proofs};
use postroad_wire::lists::List;
use postroad_wire::scms::{Pdu, SignedRequest};
use postroad_wire::trailer::{self, Trailer};
use postroad_wire::tree::SegmentPath;
use postroad_wire::{
    Certificate, Content, DecodeError, Ieee1609Dot2Data, Location, Psid, Signer, Time32, Time64,
    encode_signed, encode_tbs_data, geonet, wsmp,
};

use crate::input::explained;
use crate::samples::{self, PKIS};

type Decoder = fn(&[u8]) -> Option<()>;

/// Nothing is gained by choosing: each refuses the others' input within a few bytes.
const DECODERS: [Decoder; 18] = [
    message,
    certificate,
    attestation,
    |bytes| reads_back(bytes, BatchList::decode, BatchList::encode),
    |bytes| reads_back(bytes, BatchPath::decode, BatchPath::encode),
    |bytes| reads_back(bytes, SegmentPath::decode, SegmentPath::encode),
    trailer,
    |bytes| list(Psid::CRL, bytes),
    |bytes| list(Psid::IEEE_CRL, bytes),
    |bytes| list(Psid::CTL, bytes),
    pki_message,
    scms_message,
    enrolment_request,
    proofs,
    geonetworking,
    short_message,
    cam,
    time,
];

pub fn run(input: &[u8]) -> bool {
    DECODERS.iter().filter_map(|read| read(input)).count() > 0
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for pki in &PKIS[..6] {
        seeds.extend(samples::trust_files(pki));
        seeds.extend(samples::frames(pki, 2));
    }
    let keyed = samples::pki(samples::SMALL_EVIDENCE[0]);
    let supplements = keyed.holder(&keyed.ticket_profile).unwrap().supplements;
    seeds.extend(
        supplements
            .delayed_keys
            .map(|(_, it)| it.as_bytes().to_vec()),
    );
    seeds.extend(supplements.batch_path.map(|it| it.encode()));
    seeds.extend(keyed.batch_lists());
    seeds.extend(samples::frames(&keyed, 2));
    for region in samples::regions() {
        let mut profile = PKIS[0].ticket_profile.clone();
        profile.region = Some(region);
        let ticket = PKIS[0].holder(&profile).unwrap().certificate;
        seeds.push(ticket.as_bytes().to_vec());
    }
    for list in samples::lists(&PKIS[0]) {
        seeds.extend([samples::payload(&list).to_vec(), list]);
    }
    seeds.extend(crate::enrolment::structures());
    let payload = samples::cam_payload(1, 0);
    seeds.extend([
        geonet::Packet::decode(&payload).unwrap().payload.to_vec(),
        geonet::secured_packet(&seeds[2]),
        wsmp::encode(Psid::BSM, &payload).unwrap(),
        samples::at(123).to_string().into(),
        "2016-12-31T23:59:60Z".into(),
        payload,
    ]);
    seeds
}

fn message(bytes: &[u8]) -> Option<()> {
    let (data, rest) = explained(Ieee1609Dot2Data::decode(bytes))?;
    assert_eq!([data.bytes, rest].concat(), bytes);
    trailer(rest);
    match &data.content {
        Content::Signed(signed) => {
            assert!(signed.canonical_tbs_data().len() <= signed.tbs_data.len());
            let tbs_data = encode_tbs_data(&signed.payload, &signed.header);
            let written = encode_signed(signed.hash, &tbs_data, &signed.signer, &signed.signature);
            let (again, rest) = Ieee1609Dot2Data::decode(&written).unwrap();
            let again = again.signed().unwrap();
            assert!(rest.is_empty());
            assert_eq!(
                (again.payload, again.signer),
                (signed.payload, signed.signer)
            );
            assert_eq!(again.header, signed.header);
            assert_eq!(again.signature, signed.signature);
            if let Signer::Certificates(chain) = signed.signer {
                chain.iter().for_each(|link| certificate(link).unwrap());
            }
            if let Some(requested) = signed.header.requested_certificate {
                certificate(requested).unwrap();
            }
            List::in_message(signed);
        }
        Content::Encrypted(encoded) => {
            let encrypted = EncryptedData::decode(encoded).ok()?;
            assert_eq!(
                EncryptedData::decode(&encrypted.encode_message()[2..]),
                Ok(encrypted)
            );
        }
        Content::Unsecured(_) | Content::SignedCertificateRequest(_) => {}
    }
    Some(())
}

fn certificate(bytes: &[u8]) -> Option<()> {
    let delimited = Certificate::delimit(&mut Reader::new(bytes));
    let decoded = Certificate::decode(bytes);
    assert_eq!(decoded.is_ok(), delimited.as_ref() == Ok(&bytes));
    let certificate = Certificate::decode(delimited.ok()?).unwrap();
    let canonical = Certificate::decode(certificate.canonical()).unwrap();
    assert_eq!(canonical.canonical(), canonical.as_bytes());
    let issuer = certificate.issuer();
    let tbs = certificate.tbs();
    let signature = certificate.signature();
    for again in [
        canonical,
        Certificate::assemble(issuer, tbs, signature).unwrap(),
    ] {
        assert_eq!(
            (again.issuer(), again.tbs(), again.signature()),
            (issuer, tbs, signature)
        );
    }
    let unsigned = certificate.canonical_tbs_without_alt_signature();
    assert!(unsigned.is_none_or(|it| it.len() < certificate.canonical_tbs().len()));
    let sizes = certificate.sizes();
    assert!(sizes.encryption_key + sizes.key + sizes.extensions < sizes.to_be_signed);
    assert!(sizes.to_be_signed + sizes.signature < certificate.as_bytes().len());
    assert!(tbs.validity.end() >= tbs.validity.start.into());
    Some(())
}

fn attestation(bytes: &[u8]) -> Option<()> {
    let read = Attestation::decode(bytes).ok()?;
    let written = Attestation::assemble(read.claims(), read.signature()).unwrap();
    assert_eq!(written.as_bytes(), bytes);
    Some(())
}

fn reads_back<T: PartialEq + Debug>(
    bytes: &[u8],
    decode: fn(&[u8]) -> Result<T, DecodeError>,
    encode: fn(&T) -> Vec<u8>,
) -> Option<()> {
    let read = decode(bytes).ok()?;
    assert_eq!(decode(&encode(&read)), Ok(read));
    Some(())
}

fn trailer(bytes: &[u8]) -> Option<()> {
    let read = Trailer::read(bytes).ok()??;
    let entries = Vec::from_iter(read.entries());
    let mut written = Vec::new();
    trailer::append(&mut written, &entries);
    assert!(entries.is_empty() || written == bytes[..read.encoded_len()]);
    Some(())
}

fn list(psid: Psid, bytes: &[u8]) -> Option<()> {
    let list = List::decode(psid, bytes).ok()?;
    assert_eq!(List::decode(list.psid(), &list.encode()), Ok(list));
    Some(())
}

fn pki_message(bytes: &[u8]) -> Option<()> {
    let message = PkiMessage::decode(bytes).ok()?;
    assert_eq!(PkiMessage::decode(&message.encode()), Ok(message));
    Some(())
}

fn scms_message(bytes: &[u8]) -> Option<()> {
    let pdu = SignedRequest::decode(bytes)
        .map_or_else(|_| Pdu::decode(bytes), |it| Ok(it.content))
        .ok()?;
    assert_eq!(Pdu::decode(&pdu.encode()), Ok(pdu));
    Some(())
}

fn enrolment_request(bytes: &[u8]) -> Option<()> {
    let request = InnerEcRequest::decode(bytes).ok()?;
    assert_eq!(InnerEcRequest::decode(&request.encode()), Ok(request));
    Some(())
}

fn proofs(bytes: &[u8]) -> Option<()> {
    let proofs = Proofs::decode(bytes).ok()?;
    assert_eq!(Proofs::decode(&proofs.encode()), Ok(proofs));
    Some(())
}

fn geonetworking(bytes: &[u8]) -> Option<()> {
    geonet::source_position(bytes);
    if let Ok((header, rest)) = geonet::BasicHeader::decode(bytes) {
        assert_eq!(rest.len() + geonet::BASIC_HEADER_LEN, bytes.len());
        assert_eq!(
            geonet::BasicHeader::decode(&header.encode()).unwrap().0,
            header
        );
        return Some(());
    }
    let packet = geonet::Packet::decode(bytes).ok()?;
    assert!(bytes[packet.headers_len..].starts_with(packet.payload));
    // A place off the globe, or 180° W, is not written as it was read.
    let mut source = packet.source;
    if !source.location.is_known() || source.location.longitude == -1_800_000_000 {
        source.location = Location::UNKNOWN;
    }
    let written = geonet::single_hop(&source, 1, packet.payload);
    let again = geonet::Packet::decode(&written).unwrap();
    assert_eq!((again.source, again.payload), (source, packet.payload));
    Some(())
}

fn short_message(bytes: &[u8]) -> Option<()> {
    let packet = wsmp::Packet::decode(bytes).ok()?;
    assert!(bytes[packet.header_len..].starts_with(packet.data));
    let written = wsmp::encode(packet.psid?, packet.data)?;
    let again = wsmp::Packet::decode(&written).unwrap();
    assert_eq!((again.psid, again.data), (packet.psid, packet.data));
    assert_eq!(
        again.header_len,
        wsmp::header_len(packet.psid?, packet.data.len())
    );
    Some(())
}

fn cam(bytes: &[u8]) -> Option<()> {
    let cam = Cam::decode(bytes).ok()?;
    Cam::decode(&cam.encode(bytes.len().min(1000))).unwrap();
    Some(())
}

fn time(bytes: &[u8]) -> Option<()> {
    if let Ok(number) = bytes.try_into().map(u64::from_be_bytes) {
        let time = Time64(number);
        let parsed = time.to_string().parse::<Time64>();
        assert!(parsed.is_err() || parsed == Ok(time), "{time}");
        assert!(time.to_time32().to_time64() <= time);
        Time64::from_unix_micros(time.to_unix_micros());
        Time32::from_unix_seconds(number.cast_signed());
    }
    let text = str::from_utf8(bytes).ok()?;
    let time: Time64 = text.parse().ok()?;
    assert!(
        text.parse::<Time32>()
            .ok()
            .is_none_or(|coarse| coarse == time.to_time32())
    );
    assert_eq!(time.to_string().parse(), Ok(time));
    Some(())
}
