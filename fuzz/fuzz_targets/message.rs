#![no_main]

use taktboard_society::Message;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(message) = Message::parse(bytes) {
        assert_eq!(Message::parse(message.to_bytes()).as_ref(), Ok(&message));
        message.term();
    }
});
