//! Which link a leg takes next, if any.

use bincode::{Decode, Encode};
use phalanx_lockstep::Tick;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Choice, Hop, Layer, Navigator, Verdict};
use serde::Serialize;

use super::may_use;
use crate::movement::group::{Group, GroupId, Groups};
use crate::{Clock, Destination, Navigation, Roster};

/// The steps that choosing links may take in a tick.
const BUDGET_STEPS: u32 = 8000;
/// A choice stands for this long, however the terrain changes.
const REVIEW_SECONDS: u32 = 2;

/// Only legs that could use a link have one.
#[derive(Clone, Debug, Default, Encode, Decode, Serialize)]
pub(in crate::movement) struct Via {
    /// The hop that its members came out of.
    pub after: Option<Hop>,
    /// The hop to take, and the way that is left from its near end.
    pub next: Option<(Hop, Fx)>,
    /// Whether `next` has been chosen.
    pub is_known: bool,
    /// The map's epoch and the tick of the last verdict.
    chosen: Option<(u32, Tick)>,
    choice: Option<Choice>,
}

impl Via {
    pub(in crate::movement) fn after(after: Option<Hop>) -> Self {
        Self { after, ..Self::default() }
    }

    /// Starts a choice, unless one is under way.
    pub(in crate::movement) fn ask(&mut self, layer: &Layer, from: Vec2, goal: Vec2) {
        if self.choice.is_none() {
            let start = layer.node_of(from).or_else(|| layer.nearest_node(from, None));
            self.choice = start.zip(layer.nearest_node(goal, None)).map(|(start, goal)| Choice::new(start, goal));
            // A unit that fits nowhere has nothing to choose.
            self.is_known |= self.choice.is_none();
        }
    }

    pub(in crate::movement) fn is_stale(&self, navigation: &Navigation, clock: Clock) -> bool {
        let Some((_, tick)) = self.chosen.filter(|&(epoch, _)| epoch != navigation.epoch()) else { return false };
        let is_closed = self.next.is_some_and(|(hop, _)| !navigation.is_link_open(hop.link));
        let is_old = clock.tick().0.saturating_sub(tick.0) >= REVIEW_SECONDS * u32::from(clock.rate());
        self.choice.is_none() && (is_closed || is_old)
    }

    pub(in crate::movement) fn is_sound(&self, navigator: &Navigator) -> bool {
        self.next.is_none_or(|(hop, rest)| usize::from(hop.link) < navigator.links().len() && rest >= Fx::ZERO)
    }
}

/// What came of a tick's choosing.
#[derive(Default)]
pub(in crate::movement) struct Chosen {
    pub spent_steps: u32,
    /// The legs that were heading for a link, and now walk all the way.
    pub grounded: Vec<(GroupId, u16)>,
}

/// Works on the choices that are under way. Players take turns to be served first.
pub(in crate::movement) fn choose(
    groups: &mut Groups,
    navigation: &mut Navigation,
    roster: &Roster,
    clock: Clock,
) -> Chosen {
    let mut chosen = Chosen::default();
    if navigation.links().is_empty() {
        return chosen;
    }
    let is_choosing = |group: &&mut Group| group.legs.iter().flat_map(|leg| &leg.via).any(|via| via.choice.is_some());
    let mut waiting = Vec::from_iter(groups.all.iter_mut().filter(is_choosing));
    let first = (clock.tick().0 % roster.players().count().max(1) as u32) as u8;
    waiting.sort_by_key(|group| group.owner.0.wrapping_sub(first));
    let (epoch, navigator, mut steps) = (navigation.epoch(), navigation.navigator_mut(), BUDGET_STEPS);
    for group in waiting {
        for (leg, number) in group.legs.iter_mut().zip(0..=u16::MAX) {
            let Some(via) = leg.via.as_deref_mut().filter(|_| steps > 0) else { continue };
            let Some(choice) = &mut via.choice else { continue };
            let mut shortcuts = navigator.shortcuts(leg.class, leg.size, |link| may_use(link, group.owner, roster));
            // Two ways that cost about the same must not send units straight back, and so to and fro for ever.
            // A followed unit may really have gone back.
            let came_by = via.after.filter(|_| via.chosen.is_none() && matches!(group.order.to, Destination::Point(_)));
            shortcuts.retain(|it| came_by.is_none_or(|hop| hop.link != it.hop.link));
            let next = match choice.work(navigator.layer(leg.class, leg.size), &shortcuts, &mut steps) {
                None => continue,
                Some(Verdict::Walk) => None,
                Some(Verdict::Take(hop, rest)) => Some((hop, rest)),
            };
            if next.map(|next| next.0) != via.next.map(|next| next.0) {
                leg.route.take().into_iter().for_each(|route| navigator.release(route));
                (leg.tolls, leg.detour) = (Vec::new(), None);
                chosen.grounded.extend(next.is_none().then_some((group.id, number)));
            }
            *via = Via { next, is_known: true, chosen: Some((epoch, clock.tick())), choice: None, after: via.after };
        }
    }
    Chosen { spent_steps: BUDGET_STEPS - steps, ..chosen }
}
