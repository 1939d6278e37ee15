//! The heavy part of a step: every unit steers, the crowd is solved, and every unit takes its step.

use bevy_ecs::prelude::*;

use super::crowd::{Census, Detail, Packed};
use super::group::{Finder, Groups};
use super::outcome::{Notebook, Notes};
use super::settle::Judge;
use super::steer::{Pilot, Unit};
use super::{Body, Crowd, Motion, Navigation};
use crate::workers::BATCH_UNITS;
use crate::{Clock, Owner, Position, Roster, UnitId, Workers};

/// A run of rows of one table.
struct Rows<'a> {
    /// The number of the first, counted over all tables.
    first: usize,
    ids: &'a [UnitId],
    owners: &'a [Owner],
    bodies: &'a [Body],
    positions: &'a mut [Position],
    motions: &'a mut [Motion],
}

type Columns = (&'static UnitId, &'static Owner, &'static Body, &'static mut Position, &'static mut Motion);

pub(super) fn walk(
    mut units: Query<Columns>,
    (navigation, groups, roster): (Res<Navigation>, Res<Groups>, Res<Roster>),
    (clock, workers): (Res<Clock>, Res<Workers>),
    mut crowd: ResMut<Crowd>,
    mut notebook: ResMut<Notebook>,
) {
    let mut tables: Vec<_> = units.contiguous_iter_mut().expect("movement's components are in tables").collect();
    let (mut batches, mut count) = (Vec::new(), 0);
    for (ids, owners, bodies, positions, motions) in &mut tables {
        let fixed = ids.chunks(BATCH_UNITS).zip(owners.chunks(BATCH_UNITS)).zip(bodies.chunks(BATCH_UNITS));
        let positions = positions.bypass_change_detection().chunks_mut(BATCH_UNITS);
        let changing = positions.zip(motions.bypass_change_detection().chunks_mut(BATCH_UNITS));
        for (((ids, owners), bodies), (positions, motions)) in fixed.zip(changing) {
            batches.push(Rows { first: count, ids, owners, bodies, positions, motions });
            count += ids.len();
        }
    }
    notebook.0.resize_with(batches.len(), Notes::default);
    let (navigator, groups, roster, clock) = (&**navigation, &*groups, &*roster, *clock);

    let (mut discs, mut details) = crowd.begin(count);
    let jobs = batches.iter_mut().zip(&mut notebook.0).map(|(rows, notes)| {
        let own = discs.split_off_mut(..rows.ids.len()).zip(details.split_off_mut(..rows.ids.len()));
        (rows, notes, own.expect("there is a disc for every row"))
    });
    let censuses = workers.map(jobs, |(rows, notes, (discs, details))| {
        notes.clear();
        let mut pilot = Pilot { navigator, roster, groups: Finder::new(groups), clock, notes };
        let mut census = Census::default();
        for (row, (disc, detail)) in discs.iter_mut().zip(details).enumerate() {
            let (id, at, body) = (rows.ids[row], rows.positions[row].0, &rows.bodies[row]);
            let unit = Unit { id, at, body, motion: &mut rows.motions[row], stride: body.stride(clock) };
            *disc = Packed::new(id, pilot.steer(unit, rows.owners[row]));
            *detail = Detail { id, class: body.class(), swerve: rows.motions[row].swerve };
            census.add(disc);
        }
        census
    });

    crowd.solve(censuses.into_iter().fold(Census::default(), Census::merge), navigator, &workers);

    let crowd = &*crowd;
    workers.map(batches.iter_mut().zip(&mut notebook.0), |(rows, notes)| {
        let mut judge = Judge { groups: Finder::new(groups), clock, notes };
        for (row, (position, motion)) in rows.positions.iter_mut().zip(rows.motions.iter_mut()).enumerate() {
            judge.settle(rows.ids[row], &mut position.0, &rows.bodies[row], motion, crowd.result(rows.first + row));
        }
    });
}
