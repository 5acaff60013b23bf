//! The parts of the recording format that are not journal records. `docs/recording.md` describes it.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::incident::Incident;
use crate::system::Wiring;
use crate::{Layout, ModuleId, Time};

pub(super) const VERSION: u64 = 1;

pub(super) const RUN_TOPIC: &str = "taktboard/run";
pub(super) const SYSTEM_TOPIC: &str = "taktboard/system";
pub(super) const JOURNAL_TOPIC: &str = "taktboard/journal";
pub(super) const INCIDENT_TOPIC: &str = "taktboard/incident";

/// A longer record or chunk is damage.
pub(super) const MAX_RECORD_BYTES: usize = 256 << 20;
/// A longer value or setup is not recorded.
pub(super) const MAX_VALUE_BYTES: usize = 64 << 20;
pub(super) const MAX_SYSTEMS: usize = 1024;

/// The first message.
#[derive(Serialize, Deserialize)]
pub(super) struct Run {
    pub format_version: u64,
    pub build: String,
    pub systems: usize,
    /// About when the first tick was. The virtual clock has no date.
    pub started_unix_ns: Option<u64>,
    pub setup: serde_json::Value,
}

/// Comes before the system's other messages.
#[derive(Serialize, Deserialize)]
pub(super) struct SystemHead {
    pub system: usize,
    pub layout: Layout,
}

#[derive(Serialize, Deserialize)]
pub(super) struct IncidentNote {
    pub system: usize,
    pub at_ns: Time,
    pub module: Option<usize>,
    pub text: String,
    pub routine: bool,
}

impl IncidentNote {
    pub fn new(system: usize, incident: &Incident, wiring: &Wiring) -> IncidentNote {
        let Incident { at, module, event, .. } = incident;
        IncidentNote {
            system,
            at_ns: *at,
            module: module.map(ModuleId::index),
            text: event.describe(wiring),
            routine: event.is_routine(),
        }
    }
}

/// Tells this program from every other build of it.
pub(super) fn this_build() -> &'static str {
    static BUILD: LazyLock<String> = LazyLock::new(|| {
        let checksum = program_checksum().map_or("unknown".into(), |checksum| format!("{checksum:08x}"));
        format!("taktboard {} on {}, program {checksum}", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH)
    });
    &BUILD
}

fn program_checksum() -> std::io::Result<u32> {
    use std::io::Read;
    let mut program = std::fs::File::open("/proc/self/exe")?;
    let (mut checksum, mut block) = (crc32fast::Hasher::new(), vec![0; 1 << 16]);
    loop {
        match program.read(&mut block)? {
            0 => return Ok(checksum.finalize()),
            length => checksum.update(&block[..length]),
        }
    }
}
