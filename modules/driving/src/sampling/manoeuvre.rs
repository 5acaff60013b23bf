//! Candidates: a few numbers that the rollout turns into a trajectory, and the ways of making new ones.

use super::guide::{FAR, Guide};
use super::target::Target;
use crate::Request;
use crate::warm_start::Manoeuvre;

/// Steering looks this far ahead in ordinary driving, and between these limits in any.
const LOOK_S: f32 = 0.8;
const LOOK_RANGE_S: (f32, f32) = (0.1, 2.5);
/// A change of lane towards a target begins this long before it.
const TURN_IN_S: f32 = 3.0;
/// The least and the greatest multiple of a bend's easy speed.
const DARING_RANGE: (f32, f32) = (0.3, 4.0);

impl Manoeuvre {
    /// The same manoeuvre, seen `elapsed_s` later.
    pub fn later(mut self, elapsed_s: f32) -> Self {
        let times =
            self.offset_changes_s.iter_mut().chain(&mut self.speed_changes_s).chain([&mut self.arrival_s]);
        times.for_each(|time_s| *time_s = (*time_s - elapsed_s).max(0.0));
        self
    }
}

/// SplitMix64.
pub(super) struct Random(pub u64);

impl Random {
    fn unit(&mut self) -> f32 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        (mixed >> 40) as f32 / (1 << 24) as f32
    }

    fn between(&mut self, least: f32, most: f32) -> f32 {
        least + (most - least) * self.unit()
    }

    fn below(&mut self, count: usize) -> usize {
        ((self.unit() * count as f32) as usize).min(count - 1)
    }

    fn chance(&mut self, probability: f32) -> bool {
        self.unit() < probability
    }

    /// Within ±1, and mostly small, so that one kind of change serves both coarse and fine search.
    fn nudge(&mut self) -> f32 {
        self.between(-1.0, 1.0) * self.unit() * if self.chance(0.3) { 0.2 } else { 1.0 }
    }
}

/// Makes candidates for one request.
pub(super) struct Generator<'a> {
    pub request: &'a Request<'a>,
    pub guides: &'a [Guide],
    pub targets: &'a [Target],
    /// How far left of each guide the vehicle is.
    pub offsets_m: &'a [f32],
    pub horizon_s: f32,
    pub random: Random,
}

