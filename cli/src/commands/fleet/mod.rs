//! The commands that need the network.

mod hub;
mod keys;
mod remote;

pub(crate) use self::hub::{Hub, rebuild};
pub(crate) use self::keys::Keys;
pub(crate) use self::remote::Remote;
