//! Reads messages from bytes. Every length and depth is checked before anything is copied.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::{
    AgentId, Content, DateTime, Expression, MAX_MESSAGE_BYTES, MAX_MESSAGE_DEPTH, Message, Performative,
    is_bare,
};
use crate::SyntaxError;
use crate::position::excerpt;

type Parsed<T> = Result<T, SyntaxError>;

const PARAMETERS: [&str; 12] = [
    "sender",
    "receiver",
    "reply-to",
    "content",
    "language",
    "encoding",
    "ontology",
    "protocol",
    "conversation-id",
    "reply-with",
    "in-reply-to",
    "reply-by",
];

impl Message {
    /// Reads one message, and nothing after it.
    pub fn parse(bytes: impl AsRef<[u8]>) -> Result<Self, SyntaxError> {
        let mut reader = Messages::new(bytes.as_ref());
        let message = reader.message()?;
        if reader.is_at_end() { Ok(message) } else { Err(reader.expected("nothing after the message")) }
    }
}

/// The messages in a text, one after another. It ends after the first bad one.
pub struct Messages<'a> {
    all: &'a [u8],
    /// `all`, up to where the present message would pass the limit.
    allowed: &'a [u8],
    offset: usize,
    depth: usize,
    repeated: BTreeSet<String>,
}

impl Iterator for Messages<'_> {
    type Item = Result<Message, SyntaxError>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.is_at_end()).then(|| self.message().inspect_err(|_| self.offset = self.all.len()))
    }
}