impl Generator<'_> {
    /// Keeps to a guide at one speed.
    pub fn steady(&self, guide: usize, speed_mps: f32, rate_mps2: f64) -> Manoeuvre {
        let steady = Manoeuvre {
            guide,
            offsets_m: [0.0; 3],
            speeds_mps: [speed_mps; 3],
            rates_mps2: [rate_mps2 as f32; 3],
            look_s: if self.offsets_m[guide].abs() > self.width_m() { 2.0 * LOOK_S } else { LOOK_S },
            look_m: self.request.tuning.search.min_look_m as f32,
            daring: 1.0,
            arrival_mps: -1.0,
            heed_mps2: if self.request.tuning.search.heeds && !self.request.goal_first {
                self.heed_mps2()
            } else {
                0.0
            },
            ..Manoeuvre::default()
        };
        match self.guides[guide].fitted {
            true => Manoeuvre {
                look_s: 0.3 * steady.look_s,
                look_m: 0.7 * steady.look_m,
                fidelity: 0.7,
                ..steady
            },
            false => steady,
        }
    }

    /// The obvious candidates on a guide, most promising first.
    pub fn obvious(&self, guide: usize) -> [Manoeuvre; 8] {
        let (style, target) = (&self.request.tuning.style, &self.targets[guide]);
        let (cruise, now) = (target.cruise_mps, self.request.start.speed_mps as f32);
        let aside = |manoeuvre, offset_m| Manoeuvre { offsets_m: [offset_m; 3], ..manoeuvre };
        let steady = |speed_mps, rate_mps2| aside(self.steady(guide, speed_mps, rate_mps2), target.offset_m);
        let homing = |when, place, otherwise| {
            self.homing(steady(cruise, style.firm_mps2), when, place).unwrap_or(otherwise)
        };
        // A target beside the guide is turned in to late, which may pass whatever is in its own lane.
        let turn_in_s =
            target.sample * self.request.road_index.spacing_m as f32 / cruise.max(f32::EPSILON) - TURN_IN_S;
        let offset_changes_s = [turn_in_s.clamp(0.0, self.horizon_s); 2];
        [
            Manoeuvre {
                offsets_m: [0.0, 0.0, target.offset_m],
                offset_changes_s,
                heed_mps2: self.heed_mps2(),
                ..steady(cruise, style.gentle_mps2)
            },
            homing(0.5, 0.0, steady(0.75 * cruise, style.gentle_mps2)),
            homing(1.0, -0.7, steady(1.25 * cruise, style.gentle_mps2)),
            homing(0.0, 0.7, steady(0.25 * cruise, style.firm_mps2)),
            steady(0.5 * cruise, style.gentle_mps2),
            aside(steady(now, style.gentle_mps2), self.offsets_m[guide]),
            aside(steady(0.0, style.firm_mps2), 0.0),
            aside(steady(0.0, style.emergency_mps2), self.offsets_m[guide]),
        ]
    }

    /// Homes in on the target's near edge at the last moment, with all the grip that there is.
    pub fn all_out(&self, guide: usize) -> Manoeuvre {
        let vehicle = self.request.vehicle;
        let steady = self.steady(guide, self.targets[guide].cruise_mps, vehicle.max_acceleration_mps2);
        let bold = Manoeuvre { offsets_m: [self.targets[guide].offset_m; 3], daring: 1.6, ..steady };
        self.homing(bold, 1.0, -0.8).unwrap_or(bold)
    }

    /// Stops on the guide that the vehicle is nearest to, on its centre line or where the vehicle is.
    pub fn stops(&self) -> [Manoeuvre; 8] {
        let offset_m = |guide: &usize| self.offsets_m[*guide].abs();
        let guide = (0..self.guides.len()).min_by(|a, b| offset_m(a).total_cmp(&offset_m(b))).unwrap_or(0);
        let (firm, most) = (self.request.tuning.style.firm_mps2, self.request.vehicle.max_acceleration_mps2);
        std::array::from_fn(|index| Manoeuvre {
            offsets_m: [self.offsets_m[guide] * (index % 2) as f32; 3],
            ..self.steady(guide, 0.0, most - (most - firm) * (index / 2) as f64 / 3.0)
        })
    }

    /// Ends `manoeuvre` by homing in, at a share of the window and a place from -1 to 1.
    fn homing(&self, manoeuvre: Manoeuvre, when: f32, arrival_place: f32) -> Option<Manoeuvre> {
        let target = &self.targets[manoeuvre.guide];
        let half_step_s = self.request.step_s as f32 / 2.0;
        let last_s = (target.window_s[1] - half_step_s).min(self.horizon_s);
        let first_s = (target.window_s[0] + half_step_s).max(last_s / 3.0);
        let [least, most] = target.speeds_mps;
        let now = self.request.start.speed_mps as f32;
        let arrival_mps =
            if most < FAR { (now.min(most).max(least) + (least.max(0.0) + most) / 2.0) / 2.0 } else { -1.0 };
        let arrival_s = first_s + (last_s - first_s) * when;
        (target.placed && first_s <= last_s + half_step_s).then_some(Manoeuvre {
            arrival_s,
            arrival_place,
            arrival_mps,
            ..manoeuvre
        })
    }

    /// A candidate that owes nothing to the best so far.
    pub fn fresh(&mut self) -> Manoeuvre {
        let picks = [0; 3].map(|_| self.random.below(self.guides.len()));
        let promising = picks.into_iter().find(|&guide| self.targets[guide].placed);
        let guide = promising.unwrap_or(picks[0].min(picks[1]));
        let mut new = self.steady(guide, 0.0, 0.0);
        for index in 0..3 {
            (new.speeds_mps[index], new.rates_mps2[index]) = (self.speed(guide), self.rate());
            new.offsets_m[index] = self.offset(guide);
        }
        if self.random.chance(0.7) {
            new.offsets_m[2] = self.targets[guide].offset_m;
        }
        (new.offset_changes_s, new.speed_changes_s) = (self.times(), self.times());
        new.look_s = if self.guides[guide].fitted {
            self.random.between(0.1, 0.6)
        } else {
            self.random.between(0.4, 1.6)
        };

        if self.random.chance(0.2) {
            new.heed_mps2 = self.heed_mps2() - new.heed_mps2;
        }
        new.daring = if self.random.chance(0.2) { DARING_RANGE.1 } else { self.random.between(0.5, 1.6) };
        let (when, place) = (self.random.unit(), self.random.between(-1.0, 1.0));
        self.homing(new, when, place).filter(|_| self.random.chance(0.8)).unwrap_or(new)
    }

    /// Waits at a closed line beside its lane, out of the way of a follower that does not stop.
    pub fn aside(&mut self) -> Manoeuvre {
        let guide = self.random.below(self.guides.len());
        let side = if self.random.chance(0.7) { 1.0 } else { -1.0 };
        let offset_m = side * self.random.between(1.1, 2.6) * self.width_m();
        let speed_mps = self.targets[guide].cruise_mps * self.random.between(0.2, 1.2);
        let rate_mps2 = self.rate();
        Manoeuvre {
            offsets_m: [offset_m, offset_m, 0.0],
            offset_changes_s: [0.0, self.random.between(0.3, 1.2) * self.horizon_s],
            look_s: self.random.between(0.2, 1.0),
            heed_mps2: self.rate(),
            ..self.steady(guide, speed_mps, rate_mps2.into())
        }
    }

    /// `parent` with one change or a few.
    pub fn varied(&mut self, parent: &Manoeuvre) -> Manoeuvre {
        let mut child = *parent;
        for _ in 0..4 {
            self.change(&mut child);
            if self.random.chance(0.5) {
                break;
            }
        }
        child
    }

    fn change(&mut self, child: &mut Manoeuvre) {
        let (guide, nudge) = (child.guide, self.random.nudge());
        let cruise = self.targets[guide].cruise_mps.max(self.request.start.speed_mps as f32);
        // Parts that are over are not worth changing.
        let mut current = |changes: [f32; 2]| {
            let over = changes.iter().take_while(|time_s| **time_s <= 0.0).count();
            over + self.random.below(3 - over)
        };
        let (leg, shift) = (current(child.speed_changes_s), current(child.offset_changes_s));
        let sorted = |[a, b]: [f32; 2]| [a.min(b).max(0.0), a.max(b).max(0.0)];
        let soon_s = self.random.between(0.2, 3.0);
        match self.random.below(19) {
            0 | 1 => child.speeds_mps[leg] = (child.speeds_mps[leg] + nudge * cruise / 2.0).max(0.0),
            2 => (child.speeds_mps[leg], child.rates_mps2[leg]) = (self.speed(guide), self.rate()),
            3 if self.random.chance(0.3) => child.rates_mps2 = [self.rate(); 3],
            3 => child.rates_mps2[leg] = self.rate(),
            4 => {
                child.speed_changes_s[leg.min(1)] += 2.0 * nudge;
                child.speed_changes_s = sorted(child.speed_changes_s);
            }
            5 | 6 => {
                // A new first part, which takes the place of one that is over.
                let part = usize::from(child.speed_changes_s[1] <= soon_s);
                (child.speeds_mps[part], child.rates_mps2[part]) = (self.speed(guide), self.rate());
                child.speed_changes_s[0] = 0.0;
                child.speed_changes_s[part] = soon_s;
            }
            7 => child.offsets_m[shift] += nudge * self.width_m(),
            8 => child.offsets_m[shift] = self.offset(guide),
            9 => {
                child.offset_changes_s[shift.min(1)] += 2.0 * nudge;
                child.offset_changes_s = sorted(child.offset_changes_s);
            }
            10 => {
                let part = usize::from(child.offset_changes_s[1] <= soon_s);
                child.offsets_m[part] = self.offset(guide) + nudge * self.width_m() / 2.0;
                child.offset_changes_s[0] = 0.0;
                child.offset_changes_s[part] = soon_s;
            }
            11 => child.look_s = (child.look_s * (1.0 + nudge)).clamp(LOOK_RANGE_S.0, LOOK_RANGE_S.1),
            12 => child.daring = (child.daring * (1.0 + nudge)).clamp(DARING_RANGE.0, DARING_RANGE.1),
            13 if child.arrival_s > 0.0 => {
                child.arrival_place = (child.arrival_place + nudge).clamp(-1.5, 1.5);
                if child.arrival_mps >= 0.0 || self.random.chance(0.3) {
                    let from = if child.arrival_mps < 0.0 { cruise / 2.0 } else { child.arrival_mps };
                    child.arrival_mps = (from + self.random.nudge() * cruise / 3.0).max(0.0);
                }
            }
            13 | 14 if self.targets[guide].placed => {
                let (when, place) = (self.random.unit(), self.random.between(-1.0, 1.0));
                let steered = Manoeuvre { arrival_s: 0.0, ..*child };
                *child =
                    self.homing(steered, when, place).filter(|_| self.random.chance(0.8)).unwrap_or(steered);
            }
            13 | 14 => {
                child.speeds_mps = child.speeds_mps.map(|speed| (speed + nudge * cruise / 4.0).max(0.0))
            }
            15 => child.fidelity = (child.fidelity + nudge).clamp(-0.5, 1.2),
            16 => child.look_m = (child.look_m + nudge * self.width_m()).max(self.width_m() / 2.0),
            17 => child.heed_mps2 = if self.random.chance(0.3) { 0.0 } else { self.rate() },
            _ => child.guide = self.random.below(self.guides.len()),
        }
    }

    pub fn heed_mps2(&self) -> f32 {
        self.request.tuning.style.gentle_mps2 as f32
    }

    fn width_m(&self) -> f32 {
        self.request.vehicle.width_m as f32
    }

    fn speed(&mut self, guide: usize) -> f32 {
        let (cruise, now) = (self.targets[guide].cruise_mps, self.request.start.speed_mps as f32);
        match self.random.below(8) {
            0 => 0.0,
            1 => cruise,
            2 | 3 => (now + self.random.nudge() * cruise / 2.0).max(0.0),
            4 => self.random.between(1.0, 2.2) * cruise.max(now),
            _ => self.random.between(0.0, 1.3) * cruise.max(now),
        }
    }

    fn rate(&mut self) -> f32 {
        let style = &self.request.tuning.style;
        let (firm, most) = (style.firm_mps2 as f32, self.request.vehicle.max_acceleration_mps2 as f32);
        match self.random.below(6) {
            0 => self.random.between(firm, most),
            1 | 2 => firm,
            _ => self.random.between(0.15, 1.0) * firm,
        }
    }

    fn offset(&mut self, guide: usize) -> f32 {
        match self.random.below(8) {
            0 | 1 => 0.0,
            2 | 3 => self.offsets_m[guide],
            4 | 5 => self.random.between(-0.7, 0.7) * self.width_m(),
            _ => self.random.between(-2.5, 2.5) * self.width_m(),
        }
    }

    fn times(&mut self) -> [f32; 2] {
        let second = self.random.unit() * self.horizon_s * 0.8;
        [second * self.random.unit(), second]
    }
}
