//! Players who idle in a club's rooms, as a process of their own on the second core.

use phalanx_client::club::{ClubClient, ClubClientConfig, ClubRequest, ClubView};
use phalanx_client::{HostUrl, Identity};
use phalanx_skirmish::Skirmish;
use tokio::runtime::{Builder, Handle};

use crate::process::{PinnedProcess, line};

pub(crate) const ROOMS: usize = 100;
pub(crate) const PLAYERS_A_ROOM: usize = 5;
/// The argument that makes this program the players' process.
const CHILD: &str = "idle-players";

/// Starts the players, and returns once all are in their rooms. They stay until the process is dropped.
pub(crate) fn start(host_url: &str) -> PinnedProcess {
    let program = std::env::current_exe().expect("this program's path");
    let (process, mut output) = PinnedProcess::start(1, program, &[CHILD.to_owned(), host_url.to_owned()]);
    assert_eq!(line(&mut output).trim(), "seated");
    process
}

/// Is the players' process, if the arguments say so. It then never returns.
pub(crate) fn run_if_child(arguments: &[String]) {
    if let [part, url] = arguments
        && part == CHILD
    {
        let runtime = Builder::new_current_thread().enable_all().build().expect("a runtime");
        runtime.block_on(fill_rooms(&url.parse().expect("a host's URL")));
    }
}

async fn fill_rooms(url: &HostUrl) {
    let game = Skirmish::default();
    for number in 0..ROOMS {
        let mut room = None;
        for seat in 0..PLAYERS_A_ROOM {
            let mut config =
                ClubClientConfig::new(url.clone(), Identity::Key(Identity::generate_key().expect("a key")));
            config.name = format!("idler {number}.{seat}");
            let mut client = ClubClient::connect_on(&Handle::current(), &game, config);
            wait_for(&mut client, |view| view.me.is_some()).await;
            let requests = match room {
                Some(room) => vec![ClubRequest::JoinRoom { room, password: None }],
                None => vec![
                    ClubRequest::CreateRoom { title: String::new(), password: None },
                    ClubRequest::SetSeatCount { seats: PLAYERS_A_ROOM as u8 },
                ],
            };
            requests.into_iter().try_for_each(|request| client.request(request)).expect("a connection");
            wait_for(&mut client, |view| view.room.as_ref().is_some_and(|room| room.seats.len() == PLAYERS_A_ROOM))
                .await;
            room = client.view().room.as_ref().map(|room| room.id);
            tokio::spawn(async move { wait_for(&mut client, |_| false).await });
        }
    }
    println!("seated");
    std::future::pending().await
}

async fn wait_for(client: &mut ClubClient, is_reached: impl Fn(&ClubView) -> bool) {
    while !is_reached(client.view()) {
        client.next_event().await.expect("the host keeps the player");
    }
}
