//! The viewer in a Web Worker. The page exchanges the same messages with it as with the native program.

mod script;
mod storage;

use std::cell::RefCell;
use std::future::pending;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use phalanx_client::{
    Client, ClientConfig, HostUrl, Identity, JoinUrl, Password, PlayerIdentity, SeatRequest, fetch_replay,
};
use phalanx_engines::SimVersions;
use phalanx_lockstep::{Archived, Game, MatchOptions, MatchSetup, WithArchive};
use phalanx_maps::Map;
use phalanx_sandbox::Sandbox;
use serde::Deserialize;
use tokio::sync::mpsc;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::{JsFuture, spawn_local};

use self::storage::{BrowserFolder, BrowserRecorder};
use crate::club::{LoginFailure, failure_of};
use crate::message::{TabEvent, TabUpdate};
use crate::{ClubLogin, IndexedReplay, LiveMatch, MatchChoice, MatchObserver, OfflineConfig, Viewer, ViewerError};

/// A browser may try two transports in this time.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// The id of the one tab that a worker has.
const TAB: u64 = 0;

/// What the page wants opened. `page/worker/link.js` makes it from the page's address.
#[derive(Deserialize)]
struct OpenRequest {
    /// A host's URL, a join URL or a spectator URL. Without one, a file or an offline match is opened.
    url: Option<String>,
    /// Whether it is a replay: that of the URL's match, or else the page's file.
    is_replay: bool,
    /// The player's private key, as text.
    identity: String,
    name: String,
    password: Option<Password>,
    token: Option<String>,
    ticket: Option<String>,
}

/// Starts the viewer for a game. It goes on in the worker's event loop.
pub fn start_worker<G: Game>(game: G) {
    // A panic ends the module, since WebAssembly does not unwind.
    std::panic::set_hook(Box::new(|panic| report(&format!("the game has crashed: {panic}").into())));
    spawn_local(async {
        let (viewer, inbox) = Viewer::new();
        spawn_local(relay_tab(inbox));
        let mut replays = viewer.download.subscribe();
        spawn_local(async move {
            while replays.changed().await.is_ok() {
                script::offer_download(replays.borrow().as_deref().map(Into::into));
            }
        });
        if let Err(failure) = open(game, viewer).await {
            report(&failure);
        }
    });
}

/// Sleeps. Even for no time it lets the worker handle its events, since the network has the same thread.
pub(crate) async fn sleep_for(time: Duration) {
    let _ = JsFuture::from(script::sleep(time.as_secs_f64() * 1000.0)).await;
}

fn report(failure: &LoginFailure) {
    script::fail(&serde_json::json!(failure).to_string());
}

async fn relay_tab(inbox: mpsc::Sender<TabEvent>) {
    let (outbox, mut updates) = mpsc::channel::<TabUpdate>(1);
    spawn_local(async move {
        while let Some(TabUpdate { texts, frame }) = updates.recv().await {
            script::post(texts, frame[..].into());
        }
    });
    let mut event = TabEvent::Opened(TAB, outbox);
    while inbox.send(event).await.is_ok() {
        let text = JsFuture::from(script::next_message()).await.ok().and_then(|text| text.as_string());
        match serde_json::from_str(&text.unwrap_or_default()) {
            Ok(message) => event = TabEvent::Message(TAB, message),
            Err(error) => return report(&format!("a message is malformed: {error}").into()),
        }
    }
}

fn invalid(what: &'static str) -> impl Fn(&dyn std::fmt::Display) -> LoginFailure {
    move |cause| format!("{what} is wrong: {cause}").into()
}

fn explain(error: ViewerError) -> LoginFailure {
    match error {
        ViewerError::Client(error) => failure_of(&error),
        error => error.to_string().into(),
    }
}

/// Shows the replay that a host has of this match, or without one the page's file.
async fn open_replay(game: impl Game, viewer: Viewer, config: Option<ClientConfig>) -> Result<(), LoginFailure> {
    let bytes = match config {
        Some(config) => {
            let bytes = fetch_replay(&config).await.map_err(|error| error.to_string())?;
            script::offer_download(Some(bytes[..].into()));
            bytes
        }
        None => script::replay_bytes(),
    };
    let replay = IndexedReplay::of_bytes(bytes.into()).map_err(explain)?;
    let header = replay.header();
    let version = sim_versions(game, &header.setup).await.for_match(&header.setup, header.build);
    viewer.replay(Arc::new(version.map_err(|it| it.to_string())?), replay, pending()).await.map_err(explain)
}

