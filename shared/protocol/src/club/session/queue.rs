//! The quick-match queue.

use phalanx_lockstep::PlayerKey;
use web_time::Instant;

use super::balance::balance_teams;
use super::{ClubSession, Denial};
use crate::club::message::ClubFrame;
use crate::club::{QueueStatus, RatingMode, RoomId};

/// How far the skills in a match may be apart at once, in the units of [`Rating::mu`](crate::club::Rating::mu).
const FIRST_SPREAD: f64 = 3.0;
/// How much that grows with each second that all of its players have waited.
const SPREAD_A_SECOND: f64 = 0.5;

/// A player who waits for a quick match.
#[derive(Clone, Copy, Debug)]
pub(super) struct QueueEntry {
    key: PlayerKey,
    mode: RatingMode,
    since: Instant,
    /// The length of the queue that the player was last told.
    told_waiting: u32,
}

impl ClubSession {
    pub(super) fn join_queue(&mut self, key: PlayerKey, mode: RatingMode) -> Result<(), Denial> {
        self.check_in_no_room(key)?;
        self.queue.retain(|entry| entry.key != key);
        let waiting = 1 + self.queue_length(mode);
        self.queue.push(QueueEntry { key, mode, since: self.now, told_waiting: waiting });
        self.send(key, &ClubFrame::Queue(Some(QueueStatus { mode, waiting })));
        Ok(())
    }

    pub(super) fn leave_queue(&mut self, key: PlayerKey) {
        if let Some(index) = self.queue.iter().position(|entry| entry.key == key) {
            self.queue.remove(index);
            self.send(key, &ClubFrame::Queue(None));
        }
    }

    /// Makes a room of each group that fits, and tells those who are left how many wait.
    pub(super) fn match_queue(&mut self) {
        for mode in RatingMode::ALL {
            for group in self.groups(mode) {
                self.open_quick_room(mode, &group);
            }
            let waiting = self.queue_length(mode);
            let outdated = self.queue.iter_mut().filter(|entry| entry.mode == mode && entry.told_waiting != waiting);
            let tell = |entry: &mut QueueEntry| {
                entry.told_waiting = waiting;
                entry.key
            };
            for key in Vec::from_iter(outdated.map(tell)) {
                self.send(key, &ClubFrame::Queue(Some(QueueStatus { mode, waiting })));
            }
        }
    }

    /// Ends a room of the queue that has lost a player before its first match, and has the others wait again.
    pub(super) fn requeue_if_quick_match(&mut self, id: RoomId) {
        let hosted = &self.rooms[&id];
        let is_unplayed = hosted.creator.is_none() && hosted.room.last_match.is_none();
        let Some(member) = hosted.room.members.first().filter(|_| is_unplayed) else { return };
        let (key, is_connected, mode) = (member.player.key, member.is_connected, hosted.room.mode());
        // This frees another seat, and so comes back here for the next member.
        self.leave_room(key, "left");
        if is_connected && self.join_queue(key, mode).is_ok() {
            self.send(
                key,
                &ClubFrame::Denied("a player has left the quick match, so you are in the queue again".to_owned()),
            );
        }
    }

    fn queue_length(&self, mode: RatingMode) -> u32 {
        self.queue.iter().filter(|entry| entry.mode == mode).count() as u32
    }

    /// Groups of neighbours in skill that are close enough for how long they have waited, the closest first.
    fn groups(&self, mode: RatingMode) -> Vec<Vec<PlayerKey>> {
        let size = if mode == RatingMode::Duel { 2 } else { 4 };
        let skill = |entry: &QueueEntry| self.players[&entry.key].player.ratings.of(mode).mu;
        let spread = |group: &[QueueEntry]| skill(&group[size - 1]) - skill(&group[0]);
        let accepts = |entry: &QueueEntry, spread: f64| {
            spread <= FIRST_SPREAD + SPREAD_A_SECOND * self.now.saturating_duration_since(entry.since).as_secs_f64()
        };
        let mut entries = Vec::from_iter(self.queue.iter().copied().filter(|entry| entry.mode == mode));
        entries.sort_by(|a, b| skill(a).total_cmp(&skill(b)));
        let mut fitting = Vec::from_iter(entries.windows(size).enumerate());
        fitting.retain(|(_, group)| group.iter().all(|entry| accepts(entry, spread(group))));
        fitting.sort_by(|(_, a), (_, b)| spread(a).total_cmp(&spread(b)));
        let mut is_taken = vec![false; entries.len()];
        let mut groups = Vec::new();
        for (first, group) in fitting {
            if !is_taken[first..first + size].contains(&true) {
                is_taken[first..first + size].fill(true);
                groups.push(group.iter().map(|entry| entry.key).collect());
            }
        }
        groups
    }

    fn open_quick_room(&mut self, mode: RatingMode, group: &[PlayerKey]) {
        let id = self.add_room("Quick match".to_owned(), group.len());
        for &key in group {
            self.enter_room(key, id);
        }
        let room = &mut self.change_room(id).room;
        if mode == RatingMode::Teams {
            balance_teams(room);
        }
        for member in &mut room.members {
            member.is_ready = true;
        }
    }
}
