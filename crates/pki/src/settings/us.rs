//! The settings of a PKI under the US profile: the `[us]` table of `pki.toml`.

use std::str::FromStr;
use std::time::Duration;

use postroad_crypto::random_bytes;
use postroad_station::{Mode, Suite};
use postroad_wire::{Algorithm, Time64};
use serde::{Deserialize, Serialize};

use super::{Lifetime, SettingError, Settings, Spelt};
use crate::{BACKDATING, Form, Periods};

const TICKETS_PER_PERIOD: u8 = 20;

/// Whose credential system a PKI follows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum System {
    /// ETSI TS 102 941.
    #[serde(alias = "EU")]
    Eu,
    /// IEEE 1609.2.1.
    #[serde(alias = "US")]
    Us,
}

impl FromStr for System {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().to_ascii_lowercase().as_str() {
            "eu" => Ok(Self::Eu),
            "us" => Ok(Self::Us),
            _ => Err("the profiles are eu and us"),
        }
    }
}

/// As written. `pki init` fills in what must never change afterwards: the periods and the authorities' ids.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Us {
    /// The start of period 0.
    pub start: Option<Spelt<Time64>>,
    pub period: Option<Spelt<Lifetime>>,
    pub linkage_authorities: Option<[u16; 2]>,
    pub tickets_per_period: Option<u8>,
    /// Tickets are implicit unless this is set.
    pub explicit: Option<bool>,
}

/// The same with its defaults.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct UsPolicy {
    pub periods: Periods,
    pub linkage_authorities: [u16; 2],
    /// What one request gets in each period.
    pub tickets_per_period: u8,
    pub form: Form,
}

impl UsPolicy {
    /// What a quota comes to in one period. A list's `jmax` has one byte.
    pub fn quota_per_period(quota: u32) -> u8 {
        quota.try_into().unwrap_or(u8::MAX)
    }

    /// The period of a time, or else why there is none.
    pub fn period_at(&self, time: Time64) -> Result<u16, SettingError> {
        self.periods.at(time).ok_or_else(|| SettingError {
            key: "us.start".into(),
            problem: format!(
                "{time} is in none of the PKI's periods, which run from {} to {}",
                self.periods.start,
                self.periods.start_of(u16::MAX)
            ),
        })
    }
}

impl Settings {
    pub fn is_us(&self) -> bool {
        self.profile == Some(System::Us)
    }

    /// `None` under the European profile.
    pub fn us_policy(&self) -> Option<UsPolicy> {
        if !self.is_us() {
            return None;
        }
        let us = self.us.clone().unwrap_or_default();
        let start = us.start.map_or(Time64(0), |it| it.value);
        Some(UsPolicy {
            periods: Periods {
                start: start.to_time32().into(),
                length: Duration::from_secs(self.ticket_lifetime().as_secs().max(1)),
            },
            linkage_authorities: us.linkage_authorities.unwrap_or([1, 2]),
            tickets_per_period: us.tickets_per_period.unwrap_or(TICKETS_PER_PERIOD),
            form: match us.explicit {
                Some(true) => Form::Explicit,
                _ => Form::Implicit,
            },
        })
    }

    /// Writes down what a new US PKI must keep for good. The tickets' lifetime becomes the length of its periods.
    pub fn fix_us_periods(&mut self, now: Time64) {
        if !self.is_us() {
            return;
        }
        let us = self.us.get_or_insert_default();
        let root_start = self.root.start.as_ref().map(|it| it.value);
        let start = root_start.unwrap_or(now - BACKDATING).min(now).to_time32();
        us.start.get_or_insert(Time64::from(start).into());
        if us.period.is_none() {
            us.period = self.tickets.lifetime.take().or("7d".parse().ok());
        }
        us.tickets_per_period.get_or_insert(TICKETS_PER_PERIOD);
        us.linkage_authorities.get_or_insert_with(|| {
            let mut random = [0; 2];
            random_bytes(&mut random);
            let first = u16::from_be_bytes(random);
            [first, first.wrapping_add(1)]
        });
    }

    /// Refuses what the settings' profile cannot do.
    pub fn check_us(&self) -> Result<(), SettingError> {
        let refuse = |key: &str, problem: String| {
            let key = key.into();
            Err(SettingError { key, problem })
        };
        let Some(policy) = self.us_policy() else {
            return match self.us {
                Some(_) => refuse(
                    "us",
                    "this is for the us profile; see `pki init --profile`".into(),
                ),
                None => Ok(()),
            };
        };
        if let Some(reason) = obstacle(self.suite()) {
            let problem = format!(
                "the us profile cannot issue {}: {reason}. Use partial:ALGORITHM, with or without +batch",
                self.suite()
            );
            return refuse("suite", problem);
        }
        for (key, level) in [
            ("authorisation.curve", &self.authorisation),
            ("tickets.curve", &self.tickets),
        ] {
            if level
                .curve
                .as_ref()
                .is_some_and(|it| it.value.0 != Algorithm::EcdsaP256)
            {
                return refuse(key, "butterfly keys are on p256".into());
            }
        }
        if self.tickets.pkcs11.is_some() {
            let problem = "under the us profile a ticket's key is derived by butterfly expansion, so no token can make it";
            return refuse("tickets.pkcs11", problem.into());
        }
        if self.authorisation.pkcs11.is_some() && policy.form == Form::Implicit {
            let problem = "issuing an implicit ticket computes with the authority's private key, which a token does not \
                 give out; use `pki init --explicit`, or keep this key in a file";
            return refuse("authorisation.pkcs11", problem.into());
        }
        for (key, url) in [
            ("enrolment_url", &self.enrolment_url),
            ("authorisation_url", &self.authorisation_url),
        ] {
            if url.is_some() {
                return refuse(
                    key,
                    "under the us profile all roles are behind the one `url`".into(),
                );
            }
        }
        if self.tickets.lifetime.is_some() && self.us.as_ref().is_some_and(|it| it.period.is_some())
        {
            let problem = "under the us profile a ticket lasts for one of the PKI's periods, which `pki init` fixes";
            return refuse("tickets.lifetime", problem.into());
        }
        if policy.tickets_per_period == 0 {
            return refuse("us.tickets_per_period", "give from 1 to 255".into());
        }
        if policy.linkage_authorities[0] == policy.linkage_authorities[1] {
            return refuse("us.linkage_authorities", "the two ids must differ".into());
        }
        Ok(())
    }
}

/// Why butterfly expansion cannot give a suite's tickets. docs/us.md says what each would need.
fn obstacle(suite: Suite) -> Option<&'static str> {
    match suite.mode() {
        Mode::Classical | Mode::Partial => None,
        Mode::Inline => {
            Some("its signature lies inside the ticket, and an implicit one has no place for that")
        }
        _ => Some(
            "each ticket needs post-quantum keys of its own, and no standard expansion gives them. The vehicle would \
             have to send them all, and the registration authority would then know its tickets on the air",
        ),
    }
}
