//! An attacker holds every ECDSA key, a trusted classical root and a trusted classical list manager,
//! and mixes certificates, lists, attestations and frames at random.

use std::collections::BTreeMap;

use postroad_pki::{Edition, Holder, KeySpec, Keys, Profile, TestPki, revoked_hashes};
use postroad_station::signing::hashed_id8;
use postroad_station::{Event, Mode, Outgoing, Protection, Reason, TrustStore};
use postroad_wire::attestation::{Claims, RequiredFrom};
use postroad_wire::lists::{HashCrl, List, TrustEntry};
use postroad_wire::{Certificate, Psid};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::forgers::{broken, over_the_air};
use crate::support::*;

const FORGED: &[u8] = b"forged";

/// Two good tickets, a revoked one, and one under a revoked authority.
struct World {
    pki: TestPki,
    revoked_authority: Holder,
    tickets: [Holder; 4],
    files: Frames,
    /// The attacker's own root and list manager.
    classical: [Holder; 2],
}

impl World {
    fn new(name: &str) -> Self {
        let pki = pki(name);
        let keys = Keys::generate(KeySpec::authority(suite(name))).unwrap();
        let profile = Profile::authorisation_authority("revoked", at(0));
        let revoked_authority = pki.root.issue_to(&profile, keys).unwrap();
        let tickets = [0, 1, 2, 3].map(|n| {
            let issuer = [&pki.authorisation, &revoked_authority][n / 3];
            let keys = Keys::generate(pki.ticket_keys).unwrap();
            issuer.issue_to(&pki.ticket_profile, keys).unwrap()
        });
        let classical = [Profile::root, Profile::trust_list_manager].map(|profile| {
            Holder::self_signed(Mode::Classical, &profile("theirs", at(0)), classical_keys())
                .unwrap()
        });

        let edition = Edition::new(at(0), 5);
        let mut files: Frames = pki.trust_files().into_iter().map(|file| file.1).collect();
        files.extend(files_of(&revoked_authority));
        files.extend(classical.iter().flat_map(files_of));
        files.push(
            pki.root
                .etsi_crl(
                    std::slice::from_ref(&revoked_authority.certificate),
                    edition,
                )
                .unwrap(),
        );
        files.push(
            pki.authorisation
                .hash_crl(&[tickets[2].certificate.clone()], edition)
                .unwrap(),
        );
        Self {
            pki,
            revoked_authority,
            tickets,
            files,
            classical,
        }
    }

    fn honest(&self) -> impl Iterator<Item = &Holder> {
        [
            &self.pki.root,
            &self.pki.authorisation,
            &self.revoked_authority,
        ]
        .into_iter()
        .chain(&self.tickets)
    }
}

struct Attacker {
    random: ChaCha8Rng,
    holders: Vec<Holder>,
    files: Frames,
    frames: Frames,
}

impl Attacker {
    fn any(&mut self) -> Holder {
        self.holders.choose(&mut self.random).unwrap().clone()
    }

    fn issuer_of(&self, holder: &Holder) -> Option<&Holder> {
        let issuer = holder.certificate.issuer().digest()?;
        self.holders.iter().find(|it| it.id() == issuer)
    }

    fn act(&mut self) {
        let mut actor = self.any();
        let victim = self.any();
        if self.random.random() && actor.certificate.tbs().alt_verification_key.is_none() {
            actor.keys.post_quantum = None;
        }
        match self.random.random_range(0..7) {
            0 => {
                // The same content under a new signature, from the real issuer or from any other.
                let issuer = self
                    .issuer_of(&victim)
                    .cloned()
                    .filter(|_| self.random.random());
                let certificate = issuer
                    .unwrap_or(actor)
                    .sign_certificate(victim.certificate.tbs());
                self.adopt(Holder {
                    certificate: certificate.unwrap(),
                    attestation: None,
                    ..victim
                });
            }
            1 => {
                // A new certificate with the victim's ECDSA key.
                let authority = Profile::authorisation_authority("minted", at(0));
                let profile = [authority, Profile::ticket(at(0))]
                    .choose(&mut self.random)
                    .cloned();
                // A classical issuer cannot certify a second key.
                let post_quantum = actor
                    .keys
                    .post_quantum
                    .as_ref()
                    .and(victim.keys.post_quantum.clone());
                let keys = Keys {
                    post_quantum,
                    ..victim.keys
                };
                self.adopt(actor.issue_to(&profile.unwrap(), keys).unwrap());
            }
            2 => self.attest(&victim),
            3 | 4 => self.list(&actor, &victim),
            _ => self.send(actor),
        }
    }

