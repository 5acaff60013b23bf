//! Makes one state machine of a file and its imports, with the wildcards expanded.

use std::collections::BTreeMap;

use regex_lite::RegexBuilder;

use super::xml::{Draft, Origin};
use super::{MAX_STATES, MAX_TRANSITIONS, Protocol, State, Transition};
use crate::SyntaxError;
use crate::position::excerpt;

const MAX_REGEX_BYTES: usize = 64 << 10;

pub(super) fn merge(draft: &Draft, imported: &[&Draft]) -> Result<Protocol, SyntaxError> {
    let drafts = || imported.iter().rev().chain([&draft]);
    let whole = |cause: String| SyntaxError::at(&draft.text, 0, cause);
    let (mut states, mut indices) = (Vec::new(), BTreeMap::new());
    for name in drafts().flat_map(|draft| &draft.states) {
        indices.entry(name).or_insert_with(|| {
            states.push(State { name: name.clone(), is_start: true, transitions: Vec::new() });
            states.len() - 1
        });
    }
    if states.len() > MAX_STATES {
        return Err(whole(format!("there are more states than the limit of {MAX_STATES}")));
    }
    let mut count = 0;
    for (file, transition) in
        drafts().flat_map(|file| file.transitions.iter().map(move |transition| (file, transition)))
    {
        let here = |cause: String| SyntaxError::at(&file.text, transition.offset, cause);
        let index = |name: &String| {
            indices
                .get(name)
                .copied()
                .ok_or_else(|| here(format!("the state {} is not declared", excerpt(name))))
        };
        let to = index(&transition.to)?;
        let origins: Vec<usize> = match &transition.from {
            Origin::State(name) => vec![index(name)?],
            Origin::Any => (0..states.len()).filter(|&from| from != to).collect(),
            Origin::Matching(pattern) => {
                let regex =
                    RegexBuilder::new(&format!("^(?:{pattern})$")).size_limit(MAX_REGEX_BYTES).build();
                let regex =
                    regex.map_err(|cause| here(format!("{} is a bad pattern: {cause}", excerpt(pattern))))?;
                (0..states.len()).filter(|&from| regex.is_match(&states[from].name)).collect()
            }
        };
        if origins.is_empty() {
            return Err(here("no state matches this `from-state`".into()));
        }
        count += origins.len();
        if count > MAX_TRANSITIONS {
            return Err(whole(format!("there are more transitions than the limit of {MAX_TRANSITIONS}")));
        }
        states[to].is_start = false;
        for from in origins {
            let (speech, by_wildcard) = (&transition.speech, matches!(transition.from, Origin::Any));
            if !states[from].transitions.iter().any(|known| known.to == to && known.speech == *speech) {
                states[from].transitions.push(Transition { to, speech: speech.clone(), by_wildcard });
            }
        }
    }
    if count == 0 {
        return Err(whole("the protocol has no transitions".into()));
    }
    let Draft { identifier, name, description, .. } = draft;
    Ok(Protocol {
        identifier: identifier.clone(),
        name: name.clone(),
        description: description.clone(),
        states,
    })
}
