//! Airtime and frame limits of IEEE 802.11p.
