//! Reading custom properties, and what they say about terrain.

use phalanx_nav::Terrain;

use super::element::{Element, Location};
use crate::error::{excerpt, suggestion};
use crate::{MapError, Properties, Property};

/// The boolean properties by which many games mark a wall.
const WALL_FLAGS: [&str; 3] = ["wall", "collides", "solid"];

/// An element's properties. No value is checked here, since most belong to other programs.
pub(super) fn read_properties(owner: &Element) -> Properties {
    let all = owner.children("properties").flat_map(|list| list.children("property"));
    Properties::from_named(all.map(read_property).collect())
}

fn read_property(element: &Element) -> Property {
    let attribute = |key| element.attribute(key).unwrap_or_default().to_owned();
    let kind = element.attribute("type").filter(|kind| !kind.is_empty()).unwrap_or("string");
    let (value, members) = match kind {
        "class" => (String::new(), read_properties(element)),
        "list" => (String::new(), Properties(element.children("item").map(read_property).collect())),
        // A string of several lines is the element's text.
        _ => (element.attribute("value").unwrap_or(&element.text).to_owned(), Properties::default()),
    };
    Property { name: attribute("name"), kind: kind.to_owned(), custom_type: attribute("propertytype"), value, members }
}

/// The terrain that the properties of a layer, a tile or an object ask for.
#[derive(Clone, Debug, Default)]
pub(super) enum TerrainSetting {
    #[default]
    Unset,
    /// A flag such as `collides` is false.
    NotWall,
    Set(Terrain),
    /// `terrain` names none. That is an error unless it is overridden, or is on a tile that the map does not use.
    Unknown(Location, String),
}

impl TerrainSetting {
    /// Looks at the properties, and then inside each class property.
    pub(super) fn of(properties: &Properties, location: &Location) -> Self {
        if let Some(property) = properties.get("terrain").filter(|property| !property.value.trim().is_empty()) {
            let unknown = |cause| Self::Unknown(location.clone(), cause);
            return terrain_named(&property.value).map_or_else(unknown, Self::Set);
        }
        let is_true = |flag: &Property| match flag.kind.as_str() {
            "bool" | "string" => flag.as_bool(),
            "int" => flag.as_int().map(|number| number != 0),
            _ => None,
        };
        let own = match WALL_FLAGS.iter().filter_map(|name| is_true(properties.get(name)?)).max() {
            Some(true) => return Self::Set(Terrain::WALL),
            Some(false) => Self::NotWall,
            None => Self::Unset,
        };
        let classes = properties.iter().filter(|property| property.kind == "class");
        classes.fold(own, |found, class| match (found, Self::of(&class.members, location)) {
            (found @ (Self::Set(_) | Self::Unknown(..)), _) | (found, Self::Unset) => found,
            (_, inner) => inner,
        })
    }

    pub(super) fn terrain(&self) -> Result<Option<Terrain>, MapError> {
        match self {
            Self::Unset | Self::NotWall => Ok(None),
            Self::Set(terrain) => Ok(Some(*terrain)),
            Self::Unknown(location, cause) => Err(location.error(format!("in the property \"terrain\", {cause}"))),
        }
    }

    pub(super) fn names_terrain(&self) -> bool {
        matches!(self, Self::Set(_) | Self::Unknown(..))
    }
}

/// Whether properties give a terrain, or try to.
pub(super) fn names_terrain(properties: &Properties) -> bool {
    TerrainSetting::of(properties, &Location::default()).names_terrain()
}

/// Corrects properties that an object has inherited from its tile, if they name another terrain than the one it gives.
pub(super) fn override_terrain(properties: &mut Properties, terrain: Option<Terrain>) {
    let setting = TerrainSetting::of(properties, &Location::default());
    if setting.names_terrain() && setting.terrain().ok() != Some(terrain) {
        properties.0.retain(|property| !property.is_named("terrain"));
        let named = Terrain::NAMED.into_iter().find(|named| Some(named.1) == terrain);
        let own = named.map(|(name, _)| Property::new("terrain", "string", name));
        *properties = Properties::from_named(Vec::from_iter(own)).inheriting(properties);
    }
}

pub(super) fn terrain_named(name: &str) -> Result<Terrain, String> {
    let found = Terrain::NAMED.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
    let unknown =
        || format!("{} is no terrain; {}", excerpt(name), suggestion(name, &Terrain::NAMED.map(|named| named.0)));
    found.map(|(_, terrain)| terrain).ok_or_else(unknown)
}

/// Reads a property with `convert`. If that fails, the error says what the value `must_be`.
pub(super) fn value_of<T>(
    properties: &Properties,
    key: &str,
    must_be: &str,
    convert: impl FnOnce(&Property) -> Option<T>,
) -> Result<Option<T>, String> {
    let wrong = || format!("the property {key:?} must be {must_be}");
    properties.get(key).map(|property| convert(property).ok_or_else(wrong)).transpose()
}

pub(super) fn whole_number(properties: &Properties, key: &str) -> Result<Option<u32>, String> {
    value_of(properties, key, "a whole number, and not below 0", |property| property.as_int()?.try_into().ok())
}
