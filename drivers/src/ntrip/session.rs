//! One connection to a caster.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::Engine;
use taktboard_world::{FixQuality, GnssFix};

use super::reply::Reply;
use super::{Break, Caster, LONGEST_WAIT};

const CONNECT_PATIENCE: Duration = Duration::from_secs(5);
/// A network of bases takes a few seconds from the first position to its first corrections.
const STREAM_PATIENCE: Duration = Duration::from_secs(12);
const POSITION_PERIOD: Duration = Duration::from_secs(5);

trait Stream: Read + Write + Send {}
impl<T: Read + Write + Send> Stream for T {}

pub(super) struct Session {
    stream: Box<dyn Stream>,
    reply: Reply,
    /// When it was opened, or gave its last valid frame.
    pub fed: Instant,
    told_position: Option<Instant>,
}

impl Session {
    pub fn open(caster: &Caster, position: Option<&GnssFix>) -> Result<Self, Break> {
        let host = caster.address.host.trim_matches(['[', ']']);
        let mut socket = Err(io::Error::other("its name has no address"));
        for address in (host, caster.address.port).to_socket_addrs()? {
            socket = socket.or_else(|_| TcpStream::connect_timeout(&address, CONNECT_PATIENCE));
        }
        let socket = socket?;
        let timeouts = socket.try_clone()?;
        timeouts.set_write_timeout(Some(CONNECT_PATIENCE))?;
        timeouts.set_read_timeout(Some(CONNECT_PATIENCE))?;
        let mut stream = if caster.address.tls { encrypted(socket, host)? } else { Box::new(socket) };
        stream.write_all(request(caster, position).as_bytes())?;
        stream.flush()?;
        timeouts.set_read_timeout(Some(LONGEST_WAIT))?;
        Ok(Self { stream, reply: Reply::default(), fed: Instant::now(), told_position: None })
    }

    /// Sends the position when it is due, and returns what has arrived of the body.
    pub fn exchange(&mut self, position: Option<&GnssFix>) -> Result<Vec<u8>, Break> {
        if self.fed.elapsed() > STREAM_PATIENCE {
            let hint = if position.is_some() { "" } else { ". It may be waiting for a position" };
            return Err(Break::Lost(format!("it sends no RTCM 3{hint}")));
        }
        let due =
            self.reply.has_begun() && self.told_position.is_none_or(|then| then.elapsed() >= POSITION_PERIOD);
        if let Some(fix) = position.filter(|_| due) {
            self.stream.write_all(gga(fix).as_bytes())?;
            self.stream.flush()?;
            self.told_position = Some(Instant::now());
        }
        let mut buffer = [0; 2048];
        match self.stream.read(&mut buffer) {
            Ok(0) => Err(Break::Lost("it closed the connection".into())),
            Ok(count) => self.reply.push(&buffer[..count]),
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                Ok(Vec::new())
            }
            Err(error) => Err(error.into()),
        }
    }
}

/// Trusts the system's certificates, or those that `SSL_CERT_FILE` names.
fn encrypted(socket: TcpStream, host: &str) -> Result<Box<dyn Stream>, Break> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    #[allow(deprecated, reason = "the other provider takes minutes to build on a vehicle's computer")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = rustls::ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    let connection = rustls::ClientConnection::new(Arc::new(config), host.to_owned().try_into()?)?;
    Ok(Box::new(rustls::StreamOwned::new(connection, socket)))
}

fn request(Caster { address, first_version, login }: &Caster, position: Option<&GnssFix>) -> String {
    let mut request = format!("GET /{} HTTP/1.{}\r\n", address.mountpoint, u8::from(!first_version));
    request += concat!("User-Agent: NTRIP takt/", env!("CARGO_PKG_VERSION"), "\r\n");
    if !first_version {
        request += &format!(
            "Host: {}:{}\r\nNtrip-Version: Ntrip/2.0\r\nConnection: close\r\n",
            address.host, address.port
        );
        request.extend(position.map(|fix| format!("Ntrip-GGA: {}", gga(fix))));
    }
    if let Some((user, password)) = login {
        let secret = base64::engine::general_purpose::STANDARD.encode(format!("{user}:{password}"));
        request += &format!("Authorization: Basic {secret}\r\n");
    }
    request + "\r\n"
}

/// A network computes its virtual base for this height. The geoid is given as zero, so it is the ellipsoid's.
fn gga(fix: &GnssFix) -> String {
    let angle = |degrees: f64, width: usize, [positive, negative]: [char; 2]| {
        let units = (degrees.abs() * 60e5).round() as u64;
        let hemisphere = if degrees < 0.0 { negative } else { positive };
        format!(
            "{:0width$}{:02}.{:05},{hemisphere}",
            units / 6_000_000,
            units / 100_000 % 60,
            units % 100_000
        )
    };
    let quality = match fix.quality {
        FixQuality::RtkFixed => 4,
        FixQuality::RtkFloat => 5,
        FixQuality::Differential => 2,
        _ => 1,
    };
    let seconds = fix.utc_ms / 1000;
    let text = format!(
        "GPGGA,{:02}{:02}{:02}.00,{},{},{quality},{:02},{:.1},{:.1},M,0.0,M,,",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60,
        angle(fix.latitude_deg, 2, ['N', 'S']),
        angle(fix.longitude_deg, 3, ['E', 'W']),
        fix.satellites.unwrap_or(10),
        fix.hdop.unwrap_or(1.0),
        fix.height_m.unwrap_or(0.0),
    );
    format!("${text}*{:02X}\r\n", text.bytes().fold(0, |sum, byte| sum ^ byte))
}
