//! Scenarios: a map, some units, and what happens to them when.

mod file;
mod map_features;
mod script;
mod spawn_table;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use phalanx_lockstep::limits::{DEFAULT_TICK_RATE, MAX_TICK_RATE, MAX_TICKS, MIN_TICK_RATE};
use phalanx_lockstep::{Action, Input, MatchOptions, MatchSetup, Tick, Turn, codec};
use phalanx_maps::{Map, TomlError, TomlFile};
use phalanx_math::Vec2;
use toml::Spanned;

use self::spawn_table::SpawnTable;
use crate::game::{build_setup, is_on_map};
use crate::logic::Rules;

/// A scripted match of the [`Sandbox`](crate::Sandbox): its setup and its turns.
#[derive(Clone, Debug)]
pub struct Scenario {
    setup: MatchSetup,
    inputs: BTreeMap<Tick, Vec<Input>>,
}

/// The file that errors refer to, and the map that a scenario's values are checked against.
struct ParseContext<'a> {
    file: &'a TomlFile,
    map: &'a Map,
}

impl Scenario {
    /// Reads a scenario file. Its map is a built-in one, or a path from the file's folder.
    pub fn load(path: &Path) -> Result<Self, TomlError> {
        Self::of(&TomlFile::read(path)?, path.parent())
    }

    /// Reads the text of a scenario. Its map is a built-in one, or a path from the current folder.
    pub fn parse(text: &str) -> Result<Self, TomlError> {
        Self::of(&TomlFile::new("the scenario", text), None)
    }

    /// The match's setup.
    pub fn setup(&self) -> &MatchSetup {
        &self.setup
    }

    /// Returns the scripted turn for the step from `tick` to the next.
    pub fn turn(&self, tick: Tick) -> Turn {
        Turn { tick, inputs: self.inputs.get(&tick).cloned().unwrap_or_default() }
    }

    fn of(file: &TomlFile, folder: Option<&Path>) -> Result<Self, TomlError> {
        let parsed: file::ScenarioFile = file.parse()?;
        let map = Map::load(parsed.map.get_ref(), folder).map_err(|error| file.error(parsed.map.span(), error))?;
        let map = map_features::add_features(map, &parsed, file)?;
        let context = ParseContext { file, map: &map };
        let spawn_table = SpawnTable::of(&parsed.spawn, &context)?;
        let tick_rate = parsed.tick_rate.map(|rate| file.within(&rate, MIN_TICK_RATE..=MAX_TICK_RATE)).transpose()?;
        let options = MatchOptions::default()
            .with_players(spawn_table.players())
            .with_seed(parsed.seed.unwrap_or(1))
            .with_tick_rate(tick_rate.unwrap_or(DEFAULT_TICK_RATE))
            .with_max_ticks(file.within(&parsed.ticks, 1..=MAX_TICKS)?);

        let mut inputs: BTreeMap<Tick, Vec<Input>> = BTreeMap::new();
        let input = |(player, command)| Input { player, action: Action::Command(codec::encode(&command)) };
        for wall in &parsed.wall {
            inputs.entry(Tick(wall.tick)).or_default().push(input(script::wall(wall, &context)?));
        }
        for cost in &parsed.cost {
            inputs.entry(Tick(cost.tick)).or_default().push(input(script::cost(cost, &context)?));
        }
        for switch in &parsed.switch {
            inputs
                .entry(Tick(switch.tick))
                .or_default()
                .extend(script::switch(switch, &context)?.into_iter().map(input));
        }
        for order in &parsed.order {
            let commands = script::order(order, &spawn_table, &context)?;
            inputs.entry(Tick(order.get_ref().tick)).or_default().extend(commands.into_iter().map(input));
        }
        Ok(Self {
            setup: build_setup(&map, &Rules { spawns: spawn_table.spawns, trails: parsed.trails }, &options),
            inputs,
        })
    }
}

impl ParseContext<'_> {
    fn point(&self, point: &Spanned<Vec2>) -> Result<Vec2, TomlError> {
        let span = point.span();
        let &point = point.get_ref();
        is_on_map(self.map, point).then_some(point).ok_or_else(|| self.off_the_map(span, point))
    }

    fn off_the_map(&self, span: std::ops::Range<usize>, what: impl Display) -> TomlError {
        let (width, height) = (self.map.width(), self.map.height());
        self.file.error(span, format_args!("{what} is outside the map, which is {width} by {height} cells"))
    }
}
