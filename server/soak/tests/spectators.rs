//! The cost of many spectators to a match. The heap is the whole process's, so this is a program with one test.

#[expect(dead_code, reason = "the other tests use the rest")]
#[path = "soak/harness.rs"]
mod harness;

use std::time::Duration;

use peak_alloc::PeakAlloc;
use phalanx_client::{Event, SeatRequest};
use phalanx_lockstep::testing::{Order, Tally};
use phalanx_lockstep::{PlayerId, StateHash, codec};
use phalanx_math::Rng;
use tokio::time::{Instant, sleep};

use crate::harness::{
    Harness, connect, connect_raw, finish, finish_in_sync, hello, match_config, seconds, spawn_bot, start_harness,
};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

struct Measurements {
    /// For each tick after the first, the time since a player got the one before, and its state hash.
    steps: Vec<(Duration, StateHash)>,
    /// The host's heap at the last tick, QUIC's buffers included.
    heap_bytes: usize,
}

/// Plays 30 KB of commands a second up to a tick. Every other spectator never reads.
async fn measure(spectators: u8, ticks: u32) -> Measurements {
    let (harness, data) = start_harness(1).await;
    let mut config = match_config(2, ticks + 100);
    // More than QUIC lets a client leave unread, so that whatever follows it has to wait at the host.
    let mut rng = Rng::new(1);
    (config.setup.map, config.settings.spectator_delay_s) = ((0..9 << 19).map(|_| rng.next_u64() as u8).collect(), 1);
    let url = harness.host.open(config).await.unwrap().url().clone();
    let (mut bots, mut non_readers) = (Vec::new(), Vec::new());
    for number in 2..2 + spectators {
        if number % 2 == 0 {
            let mut config = harness.config(number, &url);
            config.seat_request = SeatRequest::Spectator;
            bots.push(spawn_bot(connect(Tally::default(), config), "none"));
        } else {
            non_readers.push(connect_raw(&harness, number, &url, &hello(number, &url, SeatRequest::Spectator)).await);
        }
    }
    bots.push(harness.bot(0, &url, Tally::default(), "steady"));
    sleep(seconds(5)).await;
    let mut client = harness.client(1, &url, Tally::default());
    let (mut steps, mut last) = (Vec::new(), None);
    while steps.len() + 1 < ticks as usize {
        let Event::Stepped(tick) = client.next_event().await.unwrap() else { continue };
        steps.extend(last.replace(Instant::now()).map(|last| (last.elapsed(), client.hash().unwrap())));
        if tick.0 % 2 == 0 {
            let order = Order::Add { counter: PlayerId(1), amount: 1, padding: vec![0; 3000] };
            client.submit(codec::encode(&order)).unwrap();
        }
    }
    assert_eq!(harness.host.load().connections, 2 + usize::from(spectators));
    // The host keeps a window of 128 KiB of turns for each spectator that never reads, and no more.
    let queued_bytes = harness.host.load().queued_bytes;
    assert!(
        (non_readers.len() * (100 << 10)..=non_readers.len() * (150 << 10)).contains(&queued_bytes),
        "{queued_bytes}"
    );
    let is_served = |number| harness.network.traffic(number).down_bytes > (9 << 19) + u64::from(ticks - 30) * 1500;
    assert!((2..2 + spectators).all(|number| is_served(number) == (number % 2 == 0)));

    // The clients share the heap, so the host's part is measured as what is freed when the host stops.
    sleep(Duration::from_millis(10)).await;
    let before = HEAP.current_usage();
    let network = harness.kill().await;
    sleep(seconds(3)).await;
    let heap_bytes = before - HEAP.current_usage();

    // Another host ends the match, to show that all who read have followed it.
    let mut next = Harness::start(&network, data.path()).await.unwrap();
    bots.push(spawn_bot(client, "none"));
    let (summary, _) = finish(&mut next.resumed[0]).await;
    for bot in bots {
        finish_in_sync(bot, &summary).await;
    }
    Measurements { steps, heap_bytes }
}

#[test]
fn a_hundred_spectators_half_of_them_never_reading_change_no_timing_and_take_bounded_memory() {
    let play = |spectators, ticks| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        runtime.block_on(measure(spectators, ticks))
    };
    let [early, late] = [300, 1200].map(|ticks| {
        let (alone, watched) = (play(0, ticks), play(100, ticks));
        assert!(watched.steps == alone.steps, "the spectators changed a tick's time or its state");
        assert!(watched.steps.iter().all(|(time, _)| *time == Duration::from_millis(50)));
        assert!(alone.heap_bytes > 9 << 19, "the measure finds the map that the host holds");
        println!(
            "tick {ticks}: the host has {} bytes alone, and {} when watched",
            alone.heap_bytes, watched.heap_bytes
        );
        watched.heap_bytes - alone.heap_bytes
    });
    // By then there are 1.8 MB of turns: 90 MB, if the host kept all unread turns for each of the fifty.
    assert!(late < 100 * (128 << 10), "{late}");
    assert!(late < early + early / 20, "from {early} to {late}");
}
