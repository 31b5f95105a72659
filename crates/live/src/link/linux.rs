//! What only Linux offers: packet sockets, and a larger receive buffer.

use std::io;
use std::net::UdpSocket;

#[cfg(target_os = "linux")]
pub(super) fn packet_socket(interface: &str) -> io::Result<UdpSocket> {
    use nix::errno::Errno;
    use nix::sys::socket::{AddressFamily, SockFlag, SockProtocol, SockType, bind, socket};
    use std::os::fd::AsRawFd;

    let links = nix::ifaddrs::getifaddrs()?
        .filter_map(|entry| Some((entry.interface_name, *entry.address?.as_link_addr()?)));
    let (names, addresses): (Vec<_>, Vec<_>) = links.unzip();
    let Some(found) = names.iter().position(|name| name == interface) else {
        return Err(io::Error::other(format!(
            "there is none of that name, only {}",
            names.join(", ")
        )));
    };
    // One socket cannot name two EtherTypes, so it takes all.
    let socket = socket(
        AddressFamily::Packet,
        SockType::Raw,
        SockFlag::SOCK_CLOEXEC,
        SockProtocol::EthAll,
    );
    let socket = socket.map_err(|error| match error {
        Errno::EPERM => io::Error::other("raw frames need root or CAP_NET_RAW"),
        other => other.into(),
    })?;
    bind(socket.as_raw_fd(), &addresses[found])?;
    Ok(socket.into())
}

#[cfg(not(target_os = "linux"))]
pub(super) fn packet_socket(_interface: &str) -> io::Result<UdpSocket> {
    Err(io::Error::other("raw frames need Linux; use UDP"))
}

/// The kernel drops unseen what overflows this buffer while our thread is not running. It is
/// asked for with privilege first, and otherwise up to `net.core.rmem_max`.
#[cfg(target_os = "linux")]
pub(super) fn enlarge_receive_buffer(socket: &UdpSocket) {
    use nix::sys::socket::{setsockopt, sockopt};

    const BYTES: usize = 4 << 20;
    let _ = setsockopt(socket, sockopt::RcvBufForce, &BYTES)
        .or_else(|_| setsockopt(socket, sockopt::RcvBuf, &BYTES));
}

#[cfg(not(target_os = "linux"))]
pub(super) fn enlarge_receive_buffer(_socket: &UdpSocket) {}
