//! Holding the host, the clients, the bots' orders and the replay against each other.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufReader};

use phalanx_client::ClientError;
use phalanx_host::HostError;
use phalanx_lockstep::{Action, Conclusion, Game, GameError, PlayerId, Tick};
use phalanx_recording::{Playback, Rejected, Step};

use crate::trial::{Order, Testimony};

/// A command given this close to the end may still have been on its way.
const IN_FLIGHT_TICKS: u32 = 10;

/// Why a match of a soak failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The game gave no setup for the seed.
    #[error("no match could be set up: {0}")]
    Setup(#[from] GameError),
    /// The host stopped.
    #[error("the host failed: {0}")]
    Host(#[from] HostError),
    /// A client stopped.
    #[error("a client failed: {0}")]
    Client(#[from] ClientError),
    /// Something panicked outside a simulation.
    #[error("{0}")]
    Crashed(String),
    /// The host ended the match without a result.
    #[error("the match was aborted: {0}")]
    Aborted(String),
    /// The match went on for too long.
    #[error("the match was not over after {0} s")]
    Hung(u64),
    /// A client's state differed from the host's.
    #[error("player {player} desynced at tick {tick}")]
    Desync {
        /// Whose.
        player: PlayerId,
        /// Where it first did.
        tick: Tick,
    },
    /// The replay does not verify.
    #[error("the replay was rejected: {0}")]
    Replay(#[from] Rejected),
    /// A command was lost, repeated, changed or overtaken.
    #[error("at tick {tick}, the replay's commands of player {player} are not those that its bot gave")]
    Commands {
        /// Whose.
        player: PlayerId,
        /// Where the two part.
        tick: Tick,
    },
    /// Someone's account of the match is not the replay's.
    #[error("{0} disagrees with the replay")]
    Disagreement(String),
    /// The system refused a file or a socket.
    #[error("the system failed: {0}")]
    System(io::Error),
}

/// Verifies the replay, and checks that it holds every order once and in order, and what everyone says it holds.
pub(crate) fn audit<G: Game>(game: &G, testimony: &Testimony) -> Result<(), Fault> {
    let Testimony { host, clients, orders } = testimony;
    if let Conclusion::Aborted(reason) = &host.end.conclusion {
        return Err(Fault::Aborted(reason.clone()));
    }
    let (mut playback, header) = Playback::new(game, BufReader::new(File::open(&host.replay).map_err(Fault::System)?))?;
    let mut accounts = vec![Account::default(); header.setup.players()];
    orders.iter().for_each(|order| accounts[order.player.index()].unseen.push_back(order));

    let end = loop {
        let (turn, refusals) = match playback.step()? {
            Step::Turn { turn, refusals, .. } => (turn, refusals),
            Step::End(end) => break end,
        };
        for (at, input) in turn.inputs.iter().enumerate() {
            let Action::Command(command) = &input.action else { continue };
            let account = &mut accounts[input.player.index()];
            if account.unseen.pop_front().is_none_or(|order| order.command != *command || order.tick > turn.tick) {
                return Err(Fault::Commands { player: input.player, tick: turn.tick });
            }
            let refused = refusals.iter().any(|refusal| refusal.input == at);
            account.refused += u64::from(refused);
            account.applied += u64::from(!refused);
        }
    };

    let mut lost = accounts.iter().filter_map(|account| account.unseen.front());
    if let Some(order) = lost.find(|order| order.tick.0 + IN_FLIGHT_TICKS < end.ticks.0) {
        return Err(Fault::Commands { player: order.player, tick: order.tick });
    }
    if (&host.end, host.commands) != (&end, accounts.iter().map(|account| account.applied).sum()) {
        return Err(Fault::Disagreement(format!("the host's {host:?}")));
    }
    for client in clients {
        let account = &accounts[client.player.index()];
        let claimed = (&client.end, client.ticks, client.hash, client.commands, client.refused, client.desyncs);
        if claimed != (&end, end.ticks, end.hash, account.applied, account.refused, 0) {
            return Err(Fault::Disagreement(format!("a client's {client:?}")));
        }
    }
    Ok(())
}

#[derive(Clone, Default)]
struct Account<'a> {
    unseen: VecDeque<&'a Order>,
    applied: u64,
    refused: u64,
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use phalanx_lockstep::testing::Tally;

    use super::*;
    use crate::plan::Plan;
    use crate::trial::play_match;
    use crate::{Net, Soak};

    #[test]
    fn notices_every_kind_of_false_testimony() {
        let (game, data) = (Arc::new(Tally::default()), tempfile::tempdir().unwrap());
        let plan = Plan::new(&*game, &Soak::default(), 1).unwrap();
        let truth = play_match(&game, &plan, Net::Perfect, data.path()).unwrap();
        let audit_with = |change: fn(&mut Testimony)| {
            let mut testimony = truth.clone();
            change(&mut testimony);
            audit(&*game, &testimony)
        };
        audit_with(|_| {}).unwrap();

        let dropped = audit_with(|told| told.orders.insert(9, told.orders[9].clone()));
        let invented = audit_with(|told| drop(told.orders.remove(9)));
        let never_sealed = audit_with(|told| told.orders.push(told.orders[0].clone()));
        for result in [dropped, invented, never_sealed] {
            assert!(matches!(result, Err(Fault::Commands { .. })), "{result:?}");
        }
        let wrong_hash = audit_with(|told| told.clients[1].hash.0 ^= 1);
        let wrong_count = audit_with(|told| told.host.commands += 1);
        for result in [wrong_hash, wrong_count] {
            assert!(matches!(result, Err(Fault::Disagreement(_))), "{result:?}");
        }
    }
}
