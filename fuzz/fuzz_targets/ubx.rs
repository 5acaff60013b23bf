#![no_main]

use taktboard_drivers::codecs::Ubx;
use taktboard_fuzz::{check_codec, frames, sized};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check_codec::<Ubx>(bytes, |line| {
        frames::ubx(0, 0, 92, |payload| payload.copy_from_slice(&sized(line, 92)))
    });
});
