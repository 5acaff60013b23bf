//! Frames built from the protocols' descriptions, with none of the codecs' code.

pub fn crc(bytes: &[u8], width: u32, polynomial: u32) -> u32 {
    let mut register = 0_u32;
    for byte in bytes {
        register ^= u32::from(*byte) << (width - 8);
        for _ in 0..8 {
            register = (register << 1) ^ if register >> (width - 1) & 1 == 1 { polynomial } else { 0 };
        }
    }
    register & ((1 << width) - 1)
}

fn packed(channels: [u16; 16]) -> Vec<u8> {
    let bit = |index: usize| (channels[index / 11] >> (index % 11) & 1) as u8;
    (0..22).map(|byte| (0..8).map(|place| bit(byte * 8 + place) << place).sum()).collect()
}

pub fn vesc(payload: &[u8]) -> Vec<u8> {
    let [high, low] = (payload.len() as u16).to_be_bytes();
    let head = if high == 0 { vec![2, low] } else { vec![3, high, low] };
    [&head, payload, &(crc(payload, 16, 0x1021) as u16).to_be_bytes(), &[3]].concat()
}

pub fn vesc_values(erpm: i32, length: usize) -> Vec<u8> {
    let mut payload = vec![0; length];
    payload[0] = 4;
    payload[23..27].copy_from_slice(&erpm.to_be_bytes());
    vesc(&payload)
}

pub fn nmea(text: &str) -> Vec<u8> {
    format!("${text}*{:02X}\r\n", text.bytes().fold(0, |sum, byte| sum ^ byte)).into()
}

/// A NAV-PVT at 00:00:`second` with a 3D fix, which `change` may alter.
pub fn ubx(second: u8, latitude: i32, length: usize, change: impl Fn(&mut [u8])) -> Vec<u8> {
    let mut payload = vec![0; length];
    (payload[10], payload[11], payload[20], payload[21]) = (second, 0b11, 3, 1);
    payload[28..32].copy_from_slice(&latitude.to_le_bytes());
    change(&mut payload);
    let body = [&[1, 7, length as u8, 0], &payload[..]].concat();
    let first: usize = body.iter().map(|byte| usize::from(*byte)).sum();
    let second: usize = body.iter().rev().zip(1..).map(|(byte, weight)| usize::from(*byte) * weight).sum();
    [&[0xB5, 0x62], &body[..], &[first as u8, second as u8]].concat()
}

pub fn witmotion(kind: u8, values: [i16; 4]) -> Vec<u8> {
    let mut frame = [&[0x55, kind], values.map(i16::to_le_bytes).as_flattened()].concat();
    frame.push(frame.iter().map(|byte| u32::from(*byte)).sum::<u32>() as u8);
    frame
}

pub fn ld06(start: u16, end: u16, range_mm: u16) -> Vec<u8> {
    let points = [&range_mm.to_le_bytes()[..], &[200]].concat().repeat(12);
    let mut frame =
        [&[0x54, 0x2C, 0x10, 0x0E], &start.to_le_bytes()[..], &points, &end.to_le_bytes(), &[0, 0]].concat();
    frame.push(crc(&frame, 8, 0x4D) as u8);
    frame
}

pub fn rplidar(starts_turn: bool, angle_64ths: u16, range_quarters: u16) -> Vec<u8> {
    let flags = 15 << 2 | if starts_turn { 1 } else { 2 };
    [&[flags][..], &(angle_64ths << 1 | 1).to_le_bytes(), &range_quarters.to_le_bytes()].concat()
}

pub fn crsf(channels: [u16; 16], extra: &[u8]) -> Vec<u8> {
    let body = [&[0x16], &packed(channels)[..], extra].concat();
    [&[0xC8, body.len() as u8 + 1], &body[..], &[crc(&body, 8, 0xD5) as u8]].concat()
}

pub fn sbus(channels: [u16; 16], flags: u8, footer: u8) -> Vec<u8> {
    [&[0x0F], &packed(channels)[..], &[flags, footer]].concat()
}
