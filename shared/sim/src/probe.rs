//! A schedule that calls a probe after each system.

use std::sync::{Arc, OnceLock};

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleConfigs;
use bevy_ecs::system::ScheduleSystem;
use phalanx_lockstep::{StateDump, StateHash, StateReader, StepProbe};

use crate::Clock;
use crate::blueprint::schedule_of;
use crate::state::StateRegistry;

/// The name under which the probe sees a turn's commands, which are applied before the first system.
const COMMANDS: &str = "commands";

type Systems = ScheduleConfigs<ScheduleSystem>;

/// What the calls of one probe share.
struct ProbeContext {
    probe: StepProbe,
    registry: Arc<StateRegistry>,
    /// The name of the system before each call. Bevy tells them only once the schedule is built.
    names: OnceLock<Vec<String>>,
}

/// Builds a schedule of these systems, with a call of the probe before the first and after each.
pub(crate) fn probed_schedule(
    systems: Systems,
    world: &mut World,
    registry: Arc<StateRegistry>,
    probe: StepProbe,
) -> Schedule {
    let context = Arc::new(ProbeContext { probe, registry, names: OnceLock::new() });
    let mut indices = 0..;
    let mut next_call = || probe_call(Arc::clone(&context), indices.next().unwrap_or_default());
    let first = next_call();
    let mut schedule = schedule_of((first, interleave(systems, &mut next_call)).chain());
    // A schedule that can't be built fails at its first run, as one without a probe does.
    if schedule.initialize(world).is_ok() {
        context.names.get_or_init(|| names_before_calls(&schedule));
    }
    schedule
}

fn interleave(mut systems: Systems, next_call: &mut impl FnMut() -> Systems) -> Systems {
    let ScheduleConfigs::Configs { configs, .. } = &mut systems else { return (systems, next_call()).chain() };
    *configs = configs.drain(..).map(|systems| interleave(systems, next_call)).collect();
    systems
}

fn probe_call(context: Arc<ProbeContext>, index: usize) -> Systems {
    let call = move |world: &mut World| {
        let name = context.names.get().and_then(|names| names.get(index)).map_or("", String::as_str);
        (context.probe)(name, &WorldReader { registry: &context.registry, world });
    };
    call.into_configs()
}

fn names_before_calls(schedule: &Schedule) -> Vec<String> {
    let apply_deferred = System::name(&ApplyDeferred).to_string();
    let mut names = Vec::new();
    let mut last = COMMANDS.to_owned();
    for name in schedule.systems().into_iter().flatten().map(|(_, system)| system.name().to_string()) {
        if name.starts_with(module_path!()) {
            names.push(last.clone());
        } else if name != apply_deferred {
            last = name;
        }
    }
    names
}

struct WorldReader<'a> {
    registry: &'a StateRegistry,
    world: &'a World,
}

impl StateReader for WorldReader<'_> {
    fn hash(&self) -> StateHash {
        StateHash(self.registry.hash(self.world, 0))
    }

    fn dump(&self) -> StateDump {
        let mut dump = StateDump { tick: self.world.resource::<Clock>().tick, ..StateDump::default() };
        self.registry.dump(self.world, &mut dump);
        dump
    }
}
