//! Reads Prolog's syntax by operator precedence.

use super::lexer::{Kind, Lexer, Token};
use super::operators::{self, CLAUSE};
use super::{MAX_TERM_DEPTH, Term};
use crate::SyntaxError;
use crate::position::excerpt;

/// A term, with what its surroundings need to know of it.
struct Parsed {
    term: Term,
    priority: u16,
    depth: usize,
}

impl From<Term> for Parsed {
    fn from(term: Term) -> Self {
        Self { term, priority: 0, depth: 0 }
    }
}

pub(crate) struct Reader<'a> {
    lexer: Lexer<'a>,
    ahead: Option<Token>,
    /// How many calls of `term` are open. Brackets add to it without deepening the term.
    nesting: usize,
    /// Whether a comma parts arguments here, and so is no operator.
    among_arguments: bool,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { lexer: Lexer::new(text), ahead: None, nesting: 0, among_arguments: false }
    }

    pub fn only_term(mut self) -> Result<Term, SyntaxError> {
        let term = self.term(CLAUSE)?.term;
        self.accept(&Kind::FullStop)?;
        self.expect(&Kind::End, "an operator or the end")?;
        Ok(term)
    }

    /// The next clause and its offset, or `None` at the end of the text.
    pub fn clause(&mut self) -> Result<Option<(Term, usize)>, SyntaxError> {
        let start = self.peek()?.start;
        if self.accept(&Kind::End)? {
            return Ok(None);
        }
        let term = self.term(CLAUSE)?.term;
        self.expect(&Kind::FullStop, "an operator, or a full stop to end the clause")?;
        Ok(Some((term, start)))
    }

    fn peek(&mut self) -> Result<&Token, SyntaxError> {
        let token = self.next()?;
        Ok(self.ahead.insert(token))
    }

    fn next(&mut self) -> Result<Token, SyntaxError> {
        self.ahead.take().map_or_else(|| self.lexer.token(), Ok)
    }

    fn accept(&mut self, kind: &Kind) -> Result<bool, SyntaxError> {
        self.peek()?;
        Ok(self.ahead.take_if(|token| token.kind == *kind).is_some())
    }

    fn expect(&mut self, kind: &Kind, wanted: &str) -> Result<(), SyntaxError> {
        let token = self.next()?;
        if token.kind == *kind { Ok(()) } else { Err(self.unexpected(&token, wanted)) }
    }

    fn unexpected(&self, token: &Token, wanted: &str) -> SyntaxError {
        let found = match token.kind {
            Kind::End => "the end".into(),
            _ => excerpt(&self.lexer.text[token.start..token.end]),
        };
        let hint = match &token.kind {
            Kind::Name(name) if name == "<=" => ": write `=<`",
            Kind::Name(name) if name == "=>" => ": write `>=`",
            Kind::Name(name) if name == "!" && self.lexer.text[token.end..].starts_with('=') => {
                ": write `\\=`"
            }
            Kind::Punctuation('(') => ": no space may stand between a name and its bracket",
            _ => "",
        };
        self.lexer.error(token.start, format!("expected {wanted}, found {found}{hint}"))
    }

    fn too_deep(&self, offset: usize) -> SyntaxError {
        self.lexer.error(offset, format!("the term nests deeper than the limit of {MAX_TERM_DEPTH}"))
    }

    fn term(&mut self, most: u16) -> Result<Parsed, SyntaxError> {
        let start = self.peek()?.start;
        self.nesting += 1;
        // Each level of a written term may come with one pair of brackets.
        if self.nesting > 2 * MAX_TERM_DEPTH + 2 {
            return Err(self.too_deep(start));
        }
        let mut left = self.primary(most)?;
        while left.depth <= MAX_TERM_DEPTH {
            let among_arguments = self.among_arguments;
            let name = match &self.peek()?.kind {
                Kind::Name(name) => name.as_str(),
                Kind::Punctuation(',') if !among_arguments => ",",
                _ => "",
            };
            let fits =
                |operator: &operators::Operator| operator.priority <= most && left.priority <= operator.left;
            let Some(operator) = operators::infix(name).filter(fits) else {
                self.nesting -= 1;
                return Ok(left);
            };
            let name = name.into();
            self.next()?;
            let right = self.term(operator.right)?;
            let depth = 1 + left.depth.max(right.depth);
            left = Parsed {
                term: Term::Compound(name, vec![left.term, right.term]),
                priority: operator.priority,
                depth,
            };
        }
        Err(self.too_deep(start))
    }

    /// As in SWI-Prolog, an argument may hold any operator but the comma: `findall(X, a(X) ; b(X), Xs)`.
    fn enclosed(&mut self, among_arguments: bool) -> Result<Parsed, SyntaxError> {
        let outside = std::mem::replace(&mut self.among_arguments, among_arguments);
        let term = self.term(CLAUSE);
        self.among_arguments = outside;
        term
    }

    fn primary(&mut self, most: u16) -> Result<Parsed, SyntaxError> {
        let token = self.next()?;
        Ok(match token.kind {
            Kind::Integer(value) => self.integer(value.into(), token.start)?,
            Kind::Float(value) => Term::Float(value).into(),
            Kind::Variable(name) => Term::Variable(name.into()).into(),
            Kind::Text(text) => Term::Text(text.into()).into(),
            Kind::Name(name) | Kind::Quoted(name) if self.lexer.text[token.end..].starts_with('(') => {
                self.next()?;
                let (arguments, depth) = self.arguments()?;
                self.expect(&Kind::Punctuation(')'), "`,` or `)`")?;
                Parsed { term: Term::Compound(name.into(), arguments), priority: 0, depth }
            }
            Kind::Quoted(name) => Term::atom(name).into(),
            Kind::Name(name) => self.name(&name, token.end, most)?,
            Kind::Punctuation('(') => {
                let inner = self.enclosed(false)?;
                self.expect(&Kind::Punctuation(')'), "an operator or `)`")?;
                Parsed { priority: 0, ..inner }
            }
            Kind::Punctuation('[') => self.list()?,
            _ => return Err(self.unexpected(&token, "a term")),
        })
    }

    fn integer(&self, value: i128, offset: usize) -> Result<Parsed, SyntaxError> {
        let too_large = |_| self.lexer.error(offset, format!("`{value}` is not a number of 64 bits"));
        Ok(Term::Integer(value.try_into().map_err(too_large)?).into())
    }

    /// A negative number, a prefix operator with its operand, or an atom.
    fn name(&mut self, name: &str, end: usize, most: u16) -> Result<Parsed, SyntaxError> {
        let next = self.peek()?.clone();
        let signs = name == "-" && next.start == end;
        let begins_term = match &next.kind {
            Kind::Integer(value) if signs => return self.next().and(self.integer(-i128::from(*value), end)),
            Kind::Float(value) if signs => return self.next().and(Ok(Term::Float(-value).into())),
            Kind::Name(next_name) => {
                operators::infix(next_name).is_none()
                    || operators::prefix(next_name).is_some()
                    || self.lexer.text[next.end..].starts_with('(')
            }
            Kind::Punctuation(c) => "([".contains(*c),
            Kind::FullStop | Kind::End => false,
            _ => true,
        };
        let Some(operator) = operators::prefix(name).filter(|_| begins_term) else {
            return Ok(Term::atom(name).into());
        };
        let operand = self.term(operator.right.min(most))?;
        let term = Term::compound(name, [operand.term]);
        Ok(Parsed { term, priority: operator.priority.min(most), depth: operand.depth + 1 })
    }

    fn arguments(&mut self) -> Result<(Vec<Term>, usize), SyntaxError> {
        let (mut arguments, mut depth) = (Vec::new(), 0);
        loop {
            let argument = self.enclosed(true)?;
            depth = depth.max(argument.depth + 1);
            arguments.push(argument.term);
            if !self.accept(&Kind::Punctuation(','))? {
                return Ok((arguments, depth));
            }
        }
    }

    fn list(&mut self) -> Result<Parsed, SyntaxError> {
        if self.accept(&Kind::Punctuation(']'))? {
            return Ok(Term::list([]).into());
        }
        let (items, depth) = self.arguments()?;
        let tail = match self.accept(&Kind::Punctuation('|'))? {
            true => self.enclosed(true)?,
            false => Term::list([]).into(),
        };
        self.expect(&Kind::Punctuation(']'), "`,`, `|` or `]`")?;
        Ok(Parsed {
            term: Term::list_with_tail(items, tail.term),
            priority: 0,
            depth: depth.max(tail.depth + 1),
        })
    }
}
