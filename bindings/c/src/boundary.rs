//! Crossing from C: pointers are checked, errors become statuses, and no panic gets out.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::fmt::Display;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::str::FromStr;
use std::time::Duration;

use postroad::ErrorKind;

/// What a call came to. Errors are negative, and `postroad_last_error` explains them.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PostroadStatus {
    Ok = 0,
    /// There is no further frame, event or deadline.
    Empty = 1,
    /// A pointer that must not be null was.
    NullArgument = -1,
    /// The buffer is too short. The length needed was stored, and nothing was consumed.
    ShortBuffer = -2,
    /// A name or value is wrong.
    InvalidArgument = -3,
    /// A file could not be read, or a message not be signed.
    Failed = -4,
    /// A fault in the library. Free the object, and do not use it again.
    Internal = -5,
    /// A signer gave no valid signature in time. That message is lost, and the sender can go on.
    SignerFailed = -6,
    /// A certificate, a list or an encrypted message does not validate.
    NotAccepted = -7,
}

pub(crate) struct Failure(pub PostroadStatus, pub String);

pub(crate) type Outcome<T = PostroadStatus> = Result<T, Failure>;

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(PostroadStatus::Failed, error.to_string())
    }
}

/// For the functions whose callers can expect more statuses than `Failed`.
pub(crate) fn classified(error: postroad::Error) -> Failure {
    let status = match error.kind() {
        ErrorKind::Signer(_) => PostroadStatus::SignerFailed,
        ErrorKind::NotAccepted(_) | ErrorKind::Undecryptable => PostroadStatus::NotAccepted,
        _ => PostroadStatus::Failed,
    };
    Failure(status, error.to_string())
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Why this thread's last failing call failed. Valid until its next one. Never null.
#[unsafe(no_mangle)]
pub extern "C" fn postroad_last_error() -> *const c_char {
    LAST_ERROR
        .try_with(|error| error.borrow().as_ptr())
        .unwrap_or(c"".as_ptr())
}

pub(crate) fn guarded(call: impl FnOnce() -> Outcome) -> PostroadStatus {
    let panicked = |_| {
        Err(Failure(
            PostroadStatus::Internal,
            "a fault in Postroad; please report it".into(),
        ))
    };
    catch_unwind(AssertUnwindSafe(call))
        .unwrap_or_else(panicked)
        .unwrap_or_else(|Failure(status, message)| {
            let _ = LAST_ERROR.try_with(|error| error.replace(c_string(message)));
            status
        })
}

pub(crate) fn c_string(text: impl Display) -> CString {
    CString::new(text.to_string().replace('\0', " ")).unwrap_or_default()
}

pub(crate) fn invalid(name: &str, problem: impl Display) -> Failure {
    Failure(
        PostroadStatus::InvalidArgument,
        format!("{name}: {problem}"),
    )
}

/// A later release gives these fields a meaning, so a program that left rubbish in them would then break.
pub(crate) fn check_reserved(reserved: &[u64], structure: &str) -> Outcome<()> {
    match reserved.iter().all(|&word| word == 0) {
        true => Ok(()),
        false => Err(invalid(structure, "its `reserved` field must be zeros")),
    }
}

pub(crate) fn required<T>(argument: Option<T>, name: &str) -> Outcome<T> {
    argument.ok_or_else(|| Failure(PostroadStatus::NullArgument, format!("{name} is null")))
}

/// `None` for null. The caller vouches for a terminating zero.
pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Outcome<Option<&'a str>> {
    // SAFETY: not null, and terminated by the caller's word.
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) });
    text.map(CStr::to_str)
        .transpose()
        .map_err(|_| invalid(name, "not UTF-8"))
}

/// `None` for null. As [`text`].
pub(crate) unsafe fn optional_name<T: FromStr<Err: Display>>(
    pointer: *const c_char,
    name: &str,
) -> Outcome<Option<T>> {
    // SAFETY: the caller's word is passed on.
    let parsed = unsafe { text(pointer, name) }?.map(str::parse).transpose();
    parsed.map_err(|error| invalid(name, error))
}

