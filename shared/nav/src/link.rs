//! Off-mesh links: connections between places that are not adjacent.

use bincode::{Decode, Encode};
use phalanx_math::{Fx, Vec2};
use serde::Serialize;

use crate::{Cell, Grid, NavError, Size, Terrain, limits};

/// The kind of an off-mesh link. It decides the link's defaults, and whether units are seen on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LinkKind {
    /// Units vanish, and appear at the other end a moment later, however far that is.
    Teleporter,
    /// Like a teleporter, but the time grows with the link's length.
    Tunnel,
    /// Like a teleporter, but one-way.
    Drop,
    /// Units walk across on a level of their own, over whatever is below.
    Bridge,
    /// Like a bridge, through a wall. It usually has an owner.
    Gate,
}

impl LinkKind {
    /// Every kind, with its name.
    pub const NAMED: &[(&str, Self)] = &[
        ("teleporter", Self::Teleporter),
        ("tunnel", Self::Tunnel),
        ("drop", Self::Drop),
        ("bridge", Self::Bridge),
        ("gate", Self::Gate),
    ];

    /// The kind's name in files.
    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    /// Whether units walk along it at their own pace.
    pub fn is_walked(self) -> bool {
        matches!(self, Self::Bridge | Self::Gate)
    }
}

/// A connection from one place to another, such as a bridge or a teleporter. Make one with [`OffMeshLink::new`], and
/// then set its fields.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[non_exhaustive]
pub struct OffMeshLink {
    /// The name shown to people and in errors.
    pub name: String,
    /// The kind of link.
    pub kind: LinkKind,
    /// The middle of the entrance.
    pub from: Vec2,
    /// The middle of the exit.
    pub to: Vec2,
    /// Whether it leads back too.
    pub two_way: bool,
    /// The width of each end, and of a bridge or a gate, in cells.
    pub width: Fx,
    /// The link's cost to a search, in cells of plain ground.
    pub cost: Fx,
    /// How long a unit is gone. It means nothing for a link that is [walked](LinkKind::is_walked).
    pub seconds: Fx,
    /// The most units in it at a time.
    pub capacity: u16,
    /// The largest size of unit that may use it.
    pub largest: Size,
    /// The seat whose team alone may use it.
    pub owner: Option<u8>,
}

impl OffMeshLink {
    /// The most links of one map.
    pub const MAX: usize = limits::MAX_LINKS;
    /// The longest name.
    pub const MAX_NAME_BYTES: usize = 64;

    /// A link with its kind's defaults.
    pub fn new(name: &str, kind: LinkKind, from: Vec2, to: Vec2) -> Self {
        // Ends far off the map are refused later, and must not overflow until then.
        let near = |end: Vec2| Vec2::new(end.x.clamp(Fx::ZERO, MAX_SIDE), end.y.clamp(Fx::ZERO, MAX_SIDE));
        let length = near(from).distance(near(to)).max(Fx::ONE);
        let (cost, seconds, capacity) = match kind {
            LinkKind::Teleporter => (Fx::from_int(3), Fx::HALF, 16),
            LinkKind::Tunnel => (length, (length / 3).min(MAX_SECONDS), 64),
            LinkKind::Drop => (length, Fx::HALF, 16),
            LinkKind::Bridge | LinkKind::Gate => (length, Fx::ZERO, 256),
        };
        let name = name.to_owned();
        let two_way = kind != LinkKind::Drop;
        let width = Fx::from_int(3);
        Self { name, kind, from, to, two_way, width, cost, seconds, capacity, largest: Size::Large, owner: None }
    }

    /// Checks the link against its limits and a map. The error names the link.
    pub fn check(&self, grid: &Grid) -> Result<(), NavError> {
        let error = |cause: String| {
            let name =
                self.name.chars().filter(|character| !character.is_control()).take(Self::MAX_NAME_BYTES).collect();
            Err(NavError::Link { kind: self.kind.name(), name, cause })
        };
        for end in [self.from, self.to] {
            match grid.get(Cell::of(end)) {
                None => {
                    return error(format!("ends at {end}, off the map of {} by {} cells", grid.width(), grid.height()));
                }
                Some(Terrain::WALL) => return error(format!("ends in a wall, at {end}")),
                Some(_) => {}
            }
        }
        let limits = [
            ("width", self.width, Fx::ONE, Fx::from_int(32)),
            ("cost", self.cost, Fx::ZERO, Fx::from_int(8192)),
            ("time", self.seconds, Fx::ZERO, MAX_SECONDS),
            ("capacity", Fx::from_int(self.capacity.min(i16::MAX as u16).into()), Fx::ONE, Fx::from_int(4096)),
            ("length", self.from.distance(self.to), Fx::ONE, MAX_SIDE * 2),
        ];
        match limits.into_iter().find(|&(_, value, least, most)| !(least..=most).contains(&value)) {
            Some((what, value, least, most)) => {
                error(format!("has a {what} of {value}, which must be from {least} to {most}"))
            }
            None if self.name.len() > Self::MAX_NAME_BYTES || self.name.chars().any(char::is_control) => {
                error(format!("needs a name of at most {} bytes, without control characters", Self::MAX_NAME_BYTES))
            }
            None => Ok(()),
        }
    }

    /// Whether a unit of this size may use it. One that is walked has to be wide enough too.
    pub fn fits(&self, size: Size) -> bool {
        size <= self.largest && (!self.kind.is_walked() || Fx::from_int(size.cells()) <= self.width)
    }

    /// The start and the end of one direction of the link.
    pub fn ends(&self, hop: LinkEdge) -> [Vec2; 2] {
        if hop.backwards { [self.to, self.from] } else { [self.from, self.to] }
    }
}

const MAX_SIDE: Fx = Fx::from_int(Grid::MAX_SIDE as i32);
const MAX_SECONDS: Fx = Fx::from_int(600);

/// One direction of one link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode, Serialize)]
pub struct LinkEdge {
    /// The link's index among the navigator's links.
    pub link: u8,
    /// Whether it leads from the link's `to` to its `from`.
    pub backwards: bool,
}

/// A [`LinkEdge`] resolved to the nodes and costs of one layer. The API calls these *shortcuts*.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct ResolvedLinkEdge {
    /// The link and its direction.
    pub hop: LinkEdge,
    /// The node where it begins.
    pub from: Cell,
    /// The node where it ends.
    pub to: Cell,
    /// The cost, in the units of [`Layer::path_cost`](crate::Layer::path_cost), and at least 1.
    pub cost: u32,
}
