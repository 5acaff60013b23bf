use std::collections::BTreeMap;

use proptest::prelude::*;
use taktboard_society::Performative::*;
use taktboard_society::*;

use crate::{ms, protocol, seeded, term};

fn knowing(protocols: &[String]) -> ConversationSettings {
    let mut settings = ConversationSettings::default();
    settings.library = protocols.to_vec().try_into().unwrap();
    settings
}

fn from(sender: &str, performative: Performative, content: &str, id: Option<&str>) -> Message {
    let mut message = Message::new(performative).to("me").saying(&term(content));
    (message.sender, message.conversation_id) = (Some(AgentId::new(sender)), id.map(Into::into));
    message
}

fn kinds(manager: &mut Manager) -> Vec<EventKind> {
    manager.take_events().into_iter().map(|event| event.kind).collect()
}

fn hear(manager: &mut Manager, message: Message) -> Vec<EventKind> {
    manager.take_events();
    manager.receive(&message);
    kinds(manager)
}

fn deliver(from: &mut Manager, to: &mut Manager) {
    from.take_messages().iter().for_each(|message| to.receive(message));
}

fn last(manager: &mut Manager) -> Conversation {
    manager.take_events().into_iter().rev().find_map(|event| event.conversation).unwrap()
}

/// `me` has asked `you` to go, in the conversation `c`.
fn requested() -> (Manager, Manager) {
    let [mut me, mut you] = ["me", "you"].map(|name| Manager::new(name, ConversationSettings::default()));
    me.act(&Opening::new("fipa-request", Request, term("go")).to("you").named("c").within(ms(500)).into());
    deliver(&mut me, &mut you);
    (me, you)
}

const ENDS: [EventKind; 2] = [EventKind::Advanced, EventKind::Ended];

/// Figure 2 of Lillis and Collier's evaluation of ACRE.
#[test]
fn the_papers_bank_account_is_opened() {
    let open = [
        "start requested request ?player ?banker openAccount",
        "requested done inform ?banker ?player openedAccount(?id,?amt)",
    ];
    let mut me = Manager::new("me", knowing(&[protocol("open", "", &open)]));
    me.act(&Opening::new("open", Request, term("openAccount")).to("banker").into());
    assert_eq!(kinds(&mut me), [EventKind::Started, EventKind::Advanced]);
    me.receive(&from("banker", Inform, "openedAccount(acc1, 10000)", None));
    let events = me.take_events();
    let done = events[0].heard("open", "done").unwrap();
    assert_eq!(
        (done.length, &done.bindings["amt"], &done.bindings["banker"]),
        (2, &term("10000"), &term("banker"))
    );
}

/// The paper's purchase, with the faults of sender and progress that it found in hand-written agents.
#[test]
fn the_papers_purchase_cannot_be_faked() {
    let buy = [
        "start requested request ?player ?broker buy(?stock,?qty)",
        "requested proposed propose ?broker ?player cost(?stock,?qty,?cost)",
        "proposed accepted accept-proposal ?player ?broker buy(?stock,?qty)",
        "accepted done inform ?broker ?player bought(?stock,?qty)",
    ];
    let mut me = Manager::new("me", knowing(&[protocol("buy", "", &buy)]));
    me.act(&Opening::new("buy", Request, term("buy(acme, 5)")).to("broker").named("c").into());
    let unmatched = [EventKind::Unmatched(Mismatch::NoTransition)];
    assert_eq!(hear(&mut me, from("broker", Inform, "bought(acme, 5)", None)), unmatched);
    assert_eq!(hear(&mut me, from("guru", Propose, "cost(acme, 5, 1)", None)), unmatched);
    assert_eq!(hear(&mut me, from("broker", Propose, "cost(acme, 5, 70)", None)), [EventKind::Advanced]);
    me.act(&Act::advance("c", AcceptProposal, term("buy(acme, 5)")));
    assert_eq!(hear(&mut me, from("broker", Inform, "bought(acme, 5)", Some("c"))), ENDS);
}

