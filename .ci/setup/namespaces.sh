# Live stations are tested in network namespaces, on a bridge that loses frames.
debian_packages iproute2 nftables
