//! The routes of IEEE 1609.2.1 that publish lists and certificates.

use postroad_files::read_bytes;
use postroad_pki::files::Role;
use postroad_wire::scms::{Management, Pdu};
use postroad_wire::{Content, Ieee1609Dot2Data, encode_unsecured};

use super::route::{Route, UsRoute};
use super::snapshot::Snapshot;
use crate::http::{BYTES_TYPE, Request, Response};
use crate::lists::MAX_LIST_LEN;
use crate::us::{archive, electors};

/// How the service's index begins.
pub(super) const INDEX: &str = "Postroad PKI (IEEE 1609.2.1)\nPOST /v3/enrollment-certificate\nPOST /v3/authorization-certificate\n\
    GET /v3/authorization-certificate?filename=NAME\nGET /v3/crl?craca=ID&crlSeries=0\nGET /v3/composite-crl-ctl\n\
    GET /v3/ctl\nGET /v3/ccf-ctl\nGET /v3/ca-certificate?certId=ID\nGET /v3/ra-certificate\nPOST /v3/batch-path";

impl Snapshot {
    pub fn publish_us(&self, route: UsRoute, request: &Request) -> Option<Response> {
        let missing = |name| {
            Some(Response::text(
                400,
                format_args!("give {name}, a HashedId8 in hex"),
            ))
        };
        match route {
            UsRoute::Crl
                if request
                    .parameter("crlSeries")
                    .is_some_and(|it| it.parse() != Ok(0u16)) =>
            {
                None
            }
            UsRoute::Crl => match request.parameter("craca") {
                Some(id) => self.publish(Route::Us(route), id),
                None => missing("craca"),
            },
            UsRoute::CaCertificate => match request.parameter("certId") {
                Some(id) => self.publish(Route::Certificate, id),
                None => missing("certId"),
            },
            UsRoute::RaCertificate => {
                let certificate = self.newest(Role::Enrolment).peer.certificate();
                Some(Response::ok(BYTES_TYPE, certificate.as_bytes().to_vec()))
            }
            _ => self.with_electors_list(route, request.parameter("ctlSeriesId")),
        }
    }

    fn with_electors_list(&self, route: UsRoute, asked: Option<&str>) -> Option<Response> {
        let electors_list = match read_bytes(electors::list_path(&self.pki), MAX_LIST_LEN as u64) {
            Ok(bytes) => bytes,
            Err(error) => return Some(Response::unavailable(error)),
        };
        let Content::Unsecured(content) = Ieee1609Dot2Data::decode(&electors_list).ok()?.0.content
        else {
            return None;
        };
        let Ok(Pdu::Management(Management::ElectorsList(signed))) = Pdu::decode(content) else {
            return None;
        };
        let series = hex::encode_upper(signed.list.series);
        if asked.is_some_and(|it| !it.eq_ignore_ascii_case(&series)) {
            return None;
        }
        let content = match route {
            UsRoute::Ctl => {
                let name = format!("ctl_{series}_{}.oer", signed.list.sequence);
                return Some(Response::ok(
                    BYTES_TYPE,
                    archive::zip([(name, electors_list)]),
                ));
            }
            UsRoute::CompositeCrl => {
                // The standard's file has no place for a co-signature, so each list is without its trailer.
                let lists = self.documents_of(Route::Us(UsRoute::Crl));
                let lists = lists
                    .filter_map(|it| Some(Ieee1609Dot2Data::decode(it).ok()?.0.bytes.to_vec()));
                Management::CompositeCrl {
                    lists: lists.collect(),
                    electors_list,
                }
            }
            _ => {
                let others = self
                    .members
                    .iter()
                    .filter(|it| it.generation.role != Role::Root && !it.is_revoked);
                let others = others.map(|it| it.peer.certificate().clone()).collect();
                Management::CertificateChain {
                    electors_list,
                    others,
                }
            }
        };
        Some(Response::ok(
            BYTES_TYPE,
            encode_unsecured(&Pdu::Management(content).encode()),
        ))
    }
}
