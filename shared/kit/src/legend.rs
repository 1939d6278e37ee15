//! How a game looks and is played in the browser. docs/viewer.md shows what the page makes of it.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value};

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
    /// The kinds that the idle-worker button finds, when they are [idle](phalanx_sim::Viewed::is_idle).
    pub workers: Vec<String>,
    /// The kinds that the army button selects.
    pub army: Vec<String>,
    /// The built-in bots for the start screen, easiest first: each strategy, and how hard it is in a few words.
    pub difficulties: Vec<(String, String)>,
    /// For each resource that a unit [takes](Control::takes), a sentence on how to raise its cap.
    pub cap_hints: BTreeMap<String, String>,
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
    /// Where an enemy may be in the fog: a building as it was last seen, or a start on the minimap.
    HiddenEnemy,
    /// A unit of the team.
    Friend,
    /// A unit that nobody owns.
    Neutral,
    /// Where the map had a deposit at the start, if that is in the fog.
    HiddenDeposit,
    /// An entry of a building's `queue`: the one that is clicked, or for the button the one that was ordered last.
    QueueEntry,
    /// A building of the team that is not [built](phalanx_sim::Viewed::built) yet.
    Site,
    /// A free square, whose outline follows the pointer.
    Plot {
        /// Its side in cells.
        side: u8,
    },
}

/// What has to be selected for a [`Control`] to be offered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Subject {
    /// Units or buildings of its [kinds](Control::kinds).
    #[default]
    Any,
    /// The same, apart from those that are not [built](phalanx_sim::Viewed::built) yet.
    Finished,
    /// Nothing but buildings that are not built yet.
    Sites,
    /// A link of the team.
    Link,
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
    /// | `"$one"` | The one with the shortest `queue` in its view, the least built site, or the building of a queue entry |
    /// | `"$slot"`, `"$kind"` | The queue entry's place, from 0, and its kind |
    /// | `"$link"` | The selected link's index |
    /// | `"$point"`, `"$target"` | What was clicked on |
    /// | `"$formation"`, `"$facing"` | The chosen formation and the direction of a drag, or `null` |
    /// | `"$queued"` | Whether Shift is held |
    pub order: Value,
    /// The fields of a unit's view that the order sets, with the same placeholders. The page shows them until the order's
    /// turn comes, and shows the button as pressed while they hold. A link has the field `open`.
    pub sets: Map<String, Value>,
    /// What it is for.
    pub subject: Subject,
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
    /// What the unit that it trains takes of the resources that have a cap, such as `supply` with `supply_cap`.
    pub takes: BTreeMap<String, u32>,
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
            sets: Map::new(),
            subject: Subject::Any,
            kinds: Vec::new(),
            key: None,
            menu: None,
            is_default: false,
            price: BTreeMap::new(),
            takes: BTreeMap::new(),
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

    /// Sets what it is for.
    #[must_use]
    pub fn with_subject(self, subject: Subject) -> Self {
        Self { subject, ..self }
    }

    /// Adds a field that the order [sets](Self::sets).
    #[must_use]
    pub fn setting(mut self, field: &str, value: Value) -> Self {
        self.sets.insert(field.to_owned(), value);
        self
    }
}
