#![no_main]

use taktboard_drivers::codecs::Sbus;
use taktboard_fuzz::check_stream;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check_stream::<Sbus>(bytes));