#[test]
fn variables_bind_once_anew_or_never() {
    let rules =
        ["s a request ?p ?q go(?x,?x,?)", "a a inform ?p ?q raise(??x)", "a e confirm ?p ?q done(?x)"];
    let mut me = Manager::new("me", knowing(&[protocol("p", "", &rules)]));
    assert_eq!(
        hear(&mut me, from("you", Request, "go(1, 2, z)", Some("c"))),
        [EventKind::Unmatched(Mismatch::NoTransition)]
    );
    for (id, content, wanted) in [("c", "done(1)", &[EventKind::Failed][..]), ("d", "done(2)", &ENDS)] {
        hear(&mut me, from("you", Request, "go(1, 1, z)", Some(id)));
        assert_eq!(hear(&mut me, from("you", Inform, "raise(2)", Some(id))), [EventKind::Advanced]);
        assert_eq!(hear(&mut me, from("you", Confirm, content, Some(id))), wanted);
    }
    assert_eq!(me.take_messages()[0].performative, NotUnderstood);
}

#[test]
fn a_rebinding_sender_may_be_another_agent() {
    let rules = [
        "s a cfp ?me ??bidder lot",
        "a a propose ??bidder ?me bid(??price)",
        "a e accept-proposal ?me ?bidder ?",
    ];
    let mut me = Manager::new("me", knowing(&[protocol("p", "", &rules)]));
    me.act(&Opening::new("p", Cfp, term("lot")).to("you").named("c").into());
    me.receive(&from("other", Propose, "bid(3)", Some("c")));
    assert_eq!(last(&mut me).bindings["bidder"], term("other"));
    me.act(&Act::advance("c", AcceptProposal, term("yes")));
    assert_eq!(me.take_messages().pop().unwrap().receiver[0].name, "other");
}

#[test]
fn without_an_id_two_candidates_move_nothing() {
    let (mut me, _) = requested();
    me.act(&Opening::new("fipa-query", QueryRef, term("speed")).to("you").named("d").into());
    let mut answer = from("you", Inform, "7", None);
    assert_eq!(hear(&mut me, answer.clone()), [EventKind::Ambiguous(vec!["c".into(), "d".into()])]);
    answer.protocol = Some("FIPA-Query".into());
    assert_eq!(hear(&mut me, answer), ENDS);
    assert_eq!(me.open(), 1);
}

#[test]
fn a_deadline_is_replaced_or_cleared_by_each_message() {
    let (mut me, mut you) = requested();
    me.advance_to(ms(499).into());
    assert_eq!(me.open(), 1);
    you.act(&Act::advance("c", Agree, term("ok")));
    me.advance_to(ms(500).into());
    assert_eq!(last(&mut me).status, Status::TimedOut);
    assert_eq!(hear(&mut me, you.take_messages().remove(0)), [EventKind::Unmatched(Mismatch::Late)]);
    you.advance_to(ms(1_000_000).into());
    assert_eq!(you.open(), 1);
}

#[test]
fn a_forbidden_act_is_not_sent() {
    let (mut me, _) = requested();
    me.act(&Act::advance("c", Inform, term("done")));
    assert_eq!(kinds(&mut me).pop(), Some(EventKind::Unmatched(Mismatch::NoTransition)));
    assert_eq!((me.take_messages().len(), me.open()), (0, 1));
}

#[test]
fn a_reply_may_cross_a_cancel() {
    let (mut me, mut you) = requested();
    me.act(&Act::cancel("c"));
    you.act(&Act::advance("c", Agree, term("ok")));
    deliver(&mut you, &mut me);
    let crossed = last(&mut me);
    assert_eq!((crossed.state.as_str(), crossed.status), ("agreed", Status::Cancelling));
    deliver(&mut me, &mut you);
    deliver(&mut you, &mut me);
    assert_eq!([last(&mut me).status, last(&mut you).status], [Status::Cancelled; 2]);
}

