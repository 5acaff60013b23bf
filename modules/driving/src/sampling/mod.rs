//! The built-in planner: an anytime search over manoeuvres, each rolled out through the vehicle model.

mod bend;
mod chains;
mod control;
mod cost;
mod effort;
mod guide;
mod lanes;
mod least_squares;
mod lights;
mod manoeuvre;
mod refine;
mod repair;
mod rescue;
mod riccati;
mod rollout;
mod rules;
mod search;
mod smooth;
mod stages;
mod stops;
mod target;
mod walk;

use chains::MAX_CHAINS;
use effort::Effort;
use guide::{Guide, MAX_SAMPLES, Sample};
use manoeuvre::{Generator, Random};
use pulp::Arch;
use repair::Repair;
use rollout::{MAX_WIDTH, RolloutInputs, Score};
use search::{Scratch, Search};
use smooth::Smoother;
use taktboard::{Failure, Outcome};
use taktboard_world::{Point, VehicleState};
use target::Target;

use crate::tuning::Costs;
use crate::warm_start::{LenientBest, Manoeuvre, WarmStart};
use crate::{Planner, Request, Trajectory};

/// The most steps in a rollout.
const MAX_STEPS: usize = 600;

/// The run-out has a point for every this many samples.
const RUN_OUT_STRIDE: usize = 8;
/// Courses nearby, and walls around a bend, that fit without allocating.
const USUAL_COURSES: usize = 1024;
const USUAL_WALLS: usize = 4096;

impl WarmStart {
    fn new(
        request: &Request,
        guide: &Guide,
        manoeuvre: Manoeuvre,
        lenient_best: Option<LenientBest>,
    ) -> Self {
        let chain = &guide.chain;
        Self {
            manoeuvre,
            lenient_best,
            repaired: false,
            start_s: request.start.time_s,
            road_version: request.road_index.road_version,
            lanes: std::array::from_fn(|index| chain.lanes.get(index).copied().unwrap_or_default()),
            lane_count: chain.lanes.len(),
            station: chain.station,
        }
    }
}

/// The built-in [`Planner`]. It holds only working memory, so each answer depends on its request alone.
pub struct SamplingPlanner {
    arch: Arch,
    cheap: bool,
    samples: Vec<Sample>,
    walls: Vec<usize>,
    courses: Vec<u32>,
    scratch: Scratch,
    repair_state: Repair,
    smoother: Smoother,
}

impl Default for SamplingPlanner {
    fn default() -> Self {
        Self::new()
    }
}

impl SamplingPlanner {
    /// The full search, on the widest vectors that this processor has.
    pub fn new() -> Self {
        Self {
            arch: Arch::new(),
            cheap: false,
            samples: Vec::with_capacity(MAX_CHAINS * MAX_SAMPLES),
            walls: Vec::with_capacity(USUAL_WALLS),
            courses: Vec::with_capacity(USUAL_COURSES),
            scratch: Scratch::new(USUAL_COURSES),
            smoother: Smoother::new(USUAL_COURSES),
            repair_state: Repair::new(USUAL_WALLS),
        }
    }

    /// The same search with a small part of the effort.
    pub fn cheap() -> Self {
        Self { cheap: true, ..Self::new() }
    }

    /// Without vector instructions. The answers are the same, bit for bit.
    #[doc(hidden)]
    pub fn scalar(self) -> Self {
        Self { arch: Arch::Scalar, ..self }
    }
}

impl Planner for SamplingPlanner {
    fn plan(
        &mut self,
        request: &Request,
        hurry: &mut dyn FnMut() -> bool,
        trajectory: &mut Trajectory,
    ) -> Outcome {
        let cheap = self.cheap;
        self.search(request, trajectory, |search, generator, heir, (repair_state, smoother)| {
            if let Some(heir) = heir {
                search.consider(&std::array::from_fn::<_, MAX_WIDTH, _>(|i| {
                    if i == 0 { heir } else { generator.varied(&heir) }
                }));
            }
            (0..generator.guides.len()).for_each(|guide| search.consider(&generator.obvious(guide)));
            let limits = &request.tuning.search;
            let mut effort = Effort::new(search.inputs.courses.len(), hurry);
            if cheap {
                return refine::refine(search, generator, 1, effort.grant(limits.cheap_effort));
            }
            stages::run(search, generator, (repair_state, smoother), heir.is_some(), &mut effort);
        })
    }
}

