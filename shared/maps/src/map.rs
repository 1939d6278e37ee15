//! The [`Map`] type, and the validation of its parts.

use std::num::NonZeroU32;

use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_nav::{Cell, Grid, MoveClass, NavError, Navigator, OffMeshLink, Terrain};

use crate::error::excerpt;
use crate::{MapError, MapObject, Properties};

/// Terrain, with a name and any start positions, deposits, links, waypoints and objects that came with it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Map {
    name: String,
    grid: Grid,
    starts: Vec<Cell>,
    deposits: Vec<Deposit>,
    links: Vec<OffMeshLink>,
    waypoints: Vec<Vec<Cell>>,
    objects: Vec<MapObject>,
    properties: Properties,
}

/// A place where a game's resource lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Deposit {
    /// Its middle.
    pub cell: Cell,
    /// The amount of the resource. Without one, the game's rules decide.
    pub amount: Option<NonZeroU32>,
}

impl Deposit {
    /// Creates a deposit whose amount the game's rules decide.
    pub const fn new(cell: Cell) -> Self {
        Self { cell, amount: None }
    }

    /// Sets the amount. 0 leaves it to the game's rules.
    #[must_use]
    pub const fn with_amount(self, amount: u32) -> Self {
        Self { amount: NonZeroU32::new(amount), ..self }
    }
}

impl Map {
    /// The most start positions.
    pub const MAX_STARTS: usize = MAX_PLAYERS;
    /// The most deposits.
    pub const MAX_DEPOSITS: usize = 4096;
    /// The most waypoints, of all lines together.
    pub const MAX_WAYPOINTS: usize = 4096;
    /// The most memory that the objects and the properties take. It allows 100,000 objects with two properties each.
    pub const MAX_OBJECT_BYTES: usize = 64 << 20;
    /// The longest name. A longer one is cut short.
    pub const MAX_NAME_BYTES: usize = 255;

    /// A map from its parts. Control characters are dropped from the name.
    pub fn new(name: &str, grid: Grid, starts: Vec<Cell>) -> Result<Self, MapError> {
        if starts.len() > Self::MAX_STARTS {
            return Err(MapError::Players(starts.len()));
        }
        if let Some(start) = starts.iter().find(|&&start| !grid.bounds().contains(start)) {
            return Err(MapError::Invalid(format!("the start {start} lies outside it")));
        }
        let mut name: String = name.chars().filter(|c| !c.is_control()).collect();
        name.truncate(name.floor_char_boundary(Self::MAX_NAME_BYTES));
        Ok(Self {
            name,
            grid,
            starts,
            deposits: Vec::new(),
            links: Vec::new(),
            waypoints: Vec::new(),
            objects: Vec::new(),
            properties: Properties::default(),
        })
    }

    /// The map with these deposits in place of its own.
    pub fn with_deposits(self, deposits: Vec<Deposit>) -> Result<Self, MapError> {
        if deposits.len() > Self::MAX_DEPOSITS {
            return Err(MapError::Invalid(format!(
                "it has {} resources, and the limit is {}",
                deposits.len(),
                Self::MAX_DEPOSITS
            )));
        }
        match deposits.iter().find(|deposit| !self.grid.bounds().contains(deposit.cell)) {
            Some(deposit) => Err(MapError::Invalid(format!("the resource at {} lies outside it", deposit.cell))),
            None => Ok(Self { deposits, ..self }),
        }
    }

    /// The map with these starts in place of its own.
    ///
    /// If they are picked from its own, each keeps its links, and those of the others go to seats that have no start.
    pub fn with_starts(self, starts: Vec<Cell>) -> Result<Self, MapError> {
        let Self { name, grid, starts: old, deposits, mut links, waypoints, objects, properties } = self;
        let map = Self::new(&name, grid, starts)?;
        let seats: Option<Vec<usize>> = map.starts.iter().map(|start| old.iter().position(|it| it == start)).collect();
        if let Some(picked) = seats.filter(|_| map.starts != old) {
            let order = Vec::from_iter(picked.iter().copied().chain((0..old.len()).filter(|it| !picked.contains(it))));
            for owner in links.iter_mut().flat_map(|link| &mut link.owner) {
                let seat = order.iter().take(Self::MAX_STARTS).position(|&seat| seat == usize::from(*owner));
                *owner = seat.map_or(*owner, |seat| seat as u8);
            }
        }
        Ok(Self { deposits, links, waypoints, objects, properties, ..map })
    }

