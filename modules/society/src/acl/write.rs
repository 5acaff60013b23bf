//! Writes messages in the strict form that JADE reads.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use super::{AgentId, Content, Expression, Message, is_bare, is_word};

impl Message {
    /// The string form, on one line unless a value has more.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Writer(Vec::with_capacity(256));
        out.bracketed(self.performative.name(), |out| {
            if let Some(sender) = &self.sender {
                out.word(":sender").agent(sender);
            }
            out.agents(":receiver", "set", &self.receiver);
            out.agents(":reply-to", "set", &self.reply_to);
            match &self.content {
                Some(Content::Text(text)) => out.word(":content").string(text),
                Some(Content::Bytes(bytes)) => out.word(":content").counted(bytes),
                None => {}
            }
            if let Some(protocol) = &self.protocol {
                out.word(":protocol").name(protocol);
            }
            for (name, value) in [
                (":language", &self.language),
                (":encoding", &self.encoding),
                (":ontology", &self.ontology),
                (":conversation-id", &self.conversation_id),
                (":reply-with", &self.reply_with),
                (":in-reply-to", &self.in_reply_to),
            ] {
                value.iter().for_each(|value| out.word(name).expression(value));
            }
            if let Some(date) = &self.reply_by {
                out.word(":reply-by").word(&date.to_string());
            }
            out.user_defined(&self.user_defined);
        });
        out.0
    }
}

/// The string form, with replacement characters for binary content.
impl Display for Message {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&String::from_utf8_lossy(&self.to_bytes()))
    }
}

/// Text as it is, and a list in its brackets.
impl Display for Expression {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Self::Text(text) = self {
            return out.write_str(text);
        }
        let mut writer = Writer(Vec::new());
        writer.expression(self);
        out.write_str(&String::from_utf8_lossy(&writer.0))
    }
}

struct Writer(Vec<u8>);

impl Writer {
    fn word(&mut self, word: &str) -> &mut Self {
        self.0.extend((!self.0.is_empty()).then_some(b' '));
        self.0.extend(word.as_bytes());
        self
    }

    fn bracketed(&mut self, keyword: &str, inside: impl FnOnce(&mut Self)) {
        self.word("(").0.extend(keyword.as_bytes());
        inside(self);
        self.0.push(b')');
    }

    fn agents(&mut self, name: &str, kind: &str, agents: &[AgentId]) {
        if !agents.is_empty() {
            self.word(name).bracketed(kind, |out| agents.iter().for_each(|agent| out.agent(agent)));
        }
    }

    fn agent(&mut self, agent: &AgentId) {
        self.bracketed("agent-identifier", |out| {
            out.word(":name").name(&agent.name);
            if !agent.addresses.is_empty() {
                out.word(":addresses")
                    .bracketed("sequence", |out| agent.addresses.iter().for_each(|url| out.name(url)));
            }
            out.agents(":resolvers", "sequence", &agent.resolvers);
            out.user_defined(&agent.user_defined);
        });
    }

    fn user_defined(&mut self, parameters: &BTreeMap<String, Expression>) {
        for (name, value) in parameters {
            let name = name.replace(|c: char| c <= ' ' || "()\u{a0}\u{feff}".contains(c), "-");
            self.word(&format!(":X-{name}")).expression(value);
        }
    }

    fn expression(&mut self, expression: &Expression) {
        match expression {
            Expression::Text(text) if text.is_ascii() && is_bare(text) => _ = self.word(text),
            Expression::Text(text) => self.string(text),
            Expression::List(items) => self.bracketed("", |out| {
                for item in items {
                    match item {
                        Expression::Text(text)
                            if text.is_ascii() && text.strip_prefix(':').is_some_and(is_word) =>
                        {
                            out.word(text);
                        }
                        _ => out.expression(item),
                    }
                }
            }),
        }
    }

    fn name(&mut self, name: &str) {
        if name.is_ascii() && is_word(name) { _ = self.word(name) } else { self.string(name) }
    }

    fn string(&mut self, text: &str) {
        // A backslash at the end would escape the closing quote.
        match text.ends_with('\\') {
            true => self.counted(text.as_bytes()),
            false => _ = self.word(&format!("\"{}\"", text.replace('"', "\\\""))),
        }
    }

    fn counted(&mut self, bytes: &[u8]) {
        self.word(&format!("#{}\"", bytes.len())).0.extend(bytes);
    }
}
