//! Flags that several commands share.

use std::path::{Path, PathBuf};

use postroad_pki::KeySpec;
use postroad_pki::files::Passphrase;
use postroad_pki::settings::{Area, Level, Lifetime, Permission, PostQuantum, Settings, Spelt};
use postroad_pki_service::Endpoint;
use postroad_pki_service::operator::MAX_TICKETS;
use postroad_station::encryption::Scheme;
use postroad_station::{Protection, Suite, TrustStore};
use postroad_tls::{ClientConfig, Identity, Policy, Roots};
use postroad_wire::Time64;
use postroad_wire::enrolment::KeyFingerprint;

use crate::outcome::Error;
use crate::output;

#[derive(Debug, clap::Args)]
pub struct PassphraseArg {
    /// A file whose first line is the keys' passphrase [default: $POSTROAD_PASSPHRASE, else none]
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<PathBuf>,
}

impl PassphraseArg {
    pub fn read(&self) -> Result<Option<Passphrase>, Error> {
        if let Some(path) = &self.passphrase_file {
            return Ok(Some(Passphrase::read(path)?));
        }
        match std::env::var("POSTROAD_PASSPHRASE") {
            Err(std::env::VarError::NotUnicode(_)) => {
                Err(Error::new("POSTROAD_PASSPHRASE is not UTF-8"))
            }
            text => Ok(text.ok().and_then(Passphrase::new)),
        }
    }
}

/// Keys that go to another party do not take the PKI's own passphrase.
#[derive(Debug, clap::Args)]
pub struct OutPassphraseArg {
    /// Put the vehicle's new keys under the passphrase in this file
    #[arg(long, value_name = "FILE")]
    out_passphrase_file: Option<PathBuf>,
}

impl OutPassphraseArg {
    pub fn read(&self) -> Result<Option<Passphrase>, Error> {
        Ok(self
            .out_passphrase_file
            .as_deref()
            .map(Passphrase::read)
            .transpose()?)
    }
}

/// For what, where and when a root or a ticket is valid.
#[derive(Debug, Clone, clap::Args)]
pub struct ScopeArgs {
    /// A permission, as in cam, 139 or cam:01fffc; may be repeated [default: a root grants anything, and a ticket
    /// has the PKI's, else bsm, cam, denm and 141]
    #[arg(long, value_name = "PSID[:SSP]", value_delimiter = ',')]
    psid: Vec<Spelt<Permission>>,
    /// Where it is valid: circle:LAT,LON,METRES, rectangle:N,W,S,E, polygon:LAT,LON,... or country:276,250
    #[arg(long)]
    region: Option<Spelt<Area>>,
    /// When it becomes valid, as in 2026-12-01T12:00:00Z [default: an hour ago; for tesla and +batch tickets, rounded down to a half of their lifetime]
    #[arg(long, value_name = "TIME")]
    start: Option<Spelt<Time64>>,
    /// How long it lasts, as in 12h, 3d or 10y [default: a root 8y, and a ticket the PKI's, else 7d]
    #[arg(long)]
    lifetime: Option<Spelt<Lifetime>>,
}

impl ScopeArgs {
    pub fn apply(self, level: &mut Level) {
        replace(&mut level.permissions, some(self.psid));
        replace(&mut level.region, self.region);
        replace(&mut level.start, self.start);
        replace(&mut level.lifetime, self.lifetime);
    }
}

/// What a run's tickets are to be like, where that differs from the settings.
#[derive(Debug, clap::Args)]
pub struct TicketArgs {
    /// The folder for the tickets; they are numbered after any that it holds
    #[arg(long, value_name = "TICKETS")]
    pub out: PathBuf,
    /// How many tickets. Under the us profile they fill one period after another [default: 1, and for `refill` under
    /// the us profile those of ten periods]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_TICKETS)))]
    pub count: Option<u32>,
    /// Give each ticket keys that messages can be encrypted to
    #[arg(long)]
    encryption: bool,
    /// Keys for this way to encrypt; implies --encryption [default: ml-kem-768+p256; under classical, ecies-p256]
    #[arg(long, value_name = "NAME")]
    kem: Option<Scheme>,
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(flatten)]
    token: super::token::TokenArg,
}

impl TicketArgs {
    pub fn applied_to(&self, settings: &Settings) -> Settings {
        let mut settings = settings.clone();
        self.scope.clone().apply(&mut settings.tickets);
        self.token.apply([&mut settings.tickets]);
        settings
    }

    pub fn sets_dates(&self) -> bool {
        self.scope.start.is_some() || self.scope.lifetime.is_some()
    }

    pub fn keys(&self, settings: &Settings) -> Result<KeySpec, Error> {
        let keys = settings.ticket_keys();
        let suite = settings.suite();
        let Some(scheme) = self.kem else {
            return Ok(if self.encryption {
                keys.with_encryption(suite)
            } else {
                keys
            });
        };
        if scheme.is_post_quantum() && suite == Suite::CLASSICAL {
            return Err(Error::new(format_args!(
                "a classical PKI cannot vouch for a {scheme} key; use --kem ecies, or migrate it with `postroad pki attest`"
            )));
        }
        note_research(scheme);
        let (ecies, kem) = scheme.keys();
        Ok(KeySpec { ecies, kem, ..keys })
    }
}

