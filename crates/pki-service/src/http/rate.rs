//! How often one address may ask, and how many connections it may hold.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::num::NonZeroU32;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Senders of many addresses must not fill the memory. Beyond this, newcomers share one allowance.
const MAX_ADDRESSES: usize = 65_536;
/// A quarter of all, so that one address cannot shut the others out.
const MAX_CONNECTIONS_EACH: usize = 64;
/// An address that has been silent may send at once as many requests as its rate allows in this time.
const BURST: Duration = Duration::from_secs(2);

/// Who is limited, and to what.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RateLimit {
    /// Requests a second from one address. `None` limits nobody.
    pub per_second: Option<NonZeroU32>,
    pub includes_loopback: bool,
    /// Connections come from a proxy, which adds each client's address to the end of `X-Forwarded-For`.
    pub is_behind_proxy: bool,
}

impl Default for RateLimit {
    /// A vehicle fetches one ticket after another, and so hardly reaches this over a real network.
    fn default() -> Self {
        Self {
            per_second: NonZeroU32::new(100),
            includes_loopback: false,
            is_behind_proxy: false,
        }
    }
}

#[derive(Debug)]
pub(super) struct Limiter {
    pub limit: RateLimit,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    /// When each address's requests so far would have ended, had they come at the allowed rate.
    paid_until: HashMap<IpAddr, Instant>,
    last_purge: Option<Instant>,
    connections: HashMap<IpAddr, usize>,
}

impl Limiter {
    pub fn new(limit: RateLimit) -> Self {
        Self {
            limit,
            state: Mutex::default(),
        }
    }

    pub fn admit_request(&self, address: IpAddr, now: Instant) -> bool {
        let Some((mut client, cost)) = self.account(address) else {
            return true;
        };
        let mut state = self.lock();
        if state.last_purge.is_none_or(|last| now >= last + BURST) {
            state.last_purge = Some(now);
            state.paid_until.retain(|_, until| *until > now);
        }
        if state.paid_until.len() >= MAX_ADDRESSES && !state.paid_until.contains_key(&client) {
            client = Ipv6Addr::UNSPECIFIED.into();
        }
        let until = state.paid_until.entry(client).or_insert(now);
        let next = (*until).max(now) + cost;
        if next > now + BURST {
            return false;
        }
        *until = next;
        true
    }

    /// Takes back the count of one admitted request.
    pub fn refund(&self, address: IpAddr) {
        if let Some((client, cost)) = self.account(address)
            && let Some(until) = self.lock().paid_until.get_mut(&client)
        {
            *until = until.checked_sub(cost).unwrap_or(*until);
        }
    }

    /// Each admitted connection must be [released](Self::release_connection).
    pub fn admit_connection(&self, address: IpAddr) -> bool {
        // All connections then come from the proxy's one address.
        if self.limit.is_behind_proxy {
            return true;
        }
        let Some((client, _)) = self.account(address) else {
            return true;
        };
        let mut state = self.lock();
        let held = state.connections.entry(client).or_default();
        let has_room = *held < MAX_CONNECTIONS_EACH;
        *held += usize::from(has_room);
        has_room
    }

    pub fn release_connection(&self, address: IpAddr) {
        let client = client_of(address);
        let mut state = self.lock();
        if let Some(held) = state.connections.remove(&client).filter(|held| *held > 1) {
            state.connections.insert(client, held - 1);
        }
    }

    /// Whom an address stands for, and the time that one request costs. `None` if it is not limited.
    fn account(&self, address: IpAddr) -> Option<(IpAddr, Duration)> {
        if address.to_canonical().is_loopback() && !self.limit.includes_loopback {
            return None;
        }
        Some((
            client_of(address),
            Duration::from_secs(1) / self.limit.per_second?.get(),
        ))
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One subscriber has a whole /64 of IPv6.
fn client_of(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_client_gets_its_burst_and_then_its_rate() {
        let limiter = Limiter::new(RateLimit::default());
        let start = Instant::now();
        let admitted = |address: &str, now| {
            let address = address.parse().unwrap();
            (0..1000)
                .filter(|_| limiter.admit_request(address, now))
                .count()
        };
        assert_eq!(admitted("2001:db8::1", start), 200);
        assert_eq!(admitted("2001:db8::2", start), 0);
        assert_eq!(admitted("2001:db8:0:1::1", start), 200);
        assert_eq!(admitted("2001:db8::1", start + Duration::from_secs(1)), 100);
        assert_eq!(admitted("127.0.0.1", start), 1000);
    }

    #[test]
    fn many_addresses_do_not_grow_the_table_for_ever() {
        let limiter = Limiter::new(RateLimit::default());
        let now = Instant::now();
        for number in 0..2 * MAX_ADDRESSES as u32 {
            limiter.admit_request(IpAddr::V4(number.into()), now);
        }
        assert_eq!(limiter.lock().paid_until.len(), MAX_ADDRESSES + 1);
    }

    #[test]
    fn one_address_holds_a_quarter_of_the_connections_at_most() {
        let limiter = Limiter::new(RateLimit::default());
        let address = "192.0.2.1".parse().unwrap();
        assert_eq!(
            (0..99)
                .filter(|_| limiter.admit_connection(address))
                .count(),
            64
        );
        limiter.release_connection(address);
        assert!(limiter.admit_connection(address));
    }
}
