//! Carries RTCM from a caster or a serial port to the receiver.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use taktboard::{Entry, Failure, Feed, Time};
use taktboard_drivers::Outlet;
use taktboard_drivers::codecs::Rtcm;
use taktboard_drivers::ntrip::{Address, Caster, Client};
use taktboard_world::GnssFix;

use super::{Installer, Ports, Role};
use crate::config::Corrections;
use crate::files::{FileError, Flaw, read_text};

const PASSWORD_VARIABLE: &str = "TAKT_NTRIP_PASSWORD";
const HEALTH_PERIOD: Duration = Duration::from_millis(250);

impl Corrections {
    /// The caster with its login, if there is one. `path` is that of `robot.toml`, for messages.
    pub fn caster(&self, path: &Path) -> Result<Option<Caster>, FileError> {
        let Some(address) = &self.caster else { return Ok(None) };
        let address = Address::parse(address)
            .map_err(|rule| Flaw::new(format_args!("the caster must {rule}")).of(path))?;
        let caster = Caster::new(address).first_version(self.ntrip_version == 1);
        let Some(user) = &self.user else { return Ok(Some(caster)) };
        let password = match (std::env::var(PASSWORD_VARIABLE), &self.password_file) {
            (Ok(password), _) => password,
            (_, Some(file)) => read_text(file, 1)?.trim_end_matches(['\r', '\n']).to_owned(),
            _ => {
                let cause = format!("`corrections.user` needs ${PASSWORD_VARIABLE} or a `password_file`");
                return Err(Flaw::new(cause).of(path));
            }
        };
        Ok(Some(caster.login(user, password)))
    }
}

impl Installer<'_> {
    /// The wiring is the same for a caster and for a port, so that a replay need not know which it was.
    pub(super) fn corrections(&mut self, corrections: &Corrections, fix: Entry<GnssFix>, receiver: Outlet) {
        let position = Arc::new(Mutex::new(None));
        let (shared, sends_position) = (position.clone(), corrections.send_position);
        let remember = move |fix: Option<&GnssFix>| {
            *shared.lock().unwrap_or_else(PoisonError::into_inner) = fix.copied().filter(|_| sends_position);
        };
        self.system.sink("position-upload", fix, remember).optional();
        if corrections.caster.is_none() || !matches!(self.ports, Ports::Configured) {
            let line =
                (Role::Corrections, corrections.port.as_deref().unwrap_or(Path::new("")), corrections.baud);
            self.add(line, Rtcm::default(), move |frame, _| {
                receiver.send(frame.bytes());
                None::<()>
            });
            return;
        }

        let (reading, health) =
            (self.system.entry::<()>("corrections"), self.system.entry("corrections.health"));
        let (corrections, mut client, mut health_due) = (corrections.clone(), None, Time::ZERO);
        let source = move |feed: &mut Feed| {
            // The password is read here, where no replay comes.
            let client = match &mut client {
                Some(client) => client,
                None => {
                    let caster = corrections.caster(Path::new("robot.toml"))?;
                    client.insert(Client::new(caster.ok_or_else(|| Failure::new("there is no caster"))?))
                }
            };
            let position = *position.lock().unwrap_or_else(PoisonError::into_inner);
            client.poll(position.as_ref(), |frame| _ = receiver.send(frame.bytes()));
            if feed.now() >= health_due {
                health_due = feed.now() + HEALTH_PERIOD;
                feed.write(health, client.health().clone());
            }
            Ok(())
        };
        self.system.source("corrections-port", source).blocking().writes(reading).writes(health).optional();
        self.health[Role::Corrections as usize] = Some(health);
    }
}
