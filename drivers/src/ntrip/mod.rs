//! An NTRIP client, for versions 1 and 2, with or without TLS.

mod address;
mod reply;
mod session;

use std::time::{Duration, Instant};

pub use address::Address;
use session::Session;
use taktboard_world::GnssFix;

use crate::codecs::{Rtcm, RtcmFrame};
use crate::health::Meter;
use crate::{Decoder, Health, Problem};

const FIRST_BACKOFF: Duration = Duration::from_secs(1);
const LONGEST_BACKOFF: Duration = Duration::from_secs(15);
/// Casters ban clients that repeat a refused request.
const BACKOFF_AFTER_REFUSAL: Duration = Duration::from_secs(30);
const LONGEST_WAIT: Duration = Duration::from_millis(50);

/// Whom to ask for corrections, and how. It has no `Debug`, since it holds a password.
#[derive(Clone)]
pub struct Caster {
    address: Address,
    first_version: bool,
    login: Option<(String, String)>,
}

impl Caster {
    /// Asks in version 2, without a login. A caster that knows only version 1 is understood too.
    pub fn new(address: Address) -> Self {
        Self { address, first_version: false, login: None }
    }

    /// Asks in version 1.
    pub fn first_version(self, first_version: bool) -> Self {
        Self { first_version, ..self }
    }

    /// Logs in.
    pub fn login(self, user: impl Into<String>, password: impl Into<String>) -> Self {
        Self { login: Some((user.into(), password.into())), ..self }
    }
}

/// A connection to a caster that is made at the first [`poll`](Self::poll), and again after any loss.
pub struct Client {
    caster: Caster,
    session: Option<Session>,
    decoder: Decoder<Rtcm>,
    started: Instant,
    retry_at: Duration,
    backoff: Duration,
    meter: Meter,
}

/// Why a session ended.
enum Break {
    Refused(String),
    Lost(String),
}

impl<E: std::error::Error> From<E> for Break {
    fn from(cause: E) -> Self {
        Self::Lost(cause.to_string())
    }
}

impl Client {
    /// Connects to nothing yet.
    pub fn new(caster: Caster) -> Self {
        Self {
            caster,
            session: None,
            decoder: Decoder::new(Rtcm),
            started: Instant::now(),
            retry_at: Duration::ZERO,
            backoff: FIRST_BACKOFF,
            meter: Meter::default(),
        }
    }

    /// Waits briefly for corrections, or for seconds while it connects. `position` goes to the caster
    /// every few seconds: a network of bases needs it.
    pub fn poll(&mut self, position: Option<&GnssFix>, emit: impl FnMut(RtcmFrame)) {
        if let Err(cause) = self.exchange(position, emit) {
            let (cause, pause) = match cause {
                Break::Refused(cause) => (cause, BACKOFF_AFTER_REFUSAL),
                Break::Lost(cause) => (cause, self.backoff),
            };
            self.meter.health.problem =
                Some(Problem::Caster { address: self.caster.address.to_string(), cause });
            (self.session, self.retry_at) = (None, self.started.elapsed() + pause);
            self.backoff = (2 * self.backoff).min(LONGEST_BACKOFF);
        }
        self.meter.update(self.started.elapsed(), self.session.is_some(), self.decoder.counts());
    }

    /// The connection's health at the last poll.
    pub fn health(&self) -> &Health {
        &self.meter.health
    }

    fn exchange(&mut self, position: Option<&GnssFix>, mut emit: impl FnMut(RtcmFrame)) -> Result<(), Break> {
        if self.session.is_none() && self.started.elapsed() >= self.retry_at {
            self.session = Some(Session::open(&self.caster, position)?);
            self.decoder.restart(Rtcm);
            self.meter.opened();
        }
        let Some(session) = &mut self.session else {
            std::thread::sleep(LONGEST_WAIT);
            return Ok(());
        };
        let bytes = session.exchange(position)?;
        self.decoder.push(&bytes, |frame| {
            self.meter.reading(self.started.elapsed());
            (self.backoff, session.fed) = (FIRST_BACKOFF, Instant::now());
            emit(frame);
        });
        Ok(())
    }
}
