//! Scenarios whose vehicles talk: each gets a mailbox on one simulated radio.

mod dispatcher;
pub(crate) mod layouts;
mod rover;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use taktboard::{Outcome, Queue, SafeCause, Sink, System, Time};
use taktboard_driving::{Driver, Setup};
use taktboard_society::{
    ConversationSettings, Conversations, Event, Facilitator, FacilitatorSettings, Mailbox, Note, QueryError,
    Radio, RadioSettings, Term, Transcript,
};
use taktboard_talk::{Junction, Passage, Way, call_sign, exchange_speeds, negotiate_crossing};
use taktboard_world::VehicleState;

use crate::shared::Shared;
use crate::{Moment, Scenario, Settings};

const MAILBOX: usize = 64;
const HUB: &str = "hub";

/// What a scenario's vehicles talk about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cast {
    /// Each asks a slower one for its speed.
    Road,
    /// They negotiate their order.
    Crossing {
        /// Where.
        junction: Junction,
        /// One for each vehicle.
        ways: Vec<Way>,
    },
    /// They are a fleet.
    Depot(Depot),
}

/// A yard whose aisles run along x.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Depot {
    /// Each with its x.
    gates: Vec<(String, f64)>,
    /// One for each rover.
    batteries_percent: Vec<f64>,
    /// When the dispatcher calls for a rover to go to which gate.
    jobs: Vec<(f64, String)>,
    /// From then on the rovers take no jobs, and leave.
    closing_s: f64,
}

/// The options of a drive that only matter where vehicles talk.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TalkSettings {
    /// The chance that a message is lost.
    pub radio_loss: f64,
    /// These vehicles' radios fail for good at these times.
    pub silent: Vec<(u64, Duration)>,
    /// The text of the facilitator's rules, if not the built-in ones.
    pub rules: Option<String>,
    /// What the operator asks, if not the built-in request.
    pub requests: Vec<Term>,
}

impl TalkSettings {
    /// The depot's facilitator. Fails if the rules are bad.
    pub fn facilitator(&self) -> Result<Facilitator, QueryError> {
        let mut settings = FacilitatorSettings::default();
        let rules = self.rules.as_deref().unwrap_or(include_str!("depot.pl")).parse();
        settings.rules = rules.map_err(|error| QueryError::Invalid(format!("{error}")))?;
        Facilitator::new(HUB, 0, settings)
    }
}

/// What was said in a drive.
#[derive(Clone, Debug, Default)]
pub struct Minutes {
    /// The conversations, and what the facilitator did.
    pub transcript: Transcript,
    /// Decisions beside those of the drivers.
    pub moments: Vec<Moment>,
}

/// The scenario with its starts and ways drawn anew, if it is one that has any to draw.
pub fn vary(scenario: Scenario, seed: u64) -> Scenario {
    if matches!(scenario.cast, Some(Cast::Crossing { .. })) { layouts::crossing(seed) } else { scenario }
}

/// Puts agents on the air.
struct Stage<'a> {
    radio: Radio,
    minutes: &'a Shared<Minutes>,
}

/// A sink that writes into the minutes.
struct Clerk<F>(Shared<Minutes>, F);

impl<T, F: FnMut(&mut Minutes, &T, Time) + Send + 'static> Sink<T> for Clerk<F> {
    fn apply(&mut self, value: &T, now: Time) -> Outcome {
        self.1(&mut self.0.lock(), value, now);
        Ok(())
    }

    fn make_safe(&mut self, _: SafeCause, _: Time) -> Outcome {
        Ok(())
    }
}

impl Minutes {
    fn note(&mut self, now: Time, text: String) {
        self.moments.push(Moment { time_s: now.as_secs_f64(), text });
    }
}

