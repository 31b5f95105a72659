//! What lies beyond a limit of `docs/limits.md` is refused by name, in 1 GiB of memory.

#[cfg(all(feature = "audit", feature = "live", feature = "pki"))]
mod captures;
#[cfg(all(feature = "pki", feature = "tls"))]
mod credentials;
#[cfg(all(feature = "sim", feature = "assess"))]
mod studies;
