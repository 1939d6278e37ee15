//! Choosing each subgroup's next link, within a budget.

use std::collections::BTreeMap;

use phalanx_math::Fx;
use phalanx_nav::{Choice, LinkSearchResult, OffMeshLink};

use super::may_use;
use crate::movement::group::{Group, Groups, NextLink};
use crate::movement::group_id::GroupId;
use crate::movement::traffic::STREAM_AREA;
use crate::{Body, Clock, Destination, Navigation, Roster};

/// The share of a queue's wait that counts in the choice. The rest is the price of splitting an army.
const QUEUE_WEIGHT: Fx = Fx::ratio(3, 4);
/// No queue counts as longer than this many cells.
const LONGEST_WAIT: u64 = 4000;

/// The steps that choosing links may take in a tick.
const BUDGET_STEPS: u32 = 8000;

/// The result of one tick's link searches.
pub(in crate::movement) struct LinkChoices {
    /// By planner.
    pub spent_steps: Vec<u32>,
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
    let mut chosen = LinkChoices { spent_steps: vec![0; navigation.planner_count()], now_walking: Vec::new() };
    if navigation.links().is_empty() {
        return chosen;
    }
    let is_choosing = |group: &Group| {
        group.subgroups.iter().flat_map(|subgroup| &subgroup.next_link).any(|next_link| next_link.choice.is_some())
    };
    if !groups.all.iter().any(is_choosing) {
        return chosen;
    }
    let mut queues = LinkQueues::of(groups, navigation);
    let mut waiting = Vec::from_iter(groups.all.iter_mut().filter(|group| is_choosing(group)));
    let first = (clock.tick().0 % roster.players().count().max(1) as u32) as u8;
    waiting.sort_by_key(|group| group.owner.0.wrapping_sub(first));
    let budgets = navigation.budgets(BUDGET_STEPS);
    for group in waiting {
        let index = navigation.planner_index(group.owner);
        let planner = navigation.planner_mut(group.owner);
        let (navigator, epoch) = (&mut planner.navigator, planner.epoch);
        let mut steps = budgets[index] - chosen.spent_steps[index];
        let mut last_search: Option<(Body, Choice)> = None;
        for (subgroup, number) in group.subgroups.iter_mut().zip(0..=u16::MAX) {
            let Some(next_link) = subgroup.next_link.as_deref_mut().filter(|_| steps > 0) else { continue };
            let Some(choice) = &mut next_link.choice else { continue };
            // The parts of a group have the same stages but for their first, so each goes on from the last one's search.
            if let Some((_, earlier)) = last_search.as_ref().filter(|(body, _)| *body == next_link.body) {
                choice.adopt_stages(earlier);
            }
            let layer = navigator.layer(subgroup.class, subgroup.size);
            let mut shortcuts =
                navigator.shortcuts(subgroup.class, subgroup.size, |link| may_use(link, group.owner, roster));
            for shortcut in &mut shortcuts {
                let ahead = queues.ahead_of((index, shortcut.hop.link), (group.id, number));
                let wait = wait_cells(&navigator.links()[usize::from(shortcut.hop.link)], &next_link.body, ahead);
                shortcut.cost = shortcut.cost.saturating_add(wait * layer.cell_cost());
            }
            // Two paths that cost about the same must not send units straight back, and so to and fro for ever. A
            // followed unit may really have gone back.
            let came_by = next_link
                .after
                .filter(|_| next_link.chosen.is_none() && matches!(group.order.to, Destination::Point(_)));
            shortcuts.retain(|it| came_by.is_none_or(|hop| hop.link != it.hop.link));
            let next = match choice.work(layer, &shortcuts, &mut steps) {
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
            last_search = next_link.choice.take().map(|choice| (next_link.body, choice));
            next_link.next = next;
            next_link.is_known = true;
            next_link.chosen = Some((epoch, clock.tick()));
            queues.add(index, (group.id, number), next_link);
        }
        chosen.spent_steps[index] = budgets[index] - steps;
    }
    chosen
}

/// A group, and the number of one of its subgroups. Earlier orders count as further ahead in a queue.
type SubgroupKey = (GroupId, u16);

/// The subgroups that head for each link, with their sizes, by planner and link.
struct LinkQueues(BTreeMap<(usize, u8), Vec<(SubgroupKey, u32)>>);

impl LinkQueues {
    /// Counts the subgroups that are not choosing now.
    fn of(groups: &Groups, navigation: &Navigation) -> Self {
        let mut queues = Self(BTreeMap::new());
        for group in &groups.all {
            for (subgroup, number) in group.subgroups.iter().zip(0..=u16::MAX).filter(|(it, _)| it.depth == 0) {
                if let Some(next_link) = subgroup.next_link.as_ref().filter(|it| it.choice.is_none()) {
                    queues.add(navigation.planner_index(group.owner), (group.id, number), next_link);
                }
            }
        }
        queues
    }

    fn add(&mut self, planner: usize, subgroup: SubgroupKey, next_link: &NextLink) {
        if let Some((hop, _)) = next_link.next {
            self.0.entry((planner, hop.link)).or_default().push((subgroup, next_link.members));
        }
    }

    fn ahead_of(&self, queue: (usize, u8), subgroup: SubgroupKey) -> u64 {
        let ahead = self.0.get(&queue).into_iter().flatten().filter(|(other, _)| *other < subgroup);
        ahead.map(|&(_, members)| u64::from(members)).sum()
    }
}

/// The wait behind so many units at a link, as the cells that a unit would walk in the time.
fn wait_cells(link: &OffMeshLink, body: &Body, ahead: u64) -> u32 {
    let inside = if link.kind.is_walked() { link.from.distance(link.to) } else { link.seconds * body.speed() };
    let by_capacity = inside / i32::from(link.capacity);
    let by_width = (body.radius() * body.radius()).mul_div(STREAM_AREA, link.width);
    let each = (by_capacity.max(by_width) * QUEUE_WEIGHT).to_bits() as u64;
    (ahead.saturating_mul(each) >> Fx::FRACTION_BITS).min(LONGEST_WAIT) as u32
}
