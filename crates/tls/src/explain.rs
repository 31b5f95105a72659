//! Turns the errors of rustls and of sockets into a cause and a mend.

use std::io;
use std::net::IpAddr;

use rustls::pki_types::UnixTime;
use rustls::{AlertDescription, CertificateError, Error as TlsError, PeerIncompatible};

use crate::algorithms::list;
use crate::{Cause, Failure, Policy, Time};

/// What an explanation needs to know about our end of a connection.
#[derive(Debug, Clone)]
pub(crate) struct Explainer {
    /// "client" or "server".
    pub peer: &'static str,
    pub policy: Policy,
    /// The algorithm of our own key, if we have one.
    pub own_key: Option<String>,
}

impl Explainer {
    pub fn io(&self, error: &io::Error) -> Failure {
        use io::ErrorKind::*;
        if let Some(tls) = error.get_ref().and_then(|inner| inner.downcast_ref()) {
            return self.tls(tls);
        }
        let peer = self.peer;
        match error.kind() {
            TimedOut | WouldBlock => self.timed_out(),
            UnexpectedEof | ConnectionReset | ConnectionAborted | BrokenPipe => Failure::new(
                Cause::Network,
                format!("the {peer} closed the connection early, and gave no reason"),
            ),
            _ => Failure::new(Cause::Network, format!("the connection failed: {error}")),
        }
    }

    pub fn timed_out(&self) -> Failure {
        let message = format!("timed out waiting for the {}", self.peer);
        Failure::new(Cause::TimedOut, message)
    }

    pub fn tls(&self, error: &TlsError) -> Failure {
        let peer = self.peer;
        match error {
            TlsError::InvalidCertificate(error) => self.certificate(error),
            TlsError::PeerIncompatible(error) => self.incompatible(error),
            TlsError::AlertReceived(alert) => self.alert(*alert),
            TlsError::NoCertificatesPresented => Failure::new(
                Cause::NoCertificate,
                format!("the {peer} sent no certificate that we can use, and one is required"),
            ),
            TlsError::InvalidMessage(detail) => Failure::new(
                Cause::Protocol,
                format!("what the {peer} sent is not TLS ({detail:?})"),
            ),
            other => Failure::new(
                Cause::Protocol,
                format!("TLS with the {peer} failed: {other}"),
            ),
        }
    }

    fn certificate(&self, error: &CertificateError) -> Failure {
        use CertificateError::*;
        let date = |time: &UnixTime| Time::from_unix(time.as_secs());
        let (cause, problem) = match error {
            NotValidForNameContext {
                expected,
                presented,
            } => {
                let names = match presented.is_empty() {
                    true => "no name".to_owned(),
                    false => list(presented.iter().take(8).map(|name| bare_name(name))),
                };
                let wanted = expected.to_str();
                let problem = format!("has the wrong name: it is for {names}, not for {wanted}");
                (Cause::WrongName, problem)
            }
            NotValidForName => (Cause::WrongName, "has the wrong name".into()),
            ExpiredContext { time, not_after } => {
                let (end, now) = (date(not_after), date(time));
                (
                    Cause::Expired,
                    format!("expired at {end} (it is now {now})"),
                )
            }
            Expired => (Cause::Expired, "has expired".into()),
            NotValidYetContext { time, not_before } => {
                let (start, now) = (date(not_before), date(time));
                let problem = format!("is not valid until {start} (it is now {now})");
                (Cause::NotYetValid, problem)
            }
            UnknownIssuer => (
                Cause::Untrusted,
                "is untrusted: it does not lead to any of the trusted roots".into(),
            ),
            BadSignature => (
                Cause::BadSignature,
                "or handshake has a bad signature: it was changed, or made with another key".into(),
            ),
            UnsupportedSignatureAlgorithmContext { .. } if self.policy.require_post_quantum => (
                Cause::PqRequired,
                "chain has a classical or unknown signature, and post-quantum is required".into(),
            ),
            UnsupportedSignatureAlgorithmContext { .. } => (
                Cause::BadCertificate,
                "chain is signed with an algorithm that Postroad does not have".into(),
            ),
            UnsupportedSignatureAlgorithmForPublicKeyContext { .. } => (
                Cause::BadSignature,
                "or handshake has a bad signature: its algorithm is not that of the key".into(),
            ),
            InvalidPurpose | InvalidPurposeContext { .. } => (
                Cause::BadCertificate,
                format!("was not issued for use by a {}", self.peer),
            ),
            BadEncoding => (Cause::BadCertificate, "is malformed".into()),
            Other(other) => (Cause::BadCertificate, format!("is unfit: {other}")),
            other => (Cause::BadCertificate, format!("is unfit: {other}")),
        };
        Failure::new(cause, format!("the {}'s certificate {problem}", self.peer))
    }

    fn incompatible(&self, error: &PeerIncompatible) -> Failure {
        use PeerIncompatible::*;
        let peer = self.peer;
        match error {
            NoKxGroupsInCommon => self.nothing_in_common(format!(
                "the {peer} offers none of our key exchanges ({})",
                list(self.policy.usable_key_exchanges())
            )),
            NoSignatureSchemesInCommon => self.nothing_in_common(format!(
                "the {peer} does not accept our signature ({})",
                self.own_key.as_deref().unwrap_or("none")
            )),
            ServerDoesNotSupportTls12Or13
            | ServerTlsVersionIsDisabledByOurConfig
            | SupportedVersionsExtensionRequired
            | Tls12NotOffered
            | Tls12NotOfferedOrEnabled => {
                self.nothing_in_common(format!("the {peer} does not speak TLS 1.3"))
            }
            other => Failure::new(
                Cause::NothingInCommon,
                format!("the {peer} is incompatible ({other:?})"),
            ),
        }
    }

    fn nothing_in_common(&self, problem: String) -> Failure {
        match self.policy.require_post_quantum {
            true => Failure::new(
                Cause::PqRequired,
                format!("{problem}; post-quantum is required, so a classical-only peer fails"),
            ),
            false => Failure::new(Cause::NothingInCommon, problem),
        }
    }

    /// An alert is only a number, so this says what peers mean by it.
    fn alert(&self, alert: AlertDescription) -> Failure {
        use AlertDescription::*;
        let peer = self.peer;
        let meaning = match alert {
            HandshakeFailure | InsufficientSecurity => {
                return self.nothing_in_common(format!(
                    "the {peer} found no key exchange or signature in common (we offer {})",
                    list(self.policy.usable_key_exchanges())
                ));
            }
            ProtocolVersion => {
                return self.nothing_in_common(format!("the {peer} does not speak TLS 1.3"));
            }
            CertificateRequired if self.own_key.is_none() => "it requires a client certificate",
            CertificateRequired => "it requires a client certificate of another algorithm",
            UnknownCA => "it does not trust our certificate's root",
            CertificateExpired => "by its clock our certificate has expired or is not yet valid",
            DecryptError => "it could not verify a signature of ours",
            UnsupportedCertificate => "our certificate is not for this use",
            BadCertificate | CertificateUnknown => "it rejects our certificate or its name",
            _ => "it gave up",
        };
        let message = format!("the {peer} refused: {meaning} (alert {alert:?})");
        Failure::new(Cause::Refused, message)
    }
}

/// The verifier reports names as `DnsName("example.org")` and `IpAddress(0::1)`.
fn bare_name(name: &str) -> String {
    let inner = name
        .split_once('(')
        .and_then(|(_, rest)| rest.strip_suffix(')'));
    let bare = inner.unwrap_or(name).trim_matches('"');
    bare.parse::<IpAddr>()
        .map_or(bare.into(), |address| address.to_string())
}
