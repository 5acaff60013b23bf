//! Where a caster's stream is.

use std::fmt;

const USUAL_PORT: u16 = 2101;
const TLS_PORT: u16 = 443;

/// A caster and one of its mountpoints.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub(super) tls: bool,
    pub(super) host: String,
    pub(super) port: u16,
    pub(super) mountpoint: String,
}

impl Address {
    /// Reads `http://HOST:PORT/MOUNTPOINT`, or `https://` for TLS. The error completes "It must ...", and
    /// never repeats the text, which might hold a password.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        const SHAPE: &str = "look like http://HOST:2101/MOUNTPOINT, or https:// for TLS";
        if text.contains('@') {
            return Err("hold no login, which would end up in logs and recordings");
        }
        let (tls, rest) = match text.trim().split_once("://").unwrap_or(("http", text.trim())) {
            ("http" | "ntrip", rest) => (false, rest),
            ("https" | "ntrips", rest) => (true, rest),
            _ => return Err(SHAPE),
        };
        let (authority, mountpoint) = rest.split_once('/').ok_or(SHAPE)?;
        let (host, port) = match authority.rsplit_once(':').filter(|_| !authority.ends_with(']')) {
            Some((host, port)) => (host, port.parse().map_err(|_| SHAPE)?),
            None => (authority, if tls { TLS_PORT } else { USUAL_PORT }),
        };
        if host.is_empty() || mountpoint.is_empty() || !rest.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(SHAPE);
        }
        Ok(Self { tls, host: host.into(), port, mountpoint: mountpoint.into() })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}/{}", self.host, self.port, self.mountpoint)
    }
}
