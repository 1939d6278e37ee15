//! Choosing each subgroup's next link, within a budget.

use phalanx_nav::LinkSearchResult;

use super::may_use;
use crate::movement::group::{Group, Groups, NextLink};
use crate::movement::group_id::GroupId;
use crate::{Clock, Destination, Navigation, Roster};

/// The steps that choosing links may take in a tick.
const BUDGET_STEPS: u32 = 8000;

/// The result of one tick's link searches.
#[derive(Default)]
pub(in crate::movement) struct LinkChoices {
    pub spent_steps: u32,
    /// The subgroups that were heading for a link, and now walk all the way.
    pub now_walking: Vec<(GroupId, u16)>,
}

/// Works on the link searches that are under way. Players take turns to be served first.
pub(in crate::movement) fn choose(
    groups: &mut Groups,
    navigation: &mut Navigation,
    roster: &Roster,
    clock: Clock,
) -> LinkChoices {
    let mut chosen = LinkChoices::default();
    if navigation.links().is_empty() {
        return chosen;
    }
    let is_choosing = |group: &&mut Group| {
        group.subgroups.iter().flat_map(|subgroup| &subgroup.next_link).any(|next_link| next_link.choice.is_some())
    };
    let mut waiting = Vec::from_iter(groups.all.iter_mut().filter(is_choosing));
    let first = (clock.tick().0 % roster.players().count().max(1) as u32) as u8;
    waiting.sort_by_key(|group| group.owner.0.wrapping_sub(first));
    let epoch = navigation.epoch();
    let navigator = navigation.navigator_mut();
    let mut steps = BUDGET_STEPS;
    for group in waiting {
        for (subgroup, number) in group.subgroups.iter_mut().zip(0..=u16::MAX) {
            let Some(next_link) = subgroup.next_link.as_deref_mut().filter(|_| steps > 0) else { continue };
            let Some(choice) = &mut next_link.choice else { continue };
            let mut shortcuts =
                navigator.shortcuts(subgroup.class, subgroup.size, |link| may_use(link, group.owner, roster));
            // Two paths that cost about the same must not send units straight back, and so to and fro for ever. A
            // followed unit may really have gone back.
            let came_by = next_link
                .after
                .filter(|_| next_link.chosen.is_none() && matches!(group.order.to, Destination::Point(_)));
            shortcuts.retain(|it| came_by.is_none_or(|hop| hop.link != it.hop.link));
            let next = match choice.work(navigator.layer(subgroup.class, subgroup.size), &shortcuts, &mut steps) {
                None => continue,
                Some(LinkSearchResult::Walk) => None,
                Some(LinkSearchResult::Take(hop, rest)) => Some((hop, rest)),
            };
            if next.map(|next| next.0) != next_link.next.map(|next| next.0) {
                if let Some(route) = subgroup.route.take() {
                    navigator.release(route);
                }
                subgroup.penalties = Vec::new();
                subgroup.detour = None;
                if next.is_none() {
                    chosen.now_walking.push((group.id, number));
                }
            }
            *next_link = NextLink {
                next,
                is_known: true,
                chosen: Some((epoch, clock.tick())),
                choice: None,
                after: next_link.after,
            };
        }
    }
    LinkChoices { spent_steps: BUDGET_STEPS - steps, ..chosen }
}
