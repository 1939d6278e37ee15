//! Playing a match with a bot.

use phalanx_lockstep::{Bot, Game, MatchSetup, PlayerId, Simulation, catch_panic};
use phalanx_protocol::SubmitError;
use tracing::warn;

use crate::{Client, ClientError, Event, Summary};

/// Plays a match to its end with a bot. The bot is created once the seat is known, and thinks at every tick.
///
/// `on_event` is called with every event, and the simulation's state after it.
pub async fn play<G: Game>(
    mut client: Client<G>,
    make_bot: impl FnOnce(&MatchSetup, PlayerId) -> Option<Box<dyn Bot<G::Sim>>>,
    mut on_event: impl FnMut(&Event, &G::Sim),
) -> Result<Summary, ClientError> {
    let mut make_bot = Some(make_bot);
    let mut playing = None;
    loop {
        let event = client.next_event().await?;
        let Some((sim, setup)) = client.sim().zip(client.setup()) else { continue };
        on_event(&event, sim);
        match event {
            Event::Ended(summary) => return Ok(summary),
            Event::Started(player) => {
                let bot = make_bot.take().and_then(|make| make(setup, player));
                playing = bot.map(|bot| (bot, player));
            }
            Event::Stepped(_) | Event::Restored(_) => {}
            _ => continue,
        }
        let Some((bot, player)) = &mut playing else { continue };
        if sim.is_defeated(*player) || sim.outcome().is_some() {
            continue;
        }
        for command in catch_panic(|| bot.think(sim))? {
            match client.submit(command) {
                // The match may be over already, with its last turns still to be polled.
                Ok(_) | Err(SubmitError::NotRunning) => {}
                Err(error) => warn!("the bot's command was not sent: {error}"),
            }
        }
    }
}
