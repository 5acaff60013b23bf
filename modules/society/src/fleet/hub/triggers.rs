//! Triggers on data, messages and time: the owner's from the rules, and the watches of agents.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use taktboard::Time;

use crate::fleet::wire::{self, Letter, Recent};
use crate::logic::{Given, Holds, fits, no_kinds};
use crate::{Budget, Message, Performative, Rules, Term};

/// How often a condition on data is solved, and how long an agent has to answer it.
pub(super) const POLL: Duration = Duration::from_millis(500);
const MAX_TRIGGERS: usize = 1024;
/// A watch ends when it has not been renewed for so long.
const WATCH_LEASE: Duration = Duration::from_secs(10);
/// The most firings that wait for their watcher to confirm them.
const MAX_UNCONFIRMED: usize = 256;

#[derive(Debug, Serialize, Deserialize)]
enum When {
    Holds {
        goal: Term,
        for_at_least: Duration,
        holds: Holds,
        is_polling: bool,
    },
    Heard(Recent),
    /// With its period, if it comes again.
    Clock(Option<Duration>),
}

#[derive(Debug, Serialize, Deserialize)]
struct Watcher {
    agent: String,
    id: String,
    until: Time,
    confirmed: i64,
    unconfirmed: VecDeque<Term>,
}

impl Watcher {
    fn message(&self) -> Message {
        let content = Term::compound(
            "fired",
            [(self.confirmed + 1).into(), Term::list(self.unconfirmed.iter().cloned())],
        );
        wire::compose(&self.agent, &self.id, Performative::Inform, &content)
    }
}

#[derive(Debug, Serialize, Deserialize)]
struct Trigger {
    spelled: Term,
    when: When,
    next: Time,
    /// What a firing is an instance of: the owner's request, or the watcher's variables.
    template: Term,
    watcher: Option<Watcher>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Triggers {
    all: BTreeMap<u64, Trigger>,
    added: u64,
    /// The owner's that have fired: the condition, and the request to make.
    pub fired: Vec<(Term, Term)>,
    pub messages: Vec<Message>,
}

impl Triggers {
    /// The owner's `trigger(When, Then)`.
    pub fn add(&mut self, when: &Term, then: &Term) -> Result<(), String> {
        self.insert(when, then, None, Time::ZERO)
    }

    /// Starts or renews a watch, whose watcher has seen so many firings.
    pub fn watch(
        &mut self,
        letter: &Letter,
        when: &Term,
        template: &Term,
        seen: i64,
        now: Time,
    ) -> Result<(), String> {
        let (until, seen) = (now + WATCH_LEASE, seen.clamp(0, i64::MAX / 2));
        let mut watchers = self.all.values_mut().filter_map(|trigger| trigger.watcher.as_mut());
        if let Some(watcher) =
            watchers.find(|watcher| watcher.agent == letter.from && watcher.id == letter.id)
        {
            watcher.until = until;
            while watcher.confirmed < seen && watcher.unconfirmed.pop_front().is_some() {
                watcher.confirmed += 1;
            }
            watcher.confirmed = watcher.confirmed.max(seen);
            self.messages.push(watcher.message());
            return Ok(());
        }
        let watcher = Watcher {
            agent: letter.from.clone(),
            id: letter.id.clone(),
            until,
            confirmed: seen,
            unconfirmed: VecDeque::new(),
        };
        let started = watcher.message();
        self.insert(when, template, Some(watcher), now).map(|()| self.messages.push(started))
    }

    fn insert(
        &mut self,
        spelled: &Term,
        template: &Term,
        watcher: Option<Watcher>,
        now: Time,
    ) -> Result<(), String> {
        let holds = |goal: &Term, for_at_least| When::Holds {
            goal: goal.clone(),
            for_at_least,
            holds: Holds::default(),
            is_polling: false,
        };
        let known = match spelled.parts() {
            ("holds", [goal]) => Some((holds(goal, Duration::ZERO), now)),
            ("holds", [goal, seconds]) => seconds.seconds().map(|long| (holds(goal, long), now)),
            ("heard", [_, _, _]) => Some((When::Heard(Recent::default()), Time::NEVER)),
            ("after", [seconds]) => seconds.seconds().map(|delay| (When::Clock(None), now + delay)),
            ("every", [seconds]) => seconds.seconds().map(|period| (When::Clock(Some(period)), now + period)),
            _ => None,
        };
        let forms = "holds(Goal), holds(Goal, Seconds), heard(From, Performative, Content), after(Seconds) or every(Seconds)";
        let (when, next) = known
            .ok_or_else(|| format!("{} is not {forms}", crate::position::excerpt(spelled.to_string())))?;
        if self.all.len() == MAX_TRIGGERS {
            return Err(format!("there are more triggers than the limit of {MAX_TRIGGERS}"));
        }
        self.added += 1;
        self.all.insert(
            self.added,
            Trigger { spelled: spelled.clone(), when, next, template: template.clone(), watcher },
        );
        Ok(())
    }

