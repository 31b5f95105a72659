//! What a batch's tree and its list cover. Authorities and receivers both come here.

use alloc::vec::Vec;

use postroad_crypto::short_hash::{Purpose, short_hash};
use postroad_wire::batch::{Batch, BatchList, BatchPath};
use postroad_wire::tree::Node;
use postroad_wire::{Algorithm, Certificate, HashedId8, Time64};

use crate::hash_tree::root_of_path;
use crate::signing::{binding, labelled};

/// `attestation_input` is all that the ticket's attestation signs.
pub fn leaf(salt: &Node, position: u32, attestation_input: &[u8]) -> Node {
    short_hash(Purpose::BatchLeaf, salt, position, &[attestation_input])
}

/// What an authority signs to publish batches.
pub fn list_input(
    algorithm: Algorithm,
    (id, authority): (HashedId8, &Certificate),
    batches: &[Batch],
) -> Vec<u8> {
    let list = BatchList::signed_bytes(id, batches);
    labelled(
        "postroad batch list",
        algorithm,
        &[&list, &binding(authority)],
    )
}

/// Whether a ticket's validity lies within a batch's.
pub fn covers(batch: &Batch, ticket: &Certificate) -> bool {
    let validity = ticket.tbs().validity;
    batch.start <= validity.start && validity.end() <= Time64::from(batch.end)
}

/// Whether the batch was sealed with this attestation's input at the path's place.
pub fn leads_to_root(path: &BatchPath, batch: &Batch, attestation_input: &[u8]) -> bool {
    let root = root_of_path(
        Purpose::BatchNode,
        &batch.salt,
        batch.depth,
        path.index,
        &path.siblings,
        |position| leaf(&batch.salt, position, attestation_input),
    );
    root == Some(batch.root)
}
