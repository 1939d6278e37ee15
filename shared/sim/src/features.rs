//! Optional features of the engine, which a game has to turn on.

use crate::blueprint::Phase;
use crate::movement::{TrailWear, UnitPaths, update_trails};
use crate::{Blueprint, Fog, Navigation, TrailRules};

impl Blueprint {
    /// Turns on fog of war, which hides from each team whatever is outside the [`Sight`](crate::Sight) of its units.
    pub fn fog(&mut self) -> &mut Self {
        let fog = Fog::new(self.world.resource::<Navigation>().bounds(), self.world.resource());
        self.world.insert_resource(fog);
        self
    }

    /// Turns on scouting: units with [`Pathing::Scout`](crate::Pathing::Scout) plan only with what their team has seen
    /// through the [fog](Self::fog).
    pub fn scouting(&mut self) -> &mut Self {
        self.world.resource_mut::<UnitPaths>().has_scouts = true;
        self
    }

    /// Turns on trails: ground gets cheaper where many units walk.
    pub fn trails(&mut self, rules: TrailRules) -> &mut Self {
        self.stored::<TrailWear>("trails", TrailWear::new(rules)).systems(Phase::Move, update_trails)
    }
}