impl<'a> Messages<'a> {
    /// Starts at the beginning of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { all: bytes, allowed: bytes, offset: 0, depth: 0, repeated: BTreeSet::new() }
    }

    /// The parameters that the last message gave more than once. As in JADE, the last value counts.
    pub fn repeated(&self) -> impl Iterator<Item = &str> {
        self.repeated.iter().map(String::as_str)
    }

    fn is_at_end(&mut self) -> bool {
        self.allowed = self.all;
        self.peek().is_none()
    }

    fn message(&mut self) -> Parsed<Message> {
        self.peek();
        self.allowed = &self.all[..self.all.len().min(self.offset + MAX_MESSAGE_BYTES)];
        self.repeated.clear();
        self.open("`(` to begin a message")?;
        let (start, name) = self.word("a performative")?;
        let performative =
            Performative::named(name).ok_or_else(|| self.error(start, Performative::unknown(name)))?;
        let (mut message, mut seen) = (Message::new(performative), BTreeSet::new());
        while let Some((start, name)) = self.parameter(&mut seen)? {
            match name.to_ascii_lowercase().as_str() {
                "sender" => message.sender = Some(self.agent()?),
                "receiver" => message.receiver = self.collection("set", Self::agent)?,
                "reply-to" => message.reply_to = self.collection("set", Self::agent)?,
                "content" => message.content = Some(self.content()?),
                "language" => message.language = Some(self.expression()?),
                "encoding" => message.encoding = Some(self.expression()?),
                "ontology" => message.ontology = Some(self.expression()?),
                "protocol" => message.protocol = Some(self.text()?),
                "conversation-id" => message.conversation_id = Some(self.expression()?),
                "reply-with" => message.reply_with = Some(self.expression()?),
                "in-reply-to" => message.in_reply_to = Some(self.expression()?),
                "reply-by" => message.reply_by = Some(self.date()?),
                _ => {
                    _ = message
                        .user_defined
                        .insert(self.user_name(start, name, &PARAMETERS)?, self.expression()?)
                }
            }
        }
        Ok(message)
    }

    fn agent(&mut self) -> Parsed<AgentId> {
        let start = self.opening("agent-identifier", "`(agent-identifier :name ...)`")?;
        let (mut agent, mut seen) = (AgentId::new(""), BTreeSet::new());
        while let Some((start, name)) = self.parameter(&mut seen)? {
            match name.to_ascii_lowercase().as_str() {
                "name" => agent.name = self.text()?,
                "addresses" => agent.addresses = self.collection("sequence", Self::address)?,
                "resolvers" => agent.resolvers = self.collection("sequence", Self::agent)?,
                _ => {
                    let name = self.user_name(start, name, &["name", "addresses", "resolvers"])?;
                    agent.user_defined.insert(name, self.expression()?);
                }
            }
        }
        if seen.contains("name") { Ok(agent) } else { Err(self.error(start, "this agent has no `:name`")) }
    }

    /// The next parameter's name, or `None` at the closing bracket.
    fn parameter(&mut self, seen: &mut BTreeSet<String>) -> Parsed<Option<(usize, &'a str)>> {
        if self.close() {
            return Ok(None);
        }
        if self.peek() != Some(b':') {
            return Err(self.expected(
                "a `:parameter` or `)` (a value with spaces needs quotes, and a quote in it `\\\"`)",
            ));
        }
        let (start, word) = self.word("a parameter")?;
        let name = &word[1..];
        let key = match name.split_at_checked(2) {
            Some(("x-" | "X-", own)) => format!("X-{own}"),
            _ => name.to_ascii_lowercase(),
        };
        self.repeated.extend(seen.replace(key));
        Ok(Some((start, name)))
    }

    fn user_name(&self, start: usize, name: &str, standard: &[&str]) -> Parsed<String> {
        if let Some(("x-" | "X-", own)) = name.split_at_checked(2) {
            return Ok(own.into());
        }
        let letters = |name: &str| name.replace(['-', '_'], "").to_ascii_lowercase();
        let hint = match standard.iter().find(|known| letters(name).starts_with(&letters(known))) {
            Some(known) => format!("FIPA spells it `:{known}`, with a space before the value"),
            None => "a parameter of your own begins with `:X-`".into(),
        };
        Err(self.error(start, format!("unknown parameter {}: {hint}", excerpt(format!(":{name}")))))
    }

    fn collection<T>(&mut self, kind: &str, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.opening(kind, &format!("`({kind} ...)`, even for one"))?;
        self.items(item)
    }

    fn items<T>(&mut self, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        std::iter::from_fn(|| (!self.close()).then(|| item(self))).collect()
    }

    fn expression(&mut self) -> Parsed<Expression> {
        if self.peek() != Some(b'(') {
            return self.text().map(Expression::Text);
        }
        self.open("`(`")?;
        // Inside brackets, words such as `:name` are values.
        let item = |reader: &mut Self| match reader.peek() {
            Some(b':') => reader.word("a word").map(|(_, word)| word.into()),
            _ => reader.expression(),
        };
        self.items(item).map(Expression::List)
    }

    fn content(&mut self) -> Parsed<Content> {
        match self.peek() {
            Some(b'(') => {
                Err(self.error(self.offset, "content in brackets must be quoted, as in `:content \"(a b)\"`"))
            }
            Some(b'#') => {
                let bytes = self.counted()?.to_vec();
                Ok(String::from_utf8(bytes)
                    .map_or_else(|error| Content::Bytes(error.into_bytes()), Content::Text))
            }
            _ => self.text().map(Content::Text),
        }
    }

    fn date(&mut self) -> Parsed<DateTime> {
        let (start, word) = self.word("a date-time")?;
        DateTime::parse(word.trim_matches('"')).ok_or_else(|| {
            let forms = "`20260102T030405678Z`, or `+00000000T000005000` for five seconds";
            self.error(start, format!("{} is not a date-time such as {forms}", excerpt(word)))
        })
    }

    /// An address is a URL, which may begin with a digit.
    fn address(&mut self) -> Parsed<String> {
        match self.peek() {
            Some(b'0'..=b'9') => self.word("an address").map(|(_, word)| word.into()),
            _ => self.text(),
        }
    }

    fn text(&mut self) -> Parsed<String> {
        let (first, start) = (self.peek(), self.offset);
        match first {
            Some(b'"') => self.quoted(),
            Some(b'#') => self.counted().and_then(|bytes| self.utf8(start, bytes)).map(String::from),
            Some(b':') => Err(self.expected("a value")),
            _ => {
                match self.word("a value")?.1 {
                    word if word.starts_with(['“', '„']) => {
                        Err(self.error(start, "this is a typographic quote: type `\"`"))
                    }
                    word if is_bare(word) => Ok(word.into()),
                    word => Err(self
                        .error(start, format!("{} is neither a word nor a number: quote it", excerpt(word)))),
                }
            }
        }
    }

    /// `\"` is the only escape.
    fn quoted(&mut self) -> Parsed<String> {
        let (start, rest) = (self.offset, &self.allowed[self.offset..]);
        let Some(length) = rest.windows(2).position(|pair| pair[1] == b'"' && pair[0] != b'\\') else {
            return Err(self.cut_short(start, "this string is never closed"));
        };
        self.offset += length + 2;
        Ok(self.utf8(start + 1, &rest[1..=length])?.replace("\\\"", "\""))
    }

    /// A byte-length string, such as `#3"a)b`.
    fn counted(&mut self) -> Parsed<&'a [u8]> {
        let (start, rest) = (self.offset, &self.allowed[self.offset + 1..]);
        let (digits, rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let Some(rest) = rest.strip_prefix(b"\"").filter(|_| !digits.is_empty()) else {
            return Err(self.expected("a byte-length string such as `#3\"abc`"));
        };
        let length = self.utf8(start, digits)?.parse().unwrap_or(usize::MAX);
        if length > MAX_MESSAGE_BYTES {
            return Err(self.too_long(start));
        }
        let missing =
            || self.cut_short(start, format!("this string counts {length} bytes, but {} follow", rest.len()));
        let bytes = rest.get(..length).ok_or_else(missing)?;
        self.offset += 2 + digits.len() + length;
        Ok(bytes)
    }

    fn opening(&mut self, keyword: &str, wanted: &str) -> Parsed<usize> {
        self.open(wanted)?;
        let (start, word) = self.word(wanted)?;
        if word.eq_ignore_ascii_case(keyword) {
            return Ok(start);
        }
        self.offset = start;
        Err(self.expected(wanted))
    }

    fn open(&mut self, wanted: &str) -> Parsed<()> {
        if self.peek() != Some(b'(') {
            return Err(self.expected(wanted));
        }
        if self.depth == MAX_MESSAGE_DEPTH {
            return Err(self
                .error(self.offset, format!("brackets nest deeper than the limit of {MAX_MESSAGE_DEPTH}")));
        }
        self.offset += 1;
        self.depth += 1;
        Ok(())
    }

    fn close(&mut self) -> bool {
        let closes = self.peek() == Some(b')');
        self.offset += usize::from(closes);
        self.depth -= usize::from(closes);
        closes
    }

    /// The next byte that is no white space. No-break spaces come with text copied from a page.
    fn peek(&mut self) -> Option<u8> {
        while let Some(length) = space(&self.allowed[self.offset..]) {
            self.offset += length;
        }
        self.allowed.get(self.offset).copied()
    }

    fn next_word(&self) -> &'a [u8] {
        let rest = &self.allowed[self.offset..];
        let ends =
            |at: &usize| rest[*at] < b' ' || b"()".contains(&rest[*at]) || space(&rest[*at..]).is_some();
        &rest[..(0..rest.len()).find(ends).unwrap_or(rest.len())]
    }

    fn word(&mut self, wanted: &str) -> Parsed<(usize, &'a str)> {
        self.peek();
        let (start, word) = (self.offset, self.next_word());
        if word.is_empty() {
            return Err(self.expected(wanted));
        }
        self.offset += word.len();
        Ok((start, self.utf8(start, word)?))
    }

    fn utf8(&self, start: usize, bytes: &'a [u8]) -> Parsed<&'a str> {
        str::from_utf8(bytes)
            .map_err(|error| self.error(start + error.valid_up_to(), "the text is not UTF-8"))
    }

    fn error(&self, offset: usize, cause: impl Display) -> SyntaxError {
        SyntaxError::at(self.all, offset, cause)
    }

    fn expected(&self, wanted: &str) -> SyntaxError {
        match self.allowed.get(self.offset..self.offset + self.next_word().len().max(1)) {
            Some(found) => self.error(self.offset, format!("expected {wanted}, found {}", excerpt(found))),
            None => {
                self.cut_short(self.offset, "the text ends before a message is complete: a `)` is missing")
            }
        }
    }

    /// The allowed bytes ran out: at the limit, or else for this cause.
    fn cut_short(&self, offset: usize, cause: impl Display) -> SyntaxError {
        if self.allowed.len() < self.all.len() { self.too_long(offset) } else { self.error(offset, cause) }
    }

    fn too_long(&self, offset: usize) -> SyntaxError {
        self.error(offset, format!("the message is longer than the limit of {MAX_MESSAGE_BYTES} bytes"))
    }
}

/// The length of the white space or byte-order mark that `bytes` begin with.
fn space(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [b' ' | b'\t'..=b'\r', ..] => Some(1),
        [0xc2, 0xa0, ..] => Some(2),
        [0xef, 0xbb, 0xbf, ..] => Some(3),
        _ => None,
    }
}