    /// Fires those on time. Returns up to `room` goals to solve now, with their triggers and templates.
    pub fn advance_to(&mut self, now: Time, room: usize) -> Vec<(u64, Term, Term)> {
        self.all.retain(|_, trigger| trigger.watcher.as_ref().is_none_or(|watcher| now < watcher.until));
        let (mut polls, mut due) = (Vec::new(), Vec::new());
        for (&id, trigger) in self.all.iter_mut().filter(|(_, trigger)| trigger.next <= now) {
            match &mut trigger.when {
                When::Holds { goal, is_polling: is_polling @ false, .. } if polls.len() < room => {
                    (*is_polling, trigger.next) = (true, now + POLL);
                    polls.push((id, goal.clone(), trigger.template.clone()));
                }
                When::Clock(period) => {
                    trigger.next =
                        period.map_or(Time::NEVER, |period| (trigger.next + period).max(now + period / 2));
                    due.push((id, trigger.template.clone()));
                }
                _ => {}
            }
        }
        due.into_iter().for_each(|(id, instance)| self.fire(id, vec![instance]));
        polls
    }

    /// Takes the solutions of a trigger's goal. Those that are missing from a partial answer still count.
    pub fn polled(&mut self, id: u64, instances: Vec<Term>, complete: bool, now: Time) {
        if let Some(Trigger { when: When::Holds { for_at_least, holds, is_polling, .. }, .. }) =
            self.all.get_mut(&id)
        {
            *is_polling = false;
            let fired = holds.update(
                instances.into_iter().map(|instance| (instance, *for_at_least)).collect(),
                complete,
                now,
            );
            self.fire(id, fired);
        }
    }

    /// Ends a trigger whose goal is in error, and returns its condition. An owner's is only paused.
    pub fn failed(&mut self, id: u64, cause: &str, now: Time) -> Option<Term> {
        self.polled(id, Vec::new(), false, now);
        let trigger = self.all.get_mut(&id)?;
        let spelled = trigger.spelled.clone();
        trigger.next = now + WATCH_LEASE;
        if let Some(Watcher { agent, id: request, .. }) = &trigger.watcher {
            self.messages.push(wire::compose(agent, request, Performative::Failure, &Term::atom(cause)));
            self.all.remove(&id);
        }
        Some(spelled)
    }

    /// Whether any trigger listens to messages.
    pub fn listens(&self) -> bool {
        self.all.values().any(|trigger| matches!(trigger.when, When::Heard(_)))
    }

    /// A repeated message fires once.
    pub fn hear(&mut self, letter: &Letter) {
        let heard = Term::compound(
            "heard",
            [Term::atom(&letter.from), Term::atom(letter.performative.name()), letter.content.clone()],
        );
        let mut fired = Vec::new();
        for (&id, Trigger { spelled, when, template, .. }) in &mut self.all {
            if let When::Heard(recent) = when
                && fits(spelled, &heard, &no_kinds)
                && recent.insert(letter)
            {
                // As a fact, the message keeps its variables apart from the trigger's.
                let mut given = Given::default();
                given.add("heard", [heard.arguments().to_vec()]);
                let instances =
                    Rules::default()
                        .instances(spelled, template, Budget::default(), &mut given, &mut || true);
                fired.push((id, instances.unwrap_or_default()));
            }
        }
        fired.into_iter().for_each(|(id, instances)| self.fire(id, instances));
    }

    fn fire(&mut self, id: u64, instances: Vec<Term>) {
        let Some(trigger) = self.all.get_mut(&id).filter(|_| !instances.is_empty()) else { return };
        let Some(watcher) = &mut trigger.watcher else {
            return self
                .fired
                .extend(instances.into_iter().map(|request| (trigger.spelled.clone(), request)));
        };
        watcher.unconfirmed.extend(instances);
        let excess = watcher.unconfirmed.len().saturating_sub(MAX_UNCONFIRMED);
        watcher.confirmed += watcher.unconfirmed.drain(..excess).count() as i64;
        self.messages.push(watcher.message());
    }
}
