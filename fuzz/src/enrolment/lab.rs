//! Both authorities and one registered vehicle, with a genuine message of each kind.

use std::sync::{Arc, LazyLock};

use postroad_pki::enrolment::{
    self, Admission, Answer, Applicant, Circumstances, Credential, Demand, Peer, Pending, Records,
    RecordsError, Registration,
};
use postroad_pki::settings::Settings;
use postroad_pki::{Hierarchy, Holder, KeySpec, Keys, Profile};
use postroad_station::{Certified, Chain};
use postroad_wire::enrolment::{
    AuthorizationCode, EnrolmentCode, SubjectAttributes, ValidationCode,
};
use postroad_wire::{HashedId8, Time64};

use crate::input::explained;
use crate::samples::at;

pub static LABS: LazyLock<[Lab; 2]> =
    LazyLock::new(|| ["classical", "hybrid:ml-dsa-44"].map(Lab::new));

pub struct Lab {
    pub pki: Hierarchy,
    pub canonical: Keys,
    pub credential: Holder,
    pub ticket_keys: Keys,
    pub vehicle: Registration,
    chains: [Arc<Chain>; 2],
    pub peers: [Peer; 2],
    profiles: [Profile; 2],
}

impl Lab {
    fn new(suite: &str) -> Self {
        let suite = suite.parse().unwrap();
        let now = at(0);
        let pki = Hierarchy::generate(&Settings::new(suite), now).unwrap();
        let chains = [&pki.enrolment, &pki.authorisation].map(|it| it.check_chain().unwrap());
        let profiles = [Profile::enrolment_credential("", now), Profile::ticket(now)];
        let keys = || Keys::generate(KeySpec::authority(suite)).unwrap();
        let canonical = keys();
        let named = Profile::enrolment_credential("credential", now);
        let public = canonical.public().unwrap();
        Self {
            credential: pki.enrolment.issue_to(&named, keys()).unwrap(),
            ticket_keys: Keys::generate(KeySpec::ticket(suite).with_encryption(suite)).unwrap(),
            vehicle: Registration {
                id: b"vehicle".into(),
                key: public.verification,
                post_quantum_key: public.post_quantum.verification,
                permissions: profiles[1].app_permissions[..2].to_vec(),
                quota: 1,
                revoked: false,
            },
            peers: chains.each_ref().map(|chain| Peer::new(chain)),
            pki,
            canonical,
            chains,
            profiles,
        }
    }

    pub fn usual(&self) -> SubjectAttributes {
        SubjectAttributes {
            app_permissions: self.vehicle.permissions.clone(),
            ..SubjectAttributes::default()
        }
    }

    pub fn ask_for_credential(&self) -> Pending<'_> {
        let applicant = Applicant::Registered {
            id: &self.vehicle.id,
            keys: &self.canonical,
        };
        let keys = self.credential.keys.clone();
        enrolment::request_credential(applicant, keys, &self.peers[0], at(0)).unwrap()
    }

    pub fn ask_for_ticket(&self, attributes: SubjectAttributes) -> Pending<'_> {
        let (keys, [first, second]) = (self.ticket_keys.clone(), &self.peers);
        enrolment::request_ticket(&self.credential, keys, attributes, first, second, at(0)).unwrap()
    }

    pub fn enrol(&self, request: &[u8]) -> Option<Answer<EnrolmentCode>> {
        explained(enrolment::enrol(
            &self.pki.enrolment,
            self,
            request,
            self.circumstances(0),
        ))
    }

    pub fn validate(&self, request: &[u8]) -> Option<Answer<ValidationCode>> {
        let authority = &self.pki.enrolment;
        let asker = &self.peers[1];
        explained(enrolment::validate(
            authority,
            asker,
            self,
            request,
            self.circumstances(1),
        ))
    }

    pub fn authorise(
        &self,
        request: &[u8],
        ask: impl FnOnce(&[u8]) -> Option<Vec<u8>>,
    ) -> Option<Answer<AuthorizationCode>> {
        let authority = &self.pki.authorisation;
        let validator = &self.peers[0];
        explained(enrolment::authorise(
            authority,
            validator,
            ask,
            request,
            self.circumstances(1),
        ))
    }

    pub fn circumstances(&self, profile: usize) -> Circumstances<'_> {
        Circumstances {
            now: at(0),
            enrolment: Some(&self.chains[0]),
            authorisation: Some(&self.chains[1]),
            profile: Some(&self.profiles[profile]),
            allowed: None,
            may_upgrade: true,
        }
    }
}

/// They remember nothing, so that no input depends on those before it.
impl Records for Lab {
    fn vehicle(&self, id: &[u8]) -> Result<Option<Registration>, RecordsError> {
        Ok((id == self.vehicle.id).then(|| self.vehicle.clone()))
    }

    fn credential(&self, id: HashedId8) -> Result<Option<Credential>, RecordsError> {
        Ok((id == self.credential.id()).then(|| Credential {
            certified: self.credential.certified(),
            vehicle: self.vehicle.clone(),
        }))
    }

    fn admit(
        &self,
        _: &Registration,
        _: Demand,
        _: [u8; 32],
        _: Time64,
    ) -> Result<Admission, RecordsError> {
        Ok(Admission::Admitted)
    }

    fn add_credential(&self, _: &Registration, _: &Certified) -> Result<(), RecordsError> {
        Ok(())
    }
}
