//! A batch as one HTML page that needs no other file.

use std::fmt::{self, Display, Formatter};

use base64::prelude::{BASE64_STANDARD, Engine};
use taktboard_inspect::PAGE_STYLE;
use taktboard_scenarios::markup::Text;

use super::baseline::Changes;
use super::job::Finished;
use super::summary::Summary;
use super::verdict::{Outcome, Verdict};

/// Further animations begin closed, since a browser plays all that are open.
const OPEN_FAILURES: usize = 8;

pub(super) struct Page<'a> {
    pub summary: Summary<'a>,
    pub changes: Option<&'a Changes<'a>>,
}

impl Display for Page<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (total, [(_, solved, _), ..]) = (self.summary.verdicts().count(), self.summary.outcomes());
        writeln!(
            out,
            r#"<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Taktboard batch</title><style>{PAGE_STYLE}</style>
<header><h1>{solved} of {total} vehicles reached their goal</h1><p>Taktboard batch report</p></header><main>"#
        )?;
        self.totals(out)?;
        if let Some(changes) = self.changes {
            writeln!(out, "<section><h2>Against the earlier batch</h2><p>{}</p><table>", changes.headline())?;
            for (now, before) in &changes.changed {
                let (name, why) = (Text(&now.scenario), Text(now.explanation()));
                writeln!(out, "<tr><td>{name}<td>{} → {}<td>{why}", badge(*before), badge(now.outcome))?;
            }
            writeln!(out, "</table></section>")?;
        }
        if solved < total {
            writeln!(out, "<section><h2>Failures</h2>")?;
            let failed = self.summary.0.iter().filter_map(|finished| {
                Some((finished, finished.verdicts.iter().find(|verdict| verdict.cause.is_some())?))
            });
            for (index, (finished, verdict)) in failed.enumerate() {
                failure(out, finished, verdict, index < OPEN_FAILURES)?;
            }
            writeln!(out, "</section>")?;
        }
        self.vehicles(out)?;
        self.summary
            .0
            .iter()
            .filter_map(|finished| finished.conversations.as_ref())
            .try_for_each(|html| out.write_str(html))?;
        writeln!(out, "</main></html>")
    }
}

impl Page<'_> {
    fn totals(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, r#"<section><div class="tiles">"#)?;
        for (outcome, count, percent) in self.summary.outcomes() {
            writeln!(out, "<div><b>{count}</b>{} {percent:.1}%</div>", badge(outcome))?;
        }
        writeln!(out, "</div><table>")?;
        for (name, figure) in self.summary.figures() {
            writeln!(out, "<tr><th>{name}<td>{}", Text(figure))?;
        }
        writeln!(out, "</table></section>")
    }

    fn vehicles(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(
            out,
            "<section><details><summary>All vehicles</summary><table><tr><th>scenario<th>outcome<th>time\
             <th>distance<th>harsh steps<th>planning p50<th>p99"
        )?;
        for verdict in self.summary.verdicts() {
            let Verdict { time_s, distance_m, harsh_steps, planning_ms, .. } = verdict;
            writeln!(
                out,
                "<tr><td>{}<td>{}<td>{time_s:.1} s<td>{distance_m:.0} m<td>{harsh_steps}<td>{:.3} ms<td>{:.3} ms",
                Text(&verdict.scenario),
                badge(verdict.outcome),
                planning_ms.p50,
                planning_ms.p99
            )?;
        }
        writeln!(out, "</table></details></section>")
    }
}

fn failure(out: &mut Formatter, finished: &Finished, verdict: &Verdict, open: bool) -> fmt::Result {
    let (name, why, open) =
        (Text(&verdict.scenario), Text(verdict.explanation()), if open { " open" } else { "" });
    writeln!(out, "<details{open}><summary>{} <b>{name}</b> {why}</summary>", badge(verdict.outcome))?;
    if let Some(animation) = &finished.animation {
        // As an image it keeps its styles to itself.
        let data = BASE64_STANDARD.encode(animation);
        writeln!(out, r#"<img alt="The drive" src="data:image/svg+xml;base64,{data}"><pre>"#)?;
        finished.story.lines().skip(1).try_for_each(|line| writeln!(out, "{}", Text(line)))?;
        writeln!(out, "</pre>")?;
    }
    writeln!(out, "</details>")
}

fn badge(outcome: Outcome) -> String {
    let class = match outcome {
        Outcome::Goal => "good",
        Outcome::Timeout => "warn",
        Outcome::Collision | Outcome::OffRoad | Outcome::Error => "bad",
    };
    format!(r#"<span class="badge {class}">{}</span>"#, outcome.name())
}
