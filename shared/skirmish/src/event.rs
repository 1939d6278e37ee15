//! What skirmish tells renderers and bots.

use bincode::{Decode, Encode};
use phalanx_lockstep::{PlayerId, Tick};
use phalanx_math::{Fx, Vec2};
use phalanx_sim::UnitId;
use serde::Serialize;

/// Something that happened. A team hears of it if it concerns one of its own, or took place in its sight.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// A unit or building struck or fired. Only those who see the attacker hear of it.
    #[non_exhaustive]
    Shot {
        /// Who struck.
        attacker: UnitId,
        /// Whom.
        target: UnitId,
        /// From where.
        from: Vec2,
        /// When the blow lands.
        lands: Tick,
    },
    /// A blow with splash landed.
    #[non_exhaustive]
    Impact {
        /// Where.
        at: Vec2,
        /// How far it reached.
        splash: Fx,
    },
    /// A unit or building is gone: killed, cancelled, or removed with its player. It is a lasting event.
    #[non_exhaustive]
    Death {
        /// Which.
        unit: UnitId,
        /// Whose it was.
        owner: PlayerId,
        /// The name of its kind.
        kind: String,
        /// Where it was.
        at: Vec2,
    },
    /// A unit was trained, or a building completed. It is a lasting event.
    #[non_exhaustive]
    Finished {
        /// Which.
        unit: UnitId,
        /// Whose it is.
        owner: PlayerId,
        /// The name of its kind.
        kind: String,
        /// Where it is.
        at: Vec2,
    },
    /// A deposit ran out, and is gone. It is a lasting event.
    #[non_exhaustive]
    Depleted {
        /// Which.
        deposit: UnitId,
        /// Where it was.
        at: Vec2,
    },
}
