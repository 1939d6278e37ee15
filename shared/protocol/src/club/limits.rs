//! The club protocol's limits and timers.

use std::time::Duration;

use crate::RateLimit;

/// The largest frame from a client after its hello.
pub const MAX_REQUEST_BYTES: usize = 4096;

/// The largest frame from a host.
pub const MAX_FRAME_BYTES: usize = 4 << 20;

/// The maximum length of a room's title. A longer one is truncated.
pub const MAX_TITLE_CHARS: usize = 60;

/// The most members of a room, with and without seats.
pub const MAX_MEMBERS: usize = 32;

/// The most rooms that one key has created and that are still there.
pub const MAX_ROOMS_PER_KEY: usize = 2;

/// The most pauses that a room can give each player.
pub const MAX_PAUSES: u8 = 10;

/// The longest time limit that a room can set.
pub const MAX_MINUTES: u16 = 480;

/// How many of the players who are online a [`ClubDirectory`](super::ClubDirectory) names, and how many public matches it lists.
pub const MAX_LISTED: usize = 200;

/// How many of a room's or the club's chat messages are kept for those who come later.
pub const KEPT_MESSAGES: usize = 50;

/// How many entries a leaderboard has, and how many matches a page of a player's history.
pub const PAGE_ENTRIES: usize = 100;

/// How often a player may send a request.
pub(super) const REQUEST_RATE: RateLimit = RateLimit::per_second(5, 60);

/// How often one address may ask for a leaderboard or a history, which the host reads from its disk.
pub(super) const QUERY_RATE: RateLimit = RateLimit::per_second(4, 128);

/// The time from the last player's ready to the opening of the match.
pub const COUNTDOWN: Duration = Duration::from_secs(5);

/// How long a room's match waits for its players' clients. It is then cancelled, and the room is as before.
pub const START_TIMEOUT: Duration = Duration::from_secs(60);

/// How long a member without a connection keeps its place in a room that is not playing.
pub const AWAY_TIMEOUT: Duration = Duration::from_secs(120);

/// The least time between two directories.
pub const DIRECTORY_INTERVAL: Duration = Duration::from_secs(1);

/// The interval of a client's keep-alive packets. It is longer than in a match, since most of a club is idle.
pub const KEEP_ALIVE: Duration = Duration::from_secs(2);