#[test]
fn a_cancel_can_be_refused_and_needs_no_answer() {
    let (mut me, _) = requested();
    let mut settings = ConversationSettings::default();
    settings.asks_before_cancel = true;
    let mut you = Manager::new("you", settings);
    me.act(&Opening::new("fipa-subscribe", Subscribe, term("news")).to("you").named("d").into());
    me.act(&Act::cancel("d"));
    deliver(&mut me, &mut you);
    let asked = last(&mut you);
    you.act(&asked.refuse_cancel());
    deliver(&mut you, &mut me);
    assert_eq!(last(&mut me).status, Status::Active);
    me.act(&Act::cancel("d"));
    me.advance_to(ms(2000).into());
    assert_eq!(last(&mut me).status, Status::Cancelled);
}

#[test]
fn a_flood_leaves_room_for_others_and_for_our_own() {
    let mut settings = ConversationSettings::default();
    (settings.max_open, settings.max_open_per_peer) = (10, 4);
    let mut me = Manager::new("me", settings);
    let flood = |me: &mut Manager, name| {
        (0..100).for_each(|n| me.receive(&from(name, Request, "x", Some(&format!("f{n}")))))
    };
    flood(&mut me, "loud");
    assert_eq!((me.open(), kinds(&mut me).pop()), (4, Some(EventKind::Unmatched(Mismatch::TooMany))));
    ["a", "b", "c"].into_iter().for_each(|name| flood(&mut me, name));
    me.act(&Opening::new("fipa-request", Request, term("go")).to("you").into());
    assert_eq!(me.open(), 11);
    me.advance_to(ms(60_000).into());
    assert_eq!(me.open(), 1);
}

#[test]
fn monitors_watch_a_group() {
    let mut me = Manager::new("me", ConversationSettings::default());
    let monitors = [
        Monitor::NoneIn("called".into()),
        Monitor::AllReached("proposed".into()),
        Monitor::AllIn("accepted".into()),
    ];
    let call = Opening::new("fipa-contract-net", Cfp, term("job"))
        .to_all(["a", "b", "silent"])
        .named("c")
        .within(ms(100));
    me.act(&monitors.iter().cloned().fold(call, Opening::monitor).into());
    let fired = |me: &mut Manager| -> Vec<_> {
        kinds(me)
            .into_iter()
            .filter_map(|kind| if let EventKind::Group { monitor, .. } = kind { Some(monitor) } else { None })
            .collect()
    };
    ["a", "b"].into_iter().for_each(|name| me.receive(&from(name, Propose, "3", Some("c"))));
    me.act(&Act::advance("c", AcceptProposal, term("job")).with("a"));
    assert_eq!(fired(&mut me), []);
    me.advance_to(ms(100).into());
    assert_eq!(fired(&mut me), monitors[..2]);
    me.act(&Act::advance("c", AcceptProposal, term("job")).with("b"));
    assert_eq!(fired(&mut me), monitors[2..]);
}

#[test]
fn two_agents_agree_on_a_protocol_learned_while_running() {
    let (mut me, mut you) = requested();
    let mut choose = |you: &mut Manager| {
        me.act(&Opening::choice_of(["dock", "fipa-request"]).to("you").into());
        deliver(&mut me, you);
        deliver(you, &mut me);
        last(&mut me).bindings["protocol"].clone()
    };
    assert_eq!(choose(&mut you), term("'fipa-request'"));
    you.act(&Act::learn("<protocol>"));
    assert!(matches!(kinds(&mut you).pop(), Some(EventKind::NotLearned(_))));
    you.act(&Act::learn(protocol("dock", "", &["s e request ?a ?b dock"])));
    assert_eq!(choose(&mut you), term("dock"));
}

#[test]
fn a_transcript_marks_the_unmatched_and_keeps_text_as_text() {
    let (mut me, _) = requested();
    me.receive(&from("<b>", Inform, "'</svg><script>'", Some("c")));
    let mut transcript = Transcript::default();
    me.take_events().iter().for_each(|event| transcript.add("me", event));
    let html = transcript.to_html();
    let page = roxmltree::Document::parse(&html).map_err(|error| format!("{error}: {html}")).unwrap();
    assert!(!page.descendants().any(|node| node.has_tag_name("script")));
    assert!(html.contains("unmatched: from a stranger") && html.contains("?action = go"), "{html}");
}

