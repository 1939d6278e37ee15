//! A scenario file as it is written. docs/scenarios.md describes every key.

use phalanx_math::{Fx, Vec2};
use phalanx_sim::{Chassis, Pathing, Radius, Speed, TrailRules};
use serde::Deserialize;
use toml::Spanned;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ScenarioFile {
    pub map: Spanned<String>,
    pub ticks: Spanned<u32>,
    pub seed: Option<u64>,
    pub tick_rate: Option<Spanned<u16>>,
    #[serde(default)]
    pub spawn: Vec<Spanned<Spawn>>,
    #[serde(default)]
    pub order: Vec<Spanned<Order>>,
    #[serde(default)]
    pub wall: Vec<Wall>,
    #[serde(default)]
    pub link: Vec<Spanned<OffMeshLink>>,
    #[serde(default)]
    pub switch: Vec<Switch>,
    #[serde(default)]
    pub cost: Vec<Cost>,
    pub waypoints: Option<Spanned<Vec<Vec<Spanned<Vec2>>>>>,
    pub trails: Option<TrailRules>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Spawn {
    pub name: String,
    pub player: Option<Spanned<u8>>,
    pub radius: Option<Radius>,
    pub speed: Option<Speed>,
    pub mass: Option<std::num::NonZeroU8>,
    #[serde(default)]
    pub rank: u8,
    #[serde(default)]
    pub class: Class,
    #[serde(default)]
    pub paths: Pathing,
    pub vehicle: Option<Spanned<Chassis>>,
    pub facing: Option<Vec2>,
    pub at: Option<Vec<Spanned<Vec2>>>,
    pub block: Option<Spanned<Block>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Class {
    #[default]
    Ground,
    Amphibious,
    Air,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Block {
    pub from: Vec2,
    pub count: u32,
    pub columns: std::num::NonZeroU32,
    pub spacing: Option<Fx>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Order {
    #[serde(default)]
    pub tick: u32,
    pub units: Vec<Spanned<String>>,
    #[serde(rename = "do")]
    pub verb: Verb,
    pub to: Option<Spanned<Vec2>>,
    pub each: Option<Spanned<Vec<Spanned<Vec2>>>>,
    pub target: Option<Spanned<String>>,
    pub formation: Option<Spanned<String>>,
    pub facing: Option<Vec2>,
    #[serde(default)]
    pub queued: bool,
    #[serde(default)]
    pub by_waypoints: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Verb {
    Move,
    Patrol,
    Follow,
    Hold,
    Stop,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Wall {
    #[serde(default)]
    pub tick: u32,
    pub cells: Spanned<Vec<u16>>,
    pub blocked: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct OffMeshLink {
    pub name: String,
    pub kind: Spanned<String>,
    pub from: Vec2,
    pub to: Vec2,
    pub two_way: Option<bool>,
    pub width: Option<Fx>,
    pub cost: Option<Fx>,
    pub seconds: Option<Fx>,
    pub capacity: Option<u16>,
    pub largest: Option<Spanned<u8>>,
    pub player: Option<Spanned<u8>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Switch {
    #[serde(default)]
    pub tick: u32,
    pub link: Spanned<String>,
    pub open: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Cost {
    #[serde(default)]
    pub tick: u32,
    pub cells: Spanned<Vec<u16>>,
    pub layer: Option<Spanned<u8>>,
    pub extra: i8,
}
