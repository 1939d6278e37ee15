//! A bot's estimate of a fight, and the defence of its base.

use phalanx_math::Fx;

use super::perception::{Perception, Unit, has_status, is_site, nearest, select};
use crate::{Command, KindRules, MoveArgs, UnitStatus};

/// An enemy this near to one of the bot's buildings counts as a raid.
const RAID_RADIUS: Fx = Fx::from_int(13);
/// Workers fight only raiders that are this near to them.
const MILITIA_RADIUS: Fx = Fx::from_int(7);

/// The damage that a kind does in a second to one with this armour, in hundredths.
pub(super) fn damage_rate(kind: &KindRules, armour: u32) -> u64 {
    kind.weapon.map_or(0, |weapon| {
        let reload = weapon.reload.max(Fx::ratio(1, 20)).to_bits() as u64;
        ((100 * u64::from(weapon.damage.saturating_sub(armour).max(1))) << Fx::FRACTION_BITS) / reload
    })
}

/// The worth of a unit with this health in a fight. By Lanchester's square law, an army's is the sum of its units'.
pub(super) fn strength(kind: &KindRules, health: u32) -> u64 {
    damage_rate(kind, 0).saturating_mul(health.into()).isqrt()
}

pub(super) fn strength_of<'u, 'a: 'u>(perception: &Perception, units: impl IntoIterator<Item = &'u Unit<'a>>) -> u64 {
    let finished = units.into_iter().filter(|unit| !is_site(unit));
    finished.map(|unit| strength(perception.kind(unit), unit.health.map_or(0, |health| health.0))).sum()
}

/// The enemies near the bot's buildings that its `force` can hit.
pub(super) fn raiders<'a>(perception: &Perception<'a>, force: &[&Unit]) -> Vec<&'a Unit<'a>> {
    let hits_air = force.iter().any(|unit| perception.kind(unit).weapon.is_some_and(|weapon| weapon.hits_air));
    let is_raider = |enemy: &&Unit| {
        (hits_air || !enemy.flies) && perception.buildings.iter().any(|it| it.at.is_within(RAID_RADIUS, enemy.at))
    };
    perception.enemies.iter().copied().filter(is_raider).collect()
}

/// Sends the workers at raiders who are among them, if the soldiers there would lose without them and not with them.
pub(super) fn call_militia(perception: &Perception) -> Option<Command> {
    let is_near_worker = |enemy: &&Unit| perception.workers.iter().any(|it| it.at.is_within(MILITIA_RADIUS, enemy.at));
    let all = raiders(perception, &perception.workers);
    let is_armed_unit = |enemy: &&Unit| enemy.cells.is_none() && perception.kind(enemy).weapon.is_some();
    let first = nearest(all.iter().copied().filter(is_near_worker).filter(is_armed_unit), perception.start.centre())?;
    let within = |radius: Fx| move |unit: &&Unit| unit.at.is_within(radius, first.at);
    let threat = strength_of(perception, all.iter().copied().filter(within(RAID_RADIUS)));
    let soldiers = strength_of(perception, perception.soldiers.iter().copied().filter(within(RAID_RADIUS)));
    let mut militia = Vec::from_iter(perception.workers.iter().copied().filter(within(MILITIA_RADIUS)));
    militia.retain(|worker| perception.kind(worker).weapon.is_some());
    let tips_the_scale = soldiers < threat && soldiers + strength_of(perception, militia.iter().copied()) >= threat;
    militia.retain(|worker| !has_status(worker, UnitStatus::Fighting));
    (tips_the_scale && !militia.is_empty()).then(|| Command::AttackMove(MoveArgs::new(select(militia), first.at)))
}
