//! What the codecs' targets share.

use std::fmt::Debug;

use taktboard_drivers::{Codec, Decoder};

#[path = "../../drivers/tests/codecs/frames.rs"]
pub mod frames;

/// Decodes `input` as it is. Chance rarely passes a checksum, so it then decodes each line of it in a valid `frame`.
pub fn check_codec<C>(input: &[u8], frame: impl Fn(&[u8]) -> Vec<u8>)
where
    C: Codec<Reading: Debug + PartialEq> + Default,
{
    check_stream::<C>(input);
    let lines = input.split(|byte| *byte == b'\n');
    check_stream::<C>(&Vec::from_iter(lines.take(8).flat_map(frame)));
}

/// The readings do not depend on how the bytes arrive. None holds a NaN, which would not equal itself.
pub fn check_stream<C: Codec<Reading: Debug + PartialEq> + Default>(bytes: &[u8]) {
    let decode = |piece: usize| {
        let (mut decoder, mut readings) = (Decoder::new(C::default()), Vec::new());
        bytes.chunks(piece).for_each(|bytes| decoder.push(bytes, |reading| readings.push(reading)));
        decoder.finish(|reading| readings.push(reading));
        (readings, decoder.counts())
    };
    assert_eq!(decode(usize::MAX), decode(1 + bytes.len() % 13));
}

/// `bytes`, cut or filled with zeros to `length`.
pub fn sized(bytes: &[u8], length: usize) -> Vec<u8> {
    bytes.iter().copied().chain(std::iter::repeat(0)).take(length).collect()
}