/// Each message is delivered twice, in an order that `seed` shuffles.
fn auction(limits: &[i64], reserve: i64, seed: u64) -> Sale {
    let names: Vec<_> = (0..limits.len()).map(|index| index.to_string()).collect();
    let new = |name: &str| (name.to_owned(), Manager::new(name, ConversationSettings::default()));
    let mut agents: BTreeMap<_, _> = names.iter().map(|name| new(name)).chain([new("seller")]).collect();
    let mut auction = Auction::new("c", term("bay"), 10, 5).reserve(reserve);
    auction.open(&names).iter().for_each(|act| agents.get_mut("seller").unwrap().act(act));
    let (mut air, mut chance) = (Vec::new(), fastrand::Rng::with_seed(seed));
    loop {
        for (name, agent) in &mut agents {
            for event in agent.take_events() {
                assert_ne!(event.kind, EventKind::Failed, "{event:?}");
                let acts = match (name.parse::<usize>(), event.heard("english-auction", "called")) {
                    (Ok(index), Some(call))
                        if call.bindings["price"].number().unwrap() <= limits[index] as f64 =>
                    {
                        vec![call.reply(
                            Propose,
                            Term::compound("price", [term("bay"), call.bindings["price"].clone()]),
                        )]
                    }
                    (_, Some(call)) => vec![call.reply(Refuse, term("too_dear"))],
                    _ if name == "seller" => auction.hear(&event),
                    _ => Vec::new(),
                };
                acts.iter().for_each(|act| agent.act(act));
            }
            air.extend(agent.take_messages().into_iter().flat_map(|message| [message.clone(), message]));
        }
        if air.is_empty() {
            assert!(agents.values().all(|agent| agent.open() == 0));
            return auction.sale().unwrap().clone();
        }
        let message: Message = air.swap_remove(chance.usize(..air.len()));
        agents.get_mut(&message.receiver[0].name).unwrap().receive(&message);
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn an_auction_outlasts_duplicates_and_reordering(limits in prop::collection::vec(0..60i64, 1..5), reserve in 0..50i64, seed: u64) {
        let mut sorted = limits.clone();
        sorted.sort_unstable();
        let (best, second) = (sorted.pop().unwrap(), sorted.pop().unwrap_or(0));
        match auction(&limits, reserve, seed) {
            Sale::Sold(winner, price) => {
                prop_assert!(reserve.max(10) <= price && price <= limits[winner.parse::<usize>()?]);
                prop_assert!(second - 5 < price && price <= (second + 5).max(reserve).max(10));
            }
            _ => prop_assert!(best < 10 || best < reserve + 5),
        }
    }

    #[test]
    fn nothing_that_a_stranger_says_moves_a_conversation(
        said in prop::collection::vec((0..22usize, any::<[bool; 3]>()), 1..20),
    ) {
        let (mut me, _) = requested();
        me.take_events();
        for (act, [quotes_id, asks_cancel, grants_cancel]) in said {
            let mut message = from("stranger", Performative::ALL[act], "x", quotes_id.then_some("c"));
            (message.reply_with, message.in_reply_to) = (asks_cancel.then(|| "cancel".into()), grants_cancel.then(|| "cancel".into()));
            me.receive(&message);
        }
        prop_assert!(me.take_events().iter().filter_map(|event| event.conversation.as_ref()).all(|moved| moved.peer == "stranger"));
        prop_assert_eq!(hear(&mut me, from("you", Inform, "done", Some("c"))), ENDS);
    }
}

#[test]
fn a_flood_does_not_push_out_a_message_that_came_early() {
    let mut me =
        Manager::new("me", knowing(&[protocol("p", "", &["s a inform ?a ?b x", "a e inform ?a ?b y"])]));
    let numbered = |sender, content, turn: &str| {
        let mut message = from(sender, Inform, content, Some("c"));
        message.user_defined.insert("turn".into(), turn.into());
        message
    };
    me.receive(&numbered("you", "y", "2"));
    (0..200).for_each(|_| me.receive(&numbered("loud", "y", "2")));
    assert_eq!(hear(&mut me, numbered("you", "x", "1")).last(), Some(&EventKind::Ended));
}
