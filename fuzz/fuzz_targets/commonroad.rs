#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(taktboard_scenarios::commonroad::parse(bytes)));
