//! A system's wiring as Mermaid or DOT.

use std::fmt::{self, Display};

use taktboard::{EntryLayout, Layout, Role};

/// A language for graphs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// Mermaid's flowcharts, which Markdown viewers draw.
    Mermaid,
    /// Graphviz.
    Dot,
}

#[derive(Clone, Copy)]
enum Shape {
    Module,
    Device,
    Entry,
    Queue,
    Reaction,
}

#[derive(Clone, Copy)]
enum Line {
    /// A write, or a trigger.
    Solid,
    /// A read that triggers nothing.
    Dashed,
    Labelled(&'static str),
}

/// The modules, entries and reactions of each system, and all that links them.
pub fn graph(layouts: &[Layout], notation: Notation) -> impl Display {
    fmt::from_fn(move |out| {
        let is_dot = notation == Notation::Dot;
        out.write_str(if is_dot { "digraph taktboard {\n  rankdir=LR" } else { "flowchart LR" })?;
        for (system, layout) in layouts.iter().enumerate() {
            let (open, close) = match (layouts.len(), is_dot) {
                (1, _) => (String::new(), ""),
                (_, true) => (format!("\n  subgraph cluster_{system} {{ label=\"system {system}\""), "\n  }"),
                (_, false) => (format!("\n  subgraph s{system} [\"system {system}\"]"), "\n  end"),
            };
            out.write_str(&open)?;
            for (id, name, shape) in nodes(layout) {
                write!(out, "\n  s{system}{id}{}", notation.node(name, shape))?;
            }
            for (from, to, line) in edges(layout) {
                write!(
                    out,
                    "\n  {}",
                    notation.edge(&format!("s{system}{from}"), &format!("s{system}{to}"), line)
                )?;
            }
            out.write_str(close)?;
        }
        out.write_str(if is_dot { "\n}" } else { "" })
    })
}

fn nodes(layout: &Layout) -> impl Iterator<Item = (String, &str, Shape)> {
    let modules = layout.modules.iter().enumerate().map(|(index, module)| {
        let shape = if module.role == Role::Module { Shape::Module } else { Shape::Device };
        (format!("m{index}"), module.name.as_str(), shape)
    });
    let entries = layout.entries.iter().enumerate().map(|(index, EntryLayout { name, capacity, .. })| {
        (format!("e{index}"), name.as_str(), if *capacity > 0 { Shape::Queue } else { Shape::Entry })
    });
    let reactions = layout.reactions.iter().enumerate();
    let reactions =
        reactions.map(|(index, reaction)| (format!("r{index}"), reaction.name.as_str(), Shape::Reaction));
    modules.chain(entries).chain(reactions)
}

fn edges(layout: &Layout) -> Vec<(String, String, Line)> {
    let (module_id, entry_id) = (|index: &usize| format!("m{index}"), |index: &usize| format!("e{index}"));
    let mut edges = Vec::new();
    for (index, module) in layout.modules.iter().enumerate() {
        let own = || module_id(&index);
        // A fallback has the ports of its primary.
        if let Some(primary) = &module.fallback_of {
            edges.push((module_id(primary), own(), Line::Labelled("fallback")));
            continue;
        }
        for entry in module.reads.iter().chain(&module.takes) {
            let line = if module.woken_by.contains(entry) { Line::Solid } else { Line::Dashed };
            edges.push((entry_id(entry), own(), line));
        }
        edges.extend(module.writes.iter().map(|entry| (own(), entry_id(entry), Line::Solid)));
        edges.extend(module.guards.iter().map(|entry| (entry_id(entry), own(), Line::Labelled("guards"))));
        edges.extend(module.follows.iter().map(|other| (module_id(other), own(), Line::Labelled("signals"))));
        edges.extend(
            module.controls.iter().map(|other| (own(), module_id(other), Line::Labelled("controls"))),
        );
    }
    for (index, reaction) in layout.reactions.iter().enumerate() {
        edges.push((format!("r{index}"), entry_id(&reaction.entry), Line::Labelled("reacts")));
    }
    edges
}

impl Notation {
    fn node(self, name: &str, shape: Shape) -> String {
        let (open, close, attributes) = match shape {
            Shape::Module => ("(", ")", "shape=box style=rounded"),
            Shape::Device => ("([", "])", "shape=ellipse"),
            Shape::Entry => ("[", "]", "shape=note"),
            Shape::Queue => ("[[", "]]", "shape=box3d"),
            Shape::Reaction => ("{{", "}}", "shape=hexagon"),
        };
        match self {
            Self::Mermaid => format!("{open}\"{}\"{close}", escaped(name, "#")),
            // Graphviz reads backslashes after it has decoded character references.
            Self::Dot => format!(" [label=\"{}\" {attributes}]", escaped(&name.replace('\\', "\\\\"), "&#")),
        }
    }

    fn edge(self, from: &str, to: &str, line: Line) -> String {
        match (self, line) {
            (Self::Mermaid, Line::Solid) => format!("{from} --> {to}"),
            (Self::Mermaid, Line::Dashed) => format!("{from} -.-> {to}"),
            (Self::Mermaid, Line::Labelled(label)) => format!("{from} -. {label} .-> {to}"),
            (Self::Dot, Line::Solid) => format!("{from} -> {to}"),
            (Self::Dot, Line::Dashed) => format!("{from} -> {to} [style=dashed]"),
            (Self::Dot, Line::Labelled(label)) => format!("{from} -> {to} [style=dotted label={label}]"),
        }
    }
}

/// Both languages take punctuation as numeric character references, which begin with `prefix`.
fn escaped(name: &str, prefix: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || " -_./".contains(letter);
    let escape =
        |letter| if is_plain(letter) { letter.to_string() } else { format!("{prefix}{};", letter as u32) };
    name.replace(char::is_control, " ").chars().map(escape).collect()
}
