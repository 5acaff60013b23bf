//! FIPA's date-times.

use std::fmt::{self, Display};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use time::{Date, Month, UtcDateTime};

const DAY_MS: u64 = 86_400_000;
/// The lengths of a relative time's years, months, days, hours, minutes, seconds and milliseconds.
const UNITS_MS: [u64; 7] = [365 * DAY_MS, 30 * DAY_MS, DAY_MS, 3_600_000, 60_000, 1000, 1];

/// A moment such as `20260102T030405678Z`, or a delay such as `+00000000T000005000`, as it was spelled.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct DateTime(String);

impl DateTime {
    /// Reads one. A moment must be on the calendar.
    pub fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (date, time) = unsigned
            .strip_suffix(|c: char| c.is_ascii_alphabetic())
            .unwrap_or(unsigned)
            .split_once(['T', 't'])?;
        let digits = date.len() == 8
            && time.len() == 9
            && date.bytes().chain(time.bytes()).all(|byte| byte.is_ascii_digit());
        Some(Self(text.into())).filter(|parsed| digits && (parsed.is_relative() || parsed.moment().is_some()))
    }

    /// This long after the message arrives, up to 9,999 years.
    pub fn after(delay: Duration) -> Self {
        let mut rest_ms = delay.as_millis().min(u128::from(9999 * UNITS_MS[0])) as u64;
        let fields = UNITS_MS.map(|unit_ms| {
            let count = rest_ms / unit_ms;
            rest_ms %= unit_ms;
            count
        });
        Self(format!("+{}", spelled(fields)))
    }

    /// This long after the beginning of 1970 in UTC, up to the year 9999.
    pub fn utc(since_1970: Duration) -> Self {
        let at =
            UtcDateTime::from_unix_timestamp_nanos(since_1970.as_nanos() as i128).unwrap_or(UtcDateTime::MAX);
        let [month, day, hour, minute, second] =
            [at.month().into(), at.day(), at.hour(), at.minute(), at.second()].map(u64::from);
        Self(spelled([at.year() as u64, month, day, hour, minute, second, at.millisecond().into()]) + "Z")
    }

    /// How far ahead it lies. A moment needs the present in UTC, and is unknown in any other zone.
    #[doc(hidden)]
    pub fn ahead(&self, now_since_1970: Option<Duration>) -> Option<Duration> {
        if self.is_relative() {
            let ms = self.fields().iter().zip(UNITS_MS).map(|(count, unit_ms)| count * unit_ms).sum();
            return Some(Duration::from_millis(if self.0.starts_with('-') { 0 } else { ms }));
        }
        let moment = self.moment().filter(|_| self.0.ends_with(['Z', 'z']))?;
        let since_1970 = Duration::try_from(moment - UtcDateTime::UNIX_EPOCH).unwrap_or_default();
        Some(since_1970.saturating_sub(now_since_1970?))
    }

    fn is_relative(&self) -> bool {
        self.0.starts_with(['+', '-'])
    }

    fn fields(&self) -> [u64; 7] {
        let digits = self.0.trim_start_matches(['+', '-']);
        [0..4, 4..6, 6..8, 9..11, 11..13, 13..15, 15..18]
            .map(|range| digits[range].parse().unwrap_or_default())
    }

    fn moment(&self) -> Option<UtcDateTime> {
        let [year, month, day, hour, minute, second, ms] = self.fields();
        let date =
            Date::from_calendar_date(year as i32, Month::try_from(month as u8).ok()?, day as u8).ok()?;
        Some(date.with_hms_milli(hour as u8, minute as u8, second as u8, ms as u16).ok()?.as_utc())
    }
}

fn spelled([year, month, day, hour, minute, second, ms]: [u64; 7]) -> String {
    format!("{year:04}{month:02}{day:02}T{hour:02}{minute:02}{second:02}{ms:03}")
}

impl TryFrom<String> for DateTime {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("not a FIPA date-time")
    }
}

impl Display for DateTime {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}
