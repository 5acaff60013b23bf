//! Reads one of ACRE's XML files, without following its imports.

use std::fmt::Display;

use roxmltree::{Document, Node, ParsingOptions};

use super::{MAX_PROTOCOL_BYTES, Pattern, Speech};
use crate::position::excerpt;
use crate::{Performative, Position, SyntaxError};

/// The XML parser recurses, and this many tags bound its depth before it starts.
const MAX_OPEN_TAGS: usize = 64;
/// The XML parser copies all namespaces in scope at each element that declares one.
const MAX_NAMESPACES: usize = 16;

/// What one file declares.
#[derive(Debug)]
pub(super) struct Draft {
    pub text: String,
    pub name: String,
    pub identifier: String,
    pub description: String,
    /// Identifiers, each with its offset in the text.
    pub imports: Vec<(String, usize)>,
    pub states: Vec<String>,
    pub transitions: Vec<DraftTransition>,
}

#[derive(Debug)]
pub(super) struct DraftTransition {
    pub from: Origin,
    pub to: String,
    pub speech: Speech,
    pub offset: usize,
}

#[derive(Debug)]
pub(super) enum Origin {
    State(String),
    /// Every state but the target.
    Any,
    /// Every state whose whole name matches. It is compiled only for its use, as it may take much memory.
    Matching(String),
}

fn error(node: Node, cause: impl Display) -> SyntaxError {
    SyntaxError::at(node.document().input_text(), node.range().start, cause)
}

pub(super) fn parse(text: &str) -> Result<Draft, SyntaxError> {
    if text.len() > MAX_PROTOCOL_BYTES {
        return Err(SyntaxError::at(
            text,
            0,
            format!("the file is longer than the limit of {MAX_PROTOCOL_BYTES} bytes"),
        ));
    }
    check_nesting(text)?;
    if let Some((offset, _)) = text.match_indices("xmlns:").nth(MAX_NAMESPACES) {
        let cause = format!("there are more XML namespaces than the limit of {MAX_NAMESPACES}");
        return Err(SyntaxError::at(text, offset, cause));
    }
    let document =
        Document::parse_with_options(text, ParsingOptions::default()).map_err(|error| SyntaxError {
            position: Position { line: error.pos().row as usize, column: error.pos().col as usize },
            cause: format!("not well-formed XML: {error}"),
        })?;
    let root = document.root_element();
    if root.tag_name().name() != "protocol" {
        return Err(error(root, format!("expected `<protocol>`, found {}", excerpt(root.tag_name().name()))));
    }
    only(root, &["namespace", "name", "version", "description", "import", "states", "transitions"])?;
    let mut states = Vec::new();
    for state in grandchildren(root, "states", "state")? {
        let name = attribute(state, "name")?;
        if states.iter().any(|known| known == name) {
            return Err(error(state, format!("the state {} is declared twice", excerpt(name))));
        }
        if states.len() == super::MAX_STATES {
            return Err(error(
                state,
                format!("there are more states than the limit of {}", super::MAX_STATES),
            ));
        }
        states.push(name.to_owned());
    }
    Ok(Draft {
        text: text.into(),
        name: field(root, "name")?,
        identifier: identifier(root)?,
        description: children(root, "description").map(words).collect(),
        imports: children(root, "import")
            .map(|node| Ok((identifier(node)?, node.range().start)))
            .collect::<Result<_, _>>()?,
        states,
        transitions: grandchildren(root, "transitions", "transition")?
            .map(transition)
            .collect::<Result<_, _>>()?,
    })
}

/// Counts open tags, erring on the high side: only the parser knows for sure.
fn check_nesting(text: &str) -> Result<(), SyntaxError> {
    let (mut depth, mut offset) = (0usize, 0);
    while let Some(start) = text[offset..].find('<').map(|found| offset + found) {
        let tag = &text[start..];
        let skipped = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")]
            .into_iter()
            .find(|(open, _)| tag.starts_with(open));
        let length = match skipped {
            Some((open, close)) => tag[open.len()..].find(close).map(|found| open.len() + found),
            None => {
                let mut quote = None;
                tag.find(|c| {
                    match quote {
                        None if c == '"' || c == '\'' => quote = Some(c),
                        Some(open) if c == open => quote = None,
                        _ => {}
                    }
                    c == '>' && quote.is_none()
                })
            }
        };
        let Some(length) = length else { break };
        if tag.starts_with("</") {
            depth = depth.saturating_sub(1);
        } else if skipped.is_none() && !tag[..length].ends_with('/') {
            depth += 1;
        }
        if depth > MAX_OPEN_TAGS {
            return Err(SyntaxError::at(
                text,
                start,
                format!("elements nest deeper than the limit of {MAX_OPEN_TAGS}"),
            ));
        }
        offset = start + length;
    }
    Ok(())
}

