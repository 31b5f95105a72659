//! Hash trees of a fixed depth, most of whose leaves may be unused.
//!
//! A node's position is 1 for the root, and 2p and 2p + 1 for the children of p.

use alloc::vec::Vec;

use postroad_crypto::short_hash::{Purpose, short_hash};
use postroad_wire::tree::Node;

/// The nodes on the paths of the leaves in use.
#[derive(Debug)]
pub struct HashTree {
    /// From the leaves up to the root, each sorted by position.
    levels: Vec<Vec<(u32, Node)>>,
}

impl HashTree {
    /// `leaves` are by ascending index, and there is at least one. A subtree without any is replaced
    /// by a hash of `filler_seed`, which must be secret or thrown away.
    pub fn new(
        purpose: Purpose,
        salt: &Node,
        depth: u8,
        leaves: impl IntoIterator<Item = (u32, Node)>,
        filler_seed: &[u8; 32],
    ) -> Self {
        let filler = |position| short_hash(Purpose::Filler, salt, position, &[filler_seed]);
        let at_position = |(index, leaf)| (leaf_position(depth, index), leaf);
        let mut used: Vec<(u32, Node)> = leaves.into_iter().map(at_position).collect();
        let mut levels = Vec::new();
        for _ in 0..depth {
            let mut level = Vec::new();
            let mut parents = Vec::new();
            for pair in used.chunk_by(|one, other| one.0 / 2 == other.0 / 2) {
                let parent = pair[0].0 / 2;
                let [left, right] = [2 * parent, 2 * parent + 1].map(|position| {
                    let known = pair.iter().find(|(at, _)| *at == position);
                    known
                        .copied()
                        .unwrap_or_else(|| (position, filler(position)))
                });
                level.extend([left, right]);
                let node = short_hash(purpose, salt, parent, &[&left.1, &right.1]);
                parents.push((parent, node));
            }
            levels.push(level);
            used = parents;
        }
        levels.push(used);
        Self { levels }
    }

    pub fn depth(&self) -> u8 {
        (self.levels.len() - 1) as u8
    }

    pub fn root(&self) -> Node {
        self.levels[self.levels.len() - 1][0].1
    }

    pub fn leaf(&self, index: u32) -> Option<Node> {
        self.node(0, leaf_position(self.depth(), index))
    }

    /// From the leaf's sibling upwards. `None` for an unused leaf.
    pub fn siblings(&self, index: u32) -> Option<Vec<Node>> {
        let position = leaf_position(self.depth(), index);
        let sibling = |level: u8| self.node(level, (position >> level) ^ 1);
        (0..self.depth()).map(sibling).collect()
    }

    fn node(&self, level: u8, position: u32) -> Option<Node> {
        let nodes = &self.levels[usize::from(level)];
        let at = nodes.binary_search_by_key(&position, |(at, _)| *at).ok()?;
        Some(nodes[at].1)
    }
}

/// `index` must be below 2^depth.
pub const fn leaf_position(depth: u8, index: u32) -> u32 {
    (1 << depth) + index
}

/// The root that a path leads to. `leaf` is given the leaf's position. `None` unless the path has
/// the tree's depth and the index lies within it: otherwise an inner node could pass for a leaf.
pub(crate) fn root_of_path(
    purpose: Purpose,
    salt: &Node,
    depth: u8,
    index: u32,
    siblings: &[Node],
    leaf: impl FnOnce(u32) -> Node,
) -> Option<Node> {
    if siblings.len() != usize::from(depth) || index >> depth != 0 {
        return None;
    }
    let mut position = leaf_position(depth, index);
    let mut node = leaf(position);
    for sibling in siblings {
        let children: [&[u8]; 2] = match position % 2 {
            0 => [&node, sibling],
            _ => [sibling, &node],
        };
        position /= 2;
        node = short_hash(purpose, salt, position, &children);
    }
    Some(node)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PURPOSE: Purpose = Purpose::BatchNode;
    const SALT: Node = [5; 16];

    #[test]
    fn each_used_leaf_leads_to_the_root_from_its_own_place_only() {
        let leaves = [0, 1, 6, 21, 31].map(|index| (index, [index as u8; 16]));
        let tree = HashTree::new(PURPOSE, &SALT, 5, leaves, &[9; 32]);
        for (index, leaf) in leaves {
            let siblings = tree.siblings(index).unwrap();
            let root_from = |at| root_of_path(PURPOSE, &SALT, 5, at, &siblings, |_| leaf);
            let places: Vec<u32> = (0..64)
                .filter(|at| root_from(*at) == Some(tree.root()))
                .collect();
            assert_eq!(places, [index]);
        }
        assert_eq!(tree.siblings(12), None);
    }

    #[test]
    fn a_tree_of_one_leaf_is_that_leaf() {
        let tree = HashTree::new(PURPOSE, &SALT, 0, [(0, [3; 16])], &[9; 32]);
        assert_eq!((tree.root(), tree.siblings(0)), ([3; 16], Some(Vec::new())));
    }
}
