//! A view's units and missiles, for drawing.

use std::collections::BTreeMap;

use phalanx_math::{Angle, Fx};
use phalanx_scene::{CELL, DebugState, Projectile, Scene, SpriteKind, UnitSprite};

use crate::{Landmarks, Missile, UnitView, View, Viewed};

pub(super) fn add<L: Viewed>(scene: &mut Scene, view: &View<'_, L>, landmarks: &Landmarks<L::UnitDetail>) {
    let is_hidden = |known: &UnitView<_>| view.units.binary_search_by_key(&known.id, |unit| unit.id).is_err();
    let remembered: Vec<_> = landmarks.iter().filter(is_hidden).collect();
    let units = view.units.iter().filter(|unit| !unit.away).map(|unit| (unit, DebugState::Plain));
    let mut numbers = BTreeMap::new();
    scene.figures.reserve(view.units.len() + remembered.len());
    for (unit, mood) in units.chain(remembered.iter().map(|unit| (unit, DebugState::Remembered))) {
        let kind = *numbers.entry(unit.kind).or_insert_with(|| {
            scene.kinds.push(unit.kind.to_owned());
            (scene.kinds.len() - 1) as u16
        });
        let mut figure = figure::<L>(unit);
        (figure.kind, figure.mood) = (kind, mood);
        scene.figures.push(figure);
    }
    scene.away = view.units.iter().filter(|unit| unit.away).map(|unit| unit.id.0).collect();
    scene.closed_links.clone_from(&view.closed_links);
    let flight = |it: &Missile| {
        let mut flight = Projectile::default();
        (flight.at, flight.previous, flight.splash) = (it.at.to_bits(), it.previous.to_bits(), it.splash.to_bits());
        flight
    };
    scene.missiles = view.missiles.iter().map(flight).collect();
}

fn figure<L: Viewed>(unit: &UnitView<'_, L::UnitDetail>) -> UnitSprite {
    let radius = unit.radius.unwrap_or(Fx::HALF).to_bits();
    let (shape, extent) = match unit.cells {
        Some(cells) => (SpriteKind::Building, [cells.width, cells.height].map(|side| side * (CELL / 2))),
        None if unit.raised => (SpriteKind::Raised, [radius; 2]),
        None => (if unit.flies { SpriteKind::Flyer } else { SpriteKind::Walker }, [radius; 2]),
    };
    let built = L::built(&unit.detail).clamp(Fx::ZERO, Fx::ONE).to_bits();
    let mut figure = UnitSprite::default();
    (figure.id, figure.owner, figure.extent, figure.shape) =
        (unit.id.0, unit.owner.map(|owner| owner.0), extent, shape);
    (figure.at, figure.previous) = (unit.at.to_bits(), unit.previous.to_bits());
    figure.heading = unit.heading.map(|heading| (Angle::of(heading).0 >> 8) as u8);
    figure.damage = unit.health.map_or(0, |(left, most)| lacking(left, most));
    figure.unbuilt = lacking(built as u32, CELL as u32);
    figure
}

/// What is missing of `most`, in 255ths. It is rounded up, so that a scratch shows.
fn lacking(has: u32, most: u32) -> u8 {
    (u64::from(most.saturating_sub(has)) * 255).div_ceil(most.max(1).into()) as u8
}
