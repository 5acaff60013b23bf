//! The graph of triggers: which jobs lie on a cycle, and how deep in a chain each one is.

use super::Wiring;

pub(super) fn mark_cycles_and_depths(wiring: &mut Wiring) {
    let successors: Vec<Vec<usize>> = (0..wiring.jobs.len()).map(|job| successors(wiring, job)).collect();
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (job, next) in successors.iter().enumerate() {
        next.iter().for_each(|&next| predecessors[next].push(job));
    }
    let (depths, heights) = (peel(&successors), peel(&predecessors));
    let below_all = wiring.jobs.len();
    for ((job, depth), height) in wiring.jobs.iter_mut().zip(depths).zip(heights) {
        job.cyclic = depth.is_none() && height.is_none();
        job.depth = depth.unwrap_or(height.map_or(below_all, |height| 2 * below_all - height));
    }
}

/// The jobs that an activation of `job` can trigger.
fn successors(wiring: &Wiring, job: usize) -> Vec<usize> {
    let spec = &wiring.jobs[job];
    let statuses = spec.members.iter().filter_map(|&module| wiring.module(module).status);
    let reactions = spec.writes.iter().chain(&spec.takes).flat_map(|&entry| &wiring.entries[entry].reactions);
    let redirected = reactions.filter_map(|reaction| wiring.reactions[reaction.index()].target);
    let mut next = [spec.followers.as_slice(), &spec.controls].concat();
    for entry in spec.writes.iter().copied().chain(statuses).chain(redirected) {
        next.extend(&wiring.entries[entry].wakes);
        // A guard that holds again sends its module back to the items that waited.
        next.extend(wiring.entries[entry].guards.iter().filter(|&&job| !wiring.jobs[job].takes.is_empty()));
    }
    next
}

/// Kahn's algorithm: each node's longest distance from a root, or `None` if a cycle leads to it.
fn peel(edges: &[Vec<usize>]) -> Vec<Option<usize>> {
    let mut incoming = vec![0_usize; edges.len()];
    edges.iter().flatten().for_each(|&node| incoming[node] += 1);
    let mut free: Vec<usize> = (0..edges.len()).filter(|&node| incoming[node] == 0).collect();
    let mut distances = vec![0; edges.len()];
    while let Some(node) = free.pop() {
        for &next in &edges[node] {
            distances[next] = distances[next].max(distances[node] + 1);
            incoming[next] -= 1;
            if incoming[next] == 0 {
                free.push(next);
            }
        }
    }
    distances.into_iter().zip(incoming).map(|(distance, left)| (left == 0).then_some(distance)).collect()
}
