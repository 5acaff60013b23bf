//! Draws a protocol as text and as SVG.

use std::fmt::{self, Display, Write};

use super::{Protocol, State};
use crate::markup::{CHARACTER_PX, escaped, printable};

const ROW_PX: usize = 26;
const LANE_PX: usize = 14;
const MARGIN_PX: usize = 16;

fn mark(state: &State) -> &'static str {
    match (state.is_start, state.is_end()) {
        (true, false) => " (start)",
        (false, true) => " (end)",
        _ => "",
    }
}

impl Display for Protocol {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.identifier)?;
        if !self.description.is_empty() {
            write!(out, "\n{}", printable(&self.description))?;
        }
        for state in self.drawing_order().into_iter().map(|at| &self.states[at]) {
            write!(out, "\n\n{}{}", printable(&state.name), mark(state))?;
            for (index, way) in state.transitions.iter().enumerate() {
                let branch = if index + 1 == state.transitions.len() { '└' } else { '├' };
                write!(
                    out,
                    "\n  {branch}─ {} ─▶ {}",
                    printable(&way.speech),
                    printable(&self.states[way.to].name)
                )?;
            }
        }
        Ok(())
    }
}

impl Protocol {
    /// Nearest to the start first, with the ends and then the unreachable states last.
    fn drawing_order(&self) -> Vec<usize> {
        let mut order = self.in_order_of_reach();
        order.sort_by_key(|&at| self.states[at].is_end());
        let unreached: Vec<usize> = (0..self.states.len()).filter(|at| !order.contains(at)).collect();
        [order, unreached].concat()
    }

    /// The state machine as an SVG picture. Each transition has a row and each target a lane, so no
    /// label covers another, whatever the protocol.
    #[doc(hidden)]
    pub fn to_svg(&self) -> String {
        let order = self.drawing_order();
        let width = |text: &dyn Display| text.to_string().chars().count() * CHARACTER_PX;
        let box_px = self.states.iter().map(|state| width(&state.name)).max().unwrap_or(0) + 2 * MARGIN_PX;
        let labels = self.states.iter().flat_map(|state| &state.transitions).map(|way| width(&way.speech));
        let (stem_x, box_end_x) = (2 * MARGIN_PX, MARGIN_PX + box_px);
        let lanes_x = (stem_x + labels.max().unwrap_or(0)).max(box_end_x) + 2 * MARGIN_PX;
        let (mut places, mut bottom) = (vec![(0, 0); order.len()], 2 * ROW_PX);
        for (lane, &at) in order.iter().enumerate() {
            places[at] = (lanes_x + lane * LANE_PX, bottom);
            bottom += ROW_PX * (self.states[at].transitions.len() + 2);
        }
        let right = (lanes_x + order.len() * LANE_PX).max(width(&self.identifier) + 2 * MARGIN_PX);

        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{right}\" height=\"{bottom}\" font-family=\"monospace\" \
             font-size=\"12\"><rect width=\"100%\" height=\"100%\" fill=\"white\"/>\
             <text x=\"{MARGIN_PX}\" y=\"{ROW_PX}\" font-weight=\"bold\">{}</text>\n",
            escaped(&self.identifier)
        );
        for &at in &order {
            let (state, y) = (&self.states[at], places[at].1);
            for (row, way) in state.transitions.iter().enumerate() {
                let (row_y, (lane_x, target_y)) = (y + ROW_PX * (row + 1) + ROW_PX / 3, places[way.to]);
                let colour = ["#1f77b4", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2"][way.to % 6];
                _ = writeln!(
                    svg,
                    "<path d=\"M{stem_x} {y}V{row_y}\" stroke=\"#888\"/><path d=\"M{stem_x} {row_y}H{lane_x}V{target_y}\
                     H{box_end_x}l8 -4m0 8l-8 -4\" fill=\"none\" stroke=\"{colour}\"/><text x=\"{}\" y=\"{}\">{}</text>",
                    stem_x + 8,
                    row_y - 5,
                    escaped(&way.speech)
                );
            }
            let (fill, stroke) =
                (if state.is_start { "#dff0d8" } else { "#eee" }, if state.is_end() { 3 } else { 1 });
            _ = writeln!(
                svg,
                "<rect x=\"{MARGIN_PX}\" y=\"{}\" width=\"{box_px}\" height=\"22\" rx=\"11\" fill=\"{fill}\" \
                 stroke=\"#333\" stroke-width=\"{stroke}\"/><text x=\"{stem_x}\" y=\"{}\">{}</text>",
                y - 11,
                y + 4,
                escaped(&state.name)
            );
        }
        svg + "</svg>\n"
    }
}
