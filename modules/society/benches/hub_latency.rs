//! A request through a hub to an agent and back, against two of Zenoh's own round trips.
//!
//! Both cross a loopback TCP link four times. The hub and the agent each run on a board, as in `takt`.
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

fn through_a_hub() -> Fallible<impl FnMut() -> Fallible<()>> {
    let endpoint: Endpoint = free_endpoint()?.parse()?;
    let [hub, rover, operator] = ["hub", "rover", "operator"].map(|name| Network::new(name, None));
    let (hub, rover, operator) = (hub?, rover?, operator?);
    hub.listen(&endpoint)?;
    [&rover, &operator].into_iter().try_for_each(|network| network.connect("hub", &endpoint))?;

    let facilitator = Facilitator::new("hub", 0, FacilitatorSettings::default())?;
    let hub = start("hub", hub, |system, mailbox| {
        let places = facilitator.staff(system, mailbox);
        if std::env::var("NEAR").is_ok() {
            system.configure(places.module).deadline(TICK);
        }
        system.sink("log", places.notes, |_: Option<&Note>| {});
    })?;
    let (mut settings, goal) = (MemberSettings::new("hub"), "battery(rover, B)".parse::<Term>()?);
    (settings.capabilities, settings.rules) = (vec![goal.clone()], "battery(rover, 80).".parse()?);
    let rover = start("rover", rover, |system, mailbox| {
        Member::new(system, mailbox, settings, Facts::default()).staff(system)
    })?;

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
    let (mut alone, mut hub) = (zenoh_alone()?, through_a_hub()?);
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
    for percent in [50, 90, 99] {
        let [alone, hub] = [0, 1].map(|case| times[case][ROUNDS * percent / 100]);
        println!(
            "p{percent}: two round trips {alone:.0?}, a request {hub:.0?}, ratio {:.2}",
            hub.div_duration_f64(alone)
        );
    }
    Ok(())
}
