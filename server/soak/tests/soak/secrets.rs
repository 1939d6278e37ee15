//! Who may watch a match, and who may have its replay.

use phalanx_client::{
    Client, ClientError, DisconnectCode, Event, JoinUrl, ReplayError, Request, SeatRequest, SeatToken, SpectatorKey,
    TransferError, fetch_replay,
};
use phalanx_host::{HostedMatch, MatchConfig, SeatConfig, Takeover};
use phalanx_lockstep::testing::Tally;
use phalanx_lockstep::{Audience, NoteKind, Simulation, Tick};
use tokio::time::timeout;

use crate::harness::{Harness, connect, finish, match_config, note_kinds, seconds, start_harness};

const TOKEN: SeatToken = SeatToken([7; 16]);

/// A match between the holder of `TOKEN` and a bot, with the default settings for spectators.
async fn open(harness: &Harness, ticks: u32) -> HostedMatch {
    let mut config = match_config(2, ticks);
    config.settings.open_spectating = false;
    config.seats = vec![SeatConfig::Reserved(TOKEN), SeatConfig::Bot(String::new())];
    harness.host.open(config).await.unwrap()
}

fn join(harness: &Harness, number: u8, url: &JoinUrl, seat_request: SeatRequest) -> Client<Tally> {
    let mut config = harness.config(number, url);
    (config.seat_request, config.token, config.fetch_replay) =
        (seat_request, (seat_request == SeatRequest::Any).then_some(TOKEN), true);
    connect(Tally::default(), config)
}

/// Polls a client for some seconds, and returns the tick that it has reached.
async fn follow(client: &mut Client<Tally>, time_s: u64) -> Tick {
    let _ = timeout(seconds(time_s), async {
        loop {
            client.next_event().await.unwrap();
        }
    })
    .await;
    client.sim().unwrap().tick()
}

#[tokio::test(start_paused = true)]
async fn only_the_matchs_own_spectator_url_lets_one_watch_and_it_outlasts_a_restart() {
    let (harness, data) = start_harness(1).await;
    let hosted = open(&harness, 4000).await;
    let other = harness.open("other", 4000).await.unwrap().spectator_url();
    let with_key = |spectator_key| JoinUrl { spectator_key, ..hosted.url().clone() };
    for url in [with_key(None), with_key(Some(SpectatorKey([0; 16]))), with_key(other.spectator_key)] {
        let refused = join(&harness, 1, &url, SeatRequest::Spectator).next_event().await;
        assert!(matches!(refused, Err(ClientError::Disconnected(why)) if why.kind == DisconnectCode::SpectatorKey));
    }
    let harness = Harness::start(&harness.kill().await, data.path()).await.unwrap();
    let mut spectator = join(&harness, 1, &hosted.spectator_url(), SeatRequest::Spectator);
    assert_eq!(spectator.next_event().await.unwrap(), Event::Watching);
}

#[tokio::test(start_paused = true)]
async fn an_aborted_match_and_its_takeover_show_nobody_the_last_moment_until_an_admin_releases_it() {
    let (harness, _data) = start_harness(1).await;
    let mut hosted = open(&harness, 4000).await;
    let (url, admin_handle) = (hosted.url().clone(), harness.host.admin_handle());
    let mut player = join(&harness, 0, &url, SeatRequest::Any);
    let mut spectator = join(&harness, 1, &hosted.spectator_url(), SeatRequest::Spectator);
    tokio::join!(follow(&mut player, 70), follow(&mut spectator, 70));
    admin_handle.end(&url.match_id, "a dispute").await.unwrap();
    let (summary, _) = finish(&mut hosted).await;
    let (last, delayed) = (summary.end.ticks, Tick(summary.end.ticks.0 - 600));
    assert_eq!(tokio::join!(follow(&mut player, 20), follow(&mut spectator, 20)), (last, delayed));
    let withheld = ReplayError::Transfer(TransferError::Withheld);
    assert_eq!(
        [player.take_replay(), spectator.take_replay()],
        [Some(Err(withheld.clone())), Some(Err(withheld.clone()))]
    );

    let mut config = MatchConfig::taking_over(Takeover::from_replay(&Tally::default(), &summary.replay, None).unwrap());
    config.id = "again".parse().ok();
    let again = harness.host.open(config).await.unwrap();
    let mut spectator = join(&harness, 1, &again.spectator_url(), SeatRequest::Spectator);
    assert!(follow(&mut spectator, 100).await <= delayed, "the lobby shows the present");
    let mut player = join(&harness, 0, again.url(), SeatRequest::Any);
    let (task, watched) = tokio::join!(follow(&mut player, 10), follow(&mut spectator, 10));
    assert!(task > last && watched > delayed && watched.0 + 590 < task.0, "{task} {watched}");

    let fetch = async |url: &JoinUrl, token| {
        let mut config = harness.config(2, url);
        config.token = token;
        fetch_replay(&config).await
    };
    assert!(matches!(fetch(&url, Some(TOKEN)).await, Err(ClientError::Replay(error)) if error == withheld));
    admin_handle.store().release(&url.match_id).unwrap();
    let replay = std::fs::read(&summary.replay).unwrap();
    assert_eq!(fetch(&url, Some(TOKEN)).await.unwrap(), replay);
    assert_eq!(fetch(&hosted.spectator_url(), None).await.unwrap(), replay);
    for (url, token) in [(&url, None), (&url, Some(SeatToken([8; 16]))), (again.url(), Some(TOKEN))] {
        assert!(matches!(fetch(url, token).await, Err(ClientError::Disconnected(_))), "{url}");
    }
}

#[tokio::test(start_paused = true)]
async fn team_chat_is_in_the_replay_only_if_the_host_asks_for_that() {
    for records_team_chat in [false, true] {
        let (harness, _data) = start_harness(1).await;
        let mut config = match_config(2, 100);
        (config.seats[1], config.settings.records_team_chat) = (SeatConfig::Bot(String::new()), records_team_chat);
        let mut hosted = harness.host.open(config).await.unwrap();
        let mut player = join(&harness, 0, hosted.url(), SeatRequest::Any);
        follow(&mut player, 1).await;
        player.request(Request::Chat(Audience::Team, "attack at dawn".into())).unwrap();
        let (summary, _) = finish(&mut hosted).await;
        assert_eq!(note_kinds(&summary).iter().any(|it| matches!(it, NoteKind::Chat { .. })), records_team_chat);
    }
}
