//! Session events, such as joins, pauses and chat, which never reach the simulation.

use std::fmt;

use bincode::{Decode, Encode};
use serde::{Deserialize, Serialize, Serializer};

use crate::text::sanitize;
use crate::{PlayerId, PlayerKey, Tick, codec};

/// A session event, such as a join, a pause or a chat message. The host sends it to clients and records it in the
/// replay.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct Note {
    /// The host's tick at the time.
    pub tick: Tick,
    /// The player concerned. `None` for the host itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub player: Option<PlayerId>,
    /// What happened.
    #[serde(flatten)]
    pub kind: NoteKind,
}

impl Note {
    /// Whether the bytes encode a note of a kind that only a newer release knows.
    #[doc(hidden)]
    pub fn is_newer(mut bytes: &[u8]) -> bool {
        codec::decode_next::<(Tick, Option<PlayerId>, u32), 64>(&mut bytes)
            .is_ok_and(|(_, _, kind)| kind >= NOTE_KIND_COUNT)
    }
}

/// The number of variants of [`NoteKind`].
const NOTE_KIND_COUNT: u32 = 27;

/// The kinds of [`Note`]. Replays store them, so each keeps its position and its fields, and new ones go at the end.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum NoteKind {
    /// The player took a seat.
    #[serde(rename = "player_joined")]
    Joined {
        /// The name that it gave.
        name: String,
    },
    /// The player's connection was lost.
    #[serde(rename = "player_left")]
    Left {
        /// The host's tick when it last heard the player. It notices a silent connection only later.
        silent_from: Tick,
    },
    /// The player reconnected. Any replacement bot has stopped.
    #[serde(rename = "player_rejoined")]
    Rejoined,
    /// The player's state hash differed from the host's, first at the note's tick.
    #[serde(rename = "desync")]
    Desynced,
    /// The desynced player was sent a snapshot of the host's state.
    Repaired,
    /// The player paused the match.
    Paused,
    /// The player's pause is over.
    Unpaused {
        /// How much of its budget the pause took.
        lasted_ms: u32,
    },
    /// The player gave up.
    Surrendered,
    /// The player stayed away for longer than the grace period, or was kicked, and is out.
    Forfeited,
    /// A bot plays for the player, who is away: the grace period is over, or a vote or an admin has decided so.
    BotTookOver,
    /// The player sent a chat message.
    Chat {
        /// The recipients.
        audience: Audience,
        /// The message, without control characters.
        text: String,
    },
    /// The host has stopped the clock.
    #[serde(rename = "held")]
    HostPaused {
        /// The reason.
        reason: String,
    },
    /// The host has started the clock again.
    #[serde(rename = "released")]
    HostResumed,
    /// A restarted host resumed the match from its journal.
    Resumed,
    /// The player's pause is still running. This goes only to the journal, so that a crash does not refund the time.
    StillPaused {
        /// How much of its budget the pause has taken so far.
        lasted_ms: u32,
    },
    /// The match starts at the note's tick, and the turns before that are copied from another's replay.
    ///
    /// The names are those that the replay claims. This note is not sent to clients.
    TakenOver {
        /// That match's name. Empty if it was played offline.
        #[serde(serialize_with = "null_if_empty")]
        from_match: String,
        /// The fingerprint of its host, if that had signed all the turns that were copied.
        from_host: Option<String>,
        /// Its players' names, by seat.
        from_players: Vec<String>,
    },
    /// An admin sent an announcement to everyone.
    Announced {
        /// The message, without control characters.
        text: String,
    },
    /// An admin kicked the player. After the start, the player loses the seat.
    Kicked {
        /// The reason.
        reason: String,
        /// Whether the player is banned from the host too.
        banned: bool,
    },
    /// An admin has stopped the clock.
    AdminPaused {
        /// The reason.
        reason: String,
    },
    /// An admin has started the clock again.
    AdminUnpaused,
    /// The host has stopped the clock and every grace period, until those who were playing are back.
    OutageBegan {
        /// The kind of outage that the host detected.
        cause: OutageCause,
        /// The players whom the host waits for: those who were playing.
        awaited: Vec<PlayerId>,
    },
    /// The player voted to continue without those who have not reconnected.
    AgreedToContinue,
    /// The wait after an outage is over, and the match goes on.
    OutageEnded {
        /// The players who have not reconnected. Their grace periods start now.
        without: Vec<PlayerId>,
    },
    /// The program that played the seat crashed or hung, and the seat is out.
    BotFailed {
        /// How the program failed.
        reason: String,
    },
    /// The player, who joined after the start, has proven this key. The header has the keys of the others.
    Identified {
        /// The key.
        key: PlayerKey,
    },
    /// A vote about the player has begun.
    VoteCalled {
        /// What the vote is on.
        vote: VoteKind,
        /// The player who called it.
        by: PlayerId,
    },
    /// The vote about the player is over.
    VoteEnded {
        /// What the vote was on.
        vote: VoteKind,
        /// Whether it passed.
        passed: bool,
    },
}

