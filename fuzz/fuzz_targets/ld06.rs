#![no_main]

use taktboard_drivers::codecs::Ld06;
use taktboard_fuzz::{check_codec, frames, sized};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check_codec::<Ld06>(bytes, |line| {
        let body = [&[0x54, 0x2C], &sized(line, 44)[..]].concat();
        [&body[..], &[frames::crc(&body, 8, 0x4D) as u8]].concat()
    });
});