/// The default for null. As [`text`].
pub(crate) unsafe fn named<T: FromStr<Err: Display> + Default>(
    pointer: *const c_char,
    name: &str,
) -> Outcome<T> {
    // SAFETY: the caller's word is passed on.
    Ok(unsafe { optional_name(pointer, name) }?.unwrap_or_default())
}

/// Null is allowed for no items. The caller vouches for `len` readable ones.
pub(crate) unsafe fn items<'a, T>(pointer: *const T, len: usize, name: &str) -> Outcome<&'a [T]> {
    if len == 0 {
        return Ok(&[]);
    }
    std::alloc::Layout::array::<T>(len).map_err(|_| invalid(name, "impossibly long"))?;
    // SAFETY: not null, within isize, and readable by the caller's word.
    required(
        (!pointer.is_null()).then(|| unsafe { std::slice::from_raw_parts(pointer, len) }),
        name,
    )
}

/// As [`items`].
pub(crate) unsafe fn bytes<'a>(pointer: *const u8, len: usize, name: &str) -> Outcome<&'a [u8]> {
    // SAFETY: the caller's word is passed on.
    unsafe { items(pointer, len, name) }
}

/// `None` for null with no length. As [`items`].
pub(crate) unsafe fn optional_bytes<'a>(
    pointer: *const u8,
    len: usize,
    name: &str,
) -> Outcome<Option<&'a [u8]>> {
    // SAFETY: the caller's word is passed on.
    let bytes = unsafe { items(pointer, len, name) }?;
    Ok((!pointer.is_null()).then_some(bytes))
}

/// Stores a new object at `out`, or null if it cannot be made. The caller vouches that `out` is null or writable.
pub(crate) unsafe fn new_object<T>(
    out: *mut *mut T,
    name: &str,
    make: impl FnOnce() -> Outcome<T>,
) -> Outcome {
    // SAFETY: null or writable, by the caller's word.
    let out = required(unsafe { out.cast::<MaybeUninit<*mut T>>().as_mut() }, name)?;
    let out = out.write(std::ptr::null_mut());
    *out = Box::into_raw(Box::new(make()?));
    Ok(PostroadStatus::Ok)
}

pub(crate) fn free<T>(object: Option<Box<T>>) {
    guarded(|| {
        drop(object);
        Ok(PostroadStatus::Ok)
    });
}

pub(crate) fn micros(duration: Duration) -> u64 {
    duration.as_micros().try_into().unwrap_or(u64::MAX)
}

/// As [`copy_out`], and stores the length even if the buffer is too short.
pub(crate) unsafe fn copy_out_with_len(
    source: &[u8],
    buffer: *mut u8,
    capacity: usize,
    len: Option<&mut MaybeUninit<usize>>,
) -> Outcome {
    required(len, "len")?.write(source.len());
    // SAFETY: the caller's word is passed on.
    unsafe { copy_out(source, buffer, capacity) }.map(|()| PostroadStatus::Ok)
}

/// The caller vouches for `capacity` writable bytes.
pub(crate) unsafe fn copy_out(source: &[u8], buffer: *mut u8, capacity: usize) -> Outcome<()> {
    if source.len() > capacity {
        return Err(Failure(
            PostroadStatus::ShortBuffer,
            format!("{} bytes do not fit a buffer of {capacity}", source.len()),
        ));
    }
    if !source.is_empty() {
        let buffer = required(std::ptr::NonNull::new(buffer), "buffer")?;
        // SAFETY: it has room, and cannot overlap memory that we own.
        unsafe { std::ptr::copy_nonoverlapping(source.as_ptr(), buffer.as_ptr(), source.len()) };
    }
    Ok(())
}

/// Stores a time for the caller. Without one, the status is `Empty`.
pub(crate) fn store_time(
    time: Option<postroad::Time64>,
    unix_us: Option<&mut MaybeUninit<i64>>,
) -> Outcome {
    let out = required(unix_us, "unix_us")?;
    let Some(time) = time else {
        return Ok(PostroadStatus::Empty);
    };
    out.write(time.to_unix_micros());
    Ok(PostroadStatus::Ok)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        assert_eq!(guarded(|| panic!("deliberate")), PostroadStatus::Internal);
        assert!(
            LAST_ERROR.with_borrow(|error| error.to_bytes().starts_with(b"a fault in Postroad"))
        );
    }
}
