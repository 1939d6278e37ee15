//! Derives a match from a seed: its players, teams, strategies, settings and network conditions.

use std::sync::Arc;
use std::time::Duration;

use phalanx_client::external::ExternalConfig;
use phalanx_lockstep::{DisconnectPolicy, Game, GameError, MatchSettings, MatchSetup, TeamId};
use phalanx_math::Rng;

use crate::{InjectedBug, LinkConditions, NetworkProfile, Recording, SoakConfig};

/// The player counts to draw from. Most are 2, since every client simulates every player, so cost grows with the square.
const PLAYER_COUNTS: [u8; 25] = [2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 6, 8];
/// The usual length of a match without a tick limit. Many starts and ends find more faults than a few long matches.
const SHORT_SECONDS: u32 = 60;
const LONG_SECONDS: u32 = 240;
/// A match whose seed is a multiple of this has the game's usual setup, and lasts up to [`LONG_SECONDS`].
const LONG_EVERY: u64 = 20;
const TICK_RATES: [u16; 6] = [10, 10, 15, 20, 20, 30];

/// The parameters of one soak match, all derived from its seed.
#[derive(Clone, Debug)]
pub(crate) struct MatchPlan {
    pub(crate) seed: u64,
    pub(crate) net: NetworkProfile,
    pub(crate) only_faults: Option<Vec<u32>>,
    /// The match whose commands the clients issue, in place of their strategies'.
    pub(crate) recording: Option<Arc<Recording>>,
    pub(crate) injected_bug: Option<InjectedBug>,
    pub(crate) setup: MatchSetup,
    pub(crate) settings: MatchSettings,
    /// Whether the seats have tokens from the host. If not, the match has a password.
    pub(crate) reserved: bool,
    /// Whether the host runs its jobs on worker threads, with seeded delays, and not inline.
    pub(crate) has_worker_threads: bool,
    /// The players in seat order, followed by any spectator.
    pub(crate) participants: Vec<ParticipantPlan>,
}

/// The parameters of one player or spectator.
#[derive(Clone, Debug)]
pub(crate) struct ParticipantPlan {
    pub(crate) strategy: String,
    /// The program that plays in place of the strategy.
    pub(crate) external_bot: Option<ExternalConfig>,
    pub(crate) seed: u64,
    /// A bot on the host plays the seat, and there is no client.
    pub(crate) on_host: bool,
    pub(crate) conditions: LinkConditions,
    pub(crate) jitter_buffer: bool,
}

impl MatchPlan {
    /// Makes the setup of a match between bots.
    fn draw_setup<G: Game>(game: &G, soak: &SoakConfig, seed: u64, rng: &mut Rng) -> Result<MatchSetup, GameError> {
        let fewest = soak.external_bots.len().max(2) as u8;
        let drawn = fewest.max(*rng.pick(&PLAYER_COUNTS).unwrap_or(&2));
        let is_long = seed.is_multiple_of(LONG_EVERY);
        let is_usual = is_long || soak.options.map.is_some() || soak.options.rules.is_some();
        let mut options = soak.options.clone().with_seed(seed);
        if soak.varies_tick_rate {
            options.tick_rate = *rng.pick(&TICK_RATES).unwrap_or(&options.tick_rate);
        }
        let setup_for = |players| {
            let options = options.clone().with_players(players);
            if is_usual { game.setup(&options) } else { game.soak_setup(&options) }
        };
        let mut setup = match soak.players {
            Some(players) => setup_for(players)?,
            // A given map may have no room for more.
            None if soak.options.map.is_some() => setup_for(drawn).or_else(|_| setup_for(fewest))?,
            None => setup_for(drawn)?,
        };
        if soak.options.max_ticks.is_none() {
            let seconds = if is_long { LONG_SECONDS } else { SHORT_SECONDS };
            setup.max_ticks = setup.max_ticks.min(seconds * u32::from(setup.tick_rate));
        }
        if setup.players() >= 4 && rng.chance(1, 2) {
            setup.teams = (0..setup.players()).map(|seat| TeamId(seat as u8 % 2)).collect();
        }
        Ok(setup)
    }

    pub(crate) fn new<G: Game>(game: &G, soak: &SoakConfig, seed: u64) -> Result<Self, GameError> {
        let mut rng = Rng::stream(seed, u64::from_le_bytes(*b"soakplan"));
        let picked = seed.checked_rem(soak.recordings.len() as u64);
        let recording = picked.map(|index| Arc::clone(&soak.recordings[index as usize]));
        let setup = match &recording {
            Some(recording) => {
                let max_ticks = recording.setup.max_ticks.min(soak.options.max_ticks.unwrap_or(u32::MAX));
                MatchSetup { max_ticks, ..recording.setup.clone() }
            }
            None => Self::draw_setup(game, soak, seed, &mut rng)?,
        };
        let participant = |_| ParticipantPlan {
            strategy: rng.pick(game.strategies()).copied().unwrap_or_default().to_owned(),
            external_bot: None,
            seed: rng.next_u64(),
            on_host: false,
            conditions: LinkConditions::PERFECT,
            jitter_buffer: false,
        };
        let mut participants: Vec<_> = (0..setup.players()).map(participant).collect();
        let first_seat = rng.below(setup.players() as u32) as usize;
        for (seat, config) in (first_seat..).zip(&soak.external_bots) {
            participants[seat % setup.players()].external_bot = Some(config.clone());
        }
        // Two passive strategies would never fight, so one seat plays the game's default.
        if let Some(&default) = game.strategies().first() {
            default.clone_into(&mut participants[(first_seat + setup.players() - 1) % setup.players()].strategy);
        }
        let net = soak.net;
        let mut plan = Self {
            net,
            seed,
            only_faults: soak.only_faults.clone(),
            recording,
            injected_bug: soak.plant,
            setup,
            settings: MatchSettings::default(),
            reserved: rng.chance(1, 2),
            has_worker_threads: net == NetworkProfile::Chaos && rng.chance(1, 3),
            participants,
        };
        if net == NetworkProfile::Chaos {
            plan.vary_settings(&mut rng);
        }
        if net.is_bad() {
            plan.settings.linger_s = 120;
            for participant in &mut plan.participants {
                participant.conditions = bad_conditions(&mut rng);
                participant.jitter_buffer = rng.chance(1, 2);
            }
        }
        Ok(plan)
    }

    /// Randomises the match settings, moves some seats to bots on the host, and may add a spectator.
    fn vary_settings(&mut self, rng: &mut Rng) {
        let settings = &mut self.settings;
        settings.disconnect_policy = if rng.chance(2, 3) { DisconnectPolicy::Bot } else { DisconnectPolicy::Forfeit };
        settings.grace_s = 2 + rng.below(if settings.disconnect_policy == DisconnectPolicy::Bot { 10 } else { 40 });
        settings.pause_budget_s = 10;
        settings.snapshot_interval_s = 2 + rng.below(29);
        settings.spectator_delay_s = rng.below(20);
        for participant in self.participants.iter_mut().skip(2) {
            participant.on_host = rng.chance(1, 3) && self.recording.is_none() && participant.external_bot.is_none();
        }
        if rng.chance(1, 4) {
            self.participants.push(self.participants[0].clone());
        }
    }
}

pub(crate) fn bad_conditions(rng: &mut Rng) -> LinkConditions {
    LinkConditions {
        delay: Duration::from_millis(rng.below(120).into()),
        jitter: Duration::from_millis(rng.below(80).into()),
        loss_percent: rng.below(16),
        duplicate_percent: rng.below(5),
    }
}
