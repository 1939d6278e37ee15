//! Reads rules from TOML. docs/skirmish.md describes every key.

use std::collections::BTreeMap;
use std::num::NonZeroU8;

use phalanx_maps::{TomlError, TomlFile};
use phalanx_math::Fx;
use phalanx_nav::{Class, MoveClass, Terrain};
use phalanx_sim::{Body, Formation, Radius, Shape, Speed};
use serde::Deserialize;
use toml::Spanned;

use super::{DAMAGE, HEALTH, MAX_ARMY, MAX_KINDS, RANGE, RELOAD, Rules, SECONDS, UnitRules};

/// The class of a unit that names none.
const GROUND: &str = "ground";

/// Entries in the order of their names, so that the order of the file changes no number.
type Table<T> = BTreeMap<Spanned<String>, T>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    seconds: Spanned<u32>,
    army: Spanned<Table<u32>>,
    units: Table<Unit>,
    #[serde(default)]
    classes: Table<WayOfMoving>,
    formations: Option<Table<Layout>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Unit {
    radius: Radius,
    speed: Speed,
    mass: Option<NonZeroU8>,
    #[serde(default)]
    rank: u8,
    class: Option<Spanned<String>>,
    health: Spanned<u32>,
    damage: Spanned<u32>,
    range: Spanned<Fx>,
    reload: Spanned<Fx>,
    sight: Spanned<Fx>,
    points: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WayOfMoving {
    costs: Option<Table<u8>>,
    #[serde(default)]
    flies: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Layout {
    shape: Shape,
    gap: Option<Fx>,
}

struct NamedClass<'a> {
    name: &'a str,
    class: MoveClass,
    flies: bool,
}

pub(super) fn read(file: &TomlFile) -> Result<Rules, TomlError> {
    let written: File = file.parse()?;
    let (army_span, army) = (written.army.span(), written.army.get_ref());
    if let Some(name) = army.keys().find(|name| !written.units.contains_key(*name)) {
        return Err(file.unknown(
            name.span(),
            "unit",
            name.get_ref(),
            written.units.keys().map(|name| name.get_ref().as_str()),
        ));
    }
    let total: u64 = army.values().copied().map(u64::from).sum();
    if !(1..=u64::from(MAX_ARMY)).contains(&total) {
        return Err(
            file.error(army_span, format_args!("an army of {total} is outside the limits of 1 to {MAX_ARMY} units"))
        );
    }

    let classes = classes(file, &written.classes)?;
    let read_unit = |(name, written)| unit(file, name, written, army.get(name).copied().unwrap_or(0), &classes);
    let formations = match &written.formations {
        Some(layouts) => {
            at_most(file, layouts, MAX_KINDS)?.iter().map(|entry| formation(file, entry)).collect::<Result<_, _>>()?
        }
        None => Rules::default().formations,
    };
    Ok(Rules {
        seconds: file.within(&written.seconds, SECONDS)?,
        units: at_most(file, &written.units, MAX_KINDS)?.iter().map(read_unit).collect::<Result<_, _>>()?,
        classes: classes.iter().map(|named| named.class.clone()).collect(),
        formations,
    })
}

fn at_most<'a, T>(file: &TomlFile, table: &'a Table<T>, most: usize) -> Result<&'a Table<T>, TomlError> {
    let too_many =
        |name: &Spanned<String>| Err(file.error(name.span(), format_args!("there can be at most {most} of these")));
    table.keys().nth(most).map_or(Ok(table), too_many)
}

fn classes<'a>(file: &TomlFile, written: &'a Table<WayOfMoving>) -> Result<Vec<NamedClass<'a>>, TomlError> {
    let cost = |(name, &cost): (&Spanned<String>, &u8)| {
        let found = Terrain::NAMED.iter().find(|(known, _)| known == name.get_ref());
        let unknown = || file.unknown(name.span(), "terrain", name.get_ref(), Terrain::NAMED.map(|(name, _)| name));
        let entry = (found.ok_or_else(unknown)?.1, cost);
        // Checked alone, so that the error names its own line.
        MoveClass::new([entry], false).map(|_| entry).map_err(|error| file.error(name.span(), error))
    };
    let mut classes = Vec::new();
    for (name, way) in at_most(file, written, MoveClass::MAX_CLASSES - 1)? {
        let class = match (&way.costs, way.flies) {
            (None, true) => MoveClass::air(),
            (Some(costs), _) if !costs.is_empty() => {
                let costs = costs.iter().map(cost).collect::<Result<Vec<_>, TomlError>>()?;
                MoveClass::new(costs, way.flies).map_err(|error| file.error(name.span(), error))?
            }
            _ => return Err(file.error(name.span(), "a class needs `costs` for some terrain, or `flies = true`")),
        };
        classes.push(NamedClass { name: name.get_ref(), class, flies: way.flies });
    }
    if classes.iter().all(|class| class.name != GROUND) {
        classes.push(NamedClass { name: GROUND, class: MoveClass::ground(), flies: false });
    }
    Ok(classes)
}

fn unit(
    file: &TomlFile,
    name: &Spanned<String>,
    unit: &Unit,
    at_start: u32,
    classes: &[NamedClass],
) -> Result<UnitRules, TomlError> {
    let (span, class) = unit.class.as_ref().map_or((name.span(), GROUND), |class| (class.span(), class.get_ref()));
    let Some(number) = classes.iter().position(|known| known.name == class) else {
        return Err(file.unknown(span, "class", class, classes.iter().map(|known| known.name)));
    };
    let body =
        Body::new(unit.radius, unit.speed).with_rank(unit.rank).with_class(Class(number as u8), classes[number].flies);
    Ok(UnitRules {
        name: name.get_ref().clone(),
        body: unit.mass.map_or(body, |mass| body.with_mass(mass.get())),
        health: file.within(&unit.health, HEALTH)?,
        damage: file.within(&unit.damage, DAMAGE)?,
        range: file.within(&unit.range, RANGE)?,
        reload: file.within(&unit.reload, RELOAD)?,
        sight: file.within(&unit.sight, RANGE)?,
        points: unit.points,
        at_start,
    })
}

fn formation(file: &TomlFile, (name, layout): (&Spanned<String>, &Layout)) -> Result<(String, Formation), TomlError> {
    let formation = Formation { shape: layout.shape, gap: layout.gap.unwrap_or(Formation::BOX.gap) };
    formation.check().map_err(|cause| file.error(name.span(), cause))?;
    Ok((name.get_ref().clone(), formation))
}
