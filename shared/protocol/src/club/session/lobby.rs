//! The changes that members make to a room's lobby, and who may make each.

use phalanx_lockstep::limits::{COLOURS, MAX_PLAYERS};
use phalanx_lockstep::{PlayerKey, TeamId};

use super::balance::balance_teams;
use super::{ClubSession, Denial};
use crate::club::limits::{MAX_MINUTES, MAX_PAUSES};
use crate::club::{ClubCatalog, ClubRequest, Occupant, Room, RoomId, RoomPhase, RoomSeat, RoomSettings};

const MIN_SEATS: usize = 2;

impl ClubSession {
    /// Carries out a request that changes the next match. Nobody is ready after that.
    pub(super) fn change_lobby(&mut self, key: PlayerKey, request: ClubRequest) -> Result<(), Denial> {
        let id = self.room_of(key)?;
        let before = &self.rooms[&id].room;
        check_not_playing(before)?;
        let mut room = before.clone();
        match request {
            ClubRequest::MovePlayer { player, seat } => move_player(&mut room, key, player, seat)?,
            ClubRequest::SetTeam { seat, team } => set_team(&mut room, key, seat, team)?,
            ClubRequest::SetColour { seat, colour } => set_colour(&mut room, key, seat, colour)?,
            ClubRequest::SetOption { seat, name, choice } => {
                let mut options = self.policy.offer.seat_options.iter();
                if !options.any(|option| option.name == name && option.choices.contains(&choice)) {
                    return Err("the game has no such choice".into());
                }
                own_seat(&mut room, key, seat)?.choices.insert(name, choice);
            }
            request => {
                check_owner(&room, key)?;
                change_as_owner(&mut room, &self.policy.offer, request)?;
            }
        }
        if room != *before {
            self.change_room(id).room = room;
            self.begin_revision(id);
        }
        Ok(())
    }

    pub(super) fn set_ready(&mut self, key: PlayerKey, is_ready: bool, revision: u32) -> Result<(), Denial> {
        let id = self.room_of(key)?;
        let room = &self.rooms[&id].room;
        check_not_playing(room)?;
        room.seat_of(key).ok_or("only those with a seat have to be ready")?;
        if is_ready && revision != room.revision {
            return Err("something has changed meanwhile, so have another look".into());
        }
        for member in self.change_room(id).room.members.iter_mut().filter(|member| member.player.key == key) {
            member.is_ready = is_ready;
        }
        Ok(())
    }

    /// Counts a change to the lobby, for which nobody is ready yet.
    pub(super) fn begin_revision(&mut self, id: RoomId) {
        let room = &mut self.change_room(id).room;
        room.revision = room.revision.wrapping_add(1);
        for member in &mut room.members {
            member.is_ready = false;
        }
    }
}

pub(super) fn check_owner(room: &Room, key: PlayerKey) -> Result<(), Denial> {
    if room.owner == Some(key) { Ok(()) } else { Err("only the room's owner can do that".into()) }
}

fn check_not_playing(room: &Room) -> Result<(), Denial> {
    if room.phase == RoomPhase::Playing { Err("the room is playing a match".into()) } else { Ok(()) }
}

/// The queue has chosen a quick match's seats and teams by the ratings.
fn check_not_quick_match(room: &Room) -> Result<(), Denial> {
    room.owner.map(|_| ()).ok_or("the seats and the teams of a quick match are fixed".into())
}

/// A seat that `key` may change: its own, or as the owner any.
fn own_seat(room: &mut Room, key: PlayerKey, seat: u8) -> Result<&mut RoomSeat, Denial> {
    if room.seat_of(key) != Some(seat.into()) {
        check_owner(room, key)?;
    }
    room.seats.get_mut(usize::from(seat)).ok_or("there is no such seat".into())
}

fn set_team(room: &mut Room, key: PlayerKey, seat: u8, team: u8) -> Result<(), Denial> {
    check_not_quick_match(room)?;
    own_seat(room, key, seat)?.team =
        Some(TeamId(team)).filter(|_| usize::from(team) < MAX_PLAYERS).ok_or("there is no such team")?;
    Ok(())
}

/// Sets a colour. If another seat that `key` may change or an open one has it, the two swap theirs.
fn set_colour(room: &mut Room, key: PlayerKey, seat: u8, colour: u8) -> Result<(), Denial> {
    let old = own_seat(room, key, seat)?.colour;
    if colour >= COLOURS {
        return Err("there is no such colour".into());
    }
    if let Some(holder) = room.seats.iter_mut().find(|other| other.colour == colour && colour != old) {
        if holder.occupant != Occupant::Open && room.owner != Some(key) {
            return Err("another seat has that colour".into());
        }
        holder.colour = old;
    }
    room.seats[usize::from(seat)].colour = colour;
    Ok(())
}

