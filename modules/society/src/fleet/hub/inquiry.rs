//! One goal that a facilitator is solving.

use serde::{Deserialize, Serialize};

use super::calls::{Caller, Calls, Knowledge};
use crate::fleet::wire::{self, MAX_ANSWER_BYTES};
use crate::logic::{Answer, Machine, Progress};
use crate::{QueryError, Term};

/// Who waits for the answers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Client {
    /// An agent, and its id for the request.
    Agent(String, String),
    Trigger(u64),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Inquiry {
    pub client: Client,
    pub goal: Term,
    pub template: Term,
    pub calls: Calls,
    pub answers: Vec<Answer>,
    machine: Machine,
    limit: usize,
    answer_bytes: usize,
}

impl Inquiry {
    pub fn new(
        client: Client,
        goal: &Term,
        template: &Term,
        limit: usize,
        calls: Calls,
        knowledge: Knowledge,
    ) -> Self {
        let machine = Machine::new(&knowledge.settings.rules, goal, template, knowledge.settings.budget);
        Self {
            client,
            goal: goal.clone(),
            template: template.clone(),
            calls,
            answers: Vec::new(),
            machine,
            limit,
            answer_bytes: 0,
        }
    }

    /// Works until it must wait, or has used up `checkpoints`. Returns how it ended, if it has.
    pub fn work(&mut self, knowledge: Knowledge, checkpoints: &mut usize) -> Option<Result<(), QueryError>> {
        let memory_bytes = knowledge.settings.budget.memory_bytes;
        while self.answers.len() < self.limit {
            if self.calls.bytes > memory_bytes {
                return Some(Err(QueryError::Memory(memory_bytes, "the agents' answers".into())));
            }
            if knowledge.now >= self.calls.deadline {
                self.calls.remark("cut_short", []);
                break;
            }
            if *checkpoints == 0 {
                return None;
            }
            match self.machine.run(&knowledge.settings.rules, &mut Caller(&mut self.calls, knowledge)) {
                Err(error) => return Some(Err(error)),
                Ok(Progress::Exhausted) => break,
                Ok(Progress::Waiting) if self.calls.is_waiting() => return None,
                Ok(Progress::Waiting | Progress::Paused) => *checkpoints -= 1,
                Ok(Progress::Solved(answer)) => {
                    self.answer_bytes += wire::solution(&answer).to_string().len() + 1;
                    if self.answer_bytes > MAX_ANSWER_BYTES {
                        self.calls.remark("cut_short", []);
                        break;
                    }
                    self.answers.push(answer);
                }
            }
        }
        Some(Ok(()))
    }

    /// As many remarks as a message has room for.
    pub fn remarks(&self) -> Vec<Term> {
        let mut bytes = 0;
        let fits = |remark: &&Term| {
            bytes += remark.to_string().len() + 1;
            bytes <= MAX_ANSWER_BYTES / 4
        };
        self.calls.remarks().take_while(fits).cloned().collect()
    }
}
