//! Skirmish's events, for renderers and bots.

use bincode::{Decode, Encode};
use phalanx_lockstep::{PlayerId, Tick};
use phalanx_math::{Fx, Vec2};
use phalanx_sim::UnitId;
use serde::Serialize;

/// A game event. A team receives it if it concerns one of its own units, or took place in its sight.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// A unit or building attacked. Only teams that see the attacker receive it.
    #[non_exhaustive]
    Shot {
        /// The attacking unit or building.
        attacker: UnitId,
        /// Its owner.
        owner: PlayerId,
        /// The unit or building that it attacked.
        target: UnitId,
        /// The attacker's position.
        from: Vec2,
        /// The tick at which the shot lands.
        lands: Tick,
    },
    /// A shot with splash damage landed.
    #[non_exhaustive]
    Impact {
        /// The point of impact.
        at: Vec2,
        /// The splash radius.
        splash: Fx,
    },
    /// A unit or building is gone: killed, cancelled, or removed with its player. It is a lasting event.
    #[non_exhaustive]
    Death {
        /// Its id.
        unit: UnitId,
        /// Its owner.
        owner: PlayerId,
        /// The name of its kind.
        kind: String,
        /// Where it was.
        at: Vec2,
    },
    /// A unit was trained, or a building completed. It is a lasting event.
    #[non_exhaustive]
    Finished {
        /// Its id.
        unit: UnitId,
        /// Its owner.
        owner: PlayerId,
        /// The name of its kind.
        kind: String,
        /// Where it is.
        at: Vec2,
    },
    /// A deposit ran out, and is gone. It is a lasting event.
    #[non_exhaustive]
    Depleted {
        /// The deposit's id.
        deposit: UnitId,
        /// Where it was.
        at: Vec2,
    },
}
