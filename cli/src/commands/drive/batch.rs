//! Drives many scenarios at once, and hands them over in the order in which they were given.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::inputs::Input;
use super::job::{Finished, Job};
use super::progress::Progress;
use crate::console;

/// As much as a main thread has, since users' planners run on these threads.
const STACK_BYTES: usize = 8 << 20;
/// In a log file, a line of progress this often is enough.
const LOG_INTERVAL: Duration = Duration::from_secs(2);

pub(super) fn run(
    inputs: &[Input],
    job: &Job,
    workers: usize,
    mut progress: Option<&mut Progress>,
    mut hand_over: impl FnMut(&Finished) -> anyhow::Result<()>,
) -> anyhow::Result<Vec<Finished>> {
    let earlier = |input: &Input| progress.as_mut()?.take(&input.fingerprint());
    let mut results: Vec<Option<Finished>> = inputs.iter().map(earlier).collect();
    let open: Vec<usize> = (0..inputs.len()).filter(|&index| results[index].is_none()).collect();
    let mut meter = Meter::new(inputs.len(), inputs.len() - open.len());
    let (workers, open) = (workers.min(open.len()), &Mutex::new(open.into_iter()));

    thread::scope(|scope| {
        let (sender, finished) = mpsc::channel();
        for sender in vec![sender; workers] {
            let work = move || {
                let mut taken = std::iter::from_fn(|| open.lock().ok()?.next());
                // An error ends this worker, and the others once nobody listens any more.
                taken.try_for_each(|index| {
                    let result = job.run(&inputs[index]);
                    let goes_on = result.is_ok();
                    sender.send((index, result)).ok().filter(|()| goes_on)
                })
            };
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
        }
        let mut handed_over = 0;
        loop {
            while let Some(Some(next)) = results.get(handed_over) {
                hand_over(next)?;
                handed_over += 1;
            }
            let Ok((index, result)) = finished.recv() else { return anyhow::Ok(()) };
            let result = results[index].insert(result?);
            if let Some(progress) = &mut progress {
                progress.add(inputs[index].fingerprint(), result)?;
            }
            meter.count(result);
        }
    })?;
    Ok(results.into_iter().flatten().collect())
}

struct Meter {
    total: usize,
    done: usize,
    failed: usize,
    shown: Instant,
}

impl Meter {
    fn new(total: usize, done: usize) -> Self {
        if done > 0 {
            console::log(format_args!("resuming: {done} of {total} scenarios were driven before"));
        }
        Self { total, done, failed: 0, shown: Instant::now() }
    }

    fn count(&mut self, finished: &Finished) {
        self.done += 1;
        self.failed += usize::from(finished.verdicts.iter().any(|verdict| verdict.cause.is_some()));
        if self.total == 1 {
            return;
        }
        let line = format!("driven {} of {}, {} failed", self.done, self.total, self.failed);
        let is_last = self.done == self.total;
        if io::stderr().is_terminal() && !is_last {
            // The cursor goes back, so that any other line covers this one.
            console::log_text(line + "\r");
        } else if is_last || self.shown.elapsed() > LOG_INTERVAL {
            self.shown = Instant::now();
            console::log(line);
        }
    }
}
