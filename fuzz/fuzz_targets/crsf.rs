#![no_main]

use taktboard_drivers::codecs::Crsf;
use taktboard_fuzz::{check_codec, frames};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check_codec::<Crsf>(bytes, |body| {
        [&[0xC8, (body.len() + 1) as u8], body, &[frames::crc(body, 8, 0xD5) as u8]].concat()
    });
});
