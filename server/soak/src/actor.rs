//! One client of a soak's match: it plays or watches, does as it is told, and notes all that it sees.

use std::sync::Arc;
use std::time::Duration;

use phalanx_client::{Client, ClientConfig, ClientError, Event, Request};
use phalanx_lockstep::{Bot, Game, PlayerId, Simulation, catch_panic};
use phalanx_math::Rng;
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};

use crate::InjectedBug;
use crate::plan::Part;
use crate::stage::Stage;
use crate::testimony::Order;
use crate::troubled::{Corruption, Troubled};

/// What an actor can be told.
#[derive(Clone, Debug)]
pub(crate) enum Cue {
    /// The game loop hangs, and the network goes on.
    Hang(Duration),
    /// The program dies without a word, and is started again after this long.
    Restart(Duration),
    Corrupt(Corruption),
    Ask(Request),
}

pub(crate) struct Actor<G: Game> {
    pub(crate) number: u8,
    pub(crate) game: Arc<Troubled<G>>,
    pub(crate) config: ClientConfig,
    pub(crate) stage: Arc<Stage>,
    pub(crate) cues: mpsc::UnboundedReceiver<Cue>,
    pub(crate) rng: Rng,
}

type Playing<G> = (PlayerId, Box<dyn Bot<<Troubled<G> as Game>::Sim>>);

impl<G: Game> Actor<G> {
    pub(crate) async fn run(mut self) -> Result<(), ClientError> {
        while let Some(down) = self.live().await? {
            sleep(down).await;
        }
        Ok(())
    }

    /// Runs one program to the end of the match, or until it is to be restarted after the time that it gives.
    async fn live(&mut self) -> Result<Option<Duration>, ClientError> {
        let mut config = self.config.clone();
        if let Some(network) = &self.stage.network {
            config.socket = network.client(self.number);
        }
        let mut client = Client::connect_on(&Handle::current(), Arc::clone(&self.game), config)?;
        self.stage.diary(self.number, |diary| diary.lives.push(Vec::new()));
        let mut playing = None;
        loop {
            let event = tokio::select! {
                biased;
                Some(cue) = self.cues.recv() => {
                    match cue {
                        Cue::Hang(time) => sleep(time).await,
                        // A match that is over may close before the next program is up.
                        Cue::Restart(_) if self.stage.ended_at().is_some() => {}
                        Cue::Restart(down) => {
                            self.stage.network.iter().for_each(|network| network.unplug_client(self.number));
                            return Ok(Some(down));
                        }
                        Cue::Corrupt(corruption) => self.game.corrupt(corruption),
                        // It may be refused, as a person's may.
                        Cue::Ask(request) => drop(client.request(request)),
                    }
                    continue;
                }
                event = client.next_event() => event?,
            };
            match event {
                Event::Started(player) => {
                    let Part { strategy, seed, .. } = &self.stage.plan.parts[player.index()];
                    playing = self.game.bot(strategy, player, *seed).map(|bot| (player, bot));
                }
                Event::Stepped(_) | Event::Restored(_) => self.observe(&client),
                Event::Refused { .. } => {
                    self.stage.diary(self.number, |diary| diary.refusals += 1);
                    continue;
                }
                Event::Status
                    if self.stage.plan.plant == Some(InjectedBug::NoWait) && client.status().outage.is_some() =>
                {
                    let _ = client.request(Request::Continue);
                    continue;
                }
                Event::Ended(summary) => {
                    self.stage.diary(self.number, |diary| diary.summary = Some(summary));
                    return Ok(None);
                }
                _ => continue,
            }
            playing.as_mut().map_or(Ok(()), |playing| self.give_orders(&mut client, playing))?;
        }
    }

    fn observe(&self, client: &Client<Troubled<G>>) {
        let Some((sim, hash)) = client.sim().zip(client.hash()) else { return };
        self.stage.diary(self.number, |diary| {
            diary.is_corrupt = sim.corrupted_at.is_some();
            match sim.corrupted_at {
                None => diary.sightings.push((sim.tick(), hash)),
                Some(tick) => diary.corruptions.extend((tick == sim.tick()).then_some(tick)),
            }
        });
    }

    fn give_orders(
        &mut self,
        client: &mut Client<Troubled<G>>,
        (player, bot): &mut Playing<G>,
    ) -> Result<(), ClientError> {
        let Some(sim) = client.sim().filter(|sim| !sim.is_defeated(*player) && sim.outcome().is_none()) else {
            return Ok(());
        };
        let (tick, mut commands) = (sim.tick(), catch_panic(|| bot.think(sim))?);
        if self.stage.plan.net.is_bad() && self.rng.chance(1, 8) {
            commands.push(self.nonsense());
        }
        for command in commands {
            let dropped = self.stage.plan.plant == Some(InjectedBug::DroppedCommand) && self.rng.chance(1, 20);
            if dropped || client.submit(command.clone()).is_ok() {
                let order = Order { tick, at: Instant::now(), command };
                self.stage.diary(self.number, |diary| diary.lives.last_mut().map(|orders| orders.push(order)));
            }
        }
        Ok(())
    }

    /// A command that the game will refuse. Bots give few, and these keep some in flight, also on the stream.
    fn nonsense(&mut self) -> Vec<u8> {
        let length = if self.rng.chance(1, 30) { 600 + self.rng.below(3000) } else { 9 };
        [u8::MAX].into_iter().chain(self.rng.next_u64().to_le_bytes()).cycle().take(length as usize).collect()
    }
}
