//! How a game looks and is played in the browser. docs/viewer.md shows what the page makes of it.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

/// What the page needs to know of a game beyond its views. Without it, units are plain shapes and take no orders.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Legend {
    /// The picture on each kind of unit.
    pub emblems: BTreeMap<String, Icon>,
    /// What a player can order. Where several fit one click, each unit takes the first that it can.
    pub controls: Vec<Control>,
    /// The names for `"$formation"`. The first is for a drag while none is chosen.
    pub formations: Vec<String>,
    /// How to begin and how to win, for the lobby.
    pub advice: String,
}

/// The pictures that the page has.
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

/// What a [`Control`] is aimed at.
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

/// One order that the selected units can be given.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Control {
    /// The text on its button. Controls with the same label share one button, and the click decides between them.
    pub label: String,
    /// What it is aimed at.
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
    /// A letter. Without one, or if it is taken, the page picks a free one of the label.
    pub key: Option<char>,
    /// The menu that it is in, such as "Build".
    pub menu: Option<String>,
    /// Whether a right click gives it.
    pub is_default: bool,
    /// Its price, by the names of the player's figures in the view.
    pub price: BTreeMap<String, u32>,
    /// The kinds that the player must have, finished.
    pub needs: Vec<String>,
    /// The kind whose picture is on its button.
    pub shows: Option<String>,
    /// A sentence for its tooltip.
    pub hint: String,
}

impl Control {
    /// A control for all kinds, with a button of its own.
    pub fn new(label: &str, target: Target, order: Value) -> Self {
        let (label, kinds, price, hint) = (label.to_owned(), Vec::new(), BTreeMap::new(), String::new());
        Self {
            label,
            target,
            order,
            kinds,
            key: None,
            menu: None,
            is_default: false,
            price,
            needs: Vec::new(),
            shows: None,
            hint,
        }
    }

    /// The same, and also given by a right click.
    #[must_use]
    pub fn by_default(self) -> Self {
        Self { is_default: true, ..self }
    }

    /// The same, with a hotkey.
    #[must_use]
    pub fn with_key(self, key: char) -> Self {
        Self { key: Some(key), ..self }
    }
}
