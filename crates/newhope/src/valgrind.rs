//! Requests to Valgrind's Memcheck, which reports each branch and address that depends on "undefined" bytes.
//!
//! Marking secrets as undefined thus finds timing leaks. Outside Valgrind the requests do nothing.

#![allow(unsafe_code)]

const MAKE_UNDEFINED: usize = 0x4d43_0001;
const MAKE_DEFINED: usize = 0x4d43_0002;

pub fn mark_secret(bytes: &mut [u8]) {
    request(MAKE_UNDEFINED, bytes.as_mut_ptr(), bytes.len());
}

/// For bytes that were derived from a secret and are then published.
pub fn mark_public(bytes: &[u8]) {
    request(MAKE_DEFINED, bytes.as_ptr(), bytes.len());
}

fn request(code: usize, start: *const u8, len: usize) {
    let arguments = [code, start.expose_provenance(), len, 0, 0, 0];
    // SAFETY: the rotations add up to 128 bits and the exchange is of a register with itself, so a processor
    // changes only its flags. Valgrind recognises the sequence, reads `arguments` and answers in rdx.
    unsafe {
        core::arch::asm!(
            "rol rdi, 3",
            "rol rdi, 13",
            "rol rdi, 61",
            "rol rdi, 51",
            "xchg rbx, rbx",
            in("rax") arguments.as_ptr(),
            inout("rdx") 0usize => _,
            options(nostack),
        );
    }
}