fn children<'a>(node: Node<'a, 'a>, name: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(move |child| child.is_element() && child.tag_name().name() == name)
}

fn grandchildren<'a>(
    node: Node<'a, 'a>,
    group: &'a str,
    name: &'a str,
) -> Result<impl Iterator<Item = Node<'a, 'a>>, SyntaxError> {
    children(node, group).try_for_each(|group| only(group, &[name]))?;
    Ok(children(node, group).flat_map(move |group| children(group, name)))
}

/// A misspelled element would silently change the protocol.
fn only(node: Node, allowed: &[&str]) -> Result<(), SyntaxError> {
    match node.children().find(|child| child.is_element() && !allowed.contains(&child.tag_name().name())) {
        Some(child) => Err(error(
            child,
            format!("unknown element {}: expected {}", excerpt(child.tag_name().name()), allowed.join(", ")),
        )),
        None => Ok(()),
    }
}

fn words(node: Node) -> String {
    let text: String = node.descendants().filter(Node::is_text).filter_map(|text| text.text()).collect();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn attribute<'a>(node: Node<'a, 'a>, name: &str) -> Result<&'a str, SyntaxError> {
    let value = node.attribute(name).map(str::trim).filter(|value| !value.is_empty());
    value.ok_or_else(|| error(node, format!("`<{}>` has no `{name}`", node.tag_name().name())))
}

/// A part of an identifier, given as an element or an attribute.
fn field(node: Node, name: &str) -> Result<String, SyntaxError> {
    if let Some(second) = children(node, name).nth(1) {
        return Err(error(second, format!("`<{name}>` is given twice")));
    }
    let element = children(node, name).next();
    let value =
        element.map_or_else(|| attribute(node, name).map(String::from), |element| Ok(words(element)))?;
    let label = |part: &str| {
        !part.is_empty()
            && part.trim_matches('-') == part
            && part.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let (valid, form) = match name {
        "namespace" => {
            (value.split('.').all(label), "lower-case letters, digits, and inner hyphens and dots")
        }
        "name" => (label(&value), "lower-case letters, digits and inner hyphens"),
        _ => (
            value.split_once('.').is_some_and(|(major, minor)| digits(major) && digits(minor)),
            "two numbers, as in 1.0",
        ),
    };
    if valid {
        Ok(value)
    } else {
        Err(error(element.unwrap_or(node), format!("the {name} {} must be {form}", excerpt(value))))
    }
}

fn identifier(node: Node) -> Result<String, SyntaxError> {
    Ok([field(node, "namespace")?, field(node, "name")?, field(node, "version")?].join("_"))
}

fn transition(node: Node) -> Result<DraftTransition, SyntaxError> {
    const ATTRIBUTES: [&str; 6] = ["from-state", "to-state", "performative", "sender", "receiver", "content"];
    if let Some(unknown) =
        node.attributes().find(|given| given.namespace().is_none() && !ATTRIBUTES.contains(&given.name()))
    {
        return Err(error(
            node,
            format!("unknown attribute {}: expected {}", excerpt(unknown.name()), ATTRIBUTES.join(", ")),
        ));
    }
    let pattern = |name: &str| {
        let text = node.attribute(name).unwrap_or("?");
        match Pattern::parse(text) {
            Some(pattern) if name == "content" || pattern.variable_name().is_some() => Ok(pattern),
            _ if name == "content" => {
                Err(error(node, format!("the content {} is not a term such as `dock(?bay)`", excerpt(text))))
            }
            _ => {
                Err(error(node, format!("the {name} {} must be a variable such as `?robot`", excerpt(text))))
            }
        }
    };
    let act = attribute(node, "performative")?;
    let performative = Performative::named(act).ok_or_else(|| error(node, Performative::unknown(act)))?;
    let speech = Speech {
        performative,
        sender: pattern("sender")?,
        receiver: pattern("receiver")?,
        content: pattern("content")?,
    };
    let from = attribute(node, "from-state")?;
    let from = match from.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
        Some(regex) => Origin::Matching(regex.into()),
        None if from == "?" => Origin::Any,
        None => Origin::State(from.into()),
    };
    Ok(DraftTransition { from, to: attribute(node, "to-state")?.into(), speech, offset: node.range().start })
}
