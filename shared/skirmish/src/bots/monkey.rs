//! A bot that gives random orders, legal and not, to find faults.

use phalanx_kit::Design;
use phalanx_lockstep::PlayerId;
use phalanx_math::{Fx, Rng, Vec2};
use phalanx_sim::{News, Selection, UnitId, View};

use super::BotPolicy;
use super::perception::Unit;
use crate::{Command, Event, MoveArgs, SkirmishLogic, Stance, TargetArgs};

/// One in this many of a command's arguments is arbitrary, and probably invalid.
const NONSENSE_ODDS: u32 = 12;

/// The policy of the `monkey` bot, for one player.
pub(super) struct MonkeyPolicy(pub PlayerId);

/// Generator of random commands and their arguments.
struct CommandGenerator<'a> {
    rng: &'a mut Rng,
    game: &'a SkirmishLogic,
    seen: &'a [Unit<'a>],
    player: PlayerId,
}

impl BotPolicy for MonkeyPolicy {
    type Memory = Rng;

    fn decide(
        &self,
        rng: &mut Rng,
        game: &SkirmishLogic,
        view: &View<'_, SkirmishLogic>,
        _: &News<Event>,
    ) -> Vec<Command> {
        let mut generator = CommandGenerator { rng, game, seen: &view.units, player: self.0 };
        (0..generator.rng.range(1, 3)).map(|_| generator.command()).collect()
    }
}

impl<'a> CommandGenerator<'a> {
    fn command(&mut self) -> Command {
        let player = Some(self.player);
        let is_building = move |unit: &Unit| unit.owner == player && unit.cells.is_some();
        match self.rng.below(25) {
            0 => Command::Move(self.move_args()),
            1 => Command::AttackMove(self.move_args()),
            2 => Command::Patrol(self.move_args()),
            3 => Command::Attack(self.target_args(|unit| unit.owner.is_some() && unit.owner != player)),
            4 => Command::Follow(self.target_args(|unit| unit.owner == player)),
            5 | 19 => Command::Stop { units: self.units() },
            6 | 20 => Command::Hold { units: self.units() },
            7 => Command::Assist(self.target_args(|unit| unit.detail.built.is_some())),
            8 => Command::Cancel { building: self.id(is_building) },
            9 => Command::Rally { building: self.id(is_building), to: self.point() },
            10 | 11 => {
                let units = self.units();
                let kind = self.kind(true);
                let at = self.point();
                Command::Build { units, kind, at, queued: self.rng.chance(1, 3) }
            }
            12 | 13 => Command::Train { building: self.id(is_building), kind: self.kind(false) },
            14 => Command::Gate {
                link: self.rng.below(self.game.map().links().len() as u32 + 1) as u8,
                open: self.rng.chance(1, 2),
            },
            21 | 22 => {
                // Mostly one that fights, or the monkey's army would seldom strike a blow.
                let stances = [Stance::Aggressive, Stance::Aggressive, Stance::Defensive, Stance::HoldFire];
                Command::Stance { units: self.units(), stance: stances[self.rng.below(4) as usize] }
            }
            23 => {
                let deposit = self.pick(|unit| unit.owner.is_none()).filter(|_| self.rng.chance(3, 4));
                let at = deposit.map_or_else(|| self.point(), |deposit| deposit.at);
                Command::GatherAt { units: self.units(), at, queued: self.rng.chance(1, 4) }
            }
            24 => self.dequeue(),
            _ => Command::Gather(self.target_args(|unit| unit.owner.is_none())),
        }
    }

    fn dequeue(&mut self) -> Command {
        let first_on_order = |unit: &Unit| Some((unit.id, unit.detail.queue.as_ref()?.first()?.clone()));
        let entry = self.pick(|unit| first_on_order(unit).is_some()).and_then(first_on_order);
        let (building, kind) = entry.unwrap_or_else(|| (self.id(|unit| unit.cells.is_some()), self.kind(false)));
        Command::Dequeue { building, kind, slot: self.rng.below(3) }
    }

    fn roll_nonsense(&mut self) -> bool {
        self.rng.chance(1, NONSENSE_ODDS)
    }

    fn pick(&mut self, wanted: impl Fn(&Unit) -> bool) -> Option<&'a Unit<'a>> {
        let choices: Vec<_> = self.seen.iter().filter(|unit| wanted(unit)).collect();
        self.rng.pick(&choices).copied()
    }

    fn id(&mut self, wanted: impl Fn(&Unit) -> bool) -> UnitId {
        let any = UnitId(if self.roll_nonsense() { u32::MAX } else { self.rng.below(200) });
        self.pick(wanted).filter(|_| !self.roll_nonsense()).map_or(any, |unit| unit.id)
    }

    fn units(&mut self) -> Selection {
        let player = Some(self.player);
        if self.roll_nonsense() {
            return self.pick(|unit| unit.owner != player).map(|unit| unit.id).into_iter().collect();
        }
        let count = if self.roll_nonsense() { self.rng.below(30) } else { 1 + self.rng.below(2) };
        (0..count).map(|_| self.id(|unit| unit.owner == player && unit.cells.is_none())).collect()
    }

    fn point(&mut self) -> Vec2 {
        let map = self.game.map();
        let player = Some(self.player);
        if self.roll_nonsense() {
            let edges = [i32::MIN, -1, 0, (map.width() << Fx::FRACTION_BITS) as i32, i32::MAX].map(Fx::from_bits);
            let mut edge = || self.rng.pick(&edges).copied().unwrap_or(Fx::ZERO);
            return Vec2::new(edge(), edge());
        }
        let anywhere = Vec2::from_ints(self.rng.range(0, map.width() as i32), self.rng.range(0, map.height() as i32));
        let nearby = Vec2::from_ints(self.rng.range(-7, 7), self.rng.range(-7, 7));
        self.pick(|unit| unit.owner == player)
            .filter(|_| self.rng.chance(3, 4))
            .map_or(anywhere, |unit| unit.at + nearby)
    }

    fn kind(&mut self, is_building: bool) -> String {
        let is_any = self.roll_nonsense();
        let kinds = self.game.rules().kinds.iter().filter(|kind| is_any || kind.is_building() == is_building);
        self.name(kinds.map(|kind| &kind.name).collect())
    }

    fn name(&mut self, names: Vec<&String>) -> String {
        self.rng.pick(&names).filter(|_| !self.roll_nonsense()).map_or("no\nsuch".to_owned(), |&name| name.clone())
    }

    fn move_args(&mut self) -> MoveArgs {
        let formations = self.game.rules().formations.iter().map(|(name, _)| name).collect();
        MoveArgs {
            formation: self.rng.chance(1, 2).then(|| self.name(formations)),
            facing: self.rng.chance(1, 4).then(|| self.point()),
            queued: self.rng.chance(1, 3),
            by_waypoints: self.rng.chance(1, if self.game.map().waypoints().is_empty() { NONSENSE_ODDS } else { 3 }),
            ..MoveArgs::new(self.units(), self.point())
        }
    }

    fn target_args(&mut self, wanted: impl Fn(&Unit) -> bool) -> TargetArgs {
        TargetArgs { units: self.units(), target: self.id(wanted), queued: self.rng.chance(1, 4) }
    }
}
