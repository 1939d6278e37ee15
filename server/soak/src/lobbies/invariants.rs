//! What has to hold for a host's rooms at any time.

use std::collections::BTreeSet;

use phalanx_client::club::{Occupant, Room, RoomPhase};

/// Returns the first rule that the rooms break.
pub(super) fn check_rooms(rooms: &[Room]) -> Result<(), String> {
    let mut members = BTreeSet::new();
    for room in rooms {
        let ensure = |holds: bool, rule: &str| holds.then_some(()).ok_or_else(|| format!("{rule}: {room:?}"));
        let seated = Vec::from_iter(room.seats.iter().filter_map(|seat| match seat.occupant {
            Occupant::Player(key) => Some(key),
            _ => None,
        }));
        let colours = BTreeSet::from_iter(room.seats.iter().map(|seat| seat.colour));
        ensure(room.members.iter().all(|member| members.insert(member.player.key)), "a player is a member twice")?;
        ensure(BTreeSet::from_iter(&seated).len() == seated.len(), "a player has two seats")?;
        ensure(colours.len() == room.seats.len(), "two seats have one colour")?;
        ensure(room.owner.is_none_or(|owner| room.member(owner).is_some()), "the owner is no member")?;
        ensure(
            room.members.iter().all(|member| member.is_connected || !member.is_ready),
            "a member is away and ready",
        )?;
        if room.phase != RoomPhase::Playing {
            ensure(!room.members.is_empty(), "an empty room is kept")?;
            ensure(seated.iter().all(|&key| room.member(key).is_some()), "a seat's player is no member")?;
        }
        if room.phase == RoomPhase::Countdown {
            ensure(
                room.seats.iter().all(|seat| seat.occupant != Occupant::Open),
                "the countdown runs with an open seat",
            )?;
            let is_ready = |key| room.member(key).is_some_and(|member| member.is_ready);
            ensure(seated.iter().copied().all(is_ready), "the countdown runs with a player who is not ready")?;
        }
    }
    Ok(())
}
