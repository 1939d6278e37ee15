//! Offline matches, their saves, and external bots in them.

#[cfg(unix)]
mod external;
mod offline;
mod saves;

use std::sync::Arc;

use phalanx_client::{Event, Offline, Pace, Participant, Session};
use phalanx_lockstep::testing::Tally;
use phalanx_lockstep::{Game, MatchOptions, PlayerId};

const ME: PlayerId = PlayerId(0);

/// Starts a match of 200 ticks between a local player and a bot.
fn duel<G: Game>(game: G, pace: Pace) -> Offline<G> {
    let setup = Tally::default().setup(&MatchOptions::default()).unwrap();
    let seats = vec![Participant::Local("Zoë".into()), Participant::Bot("cheat".into())];
    Offline::new(Arc::new(game), setup, seats, pace).unwrap()
}

/// Polls all pending events, as one frame of a game loop does.
fn poll_all<G: Game>(session: &mut impl Session<G>) -> Vec<Event> {
    std::iter::from_fn(|| session.poll().unwrap()).collect()
}

fn advance<G: Game>(offline: &mut Offline<G>, ticks: u32) -> Vec<Event> {
    offline.advance(ticks);
    poll_all(offline)
}
