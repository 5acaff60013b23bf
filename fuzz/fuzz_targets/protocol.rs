#![no_main]

use taktboard_society::Library;

libfuzzer_sys::fuzz_target!(|xml: &str| {
    if let Ok(protocol) = Library::default().add(xml) {
        protocol.check();
        protocol.to_svg();
    }
});
