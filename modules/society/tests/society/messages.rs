use std::time::Duration;

use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;
use taktboard_society::*;

use crate::{seeded, term};

const FULL: &str = r#"(REQUEST :Sender ( agent-identifier :name "a b" :addresses (sequence http://x:7778/acc)
    :resolvers (sequence (agent-identifier :name ams@p)) :X-colour red)
  :receiver (set (agent-identifier :name b@p) (agent-identifier :name c@p :addresses (sequence)))
  :reply-to (set (agent-identifier :name d@p)) :content "say \"hi\" \n" :language (sl 0) :encoding utf8
  :ontology roads :protocol fipa-request :conversation-id "1abc" :reply-with +.99E-23 :in-reply-to #3"a)b
  :reply-by 20260102T030405678Z :X-own (:a (b "c d")))"#;

#[test]
fn every_field_is_read_and_written_again() {
    let message = Message::parse(FULL).unwrap();
    let expected = serde_json::json!({
        "performative": "request",
        "sender": {"name": "a b", "addresses": ["http://x:7778/acc"], "resolvers": [{"name": "ams@p"}], "user_defined": {"colour": "red"}},
        "receiver": [{"name": "b@p"}, {"name": "c@p"}], "reply_to": [{"name": "d@p"}],
        "content": "say \"hi\" \\n", "language": ["sl", "0"], "encoding": "utf8", "ontology": "roads",
        "protocol": "fipa-request", "conversation_id": "1abc", "reply_with": "+.99E-23", "in_reply_to": "a)b",
        "reply_by": "20260102T030405678Z", "user_defined": {"own": [":a", ["b", "c d"]]},
    });
    assert_eq!(serde_json::to_value(&message).unwrap(), expected);
    assert_eq!(Message::parse(message.to_bytes()).unwrap(), message);
}

#[test]
fn a_bad_message_is_told_by_place_and_cause() {
    let deep = format!("(inform :ontology {}", "(".repeat(100_000));
    let long = format!("(inform :content \"{}\")", "x".repeat(1 << 20));
    for (text, wanted) in [
        (
            "(inform\n :conversationID 7)",
            "line 2, column 2: unknown parameter `:conversationID`: FIPA spells it `:conversation-id`",
        ),
        ("(query_ref)", "write `query-ref`"),
        ("(inform :content (a b))", "must be quoted"),
        ("(inform :sender a)", "agent-identifier"),
        ("(inform :conversation-id 1abc)", "quote it"),
        ("(inform :reply-by 20261302T030405678Z)", "not a date-time"),
        ("(inform :content \"a)", "never closed"),
        ("(inform :content #9\"a)", "counts 9 bytes"),
        ("(inform :content #99999999999999999999\"a)", "limit of 1048576 bytes"),
        ("(inform", "`)` is missing"),
        (&deep, "limit of 32"),
        (&long, "limit of 1048576 bytes"),
    ] {
        let error = Message::parse(text).unwrap_err().to_string();
        assert!(error.contains(wanted), "{error}");
    }
}

#[test]
fn deadlines_are_relative_or_utc() {
    let ahead = |text, now| DateTime::parse(text).unwrap().ahead(now);
    assert_eq!(ahead("+00000000T000105250", None), Some(Duration::from_millis(65_250)));
    assert_eq!(ahead("19700101T000010000Z", Some(Duration::from_secs(4))), Some(Duration::from_secs(6)));
    assert_eq!(ahead("19700101T000010000", Some(Duration::ZERO)), None);
    assert_eq!(DateTime::utc(Duration::from_millis(86_400_001)).to_string(), "19700102T000000001Z");
}

#[test]
fn content_is_a_term_in_either_syntax() {
    let said = |text: &str| Message::parse(format!("(inform :content \"{text}\")")).unwrap().term();
    assert_eq!(said("Dock(bay-3, 2.5, [a])"), term("'Dock'('bay-3', 2.5, [a])"));
    assert_eq!(said("((action (a b)))"), Term::atom("((action (a b)))"));
}

fn expression() -> impl Strategy<Value = Expression> {
    let text = prop_oneof![any::<String>(), "[a:#0-9\"\\\\() +.-]{0,6}"].prop_map(Expression::Text);
    text.prop_recursive(3, 8, 3, |inner| vec(inner, 0..3).prop_map(Expression::List))
}

fn any_term() -> impl Strategy<Value = Term> {
    let name = prop_oneof![
        "[a-c]",
        "[-+*\\\\:=<,;|!.\\[\\]{}' ]{0,2}",
        Just("mod".into()),
        Just("dynamic".into()),
        any::<String>()
    ];
    let leaf = prop_oneof![
        name.clone().prop_map(Term::atom),
        prop_oneof![-2..3i64, any::<i64>()].prop_map(Term::Integer),
        any::<f64>().prop_map(Term::from),
        any::<String>().prop_map(|text| Term::Text(text.into())),
        "[A-C_]".prop_map(|name| Term::Variable(name.into())),
    ];
    leaf.prop_recursive(4, 16, 3, move |inner| {
        let compound = (name.clone(), vec(inner.clone(), 1..3))
            .prop_map(|(name, arguments)| Term::compound(name, arguments));
        prop_oneof![3 => compound, 1 => vec(inner, 0..3).prop_map(Term::list)]
    })
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn any_message_survives_the_string_form(
        names in vec(any::<String>(), 1..4), content in option::of(prop_oneof![vec(any::<u8>(), 0..20), "[a\\\\\"]{0,5}".prop_map(String::into_bytes)]),
        id in option::of(expression()), own in btree_map("[a-zA-Z-]{1,5}", expression(), 0..3),
    ) {
        let mut message = names[1..].iter().fold(Message::new(Performative::Cfp), Message::to);
        message.sender = Some(AgentId::new(&names[0]));
        message.content = content.map(|bytes| String::from_utf8(bytes).map_or_else(|bad| Content::Bytes(bad.into_bytes()), Content::Text));
        (message.conversation_id, message.user_defined) = (id, own);
        prop_assert_eq!(&Message::parse(message.to_bytes()).unwrap(), &message);
        prop_assert_eq!(serde_json::from_str::<Message>(&serde_json::to_string(&message)?)?, message);
    }

    #[test]
    fn a_damaged_message_is_refused_or_stable(edits in vec((0..FULL.len(), any::<u8>()), 1..4), cut in 0..2 * FULL.len()) {
        let mut bytes = FULL.as_bytes().to_vec();
        edits.into_iter().for_each(|(at, byte)| bytes[at] = byte);
        bytes.truncate(cut);
        if let Ok(message) = Message::parse(bytes) {
            prop_assert_eq!(Message::parse(message.to_bytes()).unwrap(), message);
        }
    }

    #[test]
    fn any_term_reads_back_and_survives_a_message(term in any_term()) {
        prop_assert_eq!(term.to_string().parse(), Ok(term.clone()), "{}", term);
        prop_assert_eq!(Message::new(Performative::Inform).saying(&term).term(), term);
    }

    #[test]
    fn any_text_is_refused_or_a_stable_term(text in "[a-bX_01 (),.'\"\\[\\]|:+*\\\\%/=-]{0,14}") {
        if let Ok(term) = text.parse::<Term>() {
            prop_assert_eq!(term.to_string().parse(), Ok(term));
        }
    }
}
