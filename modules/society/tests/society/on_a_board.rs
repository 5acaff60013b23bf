use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use taktboard::{Context, Fault, Injection, Queue, Simulation, System, Time, Value};
use taktboard_agent::{Agent, Domain, Method, Request, Step, Wish};
use taktboard_society::*;

use crate::{ms, term};

type Collected<T> = Arc<Mutex<Vec<T>>>;

fn collect<T: Value + Clone>(system: &mut System, name: &str, queue: Queue<T>) -> Collected<T> {
    let items = Collected::default();
    let own = items.clone();
    system.sink(name, queue, move |item: Option<&T>| own.lock().unwrap().extend(item.cloned()));
    items
}

/// Pushes each item at its time, in milliseconds.
fn script<T: Value + Clone>(system: &mut System, queue: Queue<T>, items: Vec<(u64, T)>) {
    let push = move |cx: &mut Context| {
        let now = cx.now();
        items
            .iter()
            .filter(|(at, _)| Time::from(ms(*at)) == now)
            .try_for_each(|(_, item)| Ok(cx.push(queue, item.clone())?))
    };
    system.module("script", push).every(ms(10)).writes(queue).stateless();
}

fn run(systems: Vec<System>, until_ms: u64) -> Vec<Simulation> {
    let mut runs: Vec<_> = systems.into_iter().map(|system| system.start_virtual().unwrap()).collect();
    for now in (0..=until_ms).step_by(10) {
        runs.iter_mut().for_each(|run| assert!(run.run_until(ms(now))));
    }
    runs
}

fn talker(radio: &Radio, name: &str, more: impl FnOnce(&mut System, &mut Conversations)) -> System {
    let mut system = System::new(ms(10));
    let mut mailbox = Mailbox::new(&mut system, name, 64);
    let mut conversations = Conversations::new(&mut system, &mut mailbox, ConversationSettings::default());
    more(&mut system, &mut conversations);
    conversations.staff(&mut system);
    mailbox.connect(&mut system, radio.join(name));
    system
}

fn answerer(radio: &Radio) -> System {
    talker(radio, "you", |system, conversations| {
        let answer =
            |event: &Event| Some(event.heard("fipa-query", "asked")?.reply(Performative::Inform, term("7")));
        conversations.evaluate(system, "answer", conversations.talk().acts, answer);
    })
}

/// Asks every 100 ms.
fn asker(radio: &Radio) -> (System, Collected<Event>) {
    let mut events = None;
    let system = talker(radio, "me", |system, conversations| {
        let talk = conversations.talk();
        let ask = move |cx: &mut Context| {
            talk.start(
                cx,
                Opening::new("fipa-query", Performative::QueryRef, term("speed")).to("you").within(ms(2000)),
            )
            .map(drop)
        };
        system.module("ask", ask).every(ms(100)).writes(talk.acts).stateless();
        let queue = conversations.listen(system, "events");
        events = Some(collect(system, "collect", queue));
    });
    (system, events.unwrap())
}

fn count(events: &Collected<Event>, kind: EventKind) -> usize {
    events.lock().unwrap().iter().filter(|event| event.kind == kind).count()
}

#[test]
fn a_seeded_radio_gives_the_same_run_and_each_question_one_end() {
    let events = |seed| {
        let mut settings = RadioSettings::default();
        (settings.seed, settings.loss, settings.duplication, settings.jitter) = (seed, 0.3, 0.3, ms(200));
        let radio = Radio::new(settings);
        let (me, events) = asker(&radio);
        run(vec![me, answerer(&radio)], 21_990);
        let (ended, timed_out) = (count(&events, EventKind::Ended), count(&events, EventKind::TimedOut));
        assert!(
            (80..130).contains(&ended) && (200..=220).contains(&(ended + timed_out)),
            "{ended} {timed_out}"
        );
        assert!(
            count(&events, EventKind::Unmatched(Mismatch::Late)) > 10
                && count(&events, EventKind::Failed) == 0
        );
        events.lock().unwrap().clone()
    };
    assert!(events(1) == events(1) && events(1) != events(2));
}