impl Stage<'_> {
    /// `more` adds the agent's behaviours.
    fn join(
        &self,
        system: &mut System,
        name: &str,
        more: impl FnOnce(&mut System, &mut Mailbox, &mut Conversations),
    ) {
        let mut mailbox = Mailbox::new(system, name, MAILBOX);
        let mut conversations = Conversations::new(system, &mut mailbox, ConversationSettings::default());
        more(system, &mut mailbox, &mut conversations);
        let (events, agent) = (conversations.listen(system, "conversation-events"), name.to_owned());
        let clerk = Clerk(self.minutes.clone(), move |minutes: &mut Minutes, event: &Event, _| {
            minutes.transcript.add(&agent, event)
        });
        system.sink("transcript", events, clerk).flush_on_stop().optional();
        conversations.staff(system);
        mailbox.connect(system, self.radio.join(name));
    }

    /// A queue whose lines go on the timeline.
    fn remarks(&self, system: &mut System, who: &str) -> Queue<String> {
        let (remarks, who) = (system.queue("remarks", MAILBOX), who.to_owned());
        let clerk = Clerk(self.minutes.clone(), move |minutes: &mut Minutes, text: &String, now| {
            minutes.note(now, format!("[{who}] {text}"))
        });
        system.sink("minutes", remarks, clerk).flush_on_stop().optional();
        remarks
    }

    fn hub(&self, tick: Duration, facilitator: Facilitator) -> System {
        let mut system = System::new(tick);
        let mut mailbox = Mailbox::new(&mut system, HUB, MAILBOX);
        let notes = facilitator.staff(&mut system, &mut mailbox);
        let write = |minutes: &mut Minutes, note: &Note, now| {
            minutes.transcript.add_note(now, note);
            minutes.note(now, format!("[{HUB}] {note}"));
        };
        system.sink("minutes", notes, Clerk(self.minutes.clone(), write)).flush_on_stop().optional();
        mailbox.connect(&mut system, self.radio.join(HUB));
        system
    }
}

pub(crate) fn radio(settings: &Settings) -> Radio {
    let mut air = RadioSettings::default();
    (air.seed, air.loss, air.duplication) =
        (settings.seed, settings.talk.radio_loss, settings.talk.radio_loss / 4.0);
    let radio = Radio::new(air);
    for (object, from) in &settings.talk.silent {
        radio.silence(&call_sign(*object), (*from).into()..Time::NEVER);
    }
    radio
}

/// Gives the vehicles their radios. Returns the systems of the agents that are no vehicles.
pub(crate) fn install(
    scenario: &Scenario,
    (settings, setup): (&Settings, &Setup),
    vehicles: &mut [(System, Driver)],
    radio: &Radio,
    minutes: &Shared<Minutes>,
) -> Vec<System> {
    let (Some(cast), Some(tick)) = (&scenario.cast, vehicles.first().map(|(system, _)| system.tick())) else {
        return Vec::new();
    };
    let stage = Stage { radio: radio.clone(), minutes };
    for (vehicle, (system, driver)) in vehicles.iter_mut().enumerate() {
        let (driver, object) = (*driver, scenario.object_id(vehicle));
        let (radio, name) = (stage.radio.clone(), call_sign(object));
        let carry = move |state: Option<&VehicleState>| {
            state.into_iter().for_each(|state| radio.place(&name, [state.position.x, state.position.y]))
        };
        system.sink("antenna", driver.state, carry).optional();
        stage.join(system, &call_sign(object), |system, mailbox, conversations| {
            exchange_speeds(
                system,
                driver,
                conversations,
                Duration::from_secs_f64(setup.tuning.adaptation.answer_s),
            );
            match cast {
                Cast::Crossing { junction, ways } if vehicle < ways.len() => {
                    let passage = negotiate_crossing(
                        system,
                        driver,
                        conversations,
                        *junction,
                        ways[vehicle],
                        setup.vehicle.length_m,
                    );
                    let mut told = String::new();
                    let tell = move |minutes: &mut Minutes, passage: &Passage, now| {
                        if std::mem::replace(&mut told, passage.reason.clone()) != passage.reason {
                            minutes.note(now, format!("[{object}] crossing: {told}"));
                        }
                    };
                    system.sink("minutes", passage, Clerk(minutes.clone(), tell)).optional();
                }
                Cast::Depot(depot) => rover::install(system, driver, mailbox, conversations, depot, vehicle),
                _ => {}
            }
        });
    }
    let (Cast::Depot(depot), Ok(facilitator)) = (cast, settings.talk.facilitator()) else {
        return Vec::new();
    };
    let mut office = System::new(tick);
    let remarks = stage.remarks(&mut office, "operator");
    stage.join(&mut office, "operator", |system, mailbox, conversations| {
        dispatcher::install(system, mailbox, conversations, remarks, depot, &settings.talk.requests);
    });
    let mut others = vec![stage.hub(tick, facilitator), office];
    others.iter_mut().for_each(|system| system.log_incidents(false));
    others
}
