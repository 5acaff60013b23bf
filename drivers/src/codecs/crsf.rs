//! CRSF, as ExpressLRS and Crossfire receivers send it: address, length, type, payload, CRC-8.

use uf_crsf::{CrsfParser, CrsfStreamError, Packet};

use crate::{Codec, Protocol, Step};

/// The flight controller's address, and the two that transmitters use. The protocol allows many
/// more, zero among them, which would only make false frames likelier.
const ADDRESSES: [u8; 3] = [0xC8, 0xEA, 0xEE];

/// A CRSF receiver. It has no failsafe flag: when the link is lost, the channels stop coming.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Crsf;

/// A CRSF frame that matters to a vehicle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CrsfReading {
    /// Sticks and switches: 172 is low, 992 centre and 1811 high.
    Channels([u16; 16]),
    /// The percentage of the transmitter's packets that arrive. It goes on after a link loss.
    LinkQuality(u8),
}

impl Codec for Crsf {
    type Reading = CrsfReading;

    const PROTOCOL: Protocol = Protocol::new("CRSF", &[420_000, 416_666], 64)
        .advice("The transmitter must be on and bound. An original CP2102 adapter cannot do 420000 baud.");

    fn decode(&mut self, mut bytes: &[u8], emit: &mut dyn FnMut(CrsfReading)) -> Step {
        if !ADDRESSES.contains(&bytes[0]) {
            return Step::Garbage;
        }
        match CrsfParser::new().next_raw_packet(&mut bytes) {
            None => Step::Incomplete,
            Some(Err(CrsfStreamError::InvalidCrc { .. })) => Step::Corrupt,
            Some(Err(_)) => Step::Garbage,
            Some(Ok(frame)) => {
                // The crate's readers for the other types are not needed, and not run on noise.
                if matches!(frame.raw_packet_type(), 0x14 | 0x16) {
                    match Packet::parse(&frame) {
                        Ok(Packet::RCChannels(channels)) => emit(CrsfReading::Channels(channels.0)),
                        Ok(Packet::LinkStatistics(link)) => {
                            emit(CrsfReading::LinkQuality(link.uplink_link_quality));
                        }
                        _ => return Step::Corrupt,
                    }
                }
                Step::Frame(frame.len())
            }
        }
    }
}