    /// The map with these links in place of its own.
    pub fn with_links(self, links: Vec<OffMeshLink>) -> Result<Self, MapError> {
        if let Some(link) = links.iter().find(|link| link.owner.is_some_and(|seat| seat >= Self::MAX_STARTS as u8)) {
            let kind = link.kind.name();
            let name = excerpt(&link.name);
            let last = Self::MAX_STARTS - 1;
            return Err(MapError::Invalid(format!("the {kind} {name} needs an owner from seat 0 to seat {last}")));
        }
        let too_many = (links.len() > OffMeshLink::MAX).then_some(NavError::LinkCount(links.len()));
        match too_many.or_else(|| links.iter().find_map(|link| link.check(&self.grid).err())) {
            Some(error) => Err(MapError::Invalid(error.to_string())),
            None => Ok(Self { links, ..self }),
        }
    }

    /// The map with these lines of waypoints in place of its own. Lines that have a waypoint in one cell join there.
    pub fn with_waypoints(self, waypoints: Vec<Vec<Cell>>) -> Result<Self, MapError> {
        let count: usize = waypoints.iter().map(Vec::len).sum();
        let is_misplaced = |cell: &&Cell| self.grid.get(**cell).is_none_or(|terrain| terrain == Terrain::WALL);
        let cause = match waypoints.iter().flatten().find(is_misplaced) {
            Some(cell) => format!("the waypoint at {cell} lies in a wall, or outside it"),
            None if count > Self::MAX_WAYPOINTS => {
                format!("it has {count} waypoints, and the limit is {}", Self::MAX_WAYPOINTS)
            }
            None if waypoints.iter().any(|line| line.len() < 2) => "a line of waypoints needs at least two".to_owned(),
            None => return Ok(Self { waypoints, ..self }),
        };
        Err(MapError::Invalid(cause))
    }

    /// The map with these objects and properties in place of its own.
    pub fn with_objects(self, objects: Vec<MapObject>, properties: Properties) -> Result<Self, MapError> {
        let bytes = properties.memory_bytes() + objects.iter().map(MapObject::memory_bytes).sum::<usize>();
        if bytes > Self::MAX_OBJECT_BYTES {
            return Err(MapError::Invalid(format!("its objects take over {} bytes", Self::MAX_OBJECT_BYTES)));
        }
        if objects.iter().map(|it| &it.properties).chain([&properties]).any(|it| it.depth() > Properties::MAX_DEPTH) {
            return Err(MapError::Invalid(format!("its properties are nested over {} deep", Properties::MAX_DEPTH)));
        }
        Ok(Self { objects, properties, ..self })
    }

    /// The map with only the objects of these classes, and only the map properties of these names.
    #[must_use]
    pub fn keeping_only(mut self, classes: &[&str], properties: &[&str]) -> Self {
        self.objects.retain(|object| classes.iter().any(|class| object.is_a(class)));
        self.properties.0.retain(|property| properties.iter().any(|name| property.is_named(name)));
        self
    }

    /// A navigator for its terrain and its links.
    pub fn navigator(&self, classes: &[MoveClass]) -> Result<Navigator, NavError> {
        Navigator::new(&self.grid, classes)?.with_links(&self.grid, &self.links)
    }

    /// The name, for people to read.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The terrain.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The number of columns.
    pub fn width(&self) -> u32 {
        self.grid.width()
    }

    /// The number of rows.
    pub fn height(&self) -> u32 {
        self.grid.height()
    }

    /// The map's own start positions, of which it may have none. See [`Self::starts_for`].
    pub fn starts(&self) -> &[Cell] {
        &self.starts
    }

    /// The resource deposits.
    pub fn deposits(&self) -> &[Deposit] {
        &self.deposits
    }

    /// Its teleporters, tunnels, drops, bridges and gates.
    pub fn links(&self) -> &[OffMeshLink] {
        &self.links
    }

    /// The lines that make up its network of waypoints.
    pub fn waypoints(&self) -> &[Vec<Cell>] {
        &self.waypoints
    }

    /// The objects that its author has drawn.
    ///
    /// A start, a resource, a link or a line of waypoints is among them only if it has a name or properties that the
    /// engine does not read, or if a property refers to it.
    pub fn objects(&self) -> &[MapObject] {
        &self.objects
    }

    /// The custom properties of the map itself.
    pub fn properties(&self) -> &Properties {
        &self.properties
    }
}
