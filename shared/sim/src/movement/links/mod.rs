//! Off-mesh links in a match. Each subgroup makes a [`choice`] of its next link and heads there by an ordinary route.
//! [`entry`] and [`transit`] take its units through.

mod choice;
mod entry;
mod transit;

use phalanx_lockstep::PlayerId;
use phalanx_math::Fx;
use phalanx_nav::OffMeshLink;

pub(super) use self::choice::{LinkChoices, choose};
pub(super) use self::entry::enter_links;
pub(super) use self::transit::{Transits, add_deck_constraints, advance_transits};
use crate::Roster;

pub(super) fn may_use(link: &OffMeshLink, player: PlayerId, roster: &Roster) -> bool {
    link.owner.is_none_or(|owner| !roster.are_enemies(PlayerId(owner), player))
}

/// How near to the middle of its mouth a unit enters a link.
pub(super) fn reach_of(link: &OffMeshLink) -> Fx {
    (link.width / 2).max(Fx::ratio(3, 4))
}
