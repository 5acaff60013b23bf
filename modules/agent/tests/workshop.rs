//! The agent in a workshop with a saw and a drill, each of which needs a second for a job.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use proptest::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use taktboard::{Context, Feed, Simulation, System};
use taktboard_agent::{Agent, Domain, End, Goal, Method, Request, Setback, Step, Trigger, Wish};

const TICK: Duration = Duration::from_millis(100);
const JOB: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq, JsonSchema)]
struct Workshop;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Aim {
    Plank,
    Peg,
    Hole,
    Shelf,
    Finish,
    Cabinet,
    Brittle,
    Circular,
    Evacuate,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Fact {
    Power,
    Painted,
    Dust,
    Fire,
}

impl Domain for Workshop {
    type Aim = Aim;
    /// The tool, and then the job.
    type Action = String;
    type Condition = Fact;
    type Situation = Vec<Fact>;

    fn holds(&self, fact: &Fact, facts: &Vec<Fact>) -> bool {
        facts.contains(fact)
    }

    fn methods(&self, aim: &Aim, facts: &Vec<Fact>) -> Vec<Method<Self>> {
        let job = |action: &str| Step::Do(action.to_owned(), JOB);
        let only = |steps: Vec<Step<Self>>| vec![Method::new(format!("{aim:?}"), steps)];
        match aim {
            Aim::Plank => only(vec![job("saw plank")]),
            Aim::Peg => only(vec![job("saw peg")]),
            Aim::Hole => only(vec![job("drill hole")]),
            Aim::Shelf => only(vec![job("saw board"), Step::Achieve(Aim::Finish)]),
            Aim::Finish if facts.contains(&Fact::Painted) => only(vec![job("drill gently")]),
            Aim::Finish => only(vec![job("drill fast")]),
            Aim::Cabinet => vec![
                Method::new("fine", [job("saw side"), job("saw door"), job("saw trim")])
                    .guard(Fact::Power)
                    .trigger(Trigger::Adapt(Fact::Dust, "drill fan".to_owned())),
                Method::new("rough", [job("drill kit")]),
            ],
            Aim::Brittle => {
                vec![Method::new("cut", [job("saw glass")]), Method::new("laser", [job("laser glass")])]
            }
            Aim::Circular => only(vec![Step::Achieve(Aim::Circular)]),
            Aim::Evacuate => only(vec![Step::Wait(2 * JOB)]),
        }
    }

    fn performer(&self, action: &String) -> &'static str {
        ["saw", "drill"].into_iter().find(|tool| action.starts_with(tool)).unwrap_or("absent")
    }

    fn triggers(&self) -> Vec<Trigger<Self>> {
        let evacuate = Wish::new(Aim::Evacuate).priority(9).exclusive();
        vec![Trigger::Request(Fact::Fire, Request::Create(evacuate))]
    }
}

#[derive(Default)]
struct Outside {
    facts: Vec<Fact>,
    requests: Vec<Request<Workshop>>,
}

struct Shop {
    run: Simulation,
    agent: Agent<Workshop>,
    outside: Arc<Mutex<Outside>>,
    done: Arc<Mutex<Vec<String>>>,
}

impl Shop {
    fn new(wishes: impl IntoIterator<Item = Wish<Workshop>>) -> Self {
        Self::with_faults(wishes, &[])
    }