/// What the players can vote to do with a seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum VoteKind {
    /// Kick its player for the rest of the match.
    Kick,
    /// Let a bot play it until its player is back.
    HandToBot,
}

impl fmt::Display for VoteKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Kick => "be kicked",
            Self::HandToBot => "be replaced by a bot",
        })
    }
}

/// The cause of an outage, during which the host stops the clock and waits for its players.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OutageCause {
    /// The host heard from no player, so its own connection may be down.
    Silence,
    /// The host was restarted.
    Restart,
    /// The host did not run for a while, or could not write its journal.
    Stall,
}

impl NoteKind {
    /// [Sanitizes](sanitize) all text fields, and truncates each to `max_chars`.
    pub fn clean(&mut self, max_chars: usize) {
        let texts: Vec<&mut String> = match self {
            Self::Joined { name: text }
            | Self::Chat { text, .. }
            | Self::Announced { text }
            | Self::HostPaused { reason: text }
            | Self::Kicked { reason: text, .. }
            | Self::AdminPaused { reason: text }
            | Self::BotFailed { reason: text } => vec![text],
            Self::TakenOver { from_match, from_host, from_players } => {
                from_players.iter_mut().chain(from_host).chain([from_match]).collect()
            }
            // No wildcard, so that a new kind with a text can't be overlooked.
            Self::Left { silent_from: _ }
            | Self::Rejoined
            | Self::Desynced
            | Self::Repaired
            | Self::Paused
            | Self::Unpaused { lasted_ms: _ }
            | Self::Surrendered
            | Self::Forfeited
            | Self::BotTookOver
            | Self::HostResumed
            | Self::Resumed
            | Self::StillPaused { lasted_ms: _ }
            | Self::AdminUnpaused
            | Self::OutageBegan { cause: _, awaited: _ }
            | Self::AgreedToContinue
            | Self::Identified { key: _ }
            | Self::VoteCalled { vote: _, by: _ }
            | Self::VoteEnded { vote: _, passed: _ }
            | Self::OutageEnded { without: _ } => Vec::new(),
        };
        for text in texts {
            *text = sanitize(text, max_chars);
        }
    }
}

fn null_if_empty<S: Serializer>(name: &str, serializer: S) -> Result<S::Ok, S::Error> {
    Some(name).filter(|name| !name.is_empty()).serialize(serializer)
}