/// The post-quantum side of a PKI's authorities.
#[derive(Debug, clap::Args)]
pub struct AlgorithmArgs {
    /// The root's post-quantum algorithm [default: the suite's]
    #[arg(long, value_name = "NAME")]
    root_algorithm: Option<Spelt<PostQuantum>>,
    /// The enrolment authority's post-quantum algorithm [default: the suite's]
    #[arg(long, value_name = "NAME")]
    enrolment_algorithm: Option<Spelt<PostQuantum>>,
    /// The authorisation authority's post-quantum algorithm, which attests tickets [default: the suite's]
    #[arg(long, value_name = "NAME")]
    authorisation_algorithm: Option<Spelt<PostQuantum>>,
    /// The algorithm of the tickets' own post-quantum keys, under hybrid and pure [default: the suite's]
    #[arg(long, value_name = "NAME")]
    ticket_algorithm: Option<Spelt<PostQuantum>>,
    /// From this time on, receivers refuse anything under this root that has less than --required
    #[arg(long, value_name = "TIME")]
    required_from: Option<Spelt<Time64>>,
    /// The protection from --required-from on: pq-certificate or pq-message [default: the suite's best]
    #[arg(long, value_name = "LEVEL")]
    required: Option<Spelt<Protection>>,
}

impl AlgorithmArgs {
    pub fn apply(self, settings: &mut Settings) {
        replace(&mut settings.root.algorithm, self.root_algorithm);
        replace(&mut settings.enrolment.algorithm, self.enrolment_algorithm);
        replace(
            &mut settings.authorisation.algorithm,
            self.authorisation_algorithm,
        );
        replace(&mut settings.tickets.algorithm, self.ticket_algorithm);
        replace(&mut settings.root.required_from, self.required_from);
        replace(&mut settings.root.required, self.required);
    }
}

/// TLS beneath HTTP. Requests are encrypted and signed without it too.
#[derive(Debug, clap::Args)]
pub struct TlsArgs {
    /// Our TLS certificate in PEM, as from `postroad tls cert`
    #[arg(long, value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// Its private key [default: the certificate's name, ending in .key]
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// The TLS roots in PEM under which an https service is trusted
    #[arg(long, value_name = "FILE")]
    tls_trust: Option<PathBuf>,
    /// Refuse TLS that is not post-quantum throughout
    #[arg(long)]
    require_pq: bool,
}

impl TlsArgs {
    pub fn identity(&self) -> Result<Option<Identity>, Error> {
        let load = |certificate| Identity::load_beside(certificate, self.tls_key.as_deref());
        Ok(self.tls_cert.as_deref().map(load).transpose()?)
    }

    pub fn policy(&self) -> Policy {
        if self.require_pq {
            Policy::post_quantum()
        } else {
            Policy::default()
        }
    }

    pub fn requires_tls(&self) -> bool {
        self.require_pq
    }

    /// `identity` is the certificate to show if the service asks for one.
    pub fn endpoint(&self, url: &str, identity: Option<&Identity>) -> Result<Endpoint, Error> {
        Ok(Endpoint::new(url, self.client_config(identity)?)?)
    }

    pub fn client_config(
        &self,
        identity: Option<&Identity>,
    ) -> Result<Option<ClientConfig>, Error> {
        let roots = self.tls_trust.as_ref().map(Roots::load).transpose()?;
        let config = roots
            .map(|roots| ClientConfig::new(&roots, identity, &self.policy()))
            .transpose()?;
        if config.is_none() && (self.require_pq || identity.is_some()) {
            return Err(Error::new(
                "TLS needs the root to trust: give --tls-trust and an https address",
            ));
        }
        Ok(config)
    }
}

/// How a vehicle reaches its PKI.
#[derive(Debug, clap::Args)]
pub struct ServiceArgs {
    /// The service's address [default: the PKI's]
    #[arg(long)]
    pub url: Option<String>,
    /// The fingerprint of the root's post-quantum key, as `pki list` shows it; no other key is taken. May be repeated
    #[arg(long, value_name = "HEX", value_parser = fingerprint)]
    pub root_fingerprint: Vec<KeyFingerprint>,
    #[command(flatten)]
    pub tls: TlsArgs,
}

/// People copy fingerprints with colons or spaces in them too.
fn fingerprint(text: &str) -> Result<KeyFingerprint, &'static str> {
    let digits = text.replace(|it: char| it == ':' || it.is_whitespace(), "");
    let bytes = hex::decode(digits)
        .ok()
        .and_then(|bytes| bytes.try_into().ok());
    bytes.ok_or("give the 64 hex digits that `postroad pki list` shows")
}

/// Loads `--trust`, and tells the user what grants nothing.
pub fn load_trust(paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<TrustStore, Error> {
    let trust = postroad_pki::files::load_trust(paths)?;
    trust.warnings.iter().for_each(output::warning);
    Ok(trust.store)
}

pub fn note_research(scheme: Scheme) {
    if scheme.is_research() {
        output::note(format_args!(
            "note: {scheme} is for research; NewHope was not standardised"
        ));
    }
}

pub fn replace<T>(setting: &mut Option<T>, flag: Option<T>) {
    *setting = flag.or(setting.take());
}

/// A repeated flag that was not given leaves its setting alone.
pub fn some<T>(values: Vec<T>) -> Option<Vec<T>> {
    Some(values).filter(|values| !values.is_empty())
}
