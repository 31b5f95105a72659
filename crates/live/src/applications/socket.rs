//! A listening socket in the file system, where the system has those.

pub use system::{Listener, Stream};

#[cfg(unix)]
mod system {
    use std::fs::{self, Permissions};
    use std::io;
    use std::os::unix::fs::{FileTypeExt, PermissionsExt};
    use std::os::unix::net::UnixListener;
    pub use std::os::unix::net::UnixStream as Stream;
    use std::path::{Path, PathBuf};

    pub struct Listener(UnixListener, PathBuf);

    impl Listener {
        /// Whoever can write to the socket gets signatures, so only its owner may.
        pub fn bind(path: &Path) -> io::Result<Self> {
            let is_socket =
                fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket());
            let is_refused = || {
                Stream::connect(path)
                    .is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused)
            };
            if is_socket && is_refused() {
                fs::remove_file(path)?; // Left by a station that was killed.
            }
            let listener = Self(UnixListener::bind(path)?, path.into());
            fs::set_permissions(path, Permissions::from_mode(0o600))?;
            listener.0.set_nonblocking(true)?;
            // Nobody has been told of the socket yet, so these slipped in before it was closed to others.
            while listener.accept().is_some() {}
            Ok(listener)
        }

        pub fn accept(&self) -> Option<Stream> {
            self.0
                .accept()
                .ok()
                .map(|(stream, _)| stream)
                .filter(|stream| stream.set_nonblocking(false).is_ok())
        }
    }

    impl Drop for Listener {
        fn drop(&mut self) {
            let _ = fs::remove_file(&self.1);
        }
    }
}

#[cfg(not(unix))]
mod system {
    pub use std::net::TcpStream as Stream;

    pub enum Listener {}

    impl Listener {
        pub fn bind(_path: &std::path::Path) -> std::io::Result<Self> {
            Err(std::io::Error::other("local sockets need a Unix system"))
        }

        pub fn accept(&self) -> Option<Stream> {
            match *self {}
        }
    }
}
