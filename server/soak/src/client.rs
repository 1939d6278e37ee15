//! One client of a soak match. It plays or spectates, carries out injected actions, and logs what it sees.

use std::sync::Arc;
use std::time::Duration;

use phalanx_client::external::{BotProcess, ExternalBot};
use phalanx_client::{Client, ClientConfig, ClientError, CommandId, Event, Request, SubmitError};
use phalanx_lockstep::{Bot, Game, PlayerId, Simulation, Tick, catch_panic};
use phalanx_math::Rng;
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};

use crate::context::MatchContext;
use crate::coverage::CLIENT_RESTORES;
use crate::fault_injection::{Corruption, FaultyGame, FaultySim};
use crate::observations::IssuedCommand;
use crate::plan::ParticipantPlan;
use crate::recording::RecordedPlayer;
use crate::{InjectedBug, SoakFault};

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

/// The bot that plays a client's seat.
enum SeatBot<S> {
    BuiltIn(Box<dyn Bot<FaultySim<S>>>),
    External(Box<ExternalBot<FaultySim<S>>>),
}

impl<G: Game> SoakClient<G> {
    pub(crate) async fn run(mut self) -> Result<(), SoakFault> {
        while let Some(down) = self.run_incarnation().await? {
            sleep(down).await;
        }
        Ok(())
    }

    /// Runs one incarnation of the client. Returns `None` at the end of the match, or the downtime before a restart.
    async fn run_incarnation(&mut self) -> Result<Option<Duration>, SoakFault> {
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
                Event::Started(player) => playing = self.start_bot(&client, player)?.map(|bot| (player, bot)),
                Event::Stepped(_) => self.observe(&client),
                Event::Restored(_) => {
                    self.context.coverage().count(CLIENT_RESTORES);
                    self.observe(&client);
                }
                Event::Refused { command, reason, .. } => {
                    if let Some((_, SeatBot::External(bot))) = &mut playing {
                        bot.refused(command, &reason);
                    }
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
                    if let Some((_, SeatBot::External(bot))) = playing {
                        bot.end(&summary.end);
                    }
                    self.context.with_log(self.number, |log| log.summary = Some(summary));
                    return Ok(None);
                }
                _ => continue,
            }
            if let Some((player, bot)) = &mut playing {
                self.issue_commands(&mut client, *player, bot)?;
            }
        }
    }

    fn start_bot(
        &self,
        client: &Client<FaultyGame<G>>,
        player: PlayerId,
    ) -> Result<Option<SeatBot<G::Sim>>, SoakFault> {
        let plan = &self.context.plan;
        let ParticipantPlan { strategy, external_bot, seed, .. } = &plan.participants[player.index()];
        if let Some(recording) = &plan.recording {
            return Ok(Some(SeatBot::BuiltIn(Box::new(RecordedPlayer::new(Arc::clone(recording), player)))));
        }
        let Some((config, sim)) = external_bot.as_ref().zip(client.sim()) else {
            return Ok(self.game.bot(strategy, player, *seed).map(SeatBot::BuiltIn));
        };
        let program = BotProcess::start(&*self.game, config.clone())?;
        Ok(Some(SeatBot::External(Box::new(ExternalBot::new(program, &*self.game, &plan.setup, sim, player)?))))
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
        player: PlayerId,
        bot: &mut SeatBot<G::Sim>,
    ) -> Result<(), SoakFault> {
        let Some(sim) = client.sim().filter(|sim| !sim.is_defeated(player) && sim.outcome().is_none()) else {
            return Ok(());
        };
        let tick = sim.tick();
        let bot = match bot {
            SeatBot::BuiltIn(bot) => bot,
            SeatBot::External(bot) => {
                bot.offer_turn(sim);
                // Virtual time stands still while this blocks, so the program's speed changes no result.
                let fault = bot.await_answer(|command| self.submit(client, tick, command));
                return fault.map_or(Ok(()), |fault| Err(SoakFault::ExternalBot { player, fault }));
            }
        };
        let mut commands = catch_panic(|| bot.think(sim)).map_err(ClientError::from)?;
        if self.context.plan.net.is_bad() && self.rng.chance(1, 8) {
            commands.push(self.invalid_command());
        }
        for command in commands {
            if self.context.plan.injected_bug == Some(InjectedBug::DroppedCommand) && self.rng.chance(1, 20) {
                self.log_command(tick, command);
            } else {
                // A client without a connection may refuse it, and then it was never issued.
                let _ = self.submit(client, tick, command);
            }
        }
        Ok(())
    }

    fn submit(
        &self,
        client: &mut Client<FaultyGame<G>>,
        tick: Tick,
        command: Vec<u8>,
    ) -> Result<CommandId, SubmitError> {
        let id = client.submit(command.clone())?;
        self.log_command(tick, command);
        Ok(id)
    }

    fn log_command(&self, tick: Tick, command: Vec<u8>) {
        self.context.with_log(self.number, |log| {
            if let Some(issued_commands) = log.incarnations.last_mut() {
                issued_commands.push(IssuedCommand { tick, at: Instant::now(), command });
            }
        });
    }

    /// Makes a command that the game will refuse. Bots issue few commands, so these keep some in flight, also on the
    /// reliable stream.
    fn invalid_command(&mut self) -> Vec<u8> {
        let length = if self.rng.chance(1, 30) { 600 + self.rng.below(3000) } else { 9 };
        [u8::MAX].into_iter().chain(self.rng.next_u64().to_le_bytes()).cycle().take(length as usize).collect()
    }
}