impl SamplingPlanner {
    /// The best of the stops in the vehicle's own lane.
    pub(crate) fn brake(&mut self, request: &Request, trajectory: &mut Trajectory) -> Outcome {
        self.search(request, trajectory, |search, generator, _, _| search.consider(&generator.stops()))
    }

    /// Prepares the rollouts, lets `explore` try candidates, and writes out the best. `explore` also gets the
    /// previous winner, if that still applies.
    fn search(
        &mut self,
        request: &Request,
        trajectory: &mut Trajectory,
        explore: impl FnOnce(&mut Search, &mut Generator, Option<Manoeuvre>, (&mut Repair, &mut Smoother)),
    ) -> Outcome {
        let forward = Point::unit(request.start.heading_rad);
        let origin = request.start.position - forward * request.vehicle.rear_axle_to_centre_m;
        let steps = target::horizon_steps(request);
        let horizon_s = steps as f64 * request.step_s;
        let reach_m = reach_m(request, horizon_s);
        let wanted = ((reach_m / request.road_index.spacing_m) as usize).clamp(2, MAX_SAMPLES);

        let (chains, warm) = chains::find(request, origin, forward, wanted);
        if chains.is_empty() {
            return Err(Failure::new("no lane near the vehicle goes its way"));
        }
        self.samples.clear();
        let lay =
            |chain| Guide::lay(request, chain, origin, (wanted, steps), &mut self.samples, &mut self.walls);
        let guides: heapless::Vec<Guide, MAX_CHAINS> = chains.into_iter().map(lay).collect();
        let shortest_m = guides.iter().map(|guide| guide.to_go_m).fold(f64::INFINITY, f64::min);
        let targets: heapless::Vec<Target, MAX_CHAINS> =
            guides.iter().map(|guide| Target::on(request, guide, origin, horizon_s, shortest_m)).collect();
        let offsets_m: heapless::Vec<f32, MAX_CHAINS> =
            guides.iter().map(|guide| offset_m(&self.samples[guide.first], [0.0; 2])).collect();
        gather_courses(request, steps, reach_m, &mut self.courses);

        let memory = request.previous.and_then(|previous| previous.memory);
        let drafted = request
            .previous
            .and_then(|previous| previous.draft.get((refine::LURE_S / request.step_s) as usize));
        let lure = drafted.copied().or(memory.and_then(|memory| memory.lenient_best?.lure)).map(|lure| {
            let rear = lure.position - Point::unit(lure.heading_rad) * request.vehicle.rear_axle_to_centre_m;
            (((lure.time_s - request.start.time_s) / request.step_s + 0.5) as usize, rear - origin)
        });
        let lights = lights::gather(request, &guides);
        let (samples, courses) = (&self.samples, &self.courses);
        let inputs = RolloutInputs {
            request,
            origin,
            steps,
            samples,
            guides: &guides,
            targets: &targets,
            courses,
            lights: &lights,
            // Manoeuvres change their acceleration at once, which smoothing mends.
            costs: Costs { jerk: 0.0, ..request.tuning.costs },
            lenient: false,
            lure,
        };
        self.scratch.draft.clear();
        self.smoother.best = None;
        let mut search = Search::new(&inputs, &mut self.scratch, self.arch);
        let (horizon_s, random) = (horizon_s as f32, Random(request.seed));
        let mut generator = Generator {
            request,
            guides: &guides,
            targets: &targets,
            offsets_m: &offsets_m,
            horizon_s,
            random,
        };

        let elapsed_s = memory.map_or(0.0, |memory| (request.start.time_s - memory.start_s) as f32);
        let heir = |manoeuvre: Manoeuvre| Manoeuvre { guide: 0, ..manoeuvre.later(elapsed_s) };
        search.lenient_best = memory
            .and_then(|memory| memory.lenient_best)
            .map(|lenient_best| LenientBest { manoeuvre: heir(lenient_best.manoeuvre), ..lenient_best });
        explore(
            &mut search,
            &mut generator,
            memory.filter(|_| warm).map(|memory| heir(memory.manoeuvre)),
            (&mut self.repair_state, &mut self.smoother),
        );

        let (manoeuvre, score) = search.best.ok_or_else(|| Failure::new("no candidate has a finite cost"))?;
        let (lenient_best, repaired) = (search.lenient_best.filter(|_| falls_short(&score)), search.repaired);
        write_out(&inputs, &manoeuvre, &score, &self.scratch.best_steps, trajectory);
        // On a way that does not lead there, a pass would only carry the vehicle further astray.
        let to_go_m = guides[manoeuvre.guide].to_go_m;
        let leads = to_go_m <= shortest_m + 2.0 * request.tuning.search.lane_change_m;
        // A pass heeds no line, so it must end before the first that closes.
        let lines = guides[manoeuvre.guide].stops.iter().filter(|_| !request.goal_first);
        trajectory.queues = lines.clone().next().is_some();
        let free_m =
            lines.map(|stop| f64::from(stop.place) * request.road_index.spacing_m).fold(to_go_m, f64::min);
        trajectory.to_go_m = Some(if leads { free_m } else { 0.0 });
        trajectory.memory = Some(WarmStart {
            repaired,
            ..WarmStart::new(request, &guides[manoeuvre.guide], manoeuvre, lenient_best)
        });
        trajectory.draft.extend(self.scratch.draft.iter().filter(|_| falls_short(&score)));
        Ok(())
    }
}

