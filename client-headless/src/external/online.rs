//! Playing a match on a host with an external bot.

use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_lockstep::{Game, GameError, catch_panic};
use phalanx_protocol::Request;

use super::{BotFault, BotProcess, ExternalBot};
use crate::{Client, ClientError, Event, Summary};

/// The longest that a client which is behind catches up before it sends the bot a turn.
const MAX_CATCH_UP: Duration = Duration::from_millis(100);

/// An event that [`play`] reports to its caller.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum BotEvent<'a> {
    /// An event of the client.
    Event(&'a Event),
    /// The bot lost a turn, or the match.
    BotFault(&'a BotFault),
}

/// Plays a match to its end, on a tokio runtime. If a fault of the bot costs the match, its seat forfeits.
pub async fn play<G: Game>(
    mut client: Client<G>,
    program: BotProcess,
    mut on_event: impl FnMut(BotEvent<'_>),
) -> Result<Summary, ClientError> {
    let signals = Arc::clone(&program.signals);
    let mut program = Some(program);
    let mut bot: Option<ExternalBot<G::Sim>> = None;
    loop {
        let time_left = bot.as_ref().and_then(ExternalBot::time_left);
        let mut next = tokio::select! {
            event = client.next_event() => Some(event?),
            () = signals.answered.notified() => None,
            () = tokio::time::sleep(time_left.unwrap_or_default()), if time_left.is_some() => None,
        };
        let began = Instant::now();
        while let Some(event) = next {
            on_event(BotEvent::Event(&event));
            match event {
                Event::Started(player) => {
                    if let (Some(program), Some(setup), Some(sim)) = (program.take(), client.setup(), client.sim()) {
                        let seated = catch_panic(|| ExternalBot::new(program, client.game(), setup, sim, player))?;
                        bot = Some(seated.map_err(GameError::invalid)?);
                    }
                }
                Event::Refused { command, reason } => {
                    if let Some(bot) = &mut bot {
                        bot.refused(command, &reason);
                    }
                }
                Event::Ended(summary) => {
                    if let Some(bot) = bot {
                        bot.end(&summary.end);
                    }
                    return Ok(summary);
                }
                _ => {}
            }
            next = if began.elapsed() < MAX_CATCH_UP { client.poll()? } else { None };
        }
        let Some(bot) = &mut bot else { continue };
        if let Some(fault) = catch_panic(|| bot.poll_answer(|command| client.submit(command)))? {
            if fault.forfeits {
                // It fails only if the match is over.
                let _ = client.request(Request::BotFailed(fault.reason.clone()));
            }
            on_event(BotEvent::BotFault(&fault));
        }
        if let Some(sim) = client.sim() {
            catch_panic(|| bot.offer_turn(sim))?;
        }
    }
}
