//! Looks at a running system and sets its parameters, through a Unix socket that only its owner can open.
//! Needs the feature `monitor`.

mod client;
mod protocol;
mod server;
mod socket;

pub use client::{Client, MonitorError};
pub use protocol::{EntryLook, Look};
pub use socket::{default_socket, sockets};
