//! The authorities behind their paths.

use std::fmt::Display;
use std::fs;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use postroad_capture::load_trust;
use postroad_files::{FileError, read_bytes};
use postroad_pki::Authority;
use postroad_pki::enrolment::{self, Answer, Circumstances, Peer, RecordsError, Unanswerable};
use postroad_pki::files::{Passphrase, PkiFolder, Role};
use postroad_station::Chain;
use postroad_station::signing::hashed_id8;
use postroad_wire::enrolment::ResponseCode;
use postroad_wire::{HashedId8, Time64};

use crate::http::{CRL_TYPE, CTL_TYPE, Handler, REQUEST_TYPE, RESPONSE_TYPE, Request, Response};
use crate::lists::{ListKind, MAX_LIST_LEN};
use crate::store::{TicketStore, VehicleStore};
use crate::{Client, Endpoint, Error};

/// Which authorities one process runs. It reads only their keys and databases, and never the root's key.
#[derive(Debug, Clone)]
pub enum Duties {
    Both,
    Enrolment,
    /// With the enrolment authority's address.
    Authorisation(Box<Endpoint>),
}

type Log = Box<dyn Fn(&dyn Display) + Send + Sync>;

/// A PKI that answers requests. Start it with [`Server`](crate::Server).
pub struct Service {
    pki: PkiFolder,
    root: HashedId8,
    enrolment_peer: Peer,
    authorisation_peer: Peer,
    enrolment: Option<(Authority, VehicleStore)>,
    authorisation: Option<(Authority, TicketStore)>,
    remote_enrolment: Option<Endpoint>,
    standing: Mutex<Standing>,
    log: Log,
}

/// The chains of the authorities that are not revoked, as of one version of the revocation list.
#[derive(Clone)]
struct Standing {
    list_version: Option<(SystemTime, u64)>,
    enrolment: Option<Arc<Chain>>,
    authorisation: Option<Arc<Chain>>,
}

impl Service {
    pub fn open(
        pki: PkiFolder,
        duties: Duties,
        passphrase: Option<&Passphrase>,
    ) -> Result<Self, Error> {
        let peer = |role| {
            let implicit = || {
                FileError::new(
                    pki.certificate_path(role),
                    "an authority's certificate must be explicit",
                )
            };
            Peer::danger_unvalidated(&pki.certified(role)?).ok_or_else(implicit)
        };
        let (enrolment_peer, authorisation_peer) =
            (peer(Role::Enrolment)?, peer(Role::Authorisation)?);
        let enrolment = match duties {
            Duties::Authorisation(_) => None,
            _ => Some((
                pki.authority(Role::Enrolment, passphrase)?,
                VehicleStore::open(&pki)?,
            )),
        };
        let (authorises, remote_enrolment) = match duties {
            Duties::Authorisation(endpoint) => (true, Some(*endpoint)),
            other => (matches!(other, Duties::Both), None),
        };
        let authorisation = match authorises {
            true => Some((
                pki.authority(Role::Authorisation, passphrase)?,
                TicketStore::open(&pki)?,
            )),
            false => None,
        };
        Ok(Self {
            root: hashed_id8(&pki.certified(Role::Root)?.certificate),
            standing: Mutex::new(Standing::read(&pki, &enrolment_peer, &authorisation_peer)?),
            log: Box::new(|_| ()),
            pki,
            enrolment_peer,
            authorisation_peer,
            enrolment,
            authorisation,
            remote_enrolment,
        })
    }

    /// Has refusals and faults reported. No line names a vehicle, a ticket or a key.
    #[must_use]
    pub fn logging(self, log: impl Fn(&dyn Display) + Send + Sync + 'static) -> Self {
        Self {
            log: Box::new(log),
            ..self
        }
    }

    fn enrol(&self, request: &[u8]) -> Option<Response> {
        let ((authority, vehicles), now) = (self.enrolment.as_ref()?, crate::now());
        let profile = self
            .pki
            .settings()
            .credential_profile(&authority.certificate, now)
            .ok();
        let standing = self.standing();
        let circumstances = Circumstances {
            profile: profile.as_ref(),
            ..standing.at(now)
        };
        Some(self.respond(
            "enrolment",
            enrolment::enrol(authority, vehicles, request, circumstances),
        ))
    }

    fn validate(&self, request: &[u8]) -> Option<Response> {
        let ((authority, vehicles), standing) = (self.enrolment.as_ref()?, self.standing());
        let answer = enrolment::validate(
            authority,
            &self.authorisation_peer,
            vehicles,
            request,
            standing.at(crate::now()),
        );
        Some(self.respond("validation", answer))
    }

    fn authorise(&self, request: &[u8]) -> Option<Response> {
        let ((authority, tickets), now) = (self.authorisation.as_ref()?, crate::now());
        let profile = self
            .pki
            .settings()
            .ticket_profile(&authority.certificate, now)
            .ok();
        let standing = self.standing();
        let circumstances = Circumstances {
            profile: profile.as_ref(),
            ..standing.at(now)
        };
        let ask = |request: &[u8]| match &self.remote_enrolment {
            Some(endpoint) => Client::new(endpoint.clone())
                .post("validation", request)
                .inspect_err(|error| (self.log)(error))
                .ok(),
            None => self
                .validate(request)
                .filter(|response| response.status == 200)
                .map(|response| response.body),
        };
        let answer =
            enrolment::authorise(authority, &self.enrolment_peer, ask, request, circumstances);
        // On disk first: a crash may lose a ticket that nobody got, but never the record of one that somebody did.
        let recorded = answer.and_then(|answer| {
            let added = answer
                .ticket
                .iter()
                .try_for_each(|ticket| tickets.add(ticket));
            added
                .map(|()| answer)
                .map_err(|error| RecordsError(error.to_string()).into())
        });
        Some(self.respond("authorisation", recorded))
    }

