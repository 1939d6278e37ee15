//! How long a restarted client takes to be back in play, early in a match and two hours in.

use std::time::Duration;

use phalanx_client::Event;
use phalanx_host::{MatchConfig, SeatPlan};
use phalanx_lockstep::DisconnectPolicy;
use phalanx_sandbox::Sandbox;
use tokio::time::{Instant, sleep, sleep_until};

use crate::rig::{Rig, TICK, plain};
use crate::{percentile, target};

const UNITS: usize = 200;
const REJOINS: usize = 21;
/// A client is back in play once it is no further behind than the line itself can put it.
const CAUGHT_UP: Duration = Duration::from_millis(120);

pub(crate) async fn measure() -> bool {
    let mut config = MatchConfig::new(plain(UNITS, 20 * 60 * 130));
    (config.seats[0], config.settings.disconnect_policy) = (SeatPlan::Bot(String::new()), DisconnectPolicy::Bot);
    let mut rig = Rig::open(Sandbox::default(), config).await;
    let mut first = rig.client(1, false);
    let (started, _) =
        tokio::join!(rig.started(), async { while !matches!(first.next_event().await, Ok(Event::Started(_))) {} });
    drop(first);
    let (early, late) = (rejoin(&rig, started, 2).await, rejoin(&rig, started, 120).await);
    let ratio = late.div_duration_f64(early);
    target(
        &format!("rejoining at minute 120 takes at most 1.5 times as long as at minute 2 ({ratio:.2})"),
        ratio <= 1.5,
    )
}

/// The median time on the line, which is virtual, and the median work of both sides, which is real.
async fn rejoin(rig: &Rig<Sandbox>, started: Instant, minute: u64) -> Duration {
    sleep_until(started + Duration::from_secs(60 * minute)).await;
    let (mut waits, mut works) = (Vec::new(), Vec::new());
    for _ in 0..REJOINS {
        let (began, began_work) = (Instant::now(), std::time::Instant::now());
        let mut client = rig.client(1, false);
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
