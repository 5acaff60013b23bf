//! Activations in the Trace Event Format, which Perfetto opens: a process for each system, a thread
//! for each module.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::{Value, json};
use taktboard::Time;
use taktboard::recording::{Event, Recording};

use super::{ExportError, write_json};
use crate::Span;

/// A system, and one of its modules or else its control unit.
type Track = (usize, Option<usize>);

struct Trace<W> {
    out: W,
    span: Span,
    is_empty: bool,
}

/// Writes each activation as a slice, and inhibitions, faults and gaps as instants.
pub fn perfetto(recording: &mut Recording, span: Span, mut out: impl Write) -> Result<(), ExportError> {
    out.write_all(br#"{"displayTimeUnit":"ns","traceEvents":["#)?;
    let (mut trace, layouts) = (Trace { out, span, is_empty: true }, recording.layouts().to_vec());
    for (system, layout) in layouts.iter().enumerate() {
        trace.name((system, None), "process_name", &format!("system {system}"))?;
        trace.name((system, None), "thread_name", "control unit")?;
        for (index, module) in layout.modules.iter().enumerate() {
            trace.name((system, Some(index)), "thread_name", &module.name)?;
        }
    }
    let (mut running, mut latest) = (BTreeMap::new(), Time::ZERO);
    let slice = |trace: &mut Trace<_>, (system, module): (usize, usize), start, end, verdict: String| {
        trace.slice((system, Some(module)), &layouts[system].modules[module].name, start, end, verdict)
    };
    while let Some((system, event)) = recording.next_event()? {
        let (module, end, verdict) = match event {
            Event::Returned { module, at, discard: None, .. } => (module, at, "committed".to_owned()),
            Event::Returned { module, at, discard: Some(why), .. } => {
                (module, at, format!("discarded: {why}"))
            }
            Event::Abandoned { module, at, .. } => (module, at, "abandoned".to_owned()),
            Event::Started { module, at, .. } => {
                running.insert((system, module), at);
                latest = latest.max(at);
                continue;
            }
            other => {
                if let Event::Gap { .. } = other {
                    running.retain(|&(own, _), _| own != system);
                }
                trace.instant(system, other)?;
                continue;
            }
        };
        if let Some(start) = running.remove(&(system, module)) {
            slice(&mut trace, (system, module), start, end, verdict)?;
        }
    }
    for (track, start) in running {
        slice(&mut trace, track, start, latest, "unfinished".to_owned())?;
    }
    trace.out.write_all(b"\n]}\n")?;
    Ok(trace.out.flush()?)
}

impl<W: Write> Trace<W> {
    fn name(&mut self, track: Track, what: &str, name: &str) -> io::Result<()> {
        self.add(track, json!({"ph": "M", "name": what, "args": {"name": name}}))
    }

    fn slice(&mut self, track: Track, name: &str, start: Time, end: Time, verdict: String) -> io::Result<()> {
        if end < self.span.from || start > self.span.until {
            return Ok(());
        }
        let (ts, dur) = (start.as_nanos() as f64 / 1e3, end.since(start).as_nanos() as f64 / 1e3);
        self.add(track, json!({"ph": "X", "name": name, "ts": ts, "dur": dur, "args": {"verdict": verdict}}))
    }

    fn instant(&mut self, system: usize, event: Event) -> io::Result<()> {
        let (module, at, name) = match event {
            Event::Inhibited { module, at, cause, .. } => (Some(module), at, format!("inhibited: {cause}")),
            Event::Incident { module, at, text, .. } => (module, at, text),
            Event::Gap { from, until, .. } => (None, from, format!("not recorded until {until}")),
            Event::Ended { at, why, .. } => (None, at, format!("ended: {why}")),
            _ => return Ok(()),
        };
        if !self.span.contains(at) {
            return Ok(());
        }
        self.add(
            (system, module),
            json!({"ph": "i", "s": "t", "name": name, "ts": at.as_nanos() as f64 / 1e3}),
        )
    }

    fn add(&mut self, (system, module): Track, mut event: Value) -> io::Result<()> {
        // Perfetto wants thread ids that are unique in the whole trace, and gives zero a meaning.
        let pid = (system + 1) * 100_000;
        event["pid"] = pid.into();
        event["tid"] = module.map_or(pid, |module| pid + module + 1).into();
        self.out.write_all(if std::mem::take(&mut self.is_empty) { b"\n" } else { b",\n" })?;
        write_json(&mut self.out, &event)
    }
}