    fn respond<Code: ResponseCode>(
        &self,
        path: &str,
        answer: Result<Answer<Code>, Unanswerable>,
    ) -> Response {
        match answer {
            Ok(answer) => {
                if answer.code != Code::OK {
                    (self.log)(&format_args!("{path} refused: {}", answer.code));
                }
                Response::ok(RESPONSE_TYPE, answer.response)
            }
            Err(Unanswerable::Undecryptable(error)) => Response::text(400, error),
            Err(fault) => {
                (self.log)(&format_args!("{path} failed: {fault}"));
                Response::text(503, "the authority cannot answer now; its log says why")
            }
        }
    }

    /// A list's path ends in its signer's HashedId8.
    fn list(&self, name: &str, signer: &str) -> Option<Response> {
        let is = |id: HashedId8| signer.eq_ignore_ascii_case(&id.to_string());
        let (kind, content_type) = match name {
            "getcrl" if is(self.root) => (ListKind::Crl, CRL_TYPE),
            "getcrl" if is(self.authorisation_peer.id()) => (ListKind::TicketCrl, CRL_TYPE),
            "getctl" if is(self.root) => (ListKind::Ctl, CTL_TYPE),
            "getectl" => (ListKind::Ectl, CTL_TYPE),
            _ => return None,
        };
        Some(Response::ok(
            content_type,
            read_bytes(kind.path(&self.pki), MAX_LIST_LEN as u64).ok()?,
        ))
    }

    fn index(&self) -> Response {
        let (root, authorisation) = (self.root, self.authorisation_peer.id());
        Response::text(
            200,
            format_args!(
                "Postroad PKI (ETSI TS 102 941)\nPOST /enrolment\nPOST /authorisation\nPOST /validation\n\
                 GET /getcrl/{root}\nGET /getctl/{root}\nGET /getcrl/{authorisation}\nGET /getectl"
            ),
        )
    }

    /// Takes up a new revocation list with the first request after it. Nothing is ever unrevoked.
    fn standing(&self) -> Standing {
        let version = list_version(&self.pki);
        let mut standing = self.standing.lock().unwrap_or_else(PoisonError::into_inner);
        if version != standing.list_version {
            match Standing::read(&self.pki, &self.enrolment_peer, &self.authorisation_peer) {
                Ok(new) => {
                    standing.list_version = new.list_version;
                    standing.enrolment = standing.enrolment.take().and(new.enrolment);
                    standing.authorisation = standing.authorisation.take().and(new.authorisation);
                }
                Err(error) => (self.log)(&error),
            }
        }
        standing.clone()
    }
}

impl Handler for Service {
    fn handle(&self, request: &Request) -> Response {
        let path = request
            .path
            .split('?')
            .next()
            .unwrap_or_default()
            .trim_matches('/');
        let (name, rest) = path.split_once('/').unwrap_or((path, ""));
        let authority = match path {
            "enrolment" | "enrollment" => Some(Self::enrol as fn(&Self, &[u8]) -> _),
            "authorisation" | "authorization" => Some(Self::authorise as _),
            "validation" => Some(Self::validate as _),
            _ => None,
        };
        let only = |methods| {
            Some(Response {
                allow: Some(methods),
                ..Response::text(405, format_args!("use {methods}"))
            })
        };
        let response = match (authority, request.method.as_str()) {
            (Some(answer), "POST") if request.content_type == REQUEST_TYPE => {
                answer(self, &request.body)
            }
            (Some(_), "POST") => Some(Response::text(
                415,
                format_args!("the Content-Type must be {REQUEST_TYPE}"),
            )),
            (Some(_), _) => only("POST"),
            (None, "GET" | "HEAD") if path.is_empty() => Some(self.index()),
            (None, "GET" | "HEAD") => self.list(name, rest),
            (None, _) if path.is_empty() || name.starts_with("get") => only("GET, HEAD"),
            (None, _) => None,
        };
        response.unwrap_or_else(|| Response::text(404, "nothing here; GET / names the paths"))
    }
}

impl Standing {
    fn read(pki: &PkiFolder, enrolment: &Peer, authorisation: &Peer) -> Result<Self, FileError> {
        let list_version = list_version(pki);
        let mut trust = load_trust([pki.trust_path()])?.store;
        Ok(Self {
            list_version,
            enrolment: trust.chain(enrolment.id()).ok(),
            authorisation: trust.chain(authorisation.id()).ok(),
        })
    }

    fn at(&self, now: Time64) -> Circumstances<'_> {
        let is_current = |chain: &&Chain| chain.certificate().tbs().validity.contains(now);
        Circumstances {
            now,
            enrolment: self.enrolment.as_deref().filter(is_current),
            authorisation: self.authorisation.as_deref().filter(is_current),
            profile: None,
        }
    }
}

fn list_version(pki: &PkiFolder) -> Option<(SystemTime, u64)> {
    let metadata = fs::metadata(ListKind::Crl.path(pki)).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
