//! Every tuning number of the driver. One set serves all roads; it scales with the vehicle.
//!
//! Only the [`Style`] is a promise. The other numbers belong to the present method, and change with it.

use taktboard_world::Vehicle;

/// Declares a parameter struct, with each field's value beside its reason.
macro_rules! parameters {
    ($(#[$doc:meta])* $name:ident($scale:ident) {
        $($(#[$field_doc:meta])* $field:ident: $kind:ty = $value:expr,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $name { $($(#[$field_doc])* pub $field: $kind,)* }

        impl $name {
            fn scaled($scale: Scale) -> Self {
                Self { $($field: $value,)* }
            }
        }
    };
}

/// A vehicle's lengths, speeds and accelerations against a full-size car's.
#[derive(Clone, Copy)]
struct Scale {
    length: f64,
    speed: f64,
    grip: f64,
}

impl Scale {
    /// A shorter vehicle has no passengers, and meets more clutter than traffic.
    fn is_car(self) -> bool {
        self.length > 0.5
    }
}

impl Tuning {
    /// The tuned values, with distances, speeds and accelerations scaled to `vehicle`.
    pub fn for_vehicle(vehicle: &Vehicle) -> Self {
        let car = Vehicle::ks2();
        let length = vehicle.length_m / car.length_m;
        let grip = vehicle.max_acceleration_mps2 / car.max_acceleration_mps2;
        Self::scaled(Scale { length, speed: (length * grip).sqrt(), grip })
    }

    /// With the weights of CommonRoad's cost function TR1, which counts jerk, steering rate, the offset from
    /// the lane's centre and closeness to the vehicle ahead, up to the destination. Speed still counts a little.
    pub fn for_tr1(self) -> Self {
        let costs = Costs {
            speed: 4.0,
            timetabled: 0.15,
            acceleration: 0.1,
            jerk: 0.1,
            cornering: 0.1,
            steering: 7.0,
            offset: 0.0,
            drift: 0.65,
            closeness: 18.0,
            afterwards: 0.1,
            ..self.costs
        };
        Self { costs, ..self }
    }
}

impl Style {
    /// The gap below which the vehicle tailgates.
    pub(crate) fn least_gap_s(&self) -> f64 {
        self.tailgating_s.min(self.gap_s / 1.2)
    }
}

parameters! {
    /// The driver's parameters. Start from [`Tuning::for_vehicle`].
    Tuning(scale) {
        /// How it likes to drive.
        style: Style = Style::scaled(scale),
        /// When it plans.
        #[doc(hidden)]
        refresh: Refresh = Refresh::scaled(scale),
        /// How far and how hard the sampling planner looks.
        #[doc(hidden)]
        search: Search = Search::scaled(scale),
        /// What the sampling planner avoids.
        #[doc(hidden)]
        costs: Costs = Costs::scaled(scale),
        /// How it tracks and predicts objects.
        #[doc(hidden)]
        sensing: Sensing = Sensing::scaled(scale),
        /// When it follows or passes a slower vehicle.
        #[doc(hidden)]
        adaptation: Adaptation = Adaptation::scaled(scale),
        /// How it tracks a trajectory and reacts within a tick.
        #[doc(hidden)]
        reflex: Reflex = Reflex::scaled(scale),
    }
}

parameters! {
    /// Speeds, accelerations and distances of ordinary driving.
    Style(scale) {
        /// The least cruising speed where the mission names none, so that a car at rest moves off.
        town_speed_mps: f64 = 9.0 * scale.speed,
        /// Speeding up and braking that a passenger hardly notices.
        gentle_mps2: f64 = 2.0 * scale.grip,
        /// The most that does not count as harsh.
        firm_mps2: f64 = 3.9 * scale.grip,
        /// Braking when nothing is safe. It leaves some grip for steering.
        emergency_mps2: f64 = 10.0 * scale.grip,
        /// Sideways acceleration in bends.
        cornering_mps2: f64 = 3.5 * scale.grip,
        /// The time gap to the vehicle ahead.
        gap_s: f64 = 1.2,
        /// A shorter time gap than this breaks the rules. It shrinks with a `gap_s` that leaves it no room.
        /// A vehicle under half a car's length has none, or it would swerve wide of all clutter.
        tailgating_s: f64 = if scale.is_car() { 1.0 } else { 0.0 },
        /// Giving way means entering a junction at least this long before a vehicle with priority crosses.
        give_way_s: f64 = 3.0,
        /// The gap to the vehicle ahead at rest.
        standstill_gap_m: f64 = 2.0 * scale.length,
        /// Nearer than this to a wall or an object counts as a collision: it covers tracking errors.
        contact_m: f64 = 0.03 * scale.length,
        /// Nearer than this to a wall has a cost.
        wall_margin_m: f64 = 0.4 * scale.length,
        /// Nearer than this to an object has a cost.
        object_margin_m: f64 = 0.8 * scale.length,
    }
}

parameters! {
    /// When the trajectory is computed again.
    #[doc(hidden)]
    Refresh(_scale) {
        /// Whether time alone calls for a new trajectory. One that fails or runs out is always replaced.
        periodic: bool = true,
        /// The period while the traffic does as predicted.
        calm_period_s: f64 = 0.3,
        /// The period while it does not, or while the destination is being missed.
        busy_period_s: f64 = 0.1,
        /// An object nearby whose speed changes faster than this makes the scene busy.
        busy_mps2: f64 = 1.0 * _scale.grip,
        /// A trajectory with less than this left is replaced.
        reserve_s: f64 = 1.5,
        /// Planning counts as lost when a request goes unanswered for this long.
        lost_after_s: f64 = 1.0,
        /// Before the first trajectory the vehicle keeps its speed this long, then brakes.
        grace_s: f64 = 0.25,
    }
}

parameters! {
    /// The sampling planner's horizon and effort. Effort is a count, so results do not depend on the machine.
    #[doc(hidden)]
    Search(scale) {
        /// The least look ahead, even when the destination is nearer.
        min_horizon_s: f64 = 3.0,
        /// The look ahead when no destination is due.
        cruise_horizon_s: f64 = 8.0,
        /// The longest look ahead to a destination's time window.
        max_horizon_s: f64 = 20.0,
        /// The vehicle should be able to go on for this long after its destination.
        aftermath_s: f64 = 1.5,
        /// Rounds of 32 candidates that refine a good trajectory.
        rounds: u32 = 4,
        /// The same while the last trajectory is still good.
        calm_rounds: u32 = 1,
        /// The most iterations that smooth a new trajectory. Among clutter a smooth one creeps up to what it
        /// must later steer round.
        smoothings: u32 = if scale.is_car() { 5 } else { 0 },
        /// And the last one again.
        resmoothings: u32 = if scale.is_car() { 2 } else { 0 },
        /// Whether most candidates keep the rules by themselves. All are fined for a breach, but one that
        /// keeps its gap does not begin to steer round what stands close before it.
        heeds: bool = scale.is_car(),
        /// Whether a vehicle that is early for a time window slows down, in place of waiting at the destination.
        paces: bool = scale.is_car(),
        /// The most effort, spent while no candidate is safe and on target. One unit is a round of 32
        /// steps on an empty road.
        max_effort: u32 = 128,
        /// The part of it that is spent on manoeuvres before a repair is tried.
        first_effort: u32 = 40,
        /// The part of it that repairs may take.
        repair_effort: u32 = 64,
        /// The most effort of the fallback planner.
        cheap_effort: u32 = 16,
        /// Steering aims at least this far ahead.
        min_look_m: f64 = 2.5 * scale.length,
        /// A lane change counts as this much extra route.
        lane_change_m: f64 = 15.0 * scale.length,
    }
}

parameters! {
    /// The sampling planner's costs. Each is for one second at the level named, unless it says otherwise.
    #[doc(hidden)]
    Costs(scale) {
        /// Standing still where the vehicle could cruise.
        speed: f32 = 12.0,
        /// The share of that which counts while the destination is due within the horizon.
        timetabled: f32 = 1.0,
        /// Without a timetable, that cost halves over this much of the horizon.
        impatience_s: f32 = 3.0,
        /// A tenth over the speed limit.
        speeding: f32 = 3.0,
        /// Gentle acceleration.
        acceleration: f32 = 0.5,
        /// Gaining gentle acceleration within a second.
        jerk: f32 = 0.2,
        /// Driving a manoeuvre as it is, without smoothing, once.
        roughness: f32 = 30.0,
        /// Any acceleration beyond firm.
        harshness: f32 = 60.0,
        /// Ordinary cornering.
        cornering: f32 = 1.0,
        /// Steering at the full rate.
        steering: f32 = 2.0,
        /// Half the vehicle's width off the lane's centre.
        offset: f32 = 1.2,
        /// The same, growing with its square.
        drift: f32 = 0.0,
        /// No distance to the centre of what is ahead, at any speed.
        closeness: f32 = 0.0,
        /// The distance at which that cost ends.
        close_m: f32 = 64.0 * scale.length as f32,
        /// The share of all these that counts after the destination.
        afterwards: f32 = 1.0,
        /// Touching a wall.
        wall: f32 = 40.0,
        /// Touching an object whose place is certain.
        nearness: f32 = 30.0,
        /// No gap to the vehicle ahead.
        tailgating: f32 = 10.0,
        /// Passing a red light, once.
        red_light: f32 = 400.0,
        /// Being at the least gap that the rules allow.
        brink: f32 = 10.0,
        /// Speeding or tailgating, once, unless the goal comes first. It outweighs any miss. Passing a closed
        /// line costs twice as much.
        breach: f32 = 6000.0,
        /// Passing a red light by its exact line, once, on top of that.
        running_red: f32 = if scale.is_car() { 9000.0 } else { 0.0 },
        /// A collision after the destination, once. It doubles right after it, and is still less than a miss.
        aftermath: f32 = 450.0,
        /// Missing the destination, once. It outweighs all discomfort.
        miss: f32 = 1000.0,
        /// Each vehicle length by which it is missed, once.
        miss_length: f32 = 100.0,
        /// Each vehicle length from where the lenient search would soon be, once.
        straying: f32 = 100.0,
        /// In the lenient search: each vehicle length driven a vehicle's width deep in a wall.
        trespass: f32 = 4000.0,
        /// In the lenient search: a vehicle's width deep in an object.
        intrusion: f32 = 1000.0,
        /// In the lenient search: the share of all discomfort that still counts.
        leniency: f32 = 0.05,
        /// In the lenient search: missing the destination, once.
        lenient_miss: f32 = 20.0,
        /// In the lenient search: each vehicle length by which it is missed, once.
        lenient_miss_length: f32 = 200.0,
    }
}

parameters! {
    /// Tracking and prediction from the present alone.
    #[doc(hidden)]
    Sensing(scale) {
        /// With this much noise in positions, a sighting weighs as much as the track's own estimate.
        precision_m: f64 = 0.2 * scale.length,
        /// A sighting further from its track than this speed explains is of another object.
        leap_mps: f64 = 70.0 * scale.speed,
        /// A vehicle's word on its speed is believed within this of the sensors'.
        trust_mps: f64 = 1.5 * scale.speed,
        /// A standing object that gains speed faster than this is moving off.
        moving_off_mps2: f64 = 0.5 * scale.grip,
        /// A lane that fits an object this much worse than the best is not predicted.
        misfit_m: f64 = 1.0 * scale.length,
        /// Accelerations and yaw rates are averaged over this long.
        smoothing_s: f64 = 0.25,

        /// An object that is no longer seen is kept for this long.
        memory_s: f64 = 0.25,
        /// Slower than this is standing.
        standing_mps: f64 = 0.3 * scale.speed,
        /// A vehicle that has stood for less than this is expected to move off.
        resting_s: f64 = 6.0,
        /// Slower than this, the driven vehicle takes what stands around it for a queue.
        queueing_mps: f64 = 2.0 * scale.speed,
        /// How far ahead objects are predicted.
        horizon_s: f64 = 5.0,
        /// For this long a predicted place counts as certain.
        certain_s: f64 = 0.5,
        /// An object's acceleration fades over this long.
        acceleration_fade_s: f64 = 1.5,
        /// An object's drift across its lane fades over this long.
        drift_fade_s: f64 = 1.0,
        /// A predicted object grows at each end by this much a second.
        length_growth_mps: f64 = 0.5 * scale.length,
        /// The margin around it grows by this much a second.
        margin_growth_mps: f64 = 0.1 * scale.length,
        /// Nearness to a predicted object weighs this many times more than to a certain one.
        caution: f64 = 40.0,
        /// That weight fades over this long.
        caution_fade_s: f64 = 2.0,
        /// For oncoming traffic, which no later braking escapes, it fades over this long.
        oncoming_fade_s: f64 = 3.5,
        /// Whether a follower that has the room to brake is expected to.
        trusts_followers: bool = scale.is_car(),
    }
}

parameters! {
    /// Following and passing.
    #[doc(hidden)]
    Adaptation(_scale) {
        /// A vehicle below this share of the cruising speed is a slower one.
        slower_share: f64 = 0.8,
        /// A vehicle or obstacle within this time at cruising speed is ahead.
        sight_s: f64 = 5.0,
        /// A pass begins at most this far behind the slower vehicle, in time at cruising speed.
        pull_out_s: f64 = 2.5,
        /// Moving over by one lane takes this long.
        swerve_s: f64 = 2.0,
        /// The longest pass.
        max_pass_s: f64 = 12.0,
        /// After a pass the way must stay clear for this long.
        clear_s: f64 = 1.5,
        /// Slowing down must be safe for this long, and the trajectory is watched this far ahead.
        rehearsal_s: f64 = 4.0,
        /// A vehicle that has stood for this long blocks the lane.
        patience_s: f64 = 3.0,
        /// A question's answer is awaited for this long.
        answer_s: f64 = 0.5,
        /// A surplus gap to the vehicle ahead closes over this long.
        closing_s: f64 = 2.0,
    }
}

parameters! {
    /// Trajectory tracking and the potential field.
    #[doc(hidden)]
    Reflex(scale) {
        /// Steering corrects an error over this much travel time.
        look_s: f64 = 0.6,
        /// And over at least this distance.
        min_look_m: f64 = 4.0 * scale.length,
        /// Within this distance of its timetable the vehicle tracks by time; beyond, by place.
        on_time_m: f64 = 0.3 * scale.length,
        /// The most speed added to catch up with the timetable.
        catch_up_mps: f64 = 1.0 * scale.speed,
        /// Further than this from the trajectory, the trajectory is of no use.
        astray_m: f64 = 6.0 * scale.length,
        /// An object alongside repels within this distance.
        repulsion_m: f64 = 0.5 * scale.length,
        /// The field ignores an object that is less than this nearer than the trajectory allowed for.
        surprise_m: f64 = 0.15 * scale.length,
        /// Without a trajectory, the vehicle looks this far ahead for walls.
        adrift_s: f64 = 0.8,
        /// Without planning, the vehicle stops only where it can stand for this long.
        standing_s: f64 = 10.0,
        /// The most that the field moves the vehicle sideways.
        max_edge_m: f64 = 0.6 * scale.length,
        /// The field looks this far ahead, or as far as an emergency stop takes if that is longer.
        horizon_s: f64 = 1.0,
    }
}
