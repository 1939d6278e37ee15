//! One client of a soak match. It plays or spectates, carries out injected actions, and logs what it sees.

use std::sync::Arc;
use std::time::Duration;

use phalanx_client::{Client, ClientConfig, ClientError, Event, Request};
use phalanx_lockstep::{Bot, Game, PlayerId, Simulation, catch_panic};
use phalanx_math::Rng;
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};

use crate::InjectedBug;
use crate::context::MatchContext;
use crate::coverage::CLIENT_RESTORES;
use crate::fault_injection::{Corruption, FaultyGame};
use crate::observations::IssuedCommand;
use crate::plan::ParticipantPlan;
use crate::recording::RecordedPlayer;

/// An action that the match driver makes a client take.
#[derive(Clone, Debug)]
pub(crate) enum ClientAction {
    /// The game loop hangs for this long, while the network task keeps running.
    Hang(Duration),
    /// The client process dies without disconnecting, and restarts after this long.
    Restart(Duration),
    /// The client's simulation gets its next step wrong.
    Corrupt(Corruption),
    /// The client sends a request to the host.
    Send(Request),
}

/// A bot-driven player, or a spectator, that runs the real client code.
pub(crate) struct SoakClient<G: Game> {
    /// The index into the plan's participants. For a player it is also the seat.
    pub(crate) number: u8,
    pub(crate) game: Arc<FaultyGame<G>>,
    pub(crate) config: ClientConfig,
    pub(crate) context: Arc<MatchContext>,
    pub(crate) actions: mpsc::UnboundedReceiver<ClientAction>,
    pub(crate) rng: Rng,
}

/// A seat and the bot that plays it.
type SeatedBot<G> = (PlayerId, Box<dyn Bot<<FaultyGame<G> as Game>::Sim>>);

impl<G: Game> SoakClient<G> {
    pub(crate) async fn run(mut self) -> Result<(), ClientError> {
        while let Some(down) = self.run_incarnation().await? {
            sleep(down).await;
        }
        Ok(())
    }

    /// Runs one incarnation of the client. Returns `None` at the end of the match, or the downtime before a restart.
    async fn run_incarnation(&mut self) -> Result<Option<Duration>, ClientError> {
        let mut config = self.config.clone();
        if let Some(network) = &self.context.network {
            config.socket = network.client(self.number);
        }
        let mut client = Client::connect_on(&Handle::current(), Arc::clone(&self.game), config)?;
        self.context.with_log(self.number, |log| log.incarnations.push(Vec::new()));
        let mut playing = None;
        loop {
            let event = tokio::select! {
                biased;
                Some(action) = self.actions.recv() => {
                    match action {
                        ClientAction::Hang(time) => sleep(time).await,
                        // A match that is over may close before the client has restarted.
                        ClientAction::Restart(_) if self.context.ended_at().is_some() => {}
                        ClientAction::Restart(down) => {
                            if let Some(network) = &self.context.network {
                                network.unplug_client(self.number);
                            }
                            return Ok(Some(down));
                        }
                        ClientAction::Corrupt(corruption) => self.game.corrupt(corruption),
                        // The request may be refused, as a human player's may.
                        ClientAction::Send(request) => {
                            let _ = client.request(request);
                        }
                    }
                    continue;
                }
                event = client.next_event() => event?,
            };
            match event {
                Event::Started(player) => {
                    let ParticipantPlan { strategy, seed, .. } = &self.context.plan.participants[player.index()];
                    let bot = match &self.context.plan.recording {
                        Some(recording) => Some(Box::new(RecordedPlayer::new(Arc::clone(recording), player)) as _),
                        None => self.game.bot(strategy, player, *seed),
                    };
                    playing = bot.map(|bot| (player, bot));
                }
                Event::Stepped(_) => self.observe(&client),
                Event::Restored(_) => {
                    self.context.coverage().count(CLIENT_RESTORES);
                    self.observe(&client);
                }
                Event::Refused { .. } => {
                    self.context.with_log(self.number, |log| log.refusals += 1);
                    continue;
                }
                Event::Status
                    if self.context.plan.injected_bug == Some(InjectedBug::NoWait)
                        && client.status().outage.is_some() =>
                {
                    let _ = client.request(Request::Continue);
                    continue;
                }
                Event::Ended(summary) => {
                    self.context.with_log(self.number, |log| log.summary = Some(summary));
                    return Ok(None);
                }
                _ => continue,
            }
            if let Some(playing) = &mut playing {
                self.issue_commands(&mut client, playing)?;
            }
        }
    }

    /// Logs the current tick and hash, or the tick at which the simulation was corrupted.
    fn observe(&self, client: &Client<FaultyGame<G>>) {
        let Some((sim, hash)) = client.sim().zip(client.hash()) else { return };
        self.context.with_log(self.number, |log| {
            log.is_corrupt = sim.corrupted_at.is_some();
            match sim.corrupted_at {
                None => log.hashes.push((sim.tick(), hash)),
                Some(tick) if tick == sim.tick() => log.corruptions.push(tick),
                Some(_) => {}
            }
        });
    }

    fn issue_commands(
        &mut self,
        client: &mut Client<FaultyGame<G>>,
        (player, bot): &mut SeatedBot<G>,
    ) -> Result<(), ClientError> {
        let Some(sim) = client.sim().filter(|sim| !sim.is_defeated(*player) && sim.outcome().is_none()) else {
            return Ok(());
        };
        let tick = sim.tick();
        let mut commands = catch_panic(|| bot.think(sim))?;
        if self.context.plan.net.is_bad() && self.rng.chance(1, 8) {
            commands.push(self.invalid_command());
        }
        for command in commands {
            let dropped = self.context.plan.injected_bug == Some(InjectedBug::DroppedCommand) && self.rng.chance(1, 20);
            if dropped || client.submit(command.clone()).is_ok() {
                let issued = IssuedCommand { tick, at: Instant::now(), command };
                self.context.with_log(self.number, |log| {
                    if let Some(issued_commands) = log.incarnations.last_mut() {
                        issued_commands.push(issued);
                    }
                });
            }
        }
        Ok(())
    }

    /// Makes a command that the game will refuse. Bots issue few commands, so these keep some in flight, also on the
    /// reliable stream.
    fn invalid_command(&mut self) -> Vec<u8> {
        let length = if self.rng.chance(1, 30) { 600 + self.rng.below(3000) } else { 9 };
        [u8::MAX].into_iter().chain(self.rng.next_u64().to_le_bytes()).cycle().take(length as usize).collect()
    }
}
