//! A trust store filled by a script, in which genuine authorities sign whatever the fuzzer writes.

use postroad_pki::Holder;
use postroad_station::{
    Event, InlineExecutor, Material, Policy, Receiver, Reception, TrustStore, signing,
};
use postroad_wire::attestation::{Claims, Protection, RequiredFrom};
use postroad_wire::lists::{List, TrustCommand, TrustEntry};
use postroad_wire::{
    Certificate, HashedId8, HeaderInfo, Location, Payload, Psid, Signer, Time32, encode_tbs_data,
};

use crate::input::{Input, counted, explained};
use crate::samples::{self, PARIS, PKIS, at};

const MAX_STEPS: usize = 10;
const LIST_KINDS: [Psid; 3] = [Psid::CRL, Psid::IEEE_CRL, Psid::CTL];

struct Script {
    /// All whose certificates were really signed. Those that the script issues share their issuer's keys.
    holders: Vec<Holder>,
    files: Vec<Vec<u8>>,
}

pub fn run(input: &mut Input<'_>) -> Option<()> {
    let pki = input.pick(&*PKIS);
    let mut script = Script {
        holders: vec![pki.root.clone(), pki.authorisation.clone()],
        files: samples::trust_files(pki),
    };
    let position = Location {
        latitude: PARIS
            .latitude
            .wrapping_add(i32::from_be_bytes(input.array())),
        longitude: PARIS
            .longitude
            .wrapping_add(i32::from_be_bytes(input.array())),
    };
    for _ in 0..MAX_STEPS {
        if !input.is_empty() {
            input.pick(&[Script::issue, Script::attest, Script::list, Script::damage])(
                &mut script,
                input,
            );
        }
    }
    let best = match pki.root.keys.post_quantum_signer() {
        Some(_) => Protection::PqMessage,
        None => Protection::Classical,
    };
    script.hear(script.load(best), position)
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (number, region) in (0..).zip(samples::regions()) {
        let pki = &PKIS[usize::from(number)];
        let mut profile = pki.ticket_profile.clone();
        profile.region = Some(region);
        let ticket = counted(PKIS[0].holder(&profile).unwrap().certificate.as_bytes());
        let mut authority = PKIS[0].authorisation.certificate.tbs().clone();
        authority.region = profile.region;
        let authority = counted(
            PKIS[0]
                .root
                .sign_certificate(&authority)
                .unwrap()
                .as_bytes(),
        );
        let start = [number, 0, 0, 0, 0, 0, 0, 0, 0];
        seeds.push(
            [
                &start[..],
                &[0, 0],
                &authority,
                &[0, 2],
                &ticket,
                &[1, 2, 3, 3],
            ]
            .concat(),
        );
        for (kind, list) in (0..).zip(samples::lists(&PKIS[0])) {
            let list = counted(samples::payload(&list));
            seeds.push([&start[..], &[2, 0, kind], &list, &[0, 0, 1], &ticket].concat());
        }
    }
    seeds
}

impl Script {
    fn issue(&mut self, input: &mut Input<'_>) -> Option<()> {
        let issuer = input.pick(&self.holders);
        let mut tbs = Certificate::decode(input.counted()).ok()?.tbs().clone();
        tbs.key = issuer.certificate.tbs().key.clone();
        let certificate = issuer.sign_certificate(&tbs).ok()?;
        self.files.push(certificate.as_bytes().to_vec());
        self.holders.push(Holder {
            certificate,
            ..issuer.clone()
        });
        Some(())
    }

    fn attest(&mut self, input: &mut Input<'_>) -> Option<()> {
        let (issuer, subject) = (input.pick(&self.holders), input.pick(&self.holders));
        let [has_key, has_rule, ..] = input.flags();
        let key = subject.keys.public().unwrap().post_quantum.verification;
        let claims = Claims {
            verification_key: key.filter(|_| has_key),
            required_from: has_rule.then_some(RequiredFrom {
                time: Time32(0),
                protection: Protection::PqCertificate,
            }),
            ..Claims::new(subject.id())
        };
        let attestation = issuer.attest(&subject.certificate, &claims).ok()?;
        self.files.push(attestation.as_bytes().to_vec());
        Some(())
    }