fn falls_short(score: &Score) -> bool {
    score.missed || score.crashed && score.arrival.is_none()
}

/// Whether it falls short or runs a grave risk.
fn is_troubled(inputs: &RolloutInputs, score: &Score) -> bool {
    falls_short(score) || score.cost > inputs.costs.miss / 2.0
}

/// How far a rollout, or a pass that follows the trajectory's path, may go.
fn reach_m(request: &Request, horizon_s: f64) -> f64 {
    let tuning = request.tuning;
    let speed_mps = request.start.speed_mps.max(request.cruise_speed_mps);
    let hurried_mps = (speed_mps + tuning.style.firm_mps2 * horizon_s / 2.0)
        .min(speed_mps + 1.5 * tuning.style.town_speed_mps);
    let pass_s = tuning.adaptation.max_pass_s + tuning.adaptation.clear_s;
    (hurried_mps.min(request.top_speed_mps.max(speed_mps)) * horizon_s).max(speed_mps * pass_s)
        + 4.0 * request.vehicle.length_m
}

/// Lists the courses that come within `reach_m` before the horizon.
fn gather_courses(request: &Request, steps: usize, reach_m: f64, courses: &mut Vec<u32>) {
    use crate::prediction::BLOCK_STEPS;
    let first = request.prediction.step_at(request.start.time_s);
    let within = |&(centre, radius_m): &(Point, f64)| {
        let to = centre - request.start.position;
        to.dot(to) < (reach_m + radius_m) * (reach_m + radius_m)
    };
    courses.clear();
    for (course, index) in request.prediction.courses().iter().zip(0..) {
        if (first / BLOCK_STEPS..=(first + steps) / BLOCK_STEPS)
            .any(|block| course.disc(block).is_some_and(within))
        {
            courses.push(index);
        }
    }
}

/// How far left of a sample's centre line `point` lies.
fn offset_m(sample: &Sample, point: [f32; 2]) -> f32 {
    sample.forward[0] * (point[1] - sample.position[1]) - sample.forward[1] * (point[0] - sample.position[0])
}

