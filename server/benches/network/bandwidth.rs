//! A player's bandwidth, for the same orders in a small match and in a huge one.

use phalanx_client::{Client, Event};
use phalanx_host::MatchConfig;
use phalanx_lockstep::codec;
use phalanx_math::{Rng, Vec2};
use phalanx_sandbox::{Command, Sandbox};
use phalanx_sim::{Travel, UnitId};
use tokio::time::sleep_until;

use crate::check_target;
use crate::harness::{Harness, TICK, open_field};

const SECONDS: u32 = 60;
/// 300 orders a minute, as the quickest people give.
const TICKS_PER_ORDER: u32 = 4;

pub(crate) async fn measure() -> bool {
    let (small, huge) = (rates(100).await, rates(50_000).await);
    let same = small.iter().zip(huge).all(|(small, huge)| small.abs_diff(huge) * 50 <= huge);
    check_target("under 4 KB/s each way", small.iter().chain(&huge).all(|&rate| rate < 4000))
        & check_target("the same for both armies, within 2%", same)
}

/// Returns the bytes a second, up and down.
async fn rates(units: usize) -> [u64; 2] {
    let mut harness = Harness::open(Sandbox::default(), MatchConfig::new(open_field(units, 20 * (SECONDS + 3)))).await;
    let players = [0, 1].map(|seat| tokio::spawn(give_orders(harness.client(seat, true), seat.into())));
    let from = harness.started().await + 40 * TICK;
    sleep_until(from).await;
    let before = harness.network.traffic(0);
    sleep_until(from + 20 * SECONDS * TICK).await;
    let after = harness.network.traffic(0);
    for player in players {
        player.await.unwrap();
    }
    let [up, down] = [after.up_bytes - before.up_bytes, after.down_bytes - before.down_bytes]
        .map(|bytes| bytes / u64::from(SECONDS));
    println!(
        "{units} units, 300 orders a minute from each of 2 players: {up} B/s up, {down} B/s down, with all headers"
    );
    [up, down]
}

async fn give_orders(mut client: Client<Sandbox>, seat: u32) {
    let mut rng = Rng::new(seat.into());
    loop {
        match client.next_event().await.unwrap() {
            Event::Stepped(tick) if tick.0 % TICKS_PER_ORDER == seat => {
                let first = 50 * seat + rng.below(30);
                let order = Travel::to(Vec2::from_ints(rng.range(5, 80), rng.range(5, 45)));
                let _ =
                    client.submit(codec::encode(&Command::Travel((first..first + 20).map(UnitId).collect(), order)));
            }
            Event::Ended(summary) => {
                return assert_eq!((summary.desyncs, summary.refused, summary.commands > 300), (0, 0, true));
            }
            _ => {}
        }
    }
}