    fn adopt(&mut self, holder: Holder) {
        self.files.extend(files_of(&holder));
        self.holders.push(holder);
    }

    fn attest(&mut self, victim: &Holder) {
        // The first holder is the honest root, with the attacker's post-quantum key.
        let forger = &self.holders[0];
        let key = forger.keys.public().unwrap().post_quantum.verification;
        let claims = Claims {
            verification_key: key,
            required_from: Some(RequiredFrom {
                time: at(0).to_time32(),
                protection: Protection::PqMessage,
            }),
            ..Claims::new(victim.id())
        };
        let issuer = Holder {
            keys: forger.keys.clone(),
            ..self.issuer_of(victim).unwrap_or(victim).clone()
        };
        let attestation = issuer.attest(&victim.certificate, &claims).unwrap();
        self.frames
            .push(over_the_air(&victim.certificate, &attestation));
        // Whoever can place a root's attestation among the files can place a root there.
        if !victim.certificate.is_self_signed() {
            self.files.push(attestation.as_bytes().to_vec());
        }
    }

    fn list(&mut self, signer: &Holder, victim: &Holder) {
        let edition = Edition::new(
            at(self.random.random_range(0..9_000_000)),
            self.random.random_range(0..100),
        );
        let count = self.random.random_range(0..8);
        let named: Vec<Certificate> = (0..count).map(|_| self.any().certificate).collect();
        let list = match self.random.random_range(0..3) {
            0 => signer.etsi_crl(&named, edition),
            1 => {
                let list = HashCrl {
                    series: 0,
                    craca: [signer.id(), victim.id()][self.random.random_range(0..2)],
                    issue_date: edition.issued.to_time32(),
                    next_crl: (edition.issued + edition.lifetime).to_time32(),
                    priority: None,
                    is_full: true,
                    serial: edition.sequence,
                    entries: named.iter().flat_map(revoked_hashes).collect(),
                };
                signer.sign_list(&List::HashCrl(list), edition.issued)
            }
            _ => {
                let root = |certificate| TrustEntry::Root {
                    certificate,
                    successor_to: None,
                };
                signer.trust_list(named.into_iter().map(root).collect(), edition)
            }
        };
        self.files.push(list.unwrap());
    }

    fn send(&mut self, mut holder: Holder) {
        if holder.credentials().is_err() {
            holder.attestation = None;
            holder.keys.post_quantum = None;
        }
        let Ok(credentials) = holder.credentials() else {
            return;
        };
        let mut sender = configured(credentials, |config| config.mtu = 9000);
        let time = at(self.random.random_range(0..200));
        if let Ok(sent) = sender.send(&Outgoing::new(Psid::CAM, FORGED), time) {
            self.frames.extend(sent.frames);
        }
    }
}

