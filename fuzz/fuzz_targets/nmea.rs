#![no_main]

use taktboard_drivers::codecs::Nmea;
use taktboard_fuzz::{check_codec, frames};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check_codec::<Nmea>(bytes, |text| frames::nmea(&String::from_utf8_lossy(text)));
});
