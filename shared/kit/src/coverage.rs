//! What a soak test counts of a [`Design`]: its kinds of command and event, and its probes.

use phalanx_lockstep::{Action, CoverageObserver, Refusal, Turn, codec};
use phalanx_sim::bevy_ecs::world::World;
use phalanx_sim::{COMMAND_MEMORY_BYTES, EventCursor, Happening, Observer, Sim, variant_names};

use crate::Design;

/// A "sometimes" assertion: a condition that a good soak test reaches in some match.
#[derive(Clone, Copy, Debug)]
pub struct CoverageProbe {
    name: &'static str,
    holds: fn(&World) -> bool,
}

impl CoverageProbe {
    /// A probe that is counted as `probe.NAME`, once for each match in which it holds after some tick.
    pub const fn new(name: &'static str, holds: fn(&World) -> bool) -> Self {
        Self { name, holds }
    }
}

/// The [`CoverageObserver`] of a [`Design`]. Its kinds are the variants of the command and event types.
pub(crate) struct DesignCoverage {
    commands: Vec<String>,
    events: Vec<String>,
    cursor: EventCursor,
    /// The probes that have not held yet.
    probes: Vec<CoverageProbe>,
}

impl DesignCoverage {
    pub(crate) fn new<D: Design>() -> Self {
        Self {
            commands: variant_names::<D::Command>(),
            events: variant_names::<D::Event>(),
            cursor: EventCursor::default(),
            probes: D::PROBES.to_vec(),
        }
    }
}

impl<D: Design> CoverageObserver<Sim<D>> for DesignCoverage {
    fn names(&self) -> Vec<String> {
        let commands =
            self.commands.iter().flat_map(|kind| [false, true].map(|is_refused| command_name(kind, is_refused)));
        let events = self.events.iter().map(|kind| format!("event.{kind}"));
        commands.chain(events).chain(D::PROBES.iter().map(|probe| format!("probe.{}", probe.name))).collect()
    }

    fn observe(&mut self, turn: &Turn, refusals: &[Refusal], sim: &Sim<D>, count: &mut dyn FnMut(&str)) {
        for (index, input) in turn.inputs.iter().enumerate() {
            let (Action::Command(bytes) | Action::BotCommand(bytes)) = &input.action else { continue };
            let is_command = codec::decode::<D::Command, COMMAND_MEMORY_BYTES>(bytes).is_ok();
            if let Some(kind) = kind_of(&self.commands, bytes).filter(|_| is_command) {
                count(&command_name(kind, refusals.iter().any(|refusal| refusal.input == index)));
            }
        }
        for event in sim.events(&mut self.cursor, Observer::All).events {
            if let Happening::Game(event) = event.what
                && let Some(kind) = kind_of(&self.events, &codec::encode(&event))
            {
                count(&format!("event.{kind}"));
            }
        }
        for probe in self.probes.extract_if(.., |probe| (probe.holds)(sim.world())) {
            count(&format!("probe.{}", probe.name));
        }
    }
}

fn kind_of<'a>(variants: &'a [String], encoded: &[u8]) -> Option<&'a String> {
    variants.get(usize::from(*encoded.first()?))
}

fn command_name(kind: &str, is_refused: bool) -> String {
    format!("command.{kind}.{}", if is_refused { "refused" } else { "applied" })
}