/// The recipients of a chat message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Audience {
    /// Every player, and after their delay the spectators.
    All,
    /// The players of the speaker's team.
    Team,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_by_admin =
            matches!(self.kind, NoteKind::Announced { .. } | NoteKind::AdminPaused { .. } | NoteKind::AdminUnpaused);
        match self.player {
            Some(player) => write!(f, "player {player} ")?,
            None if is_by_admin => f.write_str("an admin ")?,
            None => f.write_str("the host ")?,
        }
        match &self.kind {
            NoteKind::Joined { name } => write!(f, "joined as {name:?}"),
            NoteKind::Left { silent_from } => {
                write!(f, "lost the connection, and was last heard at tick {silent_from}")
            }
            NoteKind::Identified { key } => write!(f, "has the key {key}"),
            NoteKind::VoteCalled { vote, by } => write!(f, "is to {vote}, if the vote that player {by} called passes"),
            NoteKind::VoteEnded { vote, passed: true } => write!(f, "is to {vote}, by a vote"),
            NoteKind::VoteEnded { vote, passed: false } => write!(f, "is not to {vote}, since the vote failed"),
            NoteKind::Rejoined => f.write_str("is back"),
            NoteKind::Desynced => write!(f, "desynced at tick {}", self.tick),
            NoteKind::Repaired => f.write_str("was repaired from a snapshot"),
            NoteKind::Paused => f.write_str("paused the match"),
            NoteKind::Unpaused { lasted_ms } => write!(f, "ended a pause of {} s", lasted_ms / 1000),
            NoteKind::StillPaused { lasted_ms } => write!(f, "has paused for {} s so far", lasted_ms / 1000),
            NoteKind::Surrendered => f.write_str("surrendered"),
            NoteKind::Forfeited => f.write_str("forfeits"),
            NoteKind::BotFailed { reason } => write!(f, "forfeits, because its bot program failed: {reason:?}"),
            NoteKind::OutageBegan { cause, awaited } => {
                let cause = match cause {
                    OutageCause::Silence => "hears no player",
                    OutageCause::Restart => "has restarted",
                    OutageCause::Stall => "was stalled",
                };
                write!(f, "{cause}, and stops the clock to wait for {}", PlayerId::list(awaited))
            }
            NoteKind::AgreedToContinue => f.write_str("agrees to go on without those who are missing"),
            NoteKind::OutageEnded { without } if without.is_empty() => f.write_str("goes on after the outage"),
            NoteKind::OutageEnded { without } => write!(f, "goes on without {}", PlayerId::list(without)),
            NoteKind::BotTookOver => f.write_str("is away, and a bot takes over"),
            NoteKind::Chat { audience: Audience::All, text } => write!(f, "says {text:?}"),
            NoteKind::Chat { audience: Audience::Team, text } => write!(f, "tells the team {text:?}"),
            NoteKind::HostPaused { reason } => write!(f, "has paused the match: {reason}"),
            NoteKind::Announced { text } => write!(f, "announces {text:?}"),
            NoteKind::Kicked { reason, banned: false } => write!(f, "was kicked by an admin: {reason:?}"),
            NoteKind::Kicked { reason, banned: true } => write!(f, "was banned by an admin: {reason:?}"),
            NoteKind::AdminPaused { reason } => write!(f, "has paused the match: {reason:?}"),
            NoteKind::HostResumed | NoteKind::AdminUnpaused => f.write_str("goes on with the match"),
            NoteKind::Resumed => write!(f, "resumed the match at tick {}", self.tick),
            NoteKind::TakenOver { from_match, from_host, from_players } => {
                write!(f, "took over at tick {} from ", self.tick)?;
                match from_host {
                    Some(host) => write!(f, "match {from_match:?} of host {}", host.escape_debug())?,
                    None if from_match.is_empty() => f.write_str("an offline match")?,
                    None => write!(f, "match {from_match:?} of an unproven host")?,
                }
                write!(f, ", which {from_players:?} had played")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_keeps_its_number_and_its_bytes() {
        let text = || "a".to_owned();
        let kinds: [(NoteKind, &[u8]); NOTE_KIND_COUNT as usize] = [
            (NoteKind::Joined { name: text() }, b"\x01a"),
            (NoteKind::Left { silent_from: Tick(300) }, &[251, 44, 1]),
            (NoteKind::Rejoined, &[]),
            (NoteKind::Desynced, &[]),
            (NoteKind::Repaired, &[]),
            (NoteKind::Paused, &[]),
            (NoteKind::Unpaused { lasted_ms: 7 }, &[7]),
            (NoteKind::Surrendered, &[]),
            (NoteKind::Forfeited, &[]),
            (NoteKind::BotTookOver, &[]),
            (NoteKind::Chat { audience: Audience::Team, text: text() }, b"\x01\x01a"),
            (NoteKind::HostPaused { reason: text() }, b"\x01a"),
            (NoteKind::HostResumed, &[]),
            (NoteKind::Resumed, &[]),
            (NoteKind::StillPaused { lasted_ms: 8 }, &[8]),
            (
                NoteKind::TakenOver { from_match: text(), from_host: Some("b".into()), from_players: vec!["c".into()] },
                b"\x01a\x01\x01b\x01\x01c",
            ),
            (NoteKind::Announced { text: text() }, b"\x01a"),
            (NoteKind::Kicked { reason: text(), banned: true }, b"\x01a\x01"),
            (NoteKind::AdminPaused { reason: text() }, b"\x01a"),
            (NoteKind::AdminUnpaused, &[]),
            (NoteKind::OutageBegan { cause: OutageCause::Stall, awaited: vec![PlayerId(4)] }, &[2, 1, 4]),
            (NoteKind::AgreedToContinue, &[]),
            (NoteKind::OutageEnded { without: vec![PlayerId(4)] }, &[1, 4]),
            (NoteKind::BotFailed { reason: text() }, b"\x01a"),
            (NoteKind::Identified { key: PlayerKey([5; 32]) }, &[5; 32]),
            (NoteKind::VoteCalled { vote: VoteKind::HandToBot, by: PlayerId(4) }, &[1, 4]),
            (NoteKind::VoteEnded { vote: VoteKind::Kick, passed: true }, &[0, 1]),
        ];
        for (number, (kind, fields)) in (0..).zip(kinds) {
            let bytes = codec::encode(&Note { tick: Tick(9), player: Some(PlayerId(3)), kind });
            assert_eq!(bytes, [&[9, 1, 3, number], fields].concat());
            assert!(!Note::is_newer(&bytes));
        }
        let next = [9, 0, NOTE_KIND_COUNT as u8];
        assert!(Note::is_newer(&next));
        assert_eq!(
            codec::decode::<Note, 64>(&next),
            Err(codec::DecodeError::Malformed(format!("unknown kind {NOTE_KIND_COUNT}")))
        );
    }
}
