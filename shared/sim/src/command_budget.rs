//! The limit on the work that each player's commands may cause.

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::PlayerId;
use phalanx_lockstep::limits::MAX_PLAYERS;
use serde::Serialize;

use crate::Owner;

/// The least work that is paid off in a tick. It is enough for a full turn of orders to single units.
const MIN_WORK_A_TICK: u32 = 256;
/// A player with many units may give each of them an order about once in this many ticks, for as long as it likes.
const TICKS_AN_ORDER: u32 = 2;
/// A burst may cause the work of this many ticks at once.
const BURST_TICKS: u32 = 32;

/// A leaky bucket for each player, of the [work](crate::Logic::work) of its commands.
///
/// The rate goes by the player's own units alone, so a refusal tells nothing about others.
#[derive(Resource, Default, Encode, Decode, Serialize)]
pub(crate) struct CommandBudgets {
    /// By seat, the work that is not paid off yet.
    debts: [u32; MAX_PLAYERS],
}

/// By seat, the work that the commands of this turn may still cause.
///
/// Refused commands use it up too, but they add no debt, since they must not change the state.
pub(crate) struct TurnBudgets([u32; MAX_PLAYERS]);

/// Refusal of a command whose sender has used up its budget.
#[derive(Debug, thiserror::Error)]
#[error("too many orders for too many units in a short time; give this one again in a moment")]
pub(crate) struct OverBudget;

impl CommandBudgets {
    /// Pays off one tick's work. The units are counted only if that can matter.
    pub(crate) fn begin_tick(world: &mut World, owners: &mut QueryState<&Owner>, has_commands: bool) -> TurnBudgets {
        let mut units = [0; MAX_PLAYERS];
        if has_commands || world.resource::<Self>().debts.iter().any(|&debt| debt > MIN_WORK_A_TICK) {
            for owner in owners.iter(world) {
                if let Some(count) = units.get_mut(owner.0.index()) {
                    *count += 1;
                }
            }
        }
        let debts = &mut world.resource_mut::<Self>().into_inner().debts;
        TurnBudgets(std::array::from_fn(|seat| {
            let rate = (units[seat] / TICKS_AN_ORDER).max(MIN_WORK_A_TICK);
            // A selection may name far more ids than the player has units, which must not lock it out for long.
            debts[seat] = debts[seat].min(2 * rate * BURST_TICKS).saturating_sub(rate);
            (rate * BURST_TICKS).saturating_sub(debts[seat])
        }))
    }

    /// Adds the work of a command that was carried out.
    pub(crate) fn charge(&mut self, player: PlayerId, work: u32) {
        if let Some(debt) = self.debts.get_mut(player.index()) {
            *debt = debt.saturating_add(work);
        }
    }
}

impl TurnBudgets {
    /// Takes a command's work. Any command fits a budget that is not used up, so none is too large to be given.
    pub(crate) fn spend(&mut self, player: PlayerId, work: u32) -> Result<(), OverBudget> {
        match self.0.get_mut(player.index()).filter(|_| work > 0) {
            Some(0) => return Err(OverBudget),
            Some(left) => *left = left.saturating_sub(work),
            None => {}
        }
        Ok(())
    }
}
