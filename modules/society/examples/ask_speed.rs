//! One agent asks another for its speed over a simulated radio.

use std::time::Duration;

use taktboard::{Context, System};
use taktboard_society::{
    ConversationSettings, Conversations, Mailbox, Opening, Performative, Radio, RadioSettings, Term,
};

const TICK: Duration = Duration::from_millis(10);

fn agent(name: &str, radio: &Radio, behave: impl FnOnce(&mut System, &mut Conversations)) -> System {
    let mut system = System::new(TICK);
    let mut mailbox = Mailbox::new(&mut system, name, 64);
    let mut conversations = Conversations::new(&mut system, &mut mailbox, ConversationSettings::default());
    behave(&mut system, &mut conversations);
    conversations.staff(&mut system);
    mailbox.connect(&mut system, radio.join(name));
    system
}

fn main() -> Result<(), taktboard::BuildError> {
    let (radio, (heard, answers)) = (Radio::new(RadioSettings::default()), std::sync::mpsc::channel());
    let leader = agent("leader", &radio, |system, conversations| {
        conversations.evaluate(system, "answer", conversations.talk().acts, |event| {
            Some(event.heard("fipa-query", "asked")?.reply(Performative::Inform, 7.into()))
        });
    });
    let follower = agent("follower", &radio, |system, conversations| {
        let (talk, speeds) = (conversations.talk(), system.queue("speeds", 8));
        let ask = move |cx: &mut Context| {
            let question = Opening::new("fipa-query", Performative::QueryRef, Term::atom("speed"));
            talk.start(cx, question.to("leader").within(20 * TICK)).map(drop)
        };
        system.module("ask", ask).every(100 * TICK).writes(talk.acts);
        conversations.evaluate(system, "listen", speeds, |event| {
            event.heard("fipa-query", "answered")?.bindings["answer"].number()
        });
        system.sink("tell", speeds, move |speed: Option<&f64>| _ = speed.map(|speed| heard.send(*speed)));
    });

    let mut runs = [leader.start_virtual()?, follower.start_virtual()?];
    for tick in 0..20 {
        runs.iter_mut().for_each(|run| _ = run.run_until(tick * TICK));
    }
    assert_eq!(answers.try_recv(), Ok(7.0));
    Ok(())
}
