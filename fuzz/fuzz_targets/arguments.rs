#![no_main]

use taktboard::Injection;
use taktboard_drivers::ntrip::Address;

// The one-line notations of flags and keys.
libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(injection) = text.parse::<Injection>() {
        assert_eq!(injection.to_string().parse(), Ok(injection));
    }
    drop(text.parse::<taktboard_rig::Fault>());
    drop(Address::parse(text));
});