/// The sample of `guide` at which `steps` end, and the furthest that they leave the own side of the road.
fn follow(inputs: &RolloutInputs, guide: &Guide, steps: impl Iterator<Item = search::Step>) -> (usize, f32) {
    let samples = &inputs.samples[guide.first..][..guide.count];
    let (mut abreast, mut over_m) = (0, f32::MIN);
    for [x, y, ..] in steps {
        let passed =
            |s: &&Sample| s.forward[0] * (x - s.position[0]) + s.forward[1] * (y - s.position[1]) > 0.0;
        abreast += samples[abreast..guide.count - 1].iter().take_while(passed).count();
        let left_m = offset_m(&samples[abreast], [x, y]);
        over_m = over_m.max(left_m - guide.own_side_m[0]).max(-left_m - guide.own_side_m[1]);
    }
    (abreast, over_m + inputs.request.vehicle.width_m as f32 / 2.0)
}

fn write_out(
    inputs: &RolloutInputs,
    manoeuvre: &Manoeuvre,
    score: &Score,
    steps: &[search::Step],
    trajectory: &mut Trajectory,
) {
    let (request, guide) = (inputs.request, &inputs.guides[manoeuvre.guide]);
    let samples = &inputs.samples[guide.first..][..guide.count];
    trajectory.reserve(MAX_STEPS + 1 + MAX_SAMPLES / RUN_OUT_STRIDE);
    steps.iter().enumerate().for_each(|(index, step)| trajectory.push(search::state(inputs, index, step)));
    let (abreast, over_m) = follow(inputs, guide, steps.iter().copied());
    trajectory.crosses_over = request.whole_road && over_m > 0.0;
    let last = search::state(inputs, steps.len() - 1, &steps[steps.len() - 1]);
    for pair in samples[abreast..].windows(RUN_OUT_STRIDE + 1).step_by(RUN_OUT_STRIDE) {
        let (before, sample) = (pair[0].forward, &pair[RUN_OUT_STRIDE]);
        let turn = f64::from(before[0] * sample.forward[1] - before[1] * sample.forward[0]);
        let steering_rad = (turn * request.vehicle.wheelbase_m
            / (RUN_OUT_STRIDE as f64 * request.road_index.spacing_m)) as f32;
        let easy_mps =
            sample.easy_speed_squared.sqrt().min(sample.limit_mps).min(request.cruise_speed_mps as f32);
        let step = [
            sample.position[0],
            sample.position[1],
            sample.forward[0],
            sample.forward[1],
            easy_mps,
            steering_rad,
            0.0,
        ];
        trajectory.push_run_out(VehicleState { time_s: last.time_s, ..search::state(inputs, 0, &step) });
    }
    trajectory.falls_short = falls_short(score);
    trajectory.unsafe_to_drive = score.crashed && score.arrival.is_none();
    trajectory.runs_red = score.runs_red;
    trajectory.punctual = inputs.targets[manoeuvre.guide].due && !trajectory.falls_short;
}

impl Request<'_> {
    /// The centre line of the lanes that lead to the destination, from beside the vehicle for about a
    /// kilometre. It steps sideways where the way changes lane, and is empty if no lane is near.
    pub fn reference_path(&self) -> Vec<Point> {
        let forward = Point::unit(self.start.heading_rad);
        let origin = self.start.position - forward * self.vehicle.rear_axle_to_centre_m;
        let lay = |chain| {
            let mut samples = Vec::new();
            let guide = Guide::along(self, chain, origin, (MAX_SAMPLES, 0), &mut samples);
            let aside_m = f64::from(offset_m(&samples[0], [0.0; 2]).abs());
            (guide.to_go_m + aside_m, samples)
        };
        let (chains, _) = chains::find(&Request { previous: None, ..*self }, origin, forward, MAX_SAMPLES);
        let shortest = chains.into_iter().map(lay).min_by(|a, b| a.0.total_cmp(&b.0));
        let samples = shortest.map(|(_, samples)| samples).unwrap_or_default();
        samples
            .iter()
            .map(|Sample { position: [x, y], .. }| origin + Point::new((*x).into(), (*y).into()))
            .collect()
    }
}
