#![no_main]

use taktboard_drivers::codecs::Rtcm;
use taktboard_fuzz::{check_codec, frames};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check_codec::<Rtcm>(bytes, |message| {
        let body = [&[0xD3], &(message.len() as u16).to_be_bytes()[..], message].concat();
        [&body[..], &frames::crc(&body, 24, 0x86_4CFB).to_be_bytes()[1..]].concat()
    });
});