/// Moves a member. Its colour and choices go with it, and the team stays with the seat.
fn move_player(room: &mut Room, key: PlayerKey, player: PlayerKey, to: Option<u8>) -> Result<(), Denial> {
    check_not_quick_match(room)?;
    let to = to.map(usize::from);
    let is_taken = to.and_then(|to| room.seats.get(to)).is_some_and(|seat| seat.occupant != Occupant::Open);
    if player != key || is_taken {
        check_owner(room, key)?;
    }
    let member = room.members.iter_mut().find(|member| member.player.key == player);
    member.ok_or("that is no member of the room")?.wants_seat = to.is_some();
    match (room.seat_of(player), to) {
        (_, Some(to)) if to >= room.seats.len() => return Err("there is no such seat".into()),
        (Some(from), Some(to)) => {
            let teams = [from, to].map(|seat| room.seats[seat].team);
            room.seats.swap(from, to);
            [room.seats[from].team, room.seats[to].team] = teams;
        }
        (Some(from), None) => room.seats[from].replace_occupant(Occupant::Open),
        (None, Some(to)) => room.seats[to].replace_occupant(Occupant::Player(player)),
        (None, None) => {}
    }
    Ok(())
}

fn change_as_owner(room: &mut Room, offer: &ClubCatalog, request: ClubRequest) -> Result<(), Denial> {
    let offered = |name: Option<String>, names: &[String]| match name {
        Some(name) if !names.contains(&name) => Err("that is not on offer"),
        name => Ok(name),
    };
    match request {
        ClubRequest::SetMap { map } => room.map = offered(map, &offer.maps)?,
        ClubRequest::SetRules { rules } => room.rules = offered(rules, &offer.rules)?,
        ClubRequest::SetSettings { settings } => room.settings = checked_settings(settings, &room.settings, offer)?,
        ClubRequest::SetSeatCount { seats } => set_seat_count(room, seats.into())?,
        ClubRequest::SetBot { seat, strategy } => {
            let occupant = offered(strategy, &offer.strategies)?.map_or(Occupant::Open, Occupant::Bot);
            if usize::from(seat) == room.seats.len() && room.seats.len() < MAX_PLAYERS {
                room.add_seat();
            }
            match room.seats.get_mut(usize::from(seat)).ok_or("there is no such seat")? {
                RoomSeat { occupant: Occupant::Player(_), .. } => return Err("a player has that seat".into()),
                seat if seat.occupant == occupant => {}
                seat => seat.replace_occupant(occupant),
            }
        }
        ClubRequest::BalanceTeams => balance_teams(room),
        _ => return Err("that is no change to a lobby".into()),
    }
    Ok(())
}

fn checked_settings(new: RoomSettings, old: &RoomSettings, offer: &ClubCatalog) -> Result<RoomSettings, Denial> {
    // The host's own default may be above the limit.
    if new.pauses > MAX_PAUSES.max(old.pauses) {
        Err(format!("a player can have up to {MAX_PAUSES} pauses").into())
    } else if new.minutes.is_some_and(|minutes| !(1..=MAX_MINUTES).contains(&minutes)) {
        Err(format!("the time limit is from 1 to {MAX_MINUTES} minutes").into())
    } else if new.replaces_leavers && offer.strategies.is_empty() {
        Err("the game has no bots".into())
    } else {
        Ok(new)
    }
}

/// Removes the last open seats first, then the last bots', and then the last players'.
fn set_seat_count(room: &mut Room, count: usize) -> Result<(), Denial> {
    if !(MIN_SEATS..=MAX_PLAYERS).contains(&count) {
        return Err(format!("a match has {MIN_SEATS} to {MAX_PLAYERS} seats").into());
    }
    while room.seats.len() > count {
        let last = |is_wanted: fn(&Occupant) -> bool| room.seats.iter().rposition(|seat| is_wanted(&seat.occupant));
        let spare = last(|it| *it == Occupant::Open).or(last(|it| matches!(it, Occupant::Bot(_))));
        room.seats.remove(spare.unwrap_or(room.seats.len() - 1));
    }
    while room.seats.len() < count {
        room.add_seat();
        // Those who came while the room was full get the new seats, in the order in which they came.
        let willing = room.members.iter().filter(|member| member.wants_seat && member.is_connected);
        let waiting = willing.map(|member| member.player.key).find(|&key| room.seat_of(key).is_none());
        if let Some((key, seat)) = waiting.zip(room.seats.last_mut()) {
            seat.occupant = Occupant::Player(key);
        }
    }
    Ok(())
}
