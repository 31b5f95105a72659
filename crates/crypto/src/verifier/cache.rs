//! Which keys are kept, and in which form.
//!
//! Neighbours speak in turn, so "least recently used" would evict each key just before its next use once there are more
//! than fit. Here a newcomer never displaces a key that is in use: it gets free room, and only silent keys are evicted.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;

use postroad_kernels::{Path, falcon, ml_dsa, p256};

use super::Backend;
use super::form::{Form, Preparation, falcon_parameters, ml_dsa_parameters, parsed_bytes};
use crate::{PublicKey, VerifyError};

/// A key is silent once it has missed about this many turns of all the keys kept. Fewer would evict a neighbour
/// for a few lost frames, or one that sends once a second among others that send ten times.
const SILENT_TURNS: u64 = 12;
/// The length of a turn is reckoned from the number of keys kept, which says little when they are very few.
const SHORTEST_TURN: u64 = 64;
/// An entry with its share of the map's nodes, which may be half empty.
const ENTRY_BYTES: usize = 2 * size_of::<([u8; 32], Entry)>();

/// What a [`Verifier`](super::Verifier) holds, and what it has done to get there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheUsage {
    /// Keys kept in any form.
    pub keys: usize,
    /// Never more than the cap.
    pub bytes: usize,
    /// How many times a key has been prepared.
    pub preparations: u64,
    pub evictions: u64,
}

pub(super) struct KeyCache {
    path: Path,
    backend: Backend,
    cap_bytes: usize,
    entries: BTreeMap<[u8; 32], Entry>,
    /// Made with the first P-256 table.
    curve: Option<Arc<p256::Curve>>,
    usage: CacheUsage,
    /// Counts uses of trusted keys, so that strangers cannot age them.
    clock: u64,
    next_sweep: u64,
}

struct Entry {
    form: Form,
    bytes: usize,
    uses: u32,
    last_used: u64,
}

impl KeyCache {
    pub(super) fn new(path: Path, backend: Backend, cap_bytes: usize) -> Self {
        Self {
            path,
            backend,
            cap_bytes,
            entries: BTreeMap::new(),
            curve: None,
            usage: CacheUsage::default(),
            clock: 0,
            next_sweep: 0,
        }
    }

    pub(super) fn backend(&self) -> Backend {
        self.backend
    }

    pub(super) fn usage(&self) -> CacheUsage {
        CacheUsage {
            keys: self.entries.len(),
            ..self.usage
        }
    }

    /// Counts one use of a key, and returns the best form that it has earned.
    pub(super) fn form(
        &mut self,
        id: &[u8; 32],
        key: &PublicKey,
        trusted: bool,
    ) -> Result<Form, VerifyError> {
        if !trusted {
            let kept = self.entries.get(id).map(|entry| entry.form.clone());
            return kept.map_or_else(|| self.parse(key), Ok);
        }
        self.clock += 1;
        let (kept, uses) = match self.entries.get_mut(id) {
            Some(entry) => {
                (entry.uses, entry.last_used) = (entry.uses.saturating_add(1), self.clock);
                if entry.form.is_prepared() {
                    return Ok(entry.form.clone());
                }
                (Some(entry.form.clone()), entry.uses)
            }
            None => (None, 1),
        };
        if let Some(bytes) = self.room_to_prepare(key, uses) {
            let form = self.prepare(key)?;
            return Ok(self.keep(id, form, bytes, uses));
        }
        if let Some(form) = kept {
            return Ok(form);
        }
        let form = self.parse(key)?;
        let bytes = ENTRY_BYTES + parsed_bytes(key);
        Ok(if self.find_room(bytes, self.cap_bytes) {
            self.keep(id, form, bytes, uses)
        } else {
            form
        })
    }

    fn parse(&self, key: &PublicKey) -> Result<Form, VerifyError> {
        Form::parse(key, self.backend, self.path)
    }

    /// The bytes that the key's entry will take, if it is due to be prepared and they are free.
    fn room_to_prepare(&mut self, key: &PublicKey, uses: u32) -> Option<usize> {
        let preparation = Preparation::of(key.algorithm())?;
        if self.backend == Backend::Library || uses < preparation.at_use {
            return None;
        }
        let needs_curve = key.algorithm().is_ecdsa() && self.curve.is_none();
        let bytes = ENTRY_BYTES + preparation.bytes;
        let curve_bytes = if needs_curve {
            p256::Curve::MEMORY_BYTES
        } else {
            0
        };
        // The last eighth is for parsed keys, which are small and save much for their size.
        let limit = self.cap_bytes - self.cap_bytes / 8;
        self.find_room(bytes + curve_bytes, limit).then_some(bytes)
    }

    fn prepare(&mut self, key: &PublicKey) -> Result<Form, VerifyError> {
        let form = if let Some(parameters) = ml_dsa_parameters(key.algorithm()) {
            let prepared = ml_dsa::PreparedKey::on_path(self.path, parameters, key.bytes());
            Form::MlDsa(Arc::new(prepared.map_err(|_| VerifyError::InvalidKey)?))
        } else if let Some(parameters) = falcon_parameters(key.algorithm()) {
            let prepared = falcon::PreparedKey::on_path(self.path, parameters, key.bytes());
            Form::Falcon(Arc::new(prepared.map_err(|_| VerifyError::InvalidKey)?))
        } else {
            let curve = self.curve.get_or_insert_with(|| {
                self.usage.bytes += p256::Curve::MEMORY_BYTES;
                curve_on(self.path)
            });
            let prepared = curve
                .prepare(key.bytes())
                .map_err(|_| VerifyError::InvalidKey)?;
            Form::P256(Arc::clone(curve), Arc::new(prepared))
        };
        self.usage.preparations += 1;
        Ok(form)
    }

    fn keep(&mut self, id: &[u8; 32], form: Form, bytes: usize, uses: u32) -> Form {
        let entry = Entry {
            form: form.clone(),
            bytes,
            uses,
            last_used: self.clock,
        };
        self.usage.bytes += bytes;
        self.usage.bytes -= self
            .entries
            .insert(*id, entry)
            .map_or(0, |replaced| replaced.bytes);
        form
    }

    /// Whether `bytes` more stay within `limit`, after evicting the silent keys if need be.
    fn find_room(&mut self, bytes: usize, limit: usize) -> bool {
        // One sweep a turn costs each verification a look at one entry.
        if self.usage.bytes + bytes > limit && self.clock >= self.next_sweep {
            let turn = SHORTEST_TURN.max(self.entries.len() as u64);
            self.next_sweep = self.clock + turn;
            self.entries.retain(|_, entry| {
                let silent = self.clock - entry.last_used > SILENT_TURNS * turn;
                if silent {
                    self.usage.bytes -= entry.bytes;
                    self.usage.evictions += 1;
                }
                !silent
            });
        }
        self.usage.bytes + bytes <= limit
    }
}

/// Verifiers on several threads share the generator's table, so that each core's cache holds it once.
fn curve_on(path: Path) -> Arc<p256::Curve> {
    let build = || Arc::new(p256::Curve::new(path));
    #[cfg(feature = "std")]
    if path == Path::fastest() {
        static SHARED: std::sync::OnceLock<Arc<p256::Curve>> = std::sync::OnceLock::new();
        return Arc::clone(SHARED.get_or_init(build));
    }
    build()
}