#[test]
fn agents_with_one_seed_can_ask_each_other_at_the_same_moment() {
    let (radio, mut heard) = (Radio::new(RadioSettings::default()), Vec::new());
    let systems = [("me", "you"), ("you", "me")].map(|(name, other)| {
        talker(&radio, name, |system, conversations| {
            let (talk, question) =
                (conversations.talk(), Opening::new("fipa-query", Performative::QueryRef, term("x")));
            let ask = move |cx: &mut Context| talk.start(cx, question.clone().to(other)).map(drop);
            system.module("ask", ask).every(ms(1000)).writes(talk.acts);
            let events = conversations.listen(system, "events");
            heard.push(collect(system, "collect", events));
        })
    });
    run(systems.into(), 100);
    for events in &heard {
        assert_eq!([EventKind::Started, EventKind::Failed].map(|kind| count(events, kind)), [2, 0]);
    }
}

#[test]
fn stations_out_of_range_hear_nothing() {
    let radio = Radio::new(RadioSettings::default());
    radio.place("me", [0.0, 0.0]);
    radio.place("you", [300.0, 1.0]);
    let (me, events) = asker(&radio);
    run(vec![me, answerer(&radio)], 2050);
    assert_eq!([EventKind::Ended, EventKind::TimedOut].map(|kind| count(&events, kind)), [0, 1]);
}

#[test]
fn a_discarded_activation_neither_loses_nor_repeats_an_event() {
    let radio = Radio::new(RadioSettings::default());
    let ((mut me, events), mut you) = (asker(&radio), answerer(&radio));
    me.inject(Injection::new("conversation-manager", Fault::Late(ms(600)), ms(300)));
    you.inject(Injection::new("conversation-manager", Fault::Late(ms(600)), ms(1000)));
    run(vec![me, you], 2990).into_iter().for_each(|run| assert_eq!(run.finish().faults.len(), 1));
    assert_eq!([EventKind::Started, EventKind::Ended].map(|kind| count(&events, kind)), [30, 30]);
    assert_eq!(events.lock().unwrap().len(), 4 * 30);
}

#[test]
fn a_flood_is_dropped_while_others_are_answered() {
    let radio = Radio::new(RadioSettings::default());
    let (mut loud, link) = (System::new(ms(10)), radio.join("loud"));
    let flood = move |feed: &mut taktboard::Feed| {
        let mut message = Message::new(Performative::Request).to("you").saying(&term("x"));
        for _ in 0..300 {
            message.conversation_id = Some(feed.random().to_string().into());
            link.send(&message, feed.now());
        }
        Ok(())
    };
    loud.source("flood", flood).every(ms(10));
    let (me, events) = asker(&radio);
    run(vec![loud, me, answerer(&radio)], 990);
    assert_eq!(count(&events, EventKind::Ended), 10);
}

/// An agent that waits for ever on whatever it is asked for.
#[derive(Clone, Debug, PartialEq, JsonSchema)]
struct Patient;

impl Domain for Patient {
    type Aim = Term;
    type Action = ();
    type Condition = ();
    type Situation = f64;

    fn holds(&self, (): &(), _: &f64) -> bool {
        false
    }

    fn methods(&self, _: &Term, _: &f64) -> Vec<Method<Self>> {
        vec![Method::new("wait", [Step::Await(())])]
    }

    fn performer(&self, (): &()) -> &'static str {
        "none"
    }
}

#[test]
fn the_evaluator_gets_goals_from_events_and_from_rules() {
    let radio = Radio::new(RadioSettings::default());
    let me = talker(&radio, "me", |system, conversations| {
        let request = Opening::new("fipa-request", Performative::Request, term("dock")).to("you");
        script(system, conversations.talk().acts, vec![(0, request.into())]);
    });
    let mut places = None;
    let you = talker(&radio, "you", |system, conversations| {
        let battery = system.entry::<f64>("battery");
        let drain = move |cx: &mut Context| {
            cx.write(battery, 30.0 - 10.0 * cx.now().as_secs_f64());
            Ok(())
        };
        system.module("drain", drain).every(ms(10)).writes(battery);
        system.seal(battery);
        let agent = Agent::<Patient>::new(system, battery);
        agent.staff(system, Patient, &[]);
        let wish = |aim: &Term| Request::Create(Wish::new(aim.clone()));
        let requested =
            move |event: &Event| Some(wish(&event.heard("fipa-request", "requested")?.bindings["action"]));
        conversations.evaluate(system, "obey", agent.requests, requested);
        let rules = "trigger(charge, 0.5) :- battery(B), B < 20. trigger(arm).".parse().unwrap();
        let meaning = move |aim: &Term| (*aim == term("charge")).then(|| wish(aim));
        Policy::new(rules, Facts::default().entry("battery", battery)).staff(system, agent.requests, meaning);
        places = Some(agent.goals);
    });
    let mut you = run(vec![me, you], 1590).remove(1);
    let aims = |you: &Simulation| {
        you.get(places.unwrap())
            .unwrap()
            .live()
            .iter()
            .map(|goal| goal.wish.aim.to_string())
            .collect::<Vec<_>>()
    };
    assert_eq!(aims(&you), ["dock"]);
    you.run_until(ms(1600));
    assert_eq!(aims(&you), ["dock", "charge"]);
}

