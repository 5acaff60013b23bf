//! NMEA 0183: `$`, text, `*` and two hex digits of the text's XOR.

use std::fmt::Write;

use chrono::{NaiveTime, Timelike};
use nmea::sentences::rmc::RmcStatusOfFix;
use nmea::sentences::{FixType, parse_gga, parse_rmc};
use nmea::{NmeaSentence, SentenceType};
use taktboard_world::{FixQuality, GnssFix};

use crate::{Codec, Protocol, Step};

/// The standard says 82, which high-precision receivers exceed.
const LONGEST_SENTENCE: usize = 256;
const MPS_PER_KNOT: f64 = 1852.0 / 3600.0;

/// A satellite receiver that speaks NMEA. Its GGA and RMC sentences of one time become one fix.
#[derive(Clone, Debug, Default)]
pub struct Nmea {
    epoch: Option<Epoch>,
    /// The kind of each of the last epochs' only sentence. Where they agree, the receiver sends no
    /// other kind, and this epoch need not wait for one.
    lone_kinds: [Option<SentenceType>; 2],
}

#[derive(Clone, Debug)]
struct Epoch {
    fix: GnssFix,
    first_kind: SentenceType,
    paired: bool,
    emitted: bool,
}

impl Codec for Nmea {
    type Reading = GnssFix;

    const PROTOCOL: Protocol =
        Protocol::new("NMEA", &[115_200, 9600, 38_400, 4800, 460_800], LONGEST_SENTENCE)
            .advice("The receiver needs a view of the sky, and GGA or RMC sentences turned on.");

    fn decode(&mut self, bytes: &[u8], emit: &mut dyn FnMut(GnssFix)) -> Step {
        let text = match checked_text(bytes) {
            Ok(text) => text,
            Err(step) => return step,
        };
        // A leading P marks a maker's own sentence: Garmin's PGRMC is no RMC.
        if let Some((address, fields)) = text.split_once(',').filter(|_| !text.starts_with('P')) {
            match address.get(2..) {
                Some("GGA") => self.merge(SentenceType::GGA, gga_fix(fields), emit),
                Some("RMC") => self.merge(SentenceType::RMC, rmc_fix(fields), emit),
                _ => {}
            }
        }
        Step::Frame("$".len() + text.len() + "*HH".len())
    }

    fn finish(&mut self, emit: &mut dyn FnMut(GnssFix)) {
        if let Some(epoch) = self.epoch.as_mut().filter(|epoch| !epoch.emitted) {
            epoch.emitted = true;
            emit(epoch.fix);
        }
    }
}

impl Nmea {
    fn merge(&mut self, kind: SentenceType, fix: Option<GnssFix>, emit: &mut dyn FnMut(GnssFix)) {
        // A fix that waited through an outage would arrive looking fresh.
        let Some(fix) = fix else { return self.finish(emit) };
        match &mut self.epoch {
            Some(epoch) if epoch.fix.utc_ms == fix.utc_ms => {
                if kind != epoch.first_kind {
                    let first = epoch.fix;
                    let (gga, rmc) = if kind == SentenceType::GGA { (fix, first) } else { (first, fix) };
                    epoch.fix = gga;
                    (epoch.fix.latitude_deg, epoch.fix.longitude_deg) =
                        (first.latitude_deg, first.longitude_deg);
                    (epoch.fix.speed_mps, epoch.fix.course_deg) = (rmc.speed_mps, rmc.course_deg);
                    epoch.paired = true;
                    self.finish(emit);
                }
            }
            _ => {
                self.finish(emit);
                let last = self.epoch.replace(Epoch { fix, first_kind: kind, paired: false, emitted: false });
                let lone_kind = last.filter(|last| !last.paired).map(|last| last.first_kind);
                self.lone_kinds = [self.lone_kinds[1], lone_kind];
                if self.lone_kinds == [Some(kind); 2] {
                    self.finish(emit);
                }
            }
        }
    }
}

