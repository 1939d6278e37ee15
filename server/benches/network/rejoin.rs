//! How long a restarted client takes to be back in play, early in a match and two hours in.

use std::time::Duration;

use phalanx_client::Event;
use phalanx_host::{MatchConfig, SeatConfig};
use phalanx_lockstep::DisconnectPolicy;
use phalanx_sandbox::Sandbox;
use tokio::time::{Instant, sleep, sleep_until};

use crate::harness::{Harness, TICK, open_field};
use crate::{check_target, percentile};

const UNITS: usize = 200;
const REJOINS: usize = 21;
/// The most that the network alone can delay a client. One that is no further behind has caught up.
const CAUGHT_UP: Duration = Duration::from_millis(120);

pub(crate) async fn measure() -> bool {
    let mut config = MatchConfig::new(open_field(UNITS, 20 * 60 * 130));
    config.seats[0] = SeatConfig::Bot(String::new());
    config.settings.disconnect_policy = DisconnectPolicy::Bot;
    let mut harness = Harness::open(Sandbox::default(), config).await;
    let mut first = harness.client(1, false);
    let (started, _) =
        tokio::join!(harness.started(), async { while !matches!(first.next_event().await, Ok(Event::Started(_))) {} });
    drop(first);
    let (early, late) = (rejoin(&harness, started, 2).await, rejoin(&harness, started, 120).await);
    let ratio = late.div_duration_f64(early);
    check_target(
        &format!("rejoining at minute 120 takes at most 1.5 times as long as at minute 2 ({ratio:.2})"),
        ratio <= 1.5,
    )
}

/// Returns the time to rejoin: the median network time, which is virtual, plus the median work of both sides, which is
/// real.
async fn rejoin(harness: &Harness<Sandbox>, started: Instant, minute: u64) -> Duration {
    sleep_until(started + Duration::from_secs(60 * minute)).await;
    let mut waits = Vec::new();
    let mut works = Vec::new();
    for _ in 0..REJOINS {
        let began = Instant::now();
        let began_work = std::time::Instant::now();
        let mut client = harness.client(1, false);
        let is_current =
            |event| matches!(event, Event::Stepped(tick) if started + TICK * tick.0 + CAUGHT_UP >= Instant::now());
        while !is_current(client.next_event().await.unwrap()) {}
        waits.push(began.elapsed());
        works.push(began_work.elapsed());
        drop(client);
        sleep(Duration::from_secs(3)).await;
    }
    let (wait, work) = (percentile(&mut waits, 50), percentile(&mut works, 50));
    println!("rejoining {UNITS} units at minute {minute}: {wait:.0?} on the line and {work:.0?} of work");
    wait + work
}
