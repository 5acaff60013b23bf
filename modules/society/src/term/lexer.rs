//! Prolog's tokens.

use std::fmt::Display;

use crate::SyntaxError;
use crate::position::excerpt;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    Name(String),
    /// A name in single quotes, which is never an operator.
    Quoted(String),
    Variable(String),
    /// Without its sign, so that the least integer can be read.
    Integer(u64),
    Float(f64),
    Text(String),
    Punctuation(char),
    FullStop,
    End,
}

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
}

pub(super) fn is_symbol(c: char) -> bool {
    "+-*/\\^<>=~:.?@#&$".contains(c)
}

pub(super) fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Letters without case, as in Chinese, begin names too.
pub(super) fn begins_name(c: char) -> bool {
    c.is_alphabetic() && !c.is_uppercase()
}

pub(super) struct Lexer<'a> {
    pub text: &'a str,
    offset: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, offset: 0 }
    }

    pub fn error(&self, offset: usize, cause: impl Display) -> SyntaxError {
        SyntaxError::at(self.text, offset, cause)
    }

    pub fn token(&mut self) -> Result<Token, SyntaxError> {
        self.skip_layout()?;
        let start = self.offset;
        let kind = match self.rest().chars().next() {
            None => Kind::End,
            Some('0'..='9') => self.number()?,
            Some(c) if begins_name(c) => Kind::Name(self.run(is_word).into()),
            Some(c) if c == '_' || c.is_uppercase() && is_word(c) => Kind::Variable(self.run(is_word).into()),
            Some('\'') => Kind::Quoted(self.quoted('\'')?),
            Some('"') => Kind::Text(self.quoted('"')?),
            Some(c @ ('!' | ';')) => self.single(Kind::Name(c.into())),
            Some(c @ ('(' | ')' | '[' | ']' | '{' | '}' | ',' | '|')) => self.single(Kind::Punctuation(c)),
            Some(c) if is_symbol(c) => match self.run(is_symbol) {
                "." if self.rest().chars().next().is_none_or(|c| c.is_whitespace() || c == '%') => {
                    Kind::FullStop
                }
                name => Kind::Name(name.into()),
            },
            Some('‘' | '’' | '“' | '”') => {
                return Err(self.error(start, "this is a typographic quote: type a straight one"));
            }
            Some(c) => {
                let cause = format!("{} (U+{:04X}) has no meaning here", excerpt(c.to_string()), c as u32);
                return Err(self.error(start, cause));
            }
        };
        Ok(Token { kind, start, end: self.offset })
    }

    fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    fn single(&mut self, kind: Kind) -> Kind {
        self.offset += 1;
        kind
    }

    fn run(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let run = &rest[..rest.find(|c| !belongs(c)).unwrap_or(rest.len())];
        self.offset += run.len();
        run
    }

    fn next_char(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|c| self.offset += c.len_utf8())
    }

    fn skip_layout(&mut self) -> Result<(), SyntaxError> {
        loop {
            self.run(char::is_whitespace);
            if self.rest().starts_with('%') {
                self.run(|c| c != '\n' && c != '\r');
            } else if let Some(comment) = self.rest().strip_prefix("/*") {
                let end =
                    comment.find("*/").ok_or_else(|| self.error(self.offset, "this comment never ends"))?;
                self.offset += end + "/**/".len();
            } else {
                return Ok(());
            }
        }
    }

    fn number(&mut self) -> Result<Kind, SyntaxError> {
        let start = self.offset;
        if self.rest().starts_with("0'") {
            self.offset += 2;
            let code = match self.next_char() {
                Some('\\') => self.escape()?,
                Some('\'') => self.next_char().filter(|&c| c == '\''),
                other => other,
            };
            let code = code.ok_or_else(|| self.error(start, "a character must follow `0'`"))?;
            return Ok(Kind::Integer(code.into()));
        }
        let radix =
            [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find(|(mark, _)| self.rest().starts_with(mark));
        self.offset += radix.map_or(0, |(mark, _)| mark.len());
        let radix = radix.map_or(10, |(_, radix)| radix);
        let mut digits = self.run(|c| c.is_digit(radix)).to_owned();
        while self.rest().strip_prefix('_').is_some_and(|rest| rest.starts_with(|c: char| c.is_digit(radix)))
        {
            self.offset += 1;
            digits += self.run(|c| c.is_digit(radix));
        }
        let whole_end = self.offset;
        for marks in [&["."][..], &["e", "E", "e+", "E+", "e-", "E-"]] {
            let before_digit = |mark: &&&str| {
                self.rest()
                    .strip_prefix(**mark)
                    .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
            };
            if let Some(mark) = marks.iter().find(before_digit).filter(|_| radix == 10) {
                self.offset += mark.len();
                self.run(|c| c.is_ascii_digit());
            }
        }
        let spelled = &self.text[start..self.offset];
        let kind = match self.offset == whole_end {
            true => u64::from_str_radix(&digits, radix).ok().map(Kind::Integer),
            false => spelled.parse().ok().filter(|value: &f64| value.is_finite()).map(Kind::Float),
        };
        kind.ok_or_else(|| self.error(start, format!("{} is not a number of 64 bits", excerpt(spelled))))
    }

    fn quoted(&mut self, quote: char) -> Result<String, SyntaxError> {
        let (start, mut text) = (self.offset, String::new());
        self.offset += 1;
        loop {
            match self.next_char() {
                None | Some('\n') => return Err(self.error(start, "this quote is not closed on its line")),
                Some('\\') => text.extend(self.escape()?),
                Some(c) if c == quote && self.rest().starts_with(quote) => text.extend(self.next_char()),
                Some(c) if c == quote => return Ok(text),
                Some(c) => text.push(c),
            }
        }
    }

    fn character_code(&mut self, radix: u32) -> Option<char> {
        let code = u32::from_str_radix(self.run(|c| c.is_digit(radix)), radix);
        self.offset += usize::from(self.rest().starts_with('\\'));
        code.ok().and_then(char::from_u32)
    }

    /// What follows a backslash. A line's end stands for nothing.
    fn escape(&mut self) -> Result<Option<char>, SyntaxError> {
        let start = self.offset - 1;
        let meaning = match self.next_char() {
            Some('\n') => return Ok(None),
            Some('\r') if self.next_char() == Some('\n') => return Ok(None),
            Some('n') => Some('\n'),
            Some('t') => Some('\t'),
            Some('r') => Some('\r'),
            Some(c @ ('\\' | '\'' | '"' | '`')) => Some(c),
            Some('s') => Some(' '),
            Some('x') => self.character_code(16),
            Some('0'..='7') => {
                self.offset -= 1;
                self.character_code(8)
            }
            Some(mark @ ('u' | 'U')) => {
                let digits = self.rest().get(..if mark == 'u' { 4 } else { 8 }).unwrap_or_default();
                self.offset += digits.len();
                u32::from_str_radix(digits, 16).ok().and_then(char::from_u32)
            }
            _ => None,
        };
        meaning.map(Some).ok_or_else(|| self.error(start, "unknown escape: write a backslash as `\\\\`"))
    }
}
