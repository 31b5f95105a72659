//! The PKI as of one moment: its settings, its authorities, and all that it publishes.

use std::sync::Arc;

use hyper::body::Bytes;
use postroad_files::{FileError, read_bytes};
use postroad_pki::Authority;
use postroad_pki::enrolment::{Peer, RootLink};
use postroad_pki::files::{Generation, Passphrase, PkiFolder, Role};
use postroad_station::signing::hashed_id8;
use postroad_station::{Certified, Chain, Reason};
use postroad_wire::lists::List;
use postroad_wire::{HashedId8, Time64};

use super::Duties;
use super::revision::Revision;
use super::route::{Route, UsRoute};
use super::us_files;
use crate::Error;
use crate::http::{BYTES_TYPE, CRL_TYPE, CTL_TYPE, Response, TEXT_TYPE};
use crate::lists::{ListId, ListKind, MAX_LIST_LEN, Published, managers, read_list};
use crate::offer::Offer;
use crate::store::ListStore;

pub(super) struct Snapshot {
    pub revision: Revision,
    pub pki: PkiFolder,
    /// By role, and then oldest first.
    pub members: Vec<Member>,
    /// Each list's name, and when the next is due.
    pub due: Vec<(String, Time64)>,
    /// Under a route and a HashedId8, the newest last.
    documents: Vec<(Route, HashedId8, Bytes)>,
    /// A trust list names an authority that this folder lacks.
    is_behind: bool,
}

/// One authority.
pub(super) struct Member {
    pub generation: Generation,
    pub certified: Certified,
    pub peer: Peer,
    /// If this process runs it.
    pub keys: Option<Authority>,
    pub is_revoked: bool,
    chain: Option<Arc<Chain>>,
}

impl Member {
    /// Its chain, unless it is revoked or not valid now.
    pub fn chain_at(&self, now: Time64) -> Option<&Chain> {
        let is_valid = !self.is_revoked && self.certified.certificate.tbs().validity.contains(now);
        if is_valid {
            self.chain.as_deref()
        } else {
            None
        }
    }
}

impl Snapshot {
    pub fn load(
        pki: PkiFolder,
        revision: Revision,
        store: &ListStore,
        duties: &Duties,
        passphrase: Option<&Passphrase>,
        previous: Option<&Self>,
    ) -> Result<Self, Error> {
        let published = Published::load(&pki, store, crate::now())?;
        let mut trust = published.trust(&pki)?;
        let mut members = Vec::new();
        for (generation, certified) in pki.all_certified()? {
            let id = hashed_id8(&certified.certificate);
            let before = previous.and_then(|it| it.members.iter().find(|it| it.peer.id() == id));
            // Unlocking a key takes a moment, so one that was read before is kept.
            let kept = before
                .filter(|it| it.certified.attestation == certified.attestation)
                .and_then(|it| it.keys.clone());
            let is_needed =
                generation == pki.current(generation.role) || pki.key_path(generation).exists();
            let keys = match kept {
                None if runs(duties, generation.role) && is_needed => {
                    Some(pki.authority_of(generation, passphrase)?)
                }
                kept => kept,
            };
            let path = generation.certificate_in(&pki.trust_path());
            let implicit = || FileError::new(path, "an authority's certificate must be explicit");
            let chain = trust.chain(id);
            members.push(Member {
                peer: Peer::danger_unvalidated(&certified).ok_or_else(implicit)?,
                // Nothing is ever unrevoked, even if an old list comes back.
                is_revoked: before.is_some_and(|it| it.is_revoked)
                    || chain
                        .as_ref()
                        .is_err_and(|it| it.reason() == Reason::Revoked),
                chain: chain.ok(),
                generation,
                certified,
                keys,
            });
        }
        let mut snapshot = Self {
            revision,
            pki,
            members,
            due: Vec::new(),
            documents: Vec::new(),
            is_behind: false,
        };
        snapshot.add_authorities()?;
        snapshot.add_lists(&published)?;
        Ok(snapshot)
    }

    fn add_authorities(&mut self) -> Result<(), Error> {
        let mut add = |route, id, bytes: &[u8]| {
            self.documents
                .push((route, id, Bytes::copy_from_slice(bytes)))
        };
        for Member {
            generation,
            certified,
            peer,
            ..
        } in &self.members
        {
            let certificate = &certified.certificate;
            for id in [peer.id(), RootLink::name_of(certificate)] {
                add(Route::Certificate, id, certificate.as_bytes());
                if let Some(attestation) = &certified.attestation {
                    add(Route::Attestation, id, attestation.as_bytes());
                }
            }
            let link = self.pki.link_path(generation.next());
            if generation.role == Role::Root && link.exists() {
                add(
                    Route::Link,
                    peer.id(),
                    &read_bytes(link, MAX_LIST_LEN as u64)?,
                );
            }
        }
        for manager in managers(&self.pki)? {
            let id = hashed_id8(&manager.certified.certificate);
            add(
                Route::ManagerCertificate,
                id,
                manager.certified.certificate.as_bytes(),
            );
            if let Some(attestation) = &manager.certified.attestation {
                add(Route::Attestation, id, attestation.as_bytes());
            }
            if let Some(link) = &manager.link {
                add(Route::ManagerLink, id, link);
            }
        }
        Ok(())
    }

