#![no_main]

// The reader is private to its crate, and needs only this error from it.
#[allow(dead_code)]
#[path = "../../drivers/src/ntrip/reply.rs"]
mod reply;

#[allow(dead_code)]
enum Break {
    Refused(String),
    Lost(String),
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let body = |piece: usize| -> Option<Vec<u8>> {
        let mut reply = reply::Reply::default();
        let pieces: Option<Vec<Vec<u8>>> = bytes.chunks(piece).map(|piece| reply.push(piece).ok()).collect();
        Some(pieces?.concat())
    };
    if let (Some(whole), Some(pieced)) = (body(usize::MAX), body(1 + bytes.len() % 13)) {
        assert_eq!(whole, pieced);
    }
});
