//! A VESC with firmware 6.05. Only drive commands and keep-alives hold off its timeout.

use super::{Device, Truth, crc, parse};
use crate::car::Torque;
use crate::fault::Kind;
use crate::line::Line;
use crate::noise::Noise;

const TIMEOUT_MS: u32 = 250;
const FACTORY_TIMEOUT_MS: u32 = 1000;
const ERPM_NOISE_MPS: f64 = 0.015;
/// The voltage sags by this share for each m/s².
const SAG: f64 = 0.01;

pub(super) struct Vesc {
    noise: Noise,
    unread: Vec<u8>,
    commanded_s: f64,
}

impl Vesc {
    pub fn new(noise: Noise) -> Self {
        Self { noise, unread: Vec::new(), commanded_s: f64::NEG_INFINITY }
    }

    /// Carries out one payload, and gives the reply's.
    fn obey(&mut self, payload: &[u8], truth: &mut Truth) -> Option<Vec<u8>> {
        let torque = match *payload {
            [0] => return Some([&[0, 6, 5][..], b"rig\0", &[0; 16]].concat()),
            [4] => return Some(self.values(truth)),
            [17] => {
                let (after_ms, current_a) = timeout(truth);
                let head = [
                    &[17, 0x1D, 0, 0x3A, 0x2C, 0][..],
                    &after_ms.to_be_bytes(),
                    &(current_a as f32).to_be_bytes(),
                ];
                return Some([&head.concat()[..], &[0; 400]].concat());
            }
            [12, high, low] => {
                truth.car.servo = f64::from(i16::from_be_bytes([high, low])) / 1e3;
                return None;
            }
            [7, a, b, c, d] => {
                truth.wire.braking_since_s.get_or_insert(truth.now_s);
                Torque::Brake { current_a: f64::from(i32::from_be_bytes([a, b, c, d])).abs() / 1e3 }
            }
            [8, a, b, c, d] => {
                truth.wire.braking_since_s = None;
                Torque::Speed { erpm: i32::from_be_bytes([a, b, c, d]).into() }
            }
            [30] => truth.car.torque,
            _ => return None,
        };
        (truth.car.torque, self.commanded_s, truth.wire.timed_out_s) = (torque, truth.now_s, None);
        None
    }

    fn values(&mut self, truth: &Truth) -> Vec<u8> {
        let (car, motor, battery) = (&truth.car, &truth.config.motor, &truth.config.battery);
        let has = |kind| truth.faults.contains(&kind);
        let volts = match () {
            () if has(Kind::BatteryCritical) => battery.critical_v - 0.3,
            () if has(Kind::BatteryLow) => (battery.critical_v + 3.0 * battery.warning_v) / 4.0,
            () => 1.12 * battery.warning_v * (1.0 - SAG * car.acceleration_mps2.max(0.0)),
        };
        let noise_mps = if car.speed_mps.abs() < 1e-6 { 0.0 } else { self.noise.normal(ERPM_NOISE_MPS) };
        let mut payload = vec![0; 74];
        let mut put = |offset: usize, bytes: &[u8]| payload[offset..][..bytes.len()].copy_from_slice(bytes);
        put(0, &[4]);
        put(1, &312_i16.to_be_bytes());
        put(5, &((car.acceleration_mps2 * 500.0) as i32).to_be_bytes());
        put(23, &(((car.speed_mps + noise_mps) * motor.erpm_per_mps) as i32).to_be_bytes());
        put(27, &((volts * 10.0) as i16).to_be_bytes());
        put(45, &((car.driven_m * motor.erpm_per_mps / 10.0) as i32).to_be_bytes());
        put(53, &[if has(Kind::MotorFault) { 4 } else { 0 }]);
        put(73, &[u8::from(truth.wire.timed_out_s.is_some()) | u8::from(has(Kind::KillSwitch)) << 1]);
        payload
    }
}

fn timeout(truth: &Truth) -> (u32, f64) {
    match truth.faults.contains(&Kind::FactoryTimeout) {
        true => (FACTORY_TIMEOUT_MS, 0.0),
        false => (TIMEOUT_MS, truth.config.motor.brake_current_a),
    }
}

impl Device for Vesc {
    fn step(&mut self, heard: &[u8], truth: &mut Truth, line: &mut Line) {
        let mut unread = std::mem::take(&mut self.unread);
        parse(&mut unread, heard, |bytes| {
            let length = usize::from(if bytes[0] == 2 { *bytes.get(1)? } else { return Some(1) });
            let (payload, tail) = bytes.get(2..length + 5)?.split_at(length);
            if tail != ending(payload) {
                return Some(1);
            }
            if let Some(reply) = self.obey(payload, truth) {
                let [high, low] = (reply.len() as u16).to_be_bytes();
                let head = if high == 0 { vec![2, low] } else { vec![3, high, low] };
                line.send(
                    truth.now_s + truth.config.motor.delay_s,
                    [&head[..], &reply, &ending(&reply)].concat(),
                );
            }
            Some(length + 5)
        });
        self.unread = unread;

        let (after_ms, current_a) = timeout(truth);
        if truth.now_s - self.commanded_s > f64::from(after_ms) / 1e3 {
            truth.wire.timed_out_s.get_or_insert(truth.now_s);
            truth.car.torque = if current_a > 0.0 { Torque::Brake { current_a } } else { Torque::Coast };
        }
    }
}

fn ending(payload: &[u8]) -> [u8; 3] {
    let [.., high, low] = crc(16, 0x1021, payload).to_be_bytes();
    [high, low, 3]
}
