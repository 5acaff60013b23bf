//! The auctioneer's side of the protocol `english-auction`.

use std::collections::BTreeSet;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Act, Event, Opening};
use crate::{Performative, Term};

const PROTOCOL: &str = "english-auction";

/// One auction. Give it every event, and carry out the acts that it returns.
///
/// Each round calls one price to all but the leader. The first to bid it takes the lead. A bidder that
/// refuses or stays silent for a round is out, and the leader wins when no other is left.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Auction {
    id: String,
    lot: Term,
    price: i64,
    increment: i64,
    reserve: i64,
    round: Duration,
    awaited: BTreeSet<String>,
    bids: Vec<String>,
    leader: Option<(String, i64)>,
    sale: Option<Sale>,
}

/// How an auction ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum Sale {
    /// To this bidder, at this price.
    Sold(String, i64),
    /// Nobody bid the opening price, or the reserve.
    Unsold,
}

impl Auction {
    /// An auction with the conversation id `id`, no reserve, and rounds of a second.
    pub fn new(id: impl Into<String>, lot: Term, opening: i64, increment: i64) -> Self {
        Self {
            id: id.into(),
            lot,
            price: opening,
            increment: increment.max(1),
            reserve: i64::MIN,
            round: Duration::from_secs(1),
            awaited: BTreeSet::new(),
            bids: Vec::new(),
            leader: None,
            sale: None,
        }
    }

    /// The least price to sell at. A last bidder below it is called at the reserve.
    pub fn reserve(self, reserve: i64) -> Self {
        Self { reserve, ..self }
    }

    /// How long a bidder has to answer a call.
    pub fn round(self, round: Duration) -> Self {
        Self { round, ..self }
    }

    /// The result, once there is one.
    pub fn sale(&self) -> Option<&Sale> {
        self.sale.as_ref()
    }

    /// Announces the lot and calls the opening price.
    pub fn open(&mut self, bidders: impl IntoIterator<Item = impl Into<String>>) -> Vec<Act> {
        let bidders: Vec<String> = bidders.into_iter().map(Into::into).collect();
        let terms = Term::compound("auction", [self.lot.clone(), self.price.into(), self.increment.into()]);
        let mut acts =
            vec![Opening::new(PROTOCOL, Performative::Inform, terms).named(&self.id).to_all(&bidders).into()];
        self.sale = bidders.is_empty().then_some(Sale::Unsold);
        self.call(bidders, &mut acts);
        acts
    }

    /// What follows from an event.
    pub fn hear(&mut self, event: &Event) -> Vec<Act> {
        let mut acts = Vec::new();
        let own = event
            .conversation
            .as_ref()
            .filter(|own| own.id == self.id && own.initiated && self.sale.is_none());
        let Some(conversation) = own else { return acts };
        let peer = &conversation.peer;
        if event.heard(PROTOCOL, "bid").is_some() {
            self.bids.push(peer.clone());
        } else if conversation.status.is_open() {
            return acts;
        } else {
            self.bids.retain(|bidder| bidder != peer);
            self.leader.take_if(|(leader, _)| leader == peer);
        }
        if self.awaited.remove(peer) && self.awaited.is_empty() {
            self.close_round(&mut acts);
        }
        acts
    }

    fn close_round(&mut self, acts: &mut Vec<Act>) {
        let mut rivals = std::mem::take(&mut self.bids);
        if !rivals.is_empty() {
            let first = rivals.remove(0);
            acts.push(self.say(&first, Performative::AcceptProposal, "price", self.price));
            acts.extend(
                rivals.iter().map(|rival| self.say(rival, Performative::RejectProposal, "price", self.price)),
            );
            rivals.extend(self.leader.replace((first, self.price)).map(|(former, _)| former));
        }
        match (self.price.checked_add(self.increment).filter(|_| !rivals.is_empty()), self.leader.clone()) {
            (Some(next), _) => {
                self.price = next;
                self.call(rivals, acts);
            }
            (None, Some((leader, price))) if price < self.reserve => {
                (self.price, self.leader) = (self.reserve, None);
                self.call(vec![leader], acts);
            }
            (None, Some((leader, price))) => {
                acts.push(self.say(&leader, Performative::Request, "pay", price));
                let closed = Act::advance(
                    &self.id,
                    Performative::Inform,
                    Term::compound("closed", [self.lot.clone()]),
                );
                acts.extend(rivals.iter().map(|rival| closed.clone().with(rival)));
                self.sale = Some(Sale::Sold(leader, price));
            }
            (None, None) => self.sale = Some(Sale::Unsold),
        }
    }

    fn call(&mut self, bidders: Vec<String>, acts: &mut Vec<Act>) {
        acts.extend(
            bidders
                .iter()
                .map(|bidder| self.say(bidder, Performative::Cfp, "price", self.price).within(self.round)),
        );
        self.awaited = bidders.into_iter().collect();
    }

    fn say(&self, bidder: &str, performative: Performative, name: &str, price: i64) -> Act {
        Act::advance(&self.id, performative, Term::compound(name, [self.lot.clone(), price.into()]))
            .with(bidder)
    }
}
