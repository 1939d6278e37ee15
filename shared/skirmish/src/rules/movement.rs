//! Reads the movement classes and the formations.

use phalanx_maps::{TomlError, TomlFile};
use phalanx_math::Fx;
use phalanx_nav::{MoveClass, Terrain};
use phalanx_sim::{Formation, FormationShape};
use serde::Deserialize;
use toml::Spanned;

use super::keys::{Table, at_most};

/// The class of a unit that names none.
pub(super) const GROUND: &str = "ground";

/// A movement class in a rules file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MoveClassEntry {
    costs: Option<Table<u8>>,
    #[serde(default)]
    flies: bool,
}

/// A formation in a rules file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FormationEntry {
    shape: FormationShape,
    gap: Option<Fx>,
}

pub(super) struct NamedClass<'a> {
    pub name: &'a str,
    pub class: MoveClass,
    pub flies: bool,
}

pub(super) fn classes<'a>(
    file: &TomlFile,
    parsed: &'a Table<MoveClassEntry>,
) -> Result<Vec<NamedClass<'a>>, TomlError> {
    let cost = |(name, &cost): (&Spanned<String>, &u8)| {
        let found = Terrain::NAMED.iter().find(|(known, _)| known == name.get_ref());
        let unknown = || file.unknown(name.span(), "terrain", name.get_ref(), Terrain::NAMED.map(|(name, _)| name));
        let entry = (found.ok_or_else(unknown)?.1, cost);
        // Checked alone, so that the error names its own line.
        MoveClass::new([entry], false).map(|_| entry).map_err(|error| file.error(name.span(), error))
    };
    let mut classes = Vec::new();
    for (name, entry) in at_most(file, parsed, MoveClass::MAX_CLASSES - 1)? {
        let class = match (&entry.costs, entry.flies) {
            (None, true) => MoveClass::air(),
            (Some(costs), _) if !costs.is_empty() => {
                let costs = costs.iter().map(cost).collect::<Result<Vec<_>, TomlError>>()?;
                MoveClass::new(costs, entry.flies).map_err(|error| file.error(name.span(), error))?
            }
            _ => return Err(file.error(name.span(), "a class needs `costs` for some terrain, or `flies = true`")),
        };
        classes.push(NamedClass { name: name.get_ref(), class, flies: entry.flies });
    }
    if classes.iter().all(|class| class.name != GROUND) {
        classes.push(NamedClass { name: GROUND, class: MoveClass::ground(), flies: false });
    }
    Ok(classes)
}

pub(super) fn formation(
    file: &TomlFile,
    (name, entry): (&Spanned<String>, &FormationEntry),
) -> Result<(String, Formation), TomlError> {
    let formation = Formation::new(entry.shape).with_gap(entry.gap.unwrap_or(Formation::BOX.gap));
    formation.check().map_err(|cause| file.error(name.span(), cause))?;
    Ok((name.get_ref().clone(), formation))
}