/// The text between `$` and `*`, if its checksum holds.
fn checked_text(bytes: &[u8]) -> Result<&str, Step> {
    let rest = bytes.strip_prefix(b"$").ok_or(Step::Garbage)?;
    let is_text = |byte: &u8| matches!(byte, b' '..=b'~') && !b"$*".contains(byte);
    let (text, tail) = rest.split_at(rest.iter().take_while(|byte| is_text(byte)).count());
    let digit = |byte: &u8| char::from(*byte).to_digit(16).ok_or(Step::Corrupt);
    let stated = match tail {
        [b'*', high, low, ..] => digit(high)? * 16 + digit(low)?,
        [] | [b'*', ..] => return Err(Step::Incomplete),
        _ => return Err(Step::Garbage),
    };
    if stated != u32::from(text.iter().fold(0, |sum, byte| sum ^ byte)) {
        return Err(Step::Corrupt);
    }
    str::from_utf8(text).map_err(|_| Step::Garbage)
}

/// The first eight fields, in the strict form that the `nmea` crate demands.
///
/// Receivers bend the later ones (date, variation, altitude) and drop the angles' leading zeros.
/// Neither is a reason to lose a fix.
fn tidied(fields: &str, latitude_index: usize) -> Option<heapless::String<{ LONGEST_SENTENCE + 32 }>> {
    let mut tidy = heapless::String::new();
    for (index, field) in fields.split(',').take(8).map(str::trim).enumerate() {
        let whole_digits: usize = match index.checked_sub(latitude_index) {
            Some(0) if !field.is_empty() => 4,
            Some(2) if !field.is_empty() => 5,
            _ => 0,
        };
        let zeros = whole_digits.saturating_sub(field.find('.').unwrap_or(field.len()));
        write!(tidy, "{:0<zeros$}{field},", "").ok()?;
    }
    tidy.push_str(",,,,,,,").ok()?;
    Some(tidy)
}

fn sentence(message_id: SentenceType, data: &str) -> NmeaSentence<'_> {
    NmeaSentence { talker_id: "GP", message_id, data, checksum: 0 }
}

fn gga_fix(fields: &str) -> Option<GnssFix> {
    let gga = parse_gga(sentence(SentenceType::GGA, &tidied(fields, 1)?)).ok()?;
    let quality = match gga.fix_type? {
        FixType::Gps | FixType::Pps => FixQuality::Plain,
        FixType::DGps => FixQuality::Differential,
        FixType::FloatRtk => FixQuality::RtkFloat,
        FixType::Rtk => FixQuality::RtkFixed,
        _ => return None,
    };
    let mut fix = bare_fix(gga.fix_time?, gga.latitude?, gga.longitude?, quality)?;
    fix.satellites = gga.fix_satellites.and_then(|count| count.try_into().ok());
    fix.hdop = measured(gga.hdop);
    let metres = |index: usize| measured(fields.split(',').nth(index)?.trim().parse().ok());
    // The altitude is above the geoid, whose own height follows it.
    fix.height_m = metres(8).map(|altitude_m| ((altitude_m + metres(10).unwrap_or(0.0)) * 1e3).round() / 1e3);
    Some(fix)
}

fn rmc_fix(fields: &str) -> Option<GnssFix> {
    let rmc = parse_rmc(sentence(SentenceType::RMC, &tidied(fields, 2)?)).ok()?;
    let quality = match fields.split(',').nth(11).map(str::trim) {
        _ if rmc.status_of_fix != RmcStatusOfFix::Autonomous => return None,
        // No fix, dead reckoning, typed in, simulated.
        Some("N" | "E" | "M" | "S") => return None,
        Some("D") => FixQuality::Differential,
        Some("F") => FixQuality::RtkFloat,
        Some("R") => FixQuality::RtkFixed,
        _ => FixQuality::Plain,
    };
    let mut fix = bare_fix(rmc.fix_time?, rmc.lat?, rmc.lon?, quality)?;
    fix.speed_mps = measured(rmc.speed_over_ground).map(|knots| knots * MPS_PER_KNOT);
    fix.course_deg = measured(rmc.true_course);
    Some(fix)
}

/// Rounded to the three decimals that such fields carry, so that 0.8 stays 0.8.
fn measured(field: Option<f32>) -> Option<f64> {
    field.filter(|value| value.is_finite()).map(|value| (f64::from(value) * 1e3).round() / 1e3)
}

fn bare_fix(time: NaiveTime, latitude_deg: f64, longitude_deg: f64, quality: FixQuality) -> Option<GnssFix> {
    let utc_ms = super::utc_ms(time.num_seconds_from_midnight(), time.nanosecond().into());
    (latitude_deg.abs() <= 90.0 && longitude_deg.abs() <= 180.0)
        .then(|| GnssFix::new(utc_ms, latitude_deg, longitude_deg, quality))
}
