#![no_main]

use taktboard_drivers::codecs::Vesc;
use taktboard_fuzz::{check_codec, frames};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check_codec::<Vesc>(bytes, frames::vesc));
