//! Reads the ways of moving and the formations.

use phalanx_maps::{TomlError, TomlFile};
use phalanx_math::Fx;
use phalanx_nav::{MoveClass, Terrain};
use phalanx_sim::{Formation, FormationShape};
use serde::Deserialize;
use toml::Spanned;

use super::keys::{Table, at_most};

/// The class of a unit that names none.
pub(super) const GROUND: &str = "ground";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WayOfMoving {
    costs: Option<Table<u8>>,
    #[serde(default)]
    flies: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Layout {
    shape: FormationShape,
    gap: Option<Fx>,
}

pub(super) struct NamedClass<'a> {
    pub name: &'a str,
    pub class: MoveClass,
    pub flies: bool,
}

pub(super) fn classes<'a>(file: &TomlFile, written: &'a Table<WayOfMoving>) -> Result<Vec<NamedClass<'a>>, TomlError> {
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

pub(super) fn formation(
    file: &TomlFile,
    (name, layout): (&Spanned<String>, &Layout),
) -> Result<(String, Formation), TomlError> {
    let formation = Formation::new(layout.shape).with_gap(layout.gap.unwrap_or(Formation::BOX.gap));
    formation.check().map_err(|cause| file.error(name.span(), cause))?;
    Ok((name.get_ref().clone(), formation))
}
