//! Choosing each leg's next link, within a budget.

use phalanx_nav::LinkSearchResult;

use super::may_use;
use crate::movement::group::{Group, Groups, Via};
use crate::movement::group_id::GroupId;
use crate::{Clock, Destination, Navigation, Roster};

/// The steps that choosing links may take in a tick.
const BUDGET_STEPS: u32 = 8000;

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
                Some(LinkSearchResult::Walk) => None,
                Some(LinkSearchResult::Take(hop, rest)) => Some((hop, rest)),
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
