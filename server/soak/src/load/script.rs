//! The commands of a recorded match, by seat and tick.

use std::io::BufRead;
use std::sync::Arc;

use phalanx_lockstep::{Action, MatchSetup, PlayerId, Tick};
use phalanx_recording::{ReadError, Reader, Record};

use super::stub_game::StubGame;

/// Commands beyond this much are left out, with the rest of the replay. An hour's one-on-one has a thousandth of it.
const MAX_COMMANDS_BYTES: usize = 128 << 20;

/// The commands of a replay, for load clients to send again.
pub struct LoadScript {
    pub(super) game: Arc<StubGame>,
    /// Each seat's commands, in tick order.
    commands: Vec<Vec<(Tick, Vec<u8>)>>,
    ticks: Tick,
}

impl LoadScript {
    /// Reads up to `max_seconds` of a replay. One that is cut short counts as far as it goes.
    pub fn read(replay: impl BufRead, max_seconds: u32) -> Result<Self, ReadError> {
        let (mut reader, header) = Reader::new(replay)?;
        let max_ticks = max_seconds.saturating_mul(header.setup.tick_rate.into());
        let mut commands = vec![Vec::new(); header.setup.players()];
        let mut ticks = Tick(0);
        let mut bytes = 0;
        while ticks.0 < max_ticks && bytes < MAX_COMMANDS_BYTES {
            let turn = match reader.next_record() {
                Ok(Some(Record::Turn { turn, .. })) => turn,
                Ok(Some(_)) => continue,
                Ok(None) | Err(ReadError::CutShort { .. }) => break,
                Err(error) => return Err(error),
            };
            for input in turn.inputs {
                if let (Action::Command(command) | Action::BotCommand(command), Some(seat)) =
                    (input.action, commands.get_mut(input.player.index()))
                {
                    bytes += command.len() + size_of::<(Tick, Vec<u8>)>();
                    seat.push((turn.tick, command));
                }
            }
            ticks = turn.tick.next();
        }
        Ok(Self { game: Arc::new(StubGame(header.setup)), commands, ticks })
    }

    /// The setup of the recorded match. In a match with another map, seed or rules, many of the commands would be
    /// refused.
    pub fn setup(&self) -> &MatchSetup {
        &self.game.0
    }

    /// The length of the script.
    pub fn ticks(&self) -> Tick {
        self.ticks
    }

    /// Returns a seat's commands in the turn of `tick`.
    pub(super) fn commands(&self, player: PlayerId, tick: Tick) -> impl Iterator<Item = &Vec<u8>> {
        let all = self.commands.get(player.index()).map_or(&[][..], Vec::as_slice);
        let from = all.partition_point(|(at, _)| *at < tick);
        all[from..].iter().take_while(move |(at, _)| *at == tick).map(|(_, command)| command)
    }
}

impl std::fmt::Debug for LoadScript {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Script({} ticks on {:?})", self.ticks, self.setup().map_name)
    }
}
