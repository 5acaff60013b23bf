//! Where the sockets are, and who may use them.

use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use rustix::process::geteuid;

/// A path for this process's socket, in a folder of the user's own: `$XDG_RUNTIME_DIR/taktboard-UID`, or
/// the same in the temporary folder.
pub fn default_socket(name: &str) -> io::Result<PathBuf> {
    let folder = folder();
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    if !is_private(&folder) {
        return Err(io::Error::other(format!("{} is not a private folder of this user", folder.display())));
    }
    Ok(folder.join(format!("{}-{}.sock", name.replace('/', "-"), std::process::id())))
}

/// The sockets in the default folder that a running system answers on, sorted by name.
pub fn sockets() -> Vec<PathBuf> {
    let files = Some(folder()).filter(|folder| is_private(folder)).and_then(|folder| folder.read_dir().ok());
    let paths = files.into_iter().flatten().flatten().map(|file| file.path());
    let mut live: Vec<PathBuf> = paths.filter(|path| UnixStream::connect(path).is_ok()).collect();
    live.sort();
    live
}

/// Replaces a socket that a dead process left behind, and nothing else.
pub(super) fn listen(path: &Path) -> io::Result<UnixListener> {
    let is_socket = path.symlink_metadata().is_ok_and(|file| file.file_type().is_socket());
    if is_socket
        && UnixStream::connect(path).is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused)
    {
        fs::remove_file(path)?;
    }
    let listener = UnixListener::bind(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(listener)
}

/// Covers the moment between binding the socket and setting its mode.
pub(super) fn is_trusted(stream: &UnixStream) -> bool {
    rustix::net::sockopt::socket_peercred(stream)
        .is_ok_and(|peer| peer.uid == geteuid() || peer.uid.is_root())
}

fn folder() -> PathBuf {
    let base = std::env::var_os("XDG_RUNTIME_DIR").filter(|base| !base.is_empty());
    base.map_or_else(std::env::temp_dir, PathBuf::from).join(format!("taktboard-{}", geteuid().as_raw()))
}

fn is_private(folder: &Path) -> bool {
    let found = folder.symlink_metadata();
    found.is_ok_and(|folder| {
        folder.is_dir() && folder.uid() == geteuid().as_raw() && folder.mode() & 0o077 == 0
    })
}
