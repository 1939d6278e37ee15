//! The same crowd under `dodgy_2d`, an implementation of ORCA. It has no walls, paths, formations or hash to pay for.

use std::borrow::Cow;

use dodgy_2d::{Agent, AvoidanceOptions, Vec2};

use crate::army::{Army, Company, RADIUS, SPEED};

/// RVO2's usual number of neighbours, within the distance that our own units look ahead.
const NEIGHBOURS: usize = 10;
const SIGHT: f32 = 3.0;
const OPTIONS: AvoidanceOptions =
    AvoidanceOptions { obstacle_margin: 0.0, time_horizon: 1.0, obstacle_time_horizon: 1.0 };
const TICK_SECONDS: f32 = 0.05;

pub(crate) struct DodgyCrowd {
    /// Each agent and its goal. They are kept in the order of the grid, which suits the cache.
    agents: Vec<(Agent, Vec2)>,
    sorted: Vec<(Agent, Vec2)>,
    starts: Vec<usize>,
    columns: usize,
}

impl DodgyCrowd {
    pub(crate) fn new(army: &Army) -> Self {
        let members = |company: &Company| {
            let (corner, goal) = (Vec2::from(company.corner), Vec2::from(company.goal));
            let middle = Vec2::from(company.middle());
            company.offsets().map(Vec2::from).map(move |offset| {
                let position = corner + offset;
                (
                    Agent { position, velocity: Vec2::ZERO, radius: RADIUS, avoidance_responsibility: 1.0 },
                    goal + offset - middle,
                )
            })
        };
        let agents: Vec<_> = army.companies.iter().flat_map(members).collect();
        Self { sorted: agents.clone(), agents, starts: Vec::new(), columns: (army.side as f32 / SIGHT) as usize + 3 }
    }

    pub(crate) fn tick(&mut self) {
        self.sort();
        let (mut near, mut neighbours) = (Vec::new(), Vec::new());
        for (own, (agent, goal)) in self.sorted.iter().enumerate() {
            let bucket = self.bucket(agent);
            near.clear();
            for middle in [bucket - self.columns, bucket, bucket + self.columns] {
                let distance = |other: usize| (self.sorted[other].0.position.distance_squared(agent.position), other);
                let run = (self.starts[middle - 1]..self.starts[middle + 2]).map(distance);
                near.extend(run.filter(|&(square, other)| square < SIGHT * SIGHT && other != own));
            }
            if near.len() > NEIGHBOURS {
                near.select_nth_unstable_by_key(NEIGHBOURS, |&(square, _)| square.to_bits());
            }
            neighbours.clear();
            neighbours.extend(near.iter().take(NEIGHBOURS).map(|&(_, other)| Cow::Borrowed(&self.sorted[other].0)));
            let preferred_velocity = (*goal - agent.position).normalize_or_zero() * SPEED;
            let velocity =
                agent.compute_avoiding_velocity(&neighbours, &[], preferred_velocity, SPEED, TICK_SECONDS, &OPTIONS);
            self.agents[own] =
                (Agent { position: agent.position + velocity * TICK_SECONDS, velocity, ..*agent }, *goal);
        }
    }

    fn bucket(&self, agent: &Agent) -> usize {
        let index = |part: f32| ((part / SIGHT) as usize + 1).min(self.columns - 2);
        index(agent.position.y) * self.columns + index(agent.position.x)
    }

    fn sort(&mut self) {
        let mut starts = std::mem::take(&mut self.starts);
        starts.clear();
        starts.resize(self.columns * self.columns + 1, 0);
        self.agents.iter().for_each(|(agent, _)| starts[self.bucket(agent)] += 1);
        (1..starts.len()).for_each(|bucket| starts[bucket] += starts[bucket - 1]);
        for entry in &self.agents {
            let start = &mut starts[self.bucket(&entry.0)];
            *start -= 1;
            self.sorted[*start] = entry.clone();
        }
        self.starts = starts;
    }
}
