//! What each suite costs on a simulated road.
