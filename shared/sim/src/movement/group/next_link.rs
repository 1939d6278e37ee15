//! Which link a subgroup takes next, if any.

use bincode::{Decode, Encode};
use phalanx_lockstep::Tick;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Choice, Layer, LinkEdge, Navigator};
use serde::Serialize;

use crate::movement::navigation::Planner;
use crate::{Body, Clock};

/// The time for which a chosen link is kept however the terrain changes, unless the link closes.
const REVIEW_SECONDS: u32 = 2;

/// A subgroup's choice of its next link. Only subgroups that could use a link have one.
#[derive(Clone, Debug, Encode, Decode, Serialize)]
pub(in crate::movement) struct NextLink {
    /// The link edge that its members came out of.
    pub after: Option<LinkEdge>,
    /// The body of its first member, and the number of members that have not entered a link yet.
    pub body: Body,
    pub members: u32,
    /// The link edge to take, and the remaining distance from its near end.
    pub next: Option<(LinkEdge, Fx)>,
    /// Whether `next` has been chosen.
    pub is_known: bool,
    /// The map's epoch and the tick of the last choice.
    pub chosen: Option<(u32, Tick)>,
    /// The search that is under way, if any.
    pub choice: Option<Choice>,
}

impl NextLink {
    pub(in crate::movement) fn new(after: Option<LinkEdge>, body: Body) -> Self {
        Self { after, body, members: 0, next: None, is_known: false, chosen: None, choice: None }
    }

    /// Starts a search for the next link, unless one is under way.
    pub(in crate::movement) fn start_search(&mut self, layer: &Layer, from: Vec2, goal: Vec2) {
        if self.choice.is_none() {
            let start = layer.node_of(from).or_else(|| layer.nearest_node(from, None));
            self.choice = start.zip(layer.nearest_node(goal, None)).map(|(start, goal)| Choice::new(start, goal));
            // A unit that fits nowhere has nothing to choose.
            self.is_known |= self.choice.is_none();
        }
    }

    /// Whether the map has changed since the choice, and it is time to choose again.
    pub(in crate::movement) fn is_stale(&self, planner: &Planner, clock: Clock) -> bool {
        let Some((_, tick)) = self.chosen.filter(|&(epoch, _)| epoch != planner.epoch) else { return false };
        let is_closed = self.next.is_some_and(|(hop, _)| !planner.is_link_open(hop.link));
        let is_old = clock.tick().0.saturating_sub(tick.0) >= REVIEW_SECONDS * u32::from(clock.rate());
        self.choice.is_none() && (is_closed || is_old)
    }

    pub(in crate::movement) fn is_valid(&self, navigator: &Navigator) -> bool {
        self.body.check().is_ok()
            && self.next.is_none_or(|(hop, rest)| usize::from(hop.link) < navigator.links().len() && rest >= Fx::ZERO)
    }
}
