#![no_main]

use taktboard_drivers::codecs::WitMotion;
use taktboard_fuzz::{check_codec, frames, sized};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check_codec::<WitMotion>(bytes, |line| {
        let line = sized(line, 9);
        frames::witmotion(line[0], [1, 3, 5, 7].map(|at| i16::from_le_bytes([line[at], line[at + 1]])))
    });
});
