//! `takt ask --hub`

use std::path::PathBuf;
use std::time::{Duration, Instant};

use taktboard::Time;
use taktboard_society::{
    Ask, Client, Endpoint, Errand, MemberSettings, Network, News, Report, Solution, Term, Transport, Verdict,
    check_name,
};

use crate::console;
use crate::exit::Exit;

const POLL: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
#[command(next_help_heading = "Asking a fleet")]
pub(crate) struct Remote {
    /// Ask the facilitator at this endpoint, such as 127.0.0.1:7447
    #[arg(long, value_name = "ENDPOINT", conflicts_with_all = ["rules", "steps", "memory"])]
    pub hub: Option<Endpoint>,
    /// The facilitator's name
    #[arg(long, value_name = "NAME", default_value = "hub", value_parser = check_name, requires = "hub")]
    hub_name: String,
    /// The folder with ca.pem and the asker's own keys
    #[arg(long, value_name = "DIR", requires = "hub")]
    keys: Option<PathBuf>,
    /// The asker's name
    #[arg(long, default_value = "operator", value_parser = check_name, requires = "hub")]
    name: String,
    /// How long to wait for the hub, for the solutions, and for an agent to take a job
    #[arg(long, value_name = "DURATION", default_value = "5s", value_parser = humantime::parse_duration, requires = "hub")]
    timeout: Duration,
    /// How long to wait for an accepted job to end. 0s returns at once
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = humantime::parse_duration, requires = "hub")]
    follow: Duration,
}

impl Remote {
    pub(crate) fn ask(
        &self,
        hub: &Endpoint,
        goal: Term,
        limit: Option<u32>,
        print: impl Fn(&Solution) -> anyhow::Result<()>,
    ) -> anyhow::Result<Exit> {
        let network = Network::new(&self.name, self.keys.clone())?;
        network.connect(&self.hub_name, hub)?;
        if let Err(cause) = network.wait_for_link(self.timeout) {
            console::log(format_args!(
                "no link to {hub}, so nothing was asked. Is a hub there, and do the keys fit? {cause}"
            ));
            return Ok(Exit::Missed);
        }
        let mut client = Client::new(&self.name, network.session(), MemberSettings::new(&self.hub_name));
        let is_watch = goal.name() == Some("watch");
        let ask = Ask::new(goal).within(self.timeout).follow(self.follow).limit(limit.unwrap_or(u32::MAX));
        client.act(&Errand::Ask(ask));
        let (start, mut printed) = (Instant::now(), 0);
        loop {
            let now = Time::from(start.elapsed());
            client.advance_to(now);
            client.take_messages().iter().for_each(|message| network.send(message, now));
            for news in client.take_news() {
                match news {
                    News::Accepted { agent, solution, .. } => {
                        console::log(format_args!("{} has accepted the job", agent.escape_debug()));
                        print(&solution)?;
                    }
                    News::Fired { solution, .. } => print(&solution)?,
                    News::Report(report) => {
                        let is_shown = printed == 0 && !matches!(report.verdict, Verdict::Unknown(_));
                        report.solutions.iter().filter(|_| is_shown).try_for_each(&print)?;
                        return Ok(self.conclude(&report, client.in_contact()));
                    }
                    _ => continue,
                }
                printed += 1;
                if is_watch && limit.is_some_and(|limit| printed >= limit) {
                    return Ok(Exit::Success);
                }
            }
            network.receive(now, POLL).into_iter().for_each(|message| client.receive(&message));
        }
    }

    fn conclude(&self, report: &Report, in_contact: bool) -> Exit {
        for (agent, reason) in &report.refusals {
            console::log(format_args!("{} declined: {reason}", agent.escape_debug()));
        }
        if !report.silent.is_empty() {
            console::log(format_args!("silent: {}", report.silent.join(", ").escape_debug()));
        }
        if report.verdict != Verdict::Complete {
            console::log(&report.verdict);
        }
        match &report.verdict {
            Verdict::Complete | Verdict::Partial if report.solutions.is_empty() => {
                console::log("no solution");
                report.unknown.iter().for_each(|predicate| {
                    console::log(format_args!("nobody offers {}", predicate.escape_debug()))
                });
                Exit::Missed
            }
            Verdict::NoAnswer if !in_contact => {
                console::log(format_args!(
                    "Is the hub called `{}`, and does it have the certificate of `{}`?",
                    self.hub_name, self.name
                ));
                Exit::Missed
            }
            Verdict::Complete | Verdict::Done(..) => Exit::Success,
            Verdict::UnderWay(_) if self.follow.is_zero() => Exit::Success,
            Verdict::Error(_) => Exit::BadInput,
            _ => Exit::Missed,
        }
    }
}
