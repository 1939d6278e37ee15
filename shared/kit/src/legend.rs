//! How a game looks and is played in the browser. docs/viewer.md shows what the page makes of it.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

/// UI description: the icons and order buttons that the browser shows for a game. Without it, units are plain shapes
/// and take no orders.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Legend {
    /// The icon of each kind of unit.
    pub emblems: BTreeMap<String, Icon>,
    /// The orders that a player can give. Where several fit one click, each unit takes the first that it can.
    pub controls: Vec<Control>,
    /// The names for `"$formation"`. The first is for a drag while none is chosen.
    pub formations: Vec<String>,
    /// How to begin and how to win, for the lobby.
    pub advice: String,
}

/// The icons that the page can draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is a picture of what it is called")]
pub enum Icon {
    Pick,
    Sword,
    Bow,
    Shield,
    Catapult,
    Wings,
    Star,
    Keep,
    House,
    Swords,
    Cog,
    Tower,
    Gold,
}

/// The kind of target that a [`Control`] takes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "at", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Target {
    /// Nothing: it is given at once.
    Nothing,
    /// A point on the map.
    Ground,
    /// A unit of another team.
    Enemy,
    /// A unit of the team.
    Friend,
    /// A unit that nobody owns.
    Neutral,
    /// A building of the team that is not [built](phalanx_sim::Viewed::built) yet.
    Site,
    /// A free square, whose outline follows the pointer.
    Plot {
        /// Its side in cells.
        side: u8,
    },
}

/// Order button: one order that the selected units can be given.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Control {
    /// The text on its button. Controls with the same label share one button, and the click decides between them.
    pub label: String,
    /// The kind of target that it takes.
    pub target: Target,
    /// The command as JSON, in which the page replaces these strings:
    ///
    /// | | |
    /// | --- | --- |
    /// | `"$units"` | The selected units that can take it |
    /// | `"$each"` | One of them: the command is given once for each |
    /// | `"$one"` | The one with the shortest `queue` in its view |
    /// | `"$point"`, `"$target"` | What was clicked on |
    /// | `"$formation"`, `"$facing"` | The chosen formation and the direction of a drag, or `null` |
    /// | `"$queued"` | Whether Shift is held |
    pub order: Value,
    /// The kinds that can take it. Empty for all.
    pub kinds: Vec<String>,
    /// The hotkey, a letter. Without one, or if it is taken, the page picks a free letter of the label.
    pub key: Option<char>,
    /// The menu that it is in, such as "Build".
    pub menu: Option<String>,
    /// Whether a right click gives it.
    pub is_default: bool,
    /// Its price, keyed by the names of the player's resources in the view.
    pub price: BTreeMap<String, u32>,
    /// The kinds that the player must have, finished.
    pub needs: Vec<String>,
    /// The kind whose icon is on its button.
    pub shows: Option<String>,
    /// A sentence for its tooltip.
    pub hint: String,
}

impl Control {
    /// A control for all kinds, with a button of its own.
    pub fn new(label: &str, target: Target, order: Value) -> Self {
        Self {
            label: label.to_owned(),
            target,
            order,
            kinds: Vec::new(),
            key: None,
            menu: None,
            is_default: false,
            price: BTreeMap::new(),
            needs: Vec::new(),
            shows: None,
            hint: String::new(),
        }
    }

    /// Makes a right click give this order too.
    #[must_use]
    pub fn by_default(self) -> Self {
        Self { is_default: true, ..self }
    }

    /// Sets the hotkey.
    #[must_use]
    pub fn with_key(self, key: char) -> Self {
        Self { key: Some(key), ..self }
    }
}
