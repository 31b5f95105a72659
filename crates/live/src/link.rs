//! Frames to and from the radio: over UDP, or as Ethernet frames on an interface.

mod linux;

use std::collections::VecDeque;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, SocketAddr, UdpSocket};
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use postroad_capture::{Body, Frame};
use postroad_wire::network::Network;

use crate::inbox::Inbox;
use crate::{Error, failed, lock};

/// How soon the reading thread notices that the station has stopped.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Our own frames that may still be on their way back to us: those of the largest message.
const ECHOES: usize = 512;

#[derive(Clone, Debug)]
pub enum LinkSettings {
    /// A multicast address to listen on is joined. Peers may be multicast or broadcast addresses.
    Udp {
        listen: SocketAddr,
        peers: Vec<SocketAddr>,
        framing: Framing,
    },
    /// Linux only, with `CAP_NET_RAW`.
    Ethernet { interface: String },
}

/// What precedes the network header in the datagrams that we send. On reception all are recognised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Framing {
    #[default]
    Packet,
    /// LLC and SNAP, for a transceiver that adds only the 802.11 header.
    Llc,
    Ethernet,
}

impl Framing {
    fn name(self) -> &'static str {
        match self {
            Self::Packet => "packet",
            Self::Llc => "llc",
            Self::Ethernet => "ethernet",
        }
    }
}

impl fmt::Display for Framing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Framing {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        [Self::Packet, Self::Llc, Self::Ethernet]
            .into_iter()
            .find(|framing| framing.name().eq_ignore_ascii_case(name))
            .ok_or("the framings are packet, llc and ethernet")
    }
}

pub(crate) struct Link {
    shared: Arc<Shared>,
    /// `None` on an interface.
    peers: Option<Vec<SocketAddr>>,
    framing: Framing,
    reader: Option<JoinHandle<()>>,
}

struct Shared {
    /// On an interface this is a packet socket, which sends and receives with the same calls.
    socket: UdpSocket,
    stop: AtomicBool,
    /// Broadcast and multicast bring our own frames back.
    sent: Mutex<VecDeque<u64>>,
    hasher: RandomState,
}

impl Link {
    /// Starts to fill the inbox.
    pub fn open(settings: LinkSettings, inbox: Arc<Inbox>) -> Result<Self, Error> {
        let (socket, peers, framing) = match settings {
            LinkSettings::Udp {
                listen,
                peers,
                framing,
            } => (
                bind(listen).map_err(failed(format_args!("cannot listen on {listen}")))?,
                Some(peers),
                framing,
            ),
            LinkSettings::Ethernet { interface } => {
                let socket = linux::packet_socket(&interface)
                    .map_err(failed(format_args!("cannot use interface {interface}")))?;
                (socket, None, Framing::Ethernet)
            }
        };
        linux::enlarge_receive_buffer(&socket);
        socket
            .set_read_timeout(Some(POLL_INTERVAL))
            .map_err(failed("cannot set up the socket"))?;
        let shared = Arc::new(Shared {
            socket,
            stop: AtomicBool::new(false),
            sent: Mutex::default(),
            hasher: RandomState::new(),
        });
        let reading = shared.clone();
        let is_udp = peers.is_some();
        let reader = std::thread::Builder::new()
            .name("link".into())
            .spawn(move || reading.read(is_udp, &inbox));
        Ok(Self {
            shared,
            peers,
            framing,
            reader: Some(reader.map_err(failed("cannot start a thread"))?),
        })
    }

    pub fn address(&self) -> Option<SocketAddr> {
        self.peers
            .as_ref()
            .and(self.shared.socket.local_addr().ok())
    }

    /// `packet` starts with its network header. Every peer is tried, even after one fails.
    /// Returns whether it went to anybody, and the first failure.
    pub fn send(&self, source: [u8; 6], network: Network, packet: &[u8]) -> (bool, io::Result<()>) {
        let ether_type = network.ether_type().to_be_bytes();
        let bytes = match self.framing {
            Framing::Packet => packet.to_vec(),
            Framing::Llc => [&[0xaa, 0xaa, 3, 0, 0, 0][..], &ether_type, packet].concat(),
            Framing::Ethernet => [&[0xff; 6][..], &source, &ether_type, packet].concat(),
        };
        let mut sent = lock(&self.shared.sent);
        sent.truncate(ECHOES);
        sent.push_front(self.shared.hasher.hash_one(&bytes[..]));
        drop(sent);
        let socket = &self.shared.socket;
        let results = match &self.peers {
            Some(peers) => peers
                .iter()
                .map(|peer| socket.send_to(&bytes, peer))
                .collect(),
            None => vec![socket.send(&bytes)],
        };
        let reached_any = results.iter().any(Result::is_ok);
        (
            reached_any,
            results.into_iter().try_for_each(|sent| sent.map(drop)),
        )
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.shared.stop.store(true, Ordering::Relaxed);
        self.reader.take().map(JoinHandle::join);
    }
}

impl Shared {
    fn read(&self, is_udp: bool, inbox: &Inbox) {
        let mut buffer = vec![0; 1 << 16];
        while !self.stop.load(Ordering::Relaxed) {
            let bytes = match self.socket.recv(&mut buffer) {
                Ok(len) => &buffer[..len],
                Err(error) => {
                    // An interface that is down fails at once, and may come up again.
                    if !matches!(
                        error.kind(),
                        ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted
                    ) {
                        std::thread::sleep(POLL_INTERVAL);
                    }
                    continue;
                }
            };
            let frame = if is_udp {
                Frame::from_datagram(bytes)
            } else {
                Some(Frame::from_ethernet(bytes))
            };
            if let Some(frame) =
                frame.filter(|frame| !matches!(frame.body, Body::Other(_)) && !self.is_echo(bytes))
            {
                inbox.add_frame(postroad_host::now(), frame);
            }
        }
    }

    fn is_echo(&self, bytes: &[u8]) -> bool {
        let sent = lock(&self.sent);
        !sent.is_empty() && sent.contains(&self.hasher.hash_one(bytes))
    }
}

fn bind(address: SocketAddr) -> io::Result<UdpSocket> {
    let socket = UdpSocket::bind(address)?;
    match address.ip() {
        IpAddr::V4(group) if group.is_multicast() => {
            socket.join_multicast_v4(&group, &Ipv4Addr::UNSPECIFIED)?
        }
        IpAddr::V6(group) if group.is_multicast() => socket.join_multicast_v6(&group, 0)?,
        IpAddr::V4(_) => socket.set_broadcast(true)?,
        IpAddr::V6(_) => {}
    }
    Ok(socket)
}
