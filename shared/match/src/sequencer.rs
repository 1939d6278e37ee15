//! Sealing the seats' commands into turns.

use phalanx_lockstep::limits::MAX_COMMAND_BYTES;
use phalanx_lockstep::{Action, Input, MatchSetup, PlayerId, Tick, Turn};
use tracing::debug;

use crate::limits::{COMMAND_BURST_BYTES, COMMAND_BYTES_A_SECOND, MAX_COMMANDS_A_TURN};
use crate::{CommandQueue, QueueError};

/// A local seat may have the limits on pending commands waiting, and a remote one twice that.
const LOCAL_BACKLOG_FACTOR: usize = 1;
const REMOTE_BACKLOG_FACTOR: usize = 2;

/// The queues of all seats' commands, from which it seals one turn for each tick.
///
/// Its methods panic for a player who has no seat in the match.
#[derive(Clone, Debug, Default)]
pub struct Sequencer {
    seats: Vec<SeatQueues>,
    /// How much each seat's byte budget grows with each turn.
    refill_bytes: usize,
}

#[derive(Clone, Debug)]
struct SeatQueues {
    player: CommandQueue,
    bot: CommandQueue,
    /// A token bucket that both queues draw on.
    budget_bytes: usize,
}

impl Sequencer {
    /// A sequencer with empty queues for the setup's seats.
    pub fn new(setup: &MatchSetup) -> Self {
        let seat = SeatQueues {
            player: CommandQueue::default(),
            bot: CommandQueue::default(),
            budget_bytes: COMMAND_BURST_BYTES,
        };
        Self {
            seats: vec![seat; setup.players()],
            refill_bytes: COMMAND_BYTES_A_SECOND / usize::from(setup.tick_rate.max(1)),
        }
    }

    /// Queues a command of the seat's player.
    pub fn push_command(&mut self, player: PlayerId, command: Vec<u8>) -> Result<(), QueueError> {
        self.seats[player.index()].player.push(command, LOCAL_BACKLOG_FACTOR)
    }

    /// Queues a command that a client has sent.
    ///
    /// It allows twice the usual backlog, since a restarted client does not know what its predecessor left waiting.
    pub fn push_remote_command(&mut self, player: PlayerId, command: Vec<u8>) -> Result<(), QueueError> {
        self.seats[player.index()].player.push(command, REMOTE_BACKLOG_FACTOR)
    }

    /// Queues a command of the built-in bot that plays the seat.
    pub fn push_bot_command(&mut self, player: PlayerId, command: Vec<u8>) -> Result<(), QueueError> {
        self.seats[player.index()].bot.push(command, LOCAL_BACKLOG_FACTOR)
    }

    /// Drops the waiting commands of the seat's bot, as when its player takes the seat back.
    pub fn clear_bot_commands(&mut self, player: PlayerId) {
        self.seats[player.index()].bot = CommandQueue::default();
    }

    /// The waiting commands of the seat's player.
    pub fn player_queue(&self, player: PlayerId) -> &CommandQueue {
        &self.seats[player.index()].player
    }

    /// The waiting commands of the seat's bot.
    pub fn bot_queue(&self, player: PlayerId) -> &CommandQueue {
        &self.seats[player.index()].bot
    }

    /// How many bytes of commands the seat could still send in a burst. A saved match has to keep that.
    pub fn budget_bytes(&self, player: PlayerId) -> usize {
        self.seats[player.index()].budget_bytes
    }

    /// Restores a saved [budget](Self::budget_bytes).
    pub fn set_budget_bytes(&mut self, player: PlayerId, budget_bytes: usize) {
        self.seats[player.index()].budget_bytes = budget_bytes.min(COMMAND_BURST_BYTES);
    }

    /// Seals the turn of a tick from as many waiting commands as each seat's limits allow.
    ///
    /// `resigns` is asked for each seat whether it resigns after its commands of this turn. It is shown the commands
    /// that its player still has waiting.
    pub fn seal(&mut self, tick: Tick, mut resigns: impl FnMut(PlayerId, &CommandQueue) -> bool) -> Turn {
        let mut turn = Turn::empty(tick);
        // The seat that goes first rotates, so that neither a seat's number nor its ping is an advantage.
        for offset in 0..self.seats.len() {
            let player = PlayerId(((tick.0 as usize + offset) % self.seats.len()) as u8);
            let seat = &mut self.seats[player.index()];
            seat.budget_bytes = COMMAND_BURST_BYTES.min(seat.budget_bytes + self.refill_bytes);
            seat.move_into(&mut turn, player);
            if resigns(player, &seat.player) {
                turn.inputs.push(Input { player, action: Action::Resign });
            }
        }
        if !turn.inputs.is_empty() {
            debug!(%tick, inputs = turn.inputs.len(), "turn sealed");
        }
        turn
    }
}

impl SeatQueues {
    fn move_into(&mut self, turn: &mut Turn, player: PlayerId) {
        let max_inputs = turn.inputs.len() + MAX_COMMANDS_A_TURN;
        let mut room_bytes = MAX_COMMAND_BYTES.min(self.budget_bytes);
        let queues: [(_, fn(_) -> _); 2] = [(&mut self.bot, Action::BotCommand), (&mut self.player, Action::Command)];
        for (queue, action) in queues {
            while turn.inputs.len() < max_inputs
                && let Some(command) = queue.pop_within(room_bytes)
            {
                room_bytes -= command.len();
                self.budget_bytes -= command.len();
                turn.inputs.push(Input { player, action: action(command) });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use phalanx_lockstep::testing::Tally;
    use phalanx_lockstep::{Game, MatchOptions};

    use super::*;

    fn sequencer(players: u8) -> Sequencer {
        Sequencer::new(&Tally::default().setup(&MatchOptions::default().with_players(players)).unwrap())
    }

    #[test]
    fn the_seat_that_goes_first_rotates() {
        let mut sequencer = sequencer(3);
        let order = |tick| Vec::from_iter(sequencer.seal(Tick(tick), |_, _| true).inputs.iter().map(|it| it.player.0));
        assert_eq!([0, 1, 2, 3].map(order), [[0, 1, 2], [1, 2, 0], [2, 0, 1], [0, 1, 2]]);
    }

    #[test]
    fn commands_beyond_a_seats_share_wait_in_order_and_so_can_a_resignation() {
        let mut sequencer = sequencer(2);
        for number in 0..=MAX_COMMANDS_A_TURN as u8 {
            sequencer.push_command(PlayerId(1), vec![number]).unwrap();
        }
        let mut seal = |tick| sequencer.seal(Tick(tick), |player, waiting| player == PlayerId(1) && waiting.is_empty());
        assert_eq!(seal(0).inputs.len(), MAX_COMMANDS_A_TURN);
        let actions = Vec::from_iter(seal(1).inputs.into_iter().map(|input| input.action));
        assert_eq!(actions, [Action::Command(vec![MAX_COMMANDS_A_TURN as u8]), Action::Resign]);
    }

    #[test]
    fn a_queue_refuses_what_is_over_its_limits() {
        let mut sequencer = sequencer(2);
        let too_large = MAX_COMMAND_BYTES + 1;
        assert_eq!(sequencer.push_command(PlayerId(0), vec![0; too_large]), Err(QueueError::TooLarge(too_large)));
        let accepted = (0..100).filter(|_| sequencer.push_bot_command(PlayerId(0), vec![0; MAX_COMMAND_BYTES]).is_ok());
        assert_eq!(accepted.count(), 16);
    }
}