/// What becomes of each honest message while the attacker's frames come in between.
fn run(
    world: &World,
    traffic: &[Frames],
    attacker: &mut Attacker,
    require: Protection,
) -> Vec<Verdict> {
    let mut files = [&world.files[..], &attacker.files].concat();
    files.shuffle(&mut attacker.random);
    let load = |files: &[Vec<u8>]| {
        let mut trust = TrustStore::new();
        trust.add_all(files.iter().map(Vec::as_slice));
        trust
    };
    let mut listener = Listener::new(&load(&files), require);
    let mut tags = Vec::new();
    for (turn, frames) in traffic.iter().enumerate() {
        let ms = turn as u64 * 25;
        for frame in attacker.frames.sample(&mut attacker.random, 6) {
            listener.hear(&[frame], ms);
        }
        tags.push(listener.hear(frames, ms));
        if turn == traffic.len() / 2 {
            // An update that lacks some of the attacker's files, whose lists may then go back.
            let kept = attacker
                .files
                .sample(&mut attacker.random, attacker.files.len() / 2);
            let files: Frames = kept.chain(&world.files).cloned().collect();
            listener.receiver.set_trust(&load(&files)).unwrap();
        }
    }
    listener.hear(&attacker.frames, 400);
    listener.finish(400);

    let mut forged = BTreeMap::new();
    for event in &listener.events {
        match event {
            Event::Accepted(delivery) if delivery.payload() == FORGED => {
                forged.insert(
                    delivery.signer(),
                    Certificate::decode(delivery.ticket()).unwrap(),
                );
                check_forgery(world, &forged[&delivery.signer()], delivery.protection());
            }
            Event::Upgraded {
                tag,
                signer,
                protection,
                ..
            } if !tags.contains(tag) => {
                check_forgery(world, &forged[signer], *protection);
            }
            _ => {}
        }
    }
    tags.iter().map(|tag| listener.verdicts[tag]).collect()
}

/// A good ticket's broken key reaches `pq-certificate`, which is all that this level promises.
fn check_forgery(world: &World, ticket: &Certificate, protection: Protection) {
    let is = |holder: &Holder| {
        ticket.tbs() == holder.certificate.tbs() && ticket.issuer() == holder.certificate.issuer()
    };
    let most = match world.tickets[..2].iter().any(is) {
        true => Protection::PqCertificate,
        false => Protection::Classical,
    };
    assert!(
        protection <= most,
        "{protection} under {}",
        hashed_id8(ticket)
    );
    assert!(
        !is(&world.tickets[3]),
        "a revoked authority's ticket was accepted"
    );
}

#[test]
fn no_verdict_on_a_post_quantum_chain_changes_and_no_forgery_is_protected() {
    for name in [
        "hybrid:falcon-512",
        "partial:falcon-512",
        "inline:falcon-512",
    ] {
        let world = World::new(name);
        let mut senders = world
            .tickets
            .each_ref()
            .map(|it| configured(it.credentials().unwrap(), |it| it.mtu = 3000));
        let traffic: Vec<Frames> = (0..12)
            .map(|n| cam(&mut senders[n as usize % 4], n * 25))
            .collect();
        let best = suite(name).protection();
        let expected = [
            Ok(best),
            Ok(best),
            Err(Reason::Revoked),
            Err(Reason::Revoked),
        ]
        .repeat(3);
        let stolen: Vec<Holder> = world
            .honest()
            .map(broken)
            .chain(world.classical.clone())
            .collect();

        let mut applied = 0;
        let mut sent = 0;
        for seed in 0..12 {
            let mut attacker = Attacker {
                random: ChaCha8Rng::seed_from_u64(seed),
                holders: stolen.clone(),
                files: Vec::new(),
                frames: Vec::new(),
            };
            (0..120).for_each(|_| attacker.act());
            for require in [Protection::Classical, best] {
                assert_eq!(
                    run(&world, &traffic, &mut attacker, require),
                    expected,
                    "{name}, seed {seed}, {require}"
                );
            }
            let files = attacker.files.iter().chain(&world.files).map(Vec::as_slice);
            let findings = TrustStore::new().add_all(files);
            let own = findings[..attacker.files.len()].iter();
            applied += own.filter(|finding| finding.result.is_ok()).count();
            sent += attacker.frames.len();
        }
        assert!(
            applied > 50 && sent > 200,
            "the attack is too feeble to show anything: {applied}, {sent}"
        );
    }
}
