//! GeoNetworking and WSMP headers, for a host without a network layer of its own.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use postroad::Time64;
use postroad::network::{Framer, port_and_body};

use crate::boundary::{
    PostroadStatus, bytes, copy_out_with_len, guarded, invalid, optional_name, required,
};
use crate::message::PostroadPosition;
use crate::sender::{Framing, PostroadSender};

/// From now on, each frame is a packet with the headers of `network`: "geonetworking" or "wsmp".
/// `link_address` has 6 bytes. After a pseudonym change, the sender sends nothing until this has
/// given it a new one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn postroad_sender_set_network(
    sender: Option<&mut PostroadSender>,
    network: *const c_char,
    link_address: *const u8,
) -> PostroadStatus {
    guarded(|| {
        let sender = required(sender, "sender")?;
        // SAFETY: by the header's contract the string is terminated, and the address has 6 bytes.
        let (network, address) = unsafe {
            let network = required(optional_name(network, "network")?, "network")?;
            (network, link_address.cast::<[u8; 6]>().as_ref())
        };
        let address = *required(address, "link_address")?;
        if matches!(sender.framing, Framing::NeedsNewAddress(old) if old == address) {
            let problem = "it is the last pseudonym's, and would link the two";
            return Err(invalid("link_address", problem));
        }
        sender.framing = Framing::On(Framer::new(network, address), address);
        Ok(PostroadStatus::Ok)
    })
}

/// Makes the payload of a passenger car's CAM, of 41 bytes, for a sender with a network. The station
/// id is the end of its link address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn postroad_sender_make_cam(
    sender: Option<&mut PostroadSender>,
    position: Option<&PostroadPosition>,
    unix_us: i64,
    buffer: *mut u8,
    capacity: usize,
    len: Option<&mut MaybeUninit<usize>>,
) -> PostroadStatus {
    guarded(|| {
        let framer = required(sender, "sender")?.framing.framer()?;
        let framer = framer.ok_or_else(|| invalid("sender", "it has no network"))?;
        let fix = required(position, "position")?.read()?;
        let cam = framer.cam(fix, Time64::from_unix_micros(unix_us));
        // SAFETY: by the header's contract it has that capacity.
        unsafe { copy_out_with_len(&cam, buffer, capacity, len) }
    })
}

/// Finds the application's bytes in a payload that was accepted under GeoNetworking, whose signature
/// covers its inner headers. Stores the BTP port, where the bytes start, and their length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn postroad_geonetworking_body(
    payload: *const u8,
    payload_len: usize,
    port: Option<&mut MaybeUninit<u16>>,
    offset: Option<&mut MaybeUninit<usize>>,
    len: Option<&mut MaybeUninit<usize>>,
) -> PostroadStatus {
    guarded(|| {
        // SAFETY: by the header's contract it has that many bytes.
        let payload = unsafe { bytes(payload, payload_len, "payload") }?;
        let (found, body) = port_and_body(payload)
            .ok_or_else(|| invalid("payload", "it has no GeoNetworking and BTP headers"))?;
        required(port, "port")?.write(found);
        required(offset, "offset")?.write(body.as_ptr().addr() - payload.as_ptr().addr());
        required(len, "len")?.write(body.len());
        Ok(PostroadStatus::Ok)
    })
}
