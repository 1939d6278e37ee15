//! The work that commands cause, and which of them make earlier ones pointless.

use phalanx_sim::Selection;

use crate::{Command, SkirmishLogic};

/// The work of any command apart from that for its units, such as making a group and asking for its route.
const COMMAND_WORK: u64 = 3;
/// An order by waypoints is many orders. Its work is this many times that of a plain one, and this much more.
const WAYPOINT_WORK: (u64, u64) = (2, 64);
/// The work of putting a building on the map, or of taking it off.
const EDIT_WORK: u64 = 64;

impl Command {
    /// The units that it is for.
    fn selection(&self) -> Option<&Selection> {
        match self {
            Self::Move(args) | Self::AttackMove(args) | Self::Patrol(args) => Some(&args.units),
            Self::Attack(args) | Self::Follow(args) | Self::Gather(args) | Self::Assist(args) => Some(&args.units),
            Self::Stop { units }
            | Self::Hold { units }
            | Self::Build { units, .. }
            | Self::Stance { units, .. }
            | Self::GatherAt { units, .. } => Some(units),
            Self::Train { .. }
            | Self::Cancel { .. }
            | Self::Rally { .. }
            | Self::Gate { .. }
            | Self::Dequeue { .. } => None,
        }
    }

    /// See [`Logic::work`](phalanx_sim::Logic::work).
    pub(crate) fn work(&self) -> u32 {
        let plain = COMMAND_WORK + self.selection().map_or(0, Selection::count).min(Selection::MAX as u64);
        let work = match self {
            Self::Move(args) | Self::AttackMove(args) | Self::Patrol(args) if args.by_waypoints => {
                plain * WAYPOINT_WORK.0 + WAYPOINT_WORK.1
            }
            Self::Build { .. } | Self::Cancel { .. } => plain + EDIT_WORK,
            _ => plain,
        };
        work as u32
    }

    /// See [`Logic::replaces`](phalanx_sim::Logic::replaces).
    pub(crate) fn replaces(&self, earlier: &Self, logic: &SkirmishLogic) -> bool {
        self.plain_order(logic) == Some(QueuePosition::InsteadOfOthers)
            && earlier.plain_order(logic).is_some()
            && self.selection() == earlier.selection()
    }

    /// Its place among the units' orders, if it only gives an order that any unit which moves takes. Such a command can
    /// be refused for nothing but its selection.
    fn plain_order(&self, logic: &SkirmishLogic) -> Option<QueuePosition> {
        match self {
            Self::Move(args) | Self::AttackMove(args) | Self::Patrol(args) => {
                args.checked_order(logic).ok()?;
                Some(if args.queued { QueuePosition::AfterOthers } else { QueuePosition::InsteadOfOthers })
            }
            Self::Stop { .. } | Self::Hold { .. } => Some(QueuePosition::InsteadOfOthers),
            _ => None,
        }
    }
}

#[derive(PartialEq, Eq)]
enum QueuePosition {
    InsteadOfOthers,
    AfterOthers,
}
