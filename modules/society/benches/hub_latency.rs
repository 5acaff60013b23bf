//! A request through a hub to an agent and back, against two of Zenoh's own round trips.
//!
//! Both cross a loopback TCP link four times. The hub runs on a board, as in `takt hub`.
#![allow(clippy::disallowed_methods, reason = "it measures")]

use std::net::TcpListener;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use taktboard::{Running, System, Time};
use taktboard_society::*;
use zenoh::{Session, Wait};

type Fallible<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

const ROUNDS: usize = 2000;
const TICK: Duration = Duration::from_millis(10);
const PAUSE: Duration = Duration::from_millis(1);
const PATIENCE: Duration = Duration::from_secs(5);
/// About as long as the fleet's messages.
const PING: [u8; 250] = [0; 250];

fn free_endpoint() -> Fallible<String> {
    Ok(format!("tcp/{}", TcpListener::bind("127.0.0.1:0")?.local_addr()?))
}

fn session(mode: &str, side: &str, endpoint: &str) -> Fallible<Session> {
    let mut config = serde_json::json!({
        "mode": mode, "listen": {"endpoints": []},
        "scouting": {"multicast": {"enabled": false}, "gossip": {"enabled": false}},
    });
    config[side] = serde_json::json!({"endpoints": [endpoint]});
    zenoh::open(zenoh::Config::from_json5(&config.to_string())?).wait()
}

/// The far side answers straight from Zenoh's callback.
fn zenoh_alone() -> Fallible<impl FnMut() -> Fallible<()>> {
    let endpoint = free_endpoint()?;
    let (far, near) = (session("router", "listen", &endpoint)?, session("client", "connect", &endpoint)?);
    let (ping, pong) = (
        near.declare_publisher("ping").express(true).wait()?,
        far.declare_publisher("pong").express(true).wait()?,
    );
    far.declare_subscriber("ping").callback(move |_| _ = pong.put(PING).wait()).background().wait()?;
    let (answered, answers) = mpsc::channel();
    near.declare_subscriber("pong").callback(move |_| _ = answered.send(())).background().wait()?;
    Ok(move || {
        let _open = (&far, &near);
        (0..2).try_for_each(|_| Ok(ping.put(PING).wait().map(|()| answers.recv_timeout(PATIENCE))??))
    })
}

fn start(name: &str, network: Network, staff: impl FnOnce(&mut System, &mut Mailbox)) -> Fallible<Running> {
    let mut system = System::new(TICK);
    let mut mailbox = Mailbox::new(&mut system, name, 256);
    staff(&mut system, &mut mailbox);
    mailbox.connect(&mut system, network);
    system.stop_after(Duration::from_secs(100));
    Ok(system.start()?)
}

/// An agent that is one plain thread.
fn serve(mut client: Client, network: &Network) {
    let start = Instant::now();
    loop {
        client.advance_to(start.elapsed().into());
        client.take_messages().iter().for_each(|message| network.send(message, Time::ZERO));
        network.receive(Time::ZERO, 10 * TICK).into_iter().for_each(|message| client.receive(&message));
    }
}

fn through_a_hub(agent_has_board: bool) -> Fallible<impl FnMut() -> Fallible<()>> {
    let endpoint: Endpoint = free_endpoint()?.parse()?;
    let [hub, rover, operator] = ["hub", "rover", "operator"].map(|name| Network::new(name, None));
    let (hub, rover, operator) = (hub?, rover?, operator?);
    hub.listen(&endpoint)?;
    [&rover, &operator].into_iter().try_for_each(|network| network.connect("hub", &endpoint))?;

    let facilitator = Facilitator::new("hub", 0, FacilitatorSettings::default())?;
    let hub = start("hub", hub, |system, mailbox| {
        let notes = facilitator.staff(system, mailbox);
        system.sink("log", notes, |_: Option<&Note>| {});
    })?;
    let (mut settings, goal) = (MemberSettings::new("hub"), "battery(rover, B)".parse::<Term>()?);
    (settings.capabilities, settings.rules) = (vec![goal.clone()], "battery(rover, 80).".parse()?);
    let rover = match agent_has_board {
        true => Some(start("rover", rover, |system, mailbox| {
            Member::new(system, mailbox, settings, Facts::default()).staff(system)
        })?),
        false => {
            std::thread::spawn(move || serve(Client::new("rover", 0, settings), &rover));
            None
        }
    };

    let mut client = Client::new("operator", 0, MemberSettings::new("hub"));
    Ok(move || {
        let _running = (&hub, &rover);
        client.act(&Errand::Ask(Ask::new(goal.clone())));
        client.take_messages().iter().for_each(|message| operator.send(message, Time::ZERO));
        client.receive(&operator.receive(Time::ZERO, PATIENCE).ok_or("no answer")?);
        match &client.take_news()[..] {
            [News::Report(report)] if report.solutions.len() == 1 => Ok(()),
            other => Err(format!("{other:?}").into()),
        }
    })
}

fn main() -> Fallible<()> {
    for (agent_has_board, agent) in [(false, "a plain thread"), (true, "a board")] {
        let (mut alone, mut hub) = (zenoh_alone()?, through_a_hub(agent_has_board)?);
        std::thread::sleep(Duration::from_secs(2));
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..ROUNDS {
            for (case, times) in
                [&mut alone as &mut dyn FnMut() -> Fallible<()>, &mut hub].into_iter().zip(&mut times)
            {
                std::thread::sleep(PAUSE);
                let start = Instant::now();
                case()?;
                times.push(start.elapsed());
            }
        }
        times.iter_mut().for_each(|times| times.sort_unstable());
        println!("The agent is {agent}");
        for percent in [50, 90, 99] {
            let [alone_us, hub_us] =
                [0, 1].map(|case| times[case][ROUNDS * percent / 100].as_secs_f64() * 1e6);
            println!(
                "  p{percent}: two round trips {alone_us:.0} µs, a request {hub_us:.0} µs, ratio {:.2}",
                hub_us / alone_us
            );
        }
    }
    Ok(())
}