async fn open<G: Game>(game: G, viewer: Viewer) -> Result<(), LoginFailure> {
    let request: OpenRequest = serde_json::from_str(&script::request()).map_err(|it| invalid("the request")(&it))?;
    if request.is_replay && request.url.is_none() {
        return open_replay(game, viewer, None).await;
    }
    let key: PlayerIdentity = request.identity.parse().map_err(|it| invalid("the key that this browser keeps")(&it))?;
    let ticket =
        request.ticket.as_deref().map(str::parse).transpose().map_err(|it| invalid("the link's ticket")(&it))?;
    let identity = ticket.map_or_else(|| Identity::Key(key.clone()), Identity::Ticket);
    let recorder = RefCell::new(BrowserRecorder::new(key));
    let login = ClubLogin {
        identity: Rc::new({
            let identity = identity.clone();
            move || Ok(identity.clone())
        }),
        name: request.name,
        password: request.password,
        connect_timeout: CONNECT_TIMEOUT,
    };
    let (game, live_match) = match request.url.as_deref().map(|url| (url.parse::<JoinUrl>(), url.parse::<HostUrl>())) {
        Some((Ok(url), _)) => {
            let mut config = ClientConfig::new(url);
            if config.url.spectator_key.is_some() {
                config.seat_request = SeatRequest::Spectator;
            }
            config.token =
                request.token.as_deref().map(str::parse).transpose().map_err(|it| invalid("the link's token")(&it))?;
            (config.identity, config.name, config.password) = (identity, login.name, login.password);
            (config.fetch_replay, config.connect_timeout) = (true, CONNECT_TIMEOUT);
            recorder.borrow_mut().on_new_match(Some(&mut config));
            if request.is_replay {
                return open_replay(game, viewer, Some(config)).await;
            }
            let game = Arc::new(game);
            let client = Client::connect(Arc::clone(&game), config).map_err(|it| failure_of(&it))?;
            (game, LiveMatch::Online(Box::new(client)))
        }
        Some((_, host_url)) => {
            (Arc::new(game), LiveMatch::Club(host_url.map_err(|it| invalid("the link")(&it))?, login))
        }
        None => {
            let (config, game) = (offline_config(&game, &login.name), Arc::new(game));
            let offline = config.create(&game).map_err(|it| it.to_string())?;
            (game, LiveMatch::Offline(Box::new(offline), Box::new(config), login))
        }
    };
    viewer.live(game, live_match, &recorder, pending()).await.map_err(explain)
}

/// Returns the game and the sandbox of scenarios, with the archived modules that a match of this setup may need.
async fn sim_versions(game: impl Game, setup: &MatchSetup) -> SimVersions {
    let sandbox = Sandbox::default();
    let current = if setup.game == sandbox.name() { sandbox.version() } else { game.version() };
    // They are needed for as long as the worker lives.
    let name: &str = setup.game.clone().leak();
    let mut archive = Vec::new();
    for version in (setup.version..current).filter(|_| [game.name(), sandbox.name()].contains(&name)) {
        let fetched = JsFuture::from(script::fetch_file(&crate::archive_file_name(name, version))).await;
        if let Some(bytes) = fetched.ok().and_then(|bytes| bytes.dyn_into::<js_sys::Uint8Array>().ok()) {
            archive.push(Archived::new(name, version, bytes.to_vec().leak()));
        }
    }
    SimVersions::default().with_native(WithArchive::new(game, archive.leak())).with_native(sandbox)
}

fn offline_config(game: &impl Game, name: &str) -> OfflineConfig {
    let bots = Vec::from_iter(game.strategies().first().map(ToString::to_string));
    OfflineConfig {
        name: if name.is_empty() { "player 0" } else { name }.to_owned(),
        options: MatchOptions::default(),
        seed: None,
        maps: Map::built_in_names().map(str::to_owned).collect(),
        choice: MatchChoice { map: None, bots, teams: vec![0, 1], options: Vec::new() },
        folder: Rc::new(BrowserFolder),
        searches_lan: false,
    }
}
