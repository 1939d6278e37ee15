//! The parallel movement pass: every unit steers, the crowd is solved, and every unit takes its step.

use bevy_ecs::change_detection::{ContiguousMut, Tick as ChangeTick};
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemChangeTick;
use phalanx_lockstep::PlayerId;

use super::batch_output::{BatchOutput, BatchOutputs};
use super::crowd::{Constraints, DiscDetail, SolverReport, TierCounts};
use super::group::{GroupLookup, Groups};
use super::integrate::IntegrateContext;
use super::steer::SteerContext;
use super::traffic::{Bypasses, SignalIndex, Signals};
use super::unit_paths::UnitPaths;
use super::{Body, Crowd, Motion, Navigation};
use crate::compute_pool::BATCH_UNITS;
use crate::{Clock, ComputePool, Owner, Position, Roster, UnitId};

/// One job's units: a run of rows of one ECS table.
struct UnitBatch<'a> {
    /// The number of the first row, counted over all tables.
    first: usize,
    ids: &'a [UnitId],
    owners: &'a [Owner],
    bodies: &'a [Body],
    positions: &'a mut [Position],
    motions: &'a mut [Motion],
    /// The change ticks of the positions and the motions. Sleepers keep theirs, and so are not hashed again.
    change_ticks: [&'a mut [ChangeTick]; 2],
}

type MoverComponents = (&'static UnitId, &'static Owner, &'static Body, &'static mut Position, &'static mut Motion);

/// Steers all units, solves their collisions and moves them. It fills the [`Crowd`] and the [`BatchOutputs`].
pub(super) fn move_units(
    mut units: Query<MoverComponents>,
    (navigation, groups, roster): (Res<Navigation>, Res<Groups>, Res<Roster>),
    (clock, pool, now): (Res<Clock>, Res<ComputePool>, SystemChangeTick),
    (signal_index, signals): (Res<SignalIndex>, Res<Signals>),
    (paths, bypasses, constraints): (Res<UnitPaths>, Res<Bypasses>, Res<Constraints>),
    mut crowd: ResMut<Crowd>,
    mut outputs: ResMut<BatchOutputs>,
) {
    let split = |(ids, owners, bodies, positions, motions)| {
        (
            ids,
            owners,
            bodies,
            ContiguousMut::bypass_change_detection_split(positions),
            ContiguousMut::bypass_change_detection_split(motions),
        )
    };
    let mut tables: Vec<(&[UnitId], &[Owner], &[Body], _, _)> =
        units.contiguous_iter_mut().expect("movement's components are in tables").map(split).collect();
    let mut batches = Vec::new();
    let mut count = 0;
    for (ids, owners, bodies, (positions, moved), (motions, changed)) in &mut tables {
        let fixed = ids.chunks(BATCH_UNITS).zip(owners.chunks(BATCH_UNITS)).zip(bodies.chunks(BATCH_UNITS));
        let changing = positions.chunks_mut(BATCH_UNITS).zip(motions.chunks_mut(BATCH_UNITS));
        let change_ticks =
            moved.changed_mut().chunks_mut(BATCH_UNITS).zip(changed.changed_mut().chunks_mut(BATCH_UNITS));
        for ((((ids, owners), bodies), (positions, motions)), change_ticks) in fixed.zip(changing).zip(change_ticks) {
            batches.push(UnitBatch {
                first: count,
                ids,
                owners,
                bodies,
                positions,
                motions,
                change_ticks: change_ticks.into(),
            });
            count += ids.len();
        }
    }
    outputs.0.resize_with(batches.len(), BatchOutput::default);
    let signal_index = &*signal_index;
    let signals = &*signals;
    let navigation = &*navigation;
    let bypasses = &*bypasses;
    let groups = &*groups;
    let roster = &*roster;
    let clock = *clock;
    let paths = &*paths;
    let constraints = &*constraints;

    let (mut discs, mut details) = crowd.begin(count);
    let jobs = batches.iter_mut().zip(&mut outputs.0).map(|(batch, output)| {
        let own = discs.split_off_mut(..batch.ids.len()).zip(details.split_off_mut(..batch.ids.len()));
        (batch, output, own.expect("there is a disc for every row"))
    });
    let tier_counts = pool.map(jobs, |(batch, output, (discs, details))| {
        output.clear();
        let mut context = SteerContext {
            navigation,
            navigator: navigation.planner(PlayerId(0)),
            paths,
            bypasses,
            constraints,
            roster,
            signal_index,
            signals,
            groups: GroupLookup::new(groups),
            clock,
            output,
            last_stride: Default::default(),
        };
        let fixed = batch.ids.iter().zip(batch.owners).zip(batch.bodies);
        let units = fixed.zip(batch.positions.iter().zip(batch.motions.iter_mut()));
        for ((disc, detail), (((&id, &owner), body), (position, motion))) in discs.iter_mut().zip(details).zip(units) {
            *disc = context.steer(id, owner, position.0, body, motion);
            *detail =
                DiscDetail { id, class: body.class(), swerve: motion.swerve, is_constrained: motion.is_constrained() };
        }
        TierCounts::of(discs)
    });

    crowd.solve(
        tier_counts.into_iter().fold(TierCounts::default(), TierCounts::merge),
        (navigation, constraints),
        &pool,
    );

    let crowd = &*crowd;
    let now = now.this_run();
    pool.map(batches.iter_mut().zip(&mut outputs.0), |(batch, output)| {
        let mut context = IntegrateContext::new(groups, clock, output);
        let [moved, changed] = &mut batch.change_ticks;
        let changing =
            batch.positions.iter_mut().zip(batch.motions.iter_mut()).zip(moved.iter_mut().zip(changed.iter_mut()));
        let mut results = [Default::default(); BATCH_UNITS];
        let results = &mut results[..batch.ids.len()];
        crowd.read_results(batch.first, results);
        let units = batch.ids.iter().zip(batch.bodies).zip(results.iter().copied());
        for (((&id, body), result), ((position, motion), (moved, changed))) in units.zip(changing) {
            let (_, report) = result;
            if !motion.is_asleep() || report.has(SolverReport::WOKEN) {
                context.integrate(id, &mut position.0, body, motion, result);
                *moved = now;
                *changed = now;
            }
        }
    });
}