fn hub(transport: impl Transport, name: &str, parent: Option<&str>, children: &[&str]) -> System {
    let (mut system, mut settings) = (System::new(ms(10)), FacilitatorSettings::default());
    (settings.parent, settings.children) =
        (parent.map(String::from), children.iter().map(|child| (*child).into()).collect());
    settings.warm_up = ms(0);
    let mut mailbox = Mailbox::new(&mut system, name, 64);
    let notes = Facilitator::new(name, 1, settings).unwrap().staff(&mut system, &mut mailbox);
    collect(&mut system, "log", notes);
    mailbox.connect(&mut system, transport);
    system
}

fn member(radio: &Radio, name: &str, errands: Vec<(u64, Errand)>) -> (System, Collected<News>) {
    let (mut system, mut settings) = (System::new(ms(10)), MemberSettings::new("east"));
    let charge = system.entry("charge");
    system.initial(charge, 80);
    settings.rules = "battery(Me, B) :- me(Me), charge(B).".parse().unwrap();
    settings.capabilities = vec![term(&format!("battery({name}, _)"))];
    let mut mailbox = Mailbox::new(&mut system, name, 64);
    let mut member =
        Member::new(&mut system, &mut mailbox, settings, Facts::default().entry("charge", charge));
    script(&mut system, member.fleet().errands, errands);
    let news = member.news(&mut system);
    let news = collect(&mut system, "collect", news);
    member.staff(&mut system);
    mailbox.connect(&mut system, radio.join(name));
    (system, news)
}

/// After its move the rover cannot hear `east`, and after its return it cannot hear `west`.
#[test]
fn messages_follow_an_agent_to_another_facilitator_and_back() {
    struct OneHub(RadioLink);
    impl Transport for OneHub {
        fn send(&self, message: &Message, now: Time) {
            let reaches_rover =
                (message.sender_name() == "west") == (ms(1100).into()..ms(5000).into()).contains(&now);
            if reaches_rover || message.receiver[0].name != "rover" {
                self.0.send(message, now);
            }
        }

        fn receive(&self, now: Time, patience: std::time::Duration) -> Option<Message> {
            self.0.receive(now, patience)
        }
    }
    let radio = Radio::new(RadioSettings::default());
    let leaf = |name| hub(OneHub(radio.join(name)), name, Some("top"), &[]);
    let ask = |goal| Errand::Ask(Ask::new(term(goal)));
    let (rover, told) = member(
        &radio,
        "rover",
        vec![(1000, Errand::MoveTo("west".into())), (5000, Errand::MoveTo("east".into()))],
    );
    let errands = vec![
        (1500, ask("rover:post(hello)")),
        (2000, ask("rover:battery(_, B)")),
        (6000, ask("rover:battery(_, B)")),
    ];
    let (operator, news) = member(&radio, "operator", errands);
    run(
        vec![
            hub(radio.join("top"), "top", None, &["east", "west"]),
            leaf("east"),
            leaf("west"),
            rover,
            operator,
        ],
        7000,
    );
    let is_greeting = |from: &str, what: &Term| from == "operator" && *what == term("post(hello)");
    assert!(matches!(&told.lock().unwrap()[..], [News::Told { from, what, .. }] if is_greeting(from, what)));
    let shown = |news: &News| match news {
        News::Report(report) => format!(
            "{} {}",
            report.verdict,
            report.solutions.iter().map(Solution::to_string).collect::<String>()
        ),
        other => panic!("{other:?}"),
    };
    assert_eq!(
        news.lock().unwrap().iter().map(shown).collect::<Vec<_>>(),
        ["complete true", "complete B = 80", "complete B = 80"]
    );
}
