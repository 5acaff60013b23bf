//! The doing side: each job is taken up at most once.
//!
//! The agent remembers each job's id, and answers a repetition with how the job stands. An offer quotes
//! a ticket that the agent gave out. A restart, or forgetting old jobs, voids the tickets that they
//! quoted, so a job that the agent no longer knows is answered with `unknown` and not done again.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::fleet::Job;
use crate::fleet::wire::compose;
use crate::{Message, Performative, Term};

/// After so many jobs the agent gives out a new ticket. It honours the last two.
const JOBS_PER_TICKET: usize = 1024;
const MAX_UNFINISHED: usize = 64;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Jobs {
    nonce: u64,
    count: usize,
    unfinished: usize,
    /// By asker and id.
    known: BTreeMap<(String, String), Record>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Record {
    generation: usize,
    /// The last answer.
    standing: Option<(Performative, Term)>,
}

impl Record {
    fn is_finished(&self) -> bool {
        self.standing.as_ref().is_some_and(|(performative, _)| *performative != Performative::Agree)
    }
}

pub(super) enum Admission {
    New,
    /// With the answer to send, if there is one yet.
    Known(Option<Box<Message>>),
}

impl Jobs {
    pub fn new(nonce: u64) -> Self {
        Self { nonce, ..Self::default() }
    }

    pub fn ticket(&self) -> Term {
        self.ticket_of(self.generation())
    }

    pub fn is_overloaded(&self) -> bool {
        self.unfinished > MAX_UNFINISHED
    }

    pub fn admit(&mut self, job: &Job, ticket: &Term) -> Admission {
        let answer =
            |performative, content: &Term| Box::new(compose(&job.from, &job.id, performative, content));
        let (key, generation) = ((job.from.clone(), job.id.clone()), self.generation());
        if let Some(record) = self.known.get(&key) {
            return Admission::Known(
                record.standing.as_ref().map(|(performative, content)| answer(*performative, content)),
            );
        }
        if *ticket != self.ticket() && *ticket != self.ticket_of(generation.saturating_sub(1)) {
            return Admission::Known(Some(answer(Performative::Failure, &Term::atom("unknown"))));
        }
        self.known.insert(key, Record { generation, standing: None });
        (self.count, self.unfinished) = (self.count + 1, self.unfinished + 1);
        if self.generation() > generation {
            self.known.retain(|_, record| record.generation >= generation || !record.is_finished());
        }
        Admission::New
    }

    /// Notes the agent's word on a job, and returns the message that tells the asker.
    pub fn settle(&mut self, job: &Job, performative: Performative, content: Term) -> Option<Message> {
        let record =
            self.known.get_mut(&(job.from.clone(), job.id.clone())).filter(|record| !record.is_finished())?;
        // A refusal promises that nothing was done.
        let (performative, content) = match (performative, &record.standing) {
            (Performative::Refuse, Some(_)) => (Performative::Failure, Term::compound("failed", [content])),
            _ => (performative, content),
        };
        let message = compose(&job.from, &job.id, performative, &content);
        record.standing = Some((performative, content));
        self.unfinished -= usize::from(record.is_finished());
        Some(message)
    }

    fn generation(&self) -> usize {
        self.count / JOBS_PER_TICKET
    }

    fn ticket_of(&self, generation: usize) -> Term {
        Term::atom(format!("t{:x}_{generation}", self.nonce))
    }
}
