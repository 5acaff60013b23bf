#![no_main]

use taktboard_society::{Budget, Rules, Term};

// The first line is a goal, and the others are its rules.
libfuzzer_sys::fuzz_target!(|text: &str| {
    let (goal, rules) = text.split_once('\n').unwrap_or((text, ""));
    if let (Ok(goal), Ok(rules)) = (goal.parse::<Term>(), rules.parse::<Rules>()) {
        let solutions = rules.query(&goal).budget(Budget::new(2000, 1 << 20));
        solutions.take(5).flatten().for_each(|solution| drop(solution.to_string()));
    }
});
