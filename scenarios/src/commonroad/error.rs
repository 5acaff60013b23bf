//! What can be wrong with a scenario file.

use std::io;
use std::path::PathBuf;

use super::{MAX_FILE_BYTES, MAX_NODES, STEP_RANGE_S};

/// Why a file gave no scenario.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum ReadError {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{}: larger than the limit of {} MiB", path.display(), MAX_FILE_BYTES >> 20)]
    TooLarge { path: PathBuf },
    #[error("{}: {flaw}", path.display())]
    Flawed { path: PathBuf, flaw: Flaw },
}

/// A defect and its place.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("line {line}: {defect}")]
pub struct Flaw {
    /// The line, from 1.
    pub line: u32,
    /// What is wrong there.
    pub defect: Defect,
}

/// The ways in which a file can be cut, contradictory or beyond a limit.
#[derive(Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Defect {
    #[error("not well-formed XML: {0}")]
    Xml(roxmltree::Error),
    #[error("the file ends too early: it is empty or was cut off")]
    Cut,
    #[error("not a CommonRoad scenario: the root element is <{0}>")]
    NotAScenario(String),
    #[error("CommonRoad version {0:?} is not supported, only 2018b and 2020a")]
    Version(String),
    #[error("timeStepSize is {0}, but must lie between {min} and {max} s", min = STEP_RANGE_S.start(), max = STEP_RANGE_S.end())]
    StepSize(f64),
    #[error("<{parent}> has no {missing}")]
    Missing { parent: String, missing: String },
    #[error("<{parent}> has a second <{child}>")]
    Repeated { parent: String, child: String },
    #[error("{name} is {text:?}, but must be {expected}")]
    Value { name: String, text: String, expected: &'static str },
    #[error("the interval starts at {start}, after its end at {end}")]
    Backwards { start: f64, end: f64 },
    #[error("a second {kind} has the id {id}")]
    DuplicateId { kind: &'static str, id: u64 },
    #[error("there is no lanelet {0}")]
    UnknownLanelet(u64),
    #[error(
        "the left bound has {left} points and the right bound {right}: they need equally many, and two or more"
    )]
    Bounds { left: usize, right: usize },
    #[error("the obstacle is at step {found} where step {expected} must follow")]
    OutOfStep { found: u32, expected: u32 },
    #[error("the goal's time ends at step {end}, before the vehicle starts at step {start}")]
    GoalBeforeStart { start: u32, end: u32 },
    #[error("more than the limit of {limit} {what}")]
    TooMany { what: &'static str, limit: usize },
}

impl Flaw {
    pub(super) fn in_xml(error: roxmltree::Error, text: &str) -> Self {
        use roxmltree::Error::{NoRootNode, NodesLimitReached, UnclosedRootNode, UnexpectedEndOfStream};
        let last_line = text.lines().count().max(1) as u32;
        match error {
            NoRootNode | UnclosedRootNode | UnexpectedEndOfStream => {
                Self { line: last_line, defect: Defect::Cut }
            }
            NodesLimitReached => {
                Self { line: 1, defect: Defect::TooMany { what: "XML nodes", limit: MAX_NODES as usize } }
            }
            _ if error.pos().row >= last_line && !text.trim_end().ends_with('>') && text.starts_with('<') => {
                Self { line: last_line, defect: Defect::Cut }
            }
            _ => Self { line: error.pos().row, defect: Defect::Xml(error) },
        }
    }
}