    fn with_faults(wishes: impl IntoIterator<Item = Wish<Workshop>>, faults: &[&str]) -> Self {
        let mut system = System::new(TICK);
        let facts = system.entry("facts");
        let agent = Agent::<Workshop>::new(&mut system, facts);
        let requests = wishes.into_iter().map(Request::Create).collect();
        let outside = Arc::new(Mutex::new(Outside { facts: vec![Fact::Power], requests }));
        let seen = outside.clone();
        let perceive = move |feed: &mut Feed| {
            let mut outside = seen.lock().unwrap();
            feed.write(facts, outside.facts.clone());
            Ok(outside.requests.drain(..).try_for_each(|request| feed.push(agent.requests, request))?)
        };
        system.source("perception", perceive).every(TICK).writes(facts).writes(agent.requests);

        let (log, done) = (system.queue("log", 16), Arc::<Mutex<Vec<String>>>::default());
        let kept = done.clone();
        system.sink("logbook", log, move |line: Option<&String>| kept.lock().unwrap().extend(line.cloned()));
        let tools = ["saw", "drill"].map(|tool| {
            let work = move |cx: &mut Context| {
                let duties = cx.read(agent.duties).unwrap();
                if let Some((action, item)) = duties.iter().find(|(action, _)| action.starts_with(tool)) {
                    cx.push(log, action.clone())?;
                    cx.push(
                        agent.reports,
                        if action.ends_with("glass") { item.failed() } else { item.done() },
                    )?;
                }
                Ok(())
            };
            let module = system.module(tool, work).reads(agent.duties).writes(agent.reports).writes(log);
            (tool, module.budget(JOB).deadline(2 * JOB).restart(1, move || work).optional().id())
        });
        agent.staff(&mut system, Workshop, &tools);
        faults.iter().for_each(|fault| system.inject(fault.parse().unwrap()));
        Self { run: system.start_virtual().unwrap(), agent, outside, done }
    }

    fn until(&mut self, time_s: f64) -> Vec<String> {
        assert!(self.run.run_until(Duration::from_secs_f64(time_s)));
        self.done.lock().unwrap().clone()
    }

    fn ask(&self, request: Request<Workshop>) {
        self.outside.lock().unwrap().requests.push(request);
    }

    fn set(&self, facts: &[Fact]) {
        self.outside.lock().unwrap().facts = facts.to_vec();
    }

    fn live(&self) -> &[Goal<Workshop>] {
        self.run.get(self.agent.goals).unwrap().live()
    }

    fn ended(&self) -> Vec<(Aim, End)> {
        let goals = self.run.get(self.agent.goals).unwrap();
        goals.ended().iter().map(|(goal, end)| (goal.wish.aim, *end)).collect()
    }
}

#[test]
fn goals_share_the_agenda_and_take_turns_at_one_module_by_priority() {
    let mut shop = Shop::new([Wish::new(Aim::Plank), Wish::new(Aim::Peg).priority(1), Wish::new(Aim::Hole)]);
    assert_eq!(shop.until(1.5), ["saw peg", "drill hole"]);
    assert_eq!(shop.until(5.0), ["saw peg", "drill hole", "saw plank"]);
    assert_eq!(shop.ended(), [Aim::Peg, Aim::Hole, Aim::Plank].map(|aim| (aim, End::Achieved)));
}

#[test]
fn an_unfinished_plan_starts_and_is_finished_in_the_later_situation() {
    let mut shop = Shop::new([Wish::new(Aim::Shelf)]);
    shop.until(0.5);
    let plan = shop.run.get(shop.agent.plans).unwrap().of(&shop.live()[0]).unwrap();
    assert_eq!(plan.steps[1], Step::Achieve(Aim::Finish));
    shop.set(&[Fact::Painted]);
    assert_eq!(shop.until(3.0), ["saw board", "drill gently"]);
}

#[test]
fn a_plan_that_does_not_fit_is_sent_back() {
    let cabinet = || Wish::new(Aim::Cabinet).by(Duration::from_millis(3500));
    assert_eq!(Shop::new([cabinet()]).until(4.0), ["saw side", "saw door", "saw trim"]);

    let mut shop = Shop::new([cabinet(), Wish::new(Aim::Peg).priority(1)]);
    shop.until(0.5);
    assert_eq!(shop.live()[1].setback, Some(Setback::DoesNotFit("fine".to_owned())));
    assert_eq!(shop.until(4.0), ["saw peg", "drill kit"]);
}

#[test]
fn a_broken_guard_inhibits_the_action_and_brings_a_new_plan() {
    let mut shop = Shop::new([Wish::new(Aim::Cabinet)]);
    shop.until(1.5);
    shop.set(&[]);
    assert_eq!(shop.until(5.0), ["saw side", "drill kit"]);
    assert_eq!(shop.ended(), [(Aim::Cabinet, End::Achieved)]);
}

