//! The heavy part of a step: every unit steers, the crowd is solved, and every unit takes its step.

use bevy_ecs::change_detection::{ContiguousMut, Tick as Stamp};
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemChangeTick;

use super::course::Courses;
use super::crowd::{Census, Detail, Fixtures, Report};
use super::group::{Finder, Groups};
use super::outcome::{Notebook, Notes};
use super::settle::Judge;
use super::steer::Pilot;
use super::traffic::{Board, Signals};
use super::{Body, Crowd, Motion, Navigation};
use crate::workers::BATCH_UNITS;
use crate::{Clock, ComputePool, Owner, Position, Roster, UnitId};

/// A run of rows of one table.
struct Rows<'a> {
    /// The number of the first, counted over all tables.
    first: usize,
    ids: &'a [UnitId],
    owners: &'a [Owner],
    bodies: &'a [Body],
    positions: &'a mut [Position],
    motions: &'a mut [Motion],
    /// When each position and motion last changed. Sleepers keep their stamps, and so are not hashed again.
    stamps: [&'a mut [Stamp]; 2],
}

type Columns = (&'static UnitId, &'static Owner, &'static Body, &'static mut Position, &'static mut Motion);

pub(super) fn walk(
    mut units: Query<Columns>,
    (navigation, groups, roster): (Res<Navigation>, Res<Groups>, Res<Roster>),
    (clock, workers, now): (Res<Clock>, Res<ComputePool>, SystemChangeTick),
    signals: (Res<Board>, Res<Signals>),
    (courses, fixtures): (Res<Courses>, Res<Fixtures>),
    mut crowd: ResMut<Crowd>,
    mut notebook: ResMut<Notebook>,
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
    let (mut batches, mut count) = (Vec::new(), 0);
    for (ids, owners, bodies, (positions, moved), (motions, changed)) in &mut tables {
        let fixed = ids.chunks(BATCH_UNITS).zip(owners.chunks(BATCH_UNITS)).zip(bodies.chunks(BATCH_UNITS));
        let changing = positions.chunks_mut(BATCH_UNITS).zip(motions.chunks_mut(BATCH_UNITS));
        let stamps = moved.changed_mut().chunks_mut(BATCH_UNITS).zip(changed.changed_mut().chunks_mut(BATCH_UNITS));
        for ((((ids, owners), bodies), (positions, motions)), stamps) in fixed.zip(changing).zip(stamps) {
            batches.push(Rows { first: count, ids, owners, bodies, positions, motions, stamps: stamps.into() });
            count += ids.len();
        }
    }
    notebook.0.resize_with(batches.len(), Notes::default);
    let signals = (&*signals.0, &*signals.1);
    let (navigator, groups, roster, clock) = (&*navigation, &*groups, &*roster, *clock);
    let (courses, fixtures) = (&*courses, &*fixtures);

    let (mut discs, mut details) = crowd.begin(count);
    let jobs = batches.iter_mut().zip(&mut notebook.0).map(|(rows, notes)| {
        let own = discs.split_off_mut(..rows.ids.len()).zip(details.split_off_mut(..rows.ids.len()));
        (rows, notes, own.expect("there is a disc for every row"))
    });
    let censuses = workers.map(jobs, |(rows, notes, (discs, details))| {
        notes.clear();
        let mut pilot = Pilot {
            navigator,
            courses,
            fixtures,
            roster,
            signals,
            groups: Finder::new(groups),
            clock,
            notes,
            gait: Default::default(),
        };
        let fixed = rows.ids.iter().zip(rows.owners).zip(rows.bodies);
        let units = fixed.zip(rows.positions.iter().zip(rows.motions.iter_mut()));
        for ((disc, detail), (((&id, &owner), body), (position, motion))) in discs.iter_mut().zip(details).zip(units) {
            *disc = pilot.steer(id, owner, position.0, body, motion);
            *detail = Detail { id, class: body.class(), swerve: motion.swerve, is_fixed: motion.is_fixed() };
        }
        Census::of(discs)
    });

    crowd.solve(censuses.into_iter().fold(Census::default(), Census::merge), (navigator, fixtures), &workers);

    let (crowd, now) = (&*crowd, now.this_run());
    workers.map(batches.iter_mut().zip(&mut notebook.0), |(rows, notes)| {
        let mut judge = Judge::new(groups, clock, notes);
        let [moved, changed] = &mut rows.stamps;
        let changing =
            rows.positions.iter_mut().zip(rows.motions.iter_mut()).zip(moved.iter_mut().zip(changed.iter_mut()));
        let units = rows.ids.iter().zip(rows.bodies).zip(crowd.results(rows.first));
        for (((&id, body), result), ((position, motion), (moved, changed))) in units.zip(changing) {
            if !motion.is_asleep() || result.1.has(Report::WOKEN) {
                judge.settle(id, &mut position.0, body, motion, result);
                (*moved, *changed) = (now, now);
            }
        }
    });
}
