//! Reads the kinds of unit and building.

use std::num::NonZeroU8;
use std::ops::Range;

use phalanx_lockstep::text::printable;
use phalanx_maps::{TomlError, TomlFile};
use phalanx_math::Fx;
use phalanx_nav::Class;
use phalanx_sim::{Body, Chassis, Pathing, Radius, Speed};
use serde::Deserialize;
use toml::Spanned;

use super::keys::{OptionalKey, Table, value_or};
use super::limits::*;
use super::movement::{GROUND, NamedClass};
use super::{DEPOSIT, KindRules, WeaponRules};

type Name = Spanned<String>;

/// A unit or a building in a rules file. They share one list of keys, because serde loses the line numbers of flattened
/// ones.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct KindEntry {
    health: Spanned<u32>,
    sight: Spanned<Fx>,
    armour: OptionalKey<u32>,
    points: Option<u32>,
    cost: OptionalKey<u32>,
    seconds: OptionalKey<Fx>,
    needs: OptionalKey<Vec<Name>>,

    damage: OptionalKey<u32>,
    range: OptionalKey<Fx>,
    reload: OptionalKey<Fx>,
    shot_speed: OptionalKey<Fx>,
    splash: OptionalKey<Fx>,
    #[serde(default)]
    hits_air: bool,

    radius: OptionalKey<Radius>,
    speed: OptionalKey<Speed>,
    mass: OptionalKey<NonZeroU8>,
    rank: OptionalKey<u8>,
    class: OptionalKey<String>,
    paths: OptionalKey<Pathing>,
    vehicle: OptionalKey<Chassis>,
    supply: OptionalKey<u32>,
    carries: OptionalKey<u32>,
    gather_seconds: OptionalKey<Fx>,
    builds: OptionalKey<Vec<Name>>,

    size: OptionalKey<u8>,
    supplies: OptionalKey<u32>,
    depot: OptionalKey<bool>,
    trains: OptionalKey<Vec<Name>>,
}

impl KindEntry {
    /// Returns the span of the first unit-only key of a building, or building-only key of a unit.
    fn misplaced(&self, is_building: bool) -> Option<Range<usize>> {
        fn span<T>(key: &OptionalKey<T>) -> Option<Range<usize>> {
            key.as_ref().map(Spanned::span)
        }
        let movement = [span(&self.radius), span(&self.speed), span(&self.mass), span(&self.rank), span(&self.class)];
        let steering = [span(&self.paths), span(&self.vehicle)];
        let working = [span(&self.supply), span(&self.carries), span(&self.gather_seconds), span(&self.builds)];
        let standing = [span(&self.size), span(&self.supplies), span(&self.depot), span(&self.trains)];
        if is_building {
            movement.into_iter().chain(steering).chain(working).flatten().next()
        } else {
            standing.into_iter().flatten().next()
        }
    }
}

/// Validates the units and buildings of a rules file, and converts them to [`KindRules`].
pub(super) struct KindReader<'a> {
    pub file: &'a TomlFile,
    pub units: &'a Table<KindEntry>,
    pub buildings: &'a Table<KindEntry>,
    pub classes: &'a [NamedClass<'a>],
}