#[test]
fn an_adaptation_needs_no_new_plan() {
    let mut shop = Shop::new([Wish::new(Aim::Cabinet)]);
    shop.until(0.4);
    shop.set(&[Fact::Power, Fact::Dust]);
    assert_eq!(shop.until(2.2), ["saw side", "drill fan", "saw door"]);
    assert_eq!(shop.live()[0].version, 1);
}

#[test]
fn a_trigger_creates_a_goal_that_suspends_the_others_while_it_lives() {
    let mut shop = Shop::new([Wish::new(Aim::Plank)]);
    shop.until(0.5);
    shop.set(&[Fact::Fire]);
    assert!(shop.until(2.4).is_empty());
    assert!(shop.live()[1].suspended);
    assert_eq!(shop.until(5.0), ["saw plank"]);
    assert_eq!(shop.ended(), [(Aim::Evacuate, End::Achieved), (Aim::Plank, End::Achieved)]);
}

#[test]
fn goals_are_suspended_resumed_and_killed_on_request() {
    let mut shop = Shop::new([Wish::new(Aim::Plank), Wish::new(Aim::Hole)]);
    shop.until(0.5);
    shop.ask(Request::Suspend(Aim::Plank));
    shop.ask(Request::Kill(Aim::Hole));
    assert!(shop.until(3.0).is_empty());
    shop.ask(Request::Resume(Aim::Plank));
    assert_eq!(shop.until(5.0), ["saw plank"]);
    assert_eq!(shop.ended(), [(Aim::Hole, End::Killed), (Aim::Plank, End::Achieved)]);
}

#[test]
fn a_goal_fails_when_no_method_is_left_or_the_library_recurses_for_ever() {
    let mut shop = Shop::new([Wish::new(Aim::Brittle), Wish::new(Aim::Circular)]);
    assert_eq!(shop.until(5.0), ["saw glass"]);
    assert_eq!(shop.ended(), [(Aim::Circular, End::Failed), (Aim::Brittle, End::Failed)]);
}

#[test]
fn an_action_is_tried_again_after_a_restart_and_fails_with_a_lost_module() {
    assert_eq!(Shop::with_faults([Wish::new(Aim::Plank)], &["saw:hang@0s"]).until(9.0), ["saw plank"]);
    let mut shop = Shop::with_faults([Wish::new(Aim::Cabinet)], &["saw:hang@0s", "saw:hang@1s"]);
    assert_eq!(shop.until(12.0), ["drill kit"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn duties_are_one_for_each_module_and_serve_active_goals_which_all_end(
        script in prop::collection::vec((0..4usize, 0..5usize, 0..3i32, 1..12u32), 1..20),
    ) {
        let aims = [Aim::Plank, Aim::Peg, Aim::Hole, Aim::Shelf, Aim::Cabinet];
        let (mut shop, mut time_s) = (Shop::new([]), 0.05);
        for (kind, aim, priority, ticks) in script {
            let (aim, wish) = (aims[aim], Wish::new(aims[aim]).priority(priority));
            let create = Request::Create(if priority == 2 { wish.exclusive() } else { wish });
            shop.ask([create.clone(), create, Request::Suspend(aim), Request::Kill(aim)][kind].clone());
            time_s += 0.1 * f64::from(ticks);
            shop.until(time_s);
            let duties: Vec<_> = shop.run.get(shop.agent.duties).unwrap().iter().collect();
            for (action, item) in &duties {
                prop_assert!(shop.live().iter().any(|goal| goal.id == item.id.goal() && !goal.suspended));
                let tool = Workshop.performer(action);
                prop_assert_eq!(duties.iter().filter(|(other, _)| other.starts_with(tool)).count(), 1);
            }
        }
        aims.into_iter().for_each(|aim| shop.ask(Request::Resume(aim)));
        shop.until(time_s + 12.0);
        prop_assert!(shop.live().is_empty());
    }
}