    fn add_lists(&mut self, published: &Published) -> Result<(), Error> {
        for list in ListId::all(&self.pki)? {
            let signer = self.members.iter().find(|it| it.generation == list.signer);
            let (Some(content), Some(signer)) = (published.get(list), signer) else {
                continue;
            };
            let route = match list.kind {
                ListKind::Crl | ListKind::TicketCrl => Route::Crl,
                ListKind::LinkageCrl => Route::Us(UsRoute::Crl),
                ListKind::Ctl => Route::Ctl,
                ListKind::Ectl => Route::Ectl,
            };
            self.documents
                .push((route, signer.peer.id(), Bytes::copy_from_slice(content)));
            let due = match read_list(content).map(|(_, list)| list) {
                Some(List::EtsiCrl(list)) => list.next_update,
                Some(List::HashCrl(list)) => list.next_crl,
                Some(List::LinkageCrl(list)) => list.next_crl,
                Some(List::Trust(trust)) => {
                    let is_known = |it| {
                        self.members
                            .iter()
                            .any(|member| member.peer.certificate() == it)
                    };
                    let mut named = trust.entries().filter_map(|entry| entry.certificate());
                    self.is_behind |= list.kind == ListKind::Ctl && !named.all(is_known);
                    trust.next_update
                }
                _ => continue,
            };
            if !signer.is_revoked {
                self.due.push((list.name(), due.into()));
            }
        }
        Ok(())
    }

    pub fn documents_of(&self, route: Route) -> impl Iterator<Item = &[u8]> {
        let own = self.documents.iter().filter(move |it| it.0 == route);
        own.map(|(.., content)| &content[..])
    }

    pub fn of_role(&self, role: Role) -> impl DoubleEndedIterator<Item = &Member> {
        self.members
            .iter()
            .filter(move |it| it.generation.role == role)
    }

    /// The one of a role that issues.
    pub fn newest(&self, role: Role) -> &Member {
        self.of_role(role)
            .next_back()
            .expect("a snapshot has each role")
    }

    /// The chain of `member` if it may issue now, which only the newest of its role does.
    pub fn issuing_chain<'a>(&self, member: &'a Member, now: Time64) -> Option<&'a Chain> {
        if self.newest(member.generation.role).generation != member.generation {
            return None;
        }
        member.chain_at(now)
    }

    /// Why requests would be refused, if they would.
    pub fn obstacle(&self, duties: &Duties, now: Time64) -> Option<String> {
        if self.is_behind {
            return Some("a trust list names an authority that this replica lacks; copy the PKI's folder to it".into());
        }
        let stopped = Role::ALL
            .into_iter()
            .find(|&role| runs(duties, role) && self.newest(role).chain_at(now).is_none());
        stopped.map(|role| format!("the {} authority is revoked, or not valid now", role.name()))
    }

    /// The answer to a GET. `argument` is a HashedId8 in hex.
    pub fn publish(&self, route: Route, argument: &str) -> Option<Response> {
        let content_type = match route {
            Route::Index => return Some(self.index()),
            Route::Settings => {
                return Some(Response::ok(
                    TEXT_TYPE,
                    Offer::of(self.pki.settings()).encode(),
                ));
            }
            Route::Crl => CRL_TYPE,
            Route::Ctl => CTL_TYPE,
            Route::Ectl if argument.is_empty() => CTL_TYPE,
            _ => BYTES_TYPE,
        };
        let is_about_managers = matches!(
            route,
            Route::Ectl | Route::ManagerCertificate | Route::ManagerLink
        );
        let takes_the_newest = route == Route::Ectl || (is_about_managers && argument.is_empty());
        let found = self.documents.iter().rev().find(|(own, id, _)| {
            *own == route && (takes_the_newest || argument.eq_ignore_ascii_case(&id.to_string()))
        });
        match found {
            Some((.., content)) => Some(Response::ok(content_type, content.clone())),
            None if takes_the_newest && route != Route::ManagerLink => Some(Response::text(
                404,
                "this PKI has no trust list manager yet; `postroad pki list DIR --issue ectl` makes one",
            )),
            None => None,
        }
    }

    fn index(&self) -> Response {
        let root = self.newest(Role::Root).peer.id();
        let authorisation = self.newest(Role::Authorisation).peer.id();
        let requests = match self.pki.settings().is_us() {
            true => us_files::INDEX,
            false => {
                "Postroad PKI (ETSI TS 102 941)\nPOST /enrolment\nPOST /authorisation\nPOST /validation\nGET /getpath/ID"
            }
        };
        Response::text(
            200,
            format_args!(
                "{requests}\n\
                 GET /getcrl/{root}\nGET /getctl/{root}\nGET /getcrl/{authorisation}\nGET /getectl\n\
                 GET /gettlmcertificate\nGET /gettlmlinkcertificate\nGET /getcertificate/ID\nGET /getattestation/ID\n\
                 GET /getlink/ID\nGET /getbatches/{authorisation}\nGET /getsettings\nGET /health\nGET /metrics"
            ),
        )
    }
}

fn runs(duties: &Duties, role: Role) -> bool {
    match role {
        Role::Root => false,
        Role::Enrolment => !matches!(duties, Duties::Authorisation(_)),
        Role::Authorisation => !matches!(duties, Duties::Enrolment),
    }
}
