//! Playing a match on a host with an external bot.

use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_lockstep::{Game, GameError, catch_panic};
use phalanx_protocol::Request;

use super::{BotFault, ExternalBot, Program};
use crate::{Client, ClientError, Event, Summary};

/// A client that is behind catches up before it shows the bot a turn, but for no longer than this at a time.
const MAX_CATCH_UP: Duration = Duration::from_millis(100);

/// What [`play`] has to tell.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum BotEvent<'a> {
    /// The client polled this.
    Event(&'a Event),
    /// The bot lost a turn, or the match.
    BotFault(&'a BotFault),
}

/// Plays to the end of the match, on a tokio runtime. If the bot loses the match by a lapse, its seat forfeits.
pub async fn play<G: Game>(
    mut client: Client<G>,
    program: Program,
    mut watch: impl FnMut(BotEvent<'_>),
) -> Result<Summary, ClientError> {
    let shared = Arc::clone(&program.shared);
    let (mut program, mut bot) = (Some(program), None::<ExternalBot<G::Sim>>);
    loop {
        let time_left = bot.as_ref().and_then(ExternalBot::time_left);
        let mut next = tokio::select! {
            event = client.next_event() => Some(event?),
            () = shared.answered.notified() => None,
            () = tokio::time::sleep(time_left.unwrap_or_default()), if time_left.is_some() => None,
        };
        let began = Instant::now();
        while let Some(event) = next {
            watch(BotEvent::Event(&event));
            match event {
                Event::Started(player) => {
                    if let (Some(program), Some(setup), Some(sim)) = (program.take(), client.setup(), client.sim()) {
                        let seated = catch_panic(|| ExternalBot::new(program, client.game(), setup, sim, player))?;
                        bot = Some(seated.map_err(GameError::invalid)?);
                    }
                }
                Event::Refused { command, reason } => bot.iter_mut().for_each(|bot| bot.refused(command, &reason)),
                Event::Ended(summary) => {
                    bot.into_iter().for_each(|bot| bot.end(&summary.end));
                    return Ok(summary);
                }
                _ => {}
            }
            next = if began.elapsed() < MAX_CATCH_UP { client.poll()? } else { None };
        }
        let Some(bot) = &mut bot else { continue };
        if let Some(lapse) = catch_panic(|| bot.poll_answer(|command| client.submit(command)))? {
            if lapse.forfeits {
                // It fails only if the match is over.
                let _ = client.request(Request::BotFailed(lapse.reason.clone()));
            }
            watch(BotEvent::BotFault(&lapse));
        }
        catch_panic(|| client.sim().map(|sim| bot.offer_turn(sim)))?;
    }
}
