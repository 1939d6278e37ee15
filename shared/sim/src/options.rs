//! The parts of the engine that a game has to ask for.

use crate::blueprint::Phase;
use crate::movement::{Courses, Wear, wear};
use crate::{Blueprint, Fog, Navigation, Trails};

impl Blueprint {
    /// Hides from each team whatever is outside the [`Sight`](crate::Sight) of its units.
    pub fn fog(&mut self) -> &mut Self {
        let fog = Fog::new(self.world.resource::<Navigation>().bounds(), self.world.resource());
        self.world.insert_resource(fog);
        self
    }

    /// Has units with [`Pathing::Scout`](crate::Pathing::Scout) go by what their team has seen through the [fog](Self::fog).
    pub fn scouting(&mut self) -> &mut Self {
        self.world.resource_mut::<Courses>().has_scouts = true;
        self
    }

    /// Has trails wear in where units walk.
    pub fn trails(&mut self, rules: Trails) -> &mut Self {
        self.stored::<Wear>("trails", Wear::new(rules)).systems(Phase::Move, wear)
    }
}
