//! A client's tick fraction, on a simulated network and in virtual time.

use std::net::Ipv4Addr;
use std::num::NonZeroU16;
use std::sync::Arc;
use std::time::Duration;

use phalanx_client::{Client, ClientConfig, Request, Session};
use phalanx_host::{Host, HostConfig, HostPace, MatchConfig, SeatConfig, UnsyncedDisk, WorkerThreads};
use phalanx_lockstep::testing::Tally;
use phalanx_lockstep::{Game, MatchOptions, Simulation};
use phalanx_soak::{LinkConditions, SimulatedNetwork};

const FRAME: Duration = Duration::from_millis(7);

/// Returns the match time, in ticks, that each of the next `frames` frames would draw.
async fn draw(session: &mut dyn Session<Tally>, frames: usize) -> Vec<f64> {
    let mut moments = Vec::new();
    for _ in 0..frames {
        tokio::time::sleep(FRAME).await;
        while session.poll().unwrap().is_some() {}
        assert!((0.0..=1.0).contains(&session.tick_fraction()));
        moments.push(session.sim().map_or(0.0, |sim| f64::from(sim.tick().0)) + f64::from(session.tick_fraction()));
    }
    moments
}

/// Returns the share of frames whose time step is off by more than a quarter.
fn uneven(moments: &[f64], speed: u16) -> f64 {
    let even = FRAME.as_secs_f64() * 20.0 * f64::from(speed);
    assert!(moments.is_sorted());
    moments.windows(2).filter(|pair| (pair[1] - pair[0] - even).abs() > even / 4.0).count() as f64
        / moments.len() as f64
}

#[tokio::test(start_paused = true)]
async fn the_fraction_is_steady_under_the_jitter_buffer_and_still_in_a_pause() {
    for (speed, jitter_buffer) in [(1, true), (3, true), (1, false)] {
        let (game, network, data) =
            (Arc::new(Tally::default()), SimulatedNetwork::new(1), tempfile::tempdir().unwrap());
        let mut config = HostConfig::new((Ipv4Addr::LOCALHOST, 0).into(), data.path());
        (config.listen, config.workers, config.disk) = (network.host(), WorkerThreads::Inline, Arc::new(UnsyncedDisk));
        config.pace = HostPace::Clock(NonZeroU16::new(speed).unwrap());
        let (host, _) = Host::start(Arc::clone(&game), config).await.unwrap();
        let options = MatchOptions::default().with_max_ticks(10_000);
        let mut config = MatchConfig::new(game.setup(&options).unwrap());
        config.seats[1] = SeatConfig::Bot(String::new());
        let hosted = host.open(config).await.unwrap();
        let (delay, jitter) = (Duration::from_millis(40), Duration::from_millis(30));
        network.set_conditions(0, LinkConditions { delay, jitter, loss_percent: 2, duplicate_percent: 0 });
        let mut config = ClientConfig::new(hosted.url().clone());
        (config.socket, config.jitter_buffer) = (network.client(0), jitter_buffer);
        let mut client = Client::connect_on(&tokio::runtime::Handle::current(), game, config).unwrap();

        let mut moments = draw(&mut client, 4000).await.split_off(1000);
        let share = uneven(&moments, speed);
        assert!(if jitter_buffer { share < 0.01 } else { share > 0.1 }, "{share} at {speed} with {jitter_buffer}");

        client.request(Request::Pause).unwrap();
        while client.status().paused_by.is_none() {
            moments.extend(draw(&mut client, 1).await);
        }
        // The last turns may still be on their way.
        moments.extend(draw(&mut client, 50).await);
        let held = f64::from(client.sim().unwrap().tick().0) + 1.0;
        assert_eq!(draw(&mut client, 200).await, [held; 200]);
        client.request(Request::Unpause).unwrap();
        moments.extend(draw(&mut client, 300).await);
        assert!(moments.is_sorted() && moments.last() > Some(&(held + 20.0)));
    }
}
