//! Turns a view's units and missiles into sprites.

use std::collections::BTreeMap;

use phalanx_math::{Angle, Fx};
use phalanx_scene::{CELL, DebugState, Projectile, Scene, SpriteKind, UnitSprite};

use crate::{Landmarks, Missile, UnitView, View, Viewed};

/// Adds the visible units, the remembered buildings, the closed links and the missiles to a scene.
pub(super) fn add<L: Viewed>(scene: &mut Scene, view: &View<'_, L>, landmarks: &Landmarks<L::UnitDetail>) {
    let is_hidden = |known: &UnitView<_>| view.units.binary_search_by_key(&known.id, |unit| unit.id).is_err();
    let remembered: Vec<_> = landmarks.iter().filter(is_hidden).collect();
    let units = view.units.iter().filter(|unit| !unit.away).map(|unit| (unit, DebugState::Plain));
    let mut kind_numbers = BTreeMap::new();
    scene.figures.reserve(view.units.len() + remembered.len());
    for (unit, debug_state) in units.chain(remembered.iter().map(|unit| (unit, DebugState::Remembered))) {
        let kind = *kind_numbers.entry(unit.kind).or_insert_with(|| {
            scene.kinds.push(unit.kind.to_owned());
            (scene.kinds.len() - 1) as u16
        });
        let mut sprite = sprite::<L>(unit);
        sprite.kind = kind;
        sprite.mood = debug_state;
        scene.figures.push(sprite);
    }
    scene.away = view.units.iter().filter(|unit| unit.away).map(|unit| unit.id.0).collect();
    scene.closed_links.clone_from(&view.closed_links);
    let projectile = |it: &Missile| {
        let mut projectile = Projectile::default();
        projectile.at = it.at.to_bits();
        projectile.previous = it.previous.to_bits();
        projectile.splash = it.splash.to_bits();
        projectile
    };
    scene.missiles = view.missiles.iter().map(projectile).collect();
}

fn sprite<L: Viewed>(unit: &UnitView<'_, L::UnitDetail>) -> UnitSprite {
    let radius = unit.radius.unwrap_or(Fx::HALF).to_bits();
    let (shape, extent) = match unit.cells {
        Some(cells) => (SpriteKind::Building, [cells.width, cells.height].map(|side| side * (CELL / 2))),
        None if unit.raised => (SpriteKind::Raised, [radius; 2]),
        None => (if unit.flies { SpriteKind::Flyer } else { SpriteKind::Walker }, [radius; 2]),
    };
    let built = L::built(&unit.detail).clamp(Fx::ZERO, Fx::ONE).to_bits();
    let mut sprite = UnitSprite::default();
    sprite.id = unit.id.0;
    sprite.owner = unit.owner.map(|owner| owner.0);
    sprite.extent = extent;
    sprite.shape = shape;
    sprite.at = unit.at.to_bits();
    sprite.previous = unit.previous.to_bits();
    sprite.heading = unit.heading.map(|heading| (Angle::of(heading).0 >> 8) as u8);
    sprite.damage = unit.health.map_or(0, |(left, most)| missing_share(left, most));
    sprite.unbuilt = missing_share(built as u32, CELL as u32);
    sprite.is_idle = L::is_idle(&unit.detail);
    sprite
}

/// The share of `most` that is missing, in 255ths. It is rounded up, so that the slightest damage shows.
fn missing_share(has: u32, most: u32) -> u8 {
    (u64::from(most.saturating_sub(has)) * 255).div_ceil(most.max(1).into()) as u8
}
