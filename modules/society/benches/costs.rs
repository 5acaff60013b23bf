//! How the cost of a message and of a request grows with what is open and who is registered.
#![allow(clippy::disallowed_methods, reason = "it measures")]

use std::time::{Duration, Instant};

use taktboard_society::*;

const ROUNDS: usize = 4000;

fn term(text: &str) -> Term {
    text.parse().expect("it is a term")
}

/// Takes turns among the cases in random order, so that all meet the same noise. Each gives the time of one round.
fn compare(title: &str, mut cases: Vec<(String, impl FnMut(usize) -> Duration)>) {
    let mut times = vec![Vec::new(); cases.len()];
    let (mut order, mut chance) = (Vec::from_iter(0..cases.len()), fastrand::Rng::with_seed(2));
    for round in 0..ROUNDS {
        chance.shuffle(&mut order);
        order.iter().for_each(|&at| times[at].push(cases[at].1(round)));
    }
    times.iter_mut().for_each(|times| times.sort_unstable());
    println!("{title}");
    for ((name, _), own) in cases.iter().zip(&times) {
        let [p50, p99] = [50, 99].map(|percent| own[ROUNDS * percent / 100]);
        println!(
            "  {name:32} p50 {p50:>9.1?}  p99 {p99:>9.1?}  {:.2} x the first",
            p50.div_duration_f64(times[0][ROUNDS / 2])
        );
    }
}

/// One message advances one of `open` subscriptions, chosen at random from the first `busy`. The fewer
/// those are, the more of them stay in the processor's cache.
fn matching(open: usize, busy: usize) -> impl FnMut(usize) -> Duration {
    let (mut manager, mut chance) =
        (Manager::new("me", ConversationSettings::default()), fastrand::Rng::with_seed(1));
    for id in 0..open {
        let opening = Opening::new("fipa-subscribe", Performative::Subscribe, term("news"));
        manager.act(&opening.to(format!("peer{}", id % 100)).named(format!("c{id}")).into());
    }
    move |_| {
        let (id, mut message) =
            (chance.usize(..busy), Message::new(Performative::Inform).to("me").saying(&term("speed(7)")));
        (message.sender, message.conversation_id) =
            (Some(AgentId::new(format!("peer{}", id % 100))), Some(format!("c{id}").into()));
        drop((manager.take_events(), manager.take_messages()));
        let start = Instant::now();
        manager.receive(&message);
        let time = start.elapsed();
        assert_eq!(manager.take_events()[0].kind, EventKind::Advanced);
        time
    }
}

/// The facilitator's own time for one request that `matches` of its `agents` can answer.
fn request(agents: usize, matches: usize) -> impl FnMut(usize) -> Duration {
    let mut settings = FacilitatorSettings::default();
    settings.warm_up = Duration::ZERO;
    let mut hub = Facilitator::new("hub", 0, settings).expect("there are no rules");
    let client = |index: usize| {
        let (mut settings, fact) =
            (MemberSettings::new("hub"), format!("at(yard{}, r{index})", index / matches));
        (settings.capabilities, settings.rules) =
            (vec![term(&fact)], format!("{fact}.").parse().expect("it is a fact"));
        let mut client = Client::new(index.to_string(), 0, settings);
        client.advance_to(Duration::ZERO.into());
        client.take_messages().iter().for_each(|message| hub.receive(message));
        client
    };
    let mut clients: Vec<_> = (0..agents).map(client).collect();
    move |round| {
        clients[0].act(&Errand::Ask(Ask::new(term(&format!("at(yard{}, R)", round % (agents / matches))))));
        let (mut inbox, mut time) = (clients[0].take_messages(), Duration::ZERO);
        while !inbox.is_empty() {
            let start = Instant::now();
            hub.advance_to(Duration::ZERO.into());
            inbox.drain(..).for_each(|message| hub.receive(&message));
            time += start.elapsed();
            for message in hub.take_messages() {
                let client = &mut clients[message.receiver[0].name.parse::<usize>().expect("it is a number")];
                client.receive(&message);
                inbox.extend(client.take_messages());
            }
        }
        hub.take_notes();
        assert!(
            matches!(&clients[0].take_news()[..], [News::Report(report)] if report.solutions.len() == matches)
        );
        time
    }
}

fn main() {
    let case = |(open, busy)| (format!("{open} open, {busy} of them busy"), matching(open, busy));
    compare(
        "One message with an id",
        [(100, 100), (10_000, 100), (1000, 1000), (10_000, 10_000)].map(case).into(),
    );
    let case = |(agents, matches)| (format!("{matches} of {agents} agents match"), request(agents, matches));
    compare("One request", [(10, 1), (1000, 1), (10, 10), (1000, 10), (1000, 100)].map(case).into());
}