    /// Ids differ in each process, so the script says which holder a list is about.
    fn list(&mut self, input: &mut Input<'_>) -> Option<()> {
        let signer = input.pick(&self.holders);
        let mut list = List::decode(*input.pick(&LIST_KINDS), input.counted()).ok()?;
        let subject = input
            .index(self.holders.len() + 1)
            .checked_sub(1)
            .map(|at| &self.holders[at]);
        match (&mut list, subject) {
            (List::EtsiCrl(list), Some(subject)) => list.entries.push(subject.id()),
            (List::HashCrl(list), _) => {
                list.craca = signer.id();
                for (entry, subject) in list.entries.iter_mut().zip(subject) {
                    entry.id = signing::hashed_id10(&subject.certificate);
                }
            }
            (List::Trust(list), Some(subject)) => list.commands.push(match list.is_full {
                true => TrustCommand::Add(TrustEntry::AuthorisationAuthority {
                    certificate: subject.certificate.clone(),
                    access_point: String::new(),
                }),
                false => TrustCommand::DeleteCertificate(subject.id()),
            }),
            _ => {}
        }
        self.files.push(signer.sign_list(&list, at(0)).ok()?);
        Some(())
    }

    fn damage(&mut self, input: &mut Input<'_>) -> Option<()> {
        let place = input.index(self.files.len());
        self.files[place] = input.damage(&self.files[place]);
        Some(())
    }

    /// Nothing is trusted that no authority signed, or that outlasts its issuer.
    fn load(&self, best: Protection) -> TrustStore {
        let mut store = TrustStore::new();
        let findings = store.add_all(self.files.iter().map(Vec::as_slice));
        assert_eq!(findings.len(), self.files.len());
        for finding in findings {
            let Some(protection) = explained(finding.result) else {
                continue;
            };
            assert!(protection <= best);
            if let Material::Certificate(id) = finding.material {
                self.check_chain(&mut store, id);
            }
        }
        store
    }

    fn check_chain(&self, store: &mut TrustStore, id: HashedId8) {
        let chain = store.chain(id).unwrap();
        let tbs = chain.certificate().tbs();
        assert!(
            self.holders
                .iter()
                .any(|holder| holder.certificate.tbs() == tbs)
        );
        if let Some(issuer) = chain.issuer() {
            let outer = issuer.certificate().tbs();
            assert!(outer.validity.start <= tbs.validity.start);
            assert!(outer.validity.end() >= tbs.validity.end());
            assert!(!outer.issue_permissions.is_empty());
        }
    }

    /// The last holder sends from `position`, which takes its whole chain's regions to judge.
    fn hear(&self, store: TrustStore, position: Location) -> Option<()> {
        let Holder {
            certificate, keys, ..
        } = self.holders.last()?;
        let header = HeaderInfo {
            generation_location: Some(position.into()),
            ..HeaderInfo::new(Psid::DENM, at(0))
        };
        let tbs_data = encode_tbs_data(&Payload::unsecured(b"ice"), &header);
        let signer = Signer::certificate(certificate.as_bytes());
        let frame = samples::sign(&tbs_data, &keys.signing, Some(certificate), &signer);
        let mut receiver = Receiver::new(store, Policy::default());
        receiver.receive(&frame, Reception::default(), at(0));
        InlineExecutor::default().run(&mut receiver, at(0));
        let is_accepted = |event: Event| matches!(event, Event::Accepted(_));
        std::iter::from_fn(|| receiver.poll_event())
            .any(is_accepted)
            .then_some(())?;
        let tbs = certificate.tbs();
        assert!(tbs.validity.contains(at(0)));
        assert!(tbs.app_permissions.iter().any(|it| it.psid == Psid::DENM));
        Some(())
    }
}