impl KindReader<'_> {
    /// Every kind, in the order of their names.
    pub(super) fn kinds(&self, start: &Table<u32>) -> Result<Vec<KindRules>, TomlError> {
        let file = self.file;
        let mut all = Table::new();
        for (table, is_building) in [(self.units, false), (self.buildings, true)] {
            for (name, entry) in table {
                let text = name.get_ref();
                if !NAME_BYTES.contains(&text.len()) || printable(text) != *text {
                    return Err(file.error(name.span(), "a name has 1 to 64 bytes, and no control characters"));
                }
                if text == DEPOSIT || all.insert(name.clone(), (entry, is_building)).is_some() {
                    return Err(file.error(name.span(), "this name is taken"));
                }
                if all.len() > MAX_KINDS {
                    return Err(file.error(name.span(), format_args!("there can be at most {MAX_KINDS} kinds")));
                }
            }
        }
        for name in start.keys() {
            self.check_known(name, "unit or building", &all)?;
        }
        let read = |(name, &(entry, is_building))| self.kind(name, entry, is_building, *start.get(name).unwrap_or(&0));
        all.iter().map(read).collect()
    }

    fn kind(&self, name: &Name, entry: &KindEntry, is_building: bool, at_start: u32) -> Result<KindRules, TomlError> {
        let file = self.file;
        if let Some(span) = entry.misplaced(is_building) {
            let form = if is_building { "units" } else { "buildings" };
            return Err(file.error(span, format_args!("this key is only for {form}")));
        }
        let cost = value_or(file, &entry.cost, AMOUNT, 0)?;
        let (makes, size, body) = if is_building {
            let size = file.within(self.required(name, "size", &entry.size)?, SIZE)?;
            (self.names(&entry.trains, "unit", self.units)?, size, None)
        } else {
            (self.names(&entry.builds, "building", self.buildings)?, 0, Some(self.body(name, entry)?))
        };
        let checked = |it: &Spanned<Chassis>| {
            it.get_ref().check().map(|()| *it.get_ref()).map_err(|error| file.error(it.span(), error))
        };
        Ok(KindRules {
            name: name.get_ref().clone(),
            body,
            vehicle: entry.vehicle.as_ref().map(checked).transpose()?,
            size,
            health: file.within(&entry.health, POSITIVE)?,
            armour: value_or(file, &entry.armour, AMOUNT, 0)?,
            sight: file.within(&entry.sight, RANGE)?,
            points: entry.points.unwrap_or(cost),
            cost,
            seconds: value_or(file, &entry.seconds, WORK, Fx::ZERO)?,
            supply: value_or(file, &entry.supply, SUPPLY, 0)?,
            supplies: value_or(file, &entry.supplies, SUPPLY, 0)?,
            needs: self.names(&entry.needs, "building", self.buildings)?,
            makes,
            depot: entry.depot.as_ref().is_some_and(|depot| *depot.get_ref()),
            carries: value_or(file, &entry.carries, AMOUNT, 0)?,
            gather_seconds: value_or(file, &entry.gather_seconds, WORK, Fx::ONE)?,
            weapon: self.weapon(name, entry)?,
            at_start,
        })
    }

    fn body(&self, name: &Name, entry: &KindEntry) -> Result<Body, TomlError> {
        let (span, class) = entry.class.as_ref().map_or((name.span(), GROUND), |class| (class.span(), class.get_ref()));
        let Some(number) = self.classes.iter().position(|known| known.name == class) else {
            return Err(self.file.unknown(span, "class", class, self.classes.iter().map(|known| known.name)));
        };
        let radius = self.required(name, "radius", &entry.radius)?;
        let speed = self.required(name, "speed", &entry.speed)?;
        let body = Body::new(*radius.get_ref(), *speed.get_ref())
            .with_rank(entry.rank.as_ref().map_or(0, |rank| *rank.get_ref()))
            .with_pathing(entry.paths.as_ref().map_or(Pathing::Shared, |paths| *paths.get_ref()))
            .with_class(Class(number as u8), self.classes[number].flies);
        Ok(entry.mass.as_ref().map_or(body, |mass| body.with_mass(mass.get_ref().get())))
    }

    fn weapon(&self, name: &Name, entry: &KindEntry) -> Result<Option<WeaponRules>, TomlError> {
        let file = self.file;
        let damage = value_or(file, &entry.damage, AMOUNT, 0)?;
        if damage == 0 {
            return Ok(None);
        }
        Ok(Some(WeaponRules {
            damage,
            range: file.within(self.required(name, "range", &entry.range)?, RANGE)?,
            reload: file.within(self.required(name, "reload", &entry.reload)?, RELOAD)?,
            shot_speed: entry.shot_speed.as_ref().map(|speed| file.within(speed, SHOT_SPEED)).transpose()?,
            splash: value_or(file, &entry.splash, SPLASH, Fx::ZERO)?,
            hits_air: entry.hits_air,
        }))
    }

    fn required<'k, T>(&self, name: &Name, key: &str, value: &'k OptionalKey<T>) -> Result<&'k Spanned<T>, TomlError> {
        value.as_ref().ok_or_else(|| self.file.error(name.span(), format_args!("missing field `{key}`")))
    }

    /// A list of kinds, each once and in the order of the file.
    fn names(
        &self,
        list: &OptionalKey<Vec<Name>>,
        what: &str,
        table: &Table<KindEntry>,
    ) -> Result<Vec<String>, TomlError> {
        let mut names = Vec::new();
        for name in list.iter().flat_map(Spanned::get_ref) {
            self.check_known(name, what, table)?;
            if !names.contains(name.get_ref()) {
                names.push(name.get_ref().clone());
            }
        }
        Ok(names)
    }

    fn check_known<T>(&self, name: &Name, what: &str, table: &Table<T>) -> Result<(), TomlError> {
        if table.contains_key(name) {
            return Ok(());
        }
        Err(self.file.unknown(name.span(), what, name.get_ref(), table.keys().map(|name| name.get_ref().as_str())))
    }
}
