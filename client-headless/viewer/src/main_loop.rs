//! The viewer's main loop, which advances the source and serves the tabs in between.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::serve::ListenerExt;
use bytes::Bytes;
use phalanx_lockstep::Game;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout_at};

use crate::access::AccessToken;
use crate::live::LiveSource;
use crate::message::{TabEvent, TabMessage, UserAction};
use crate::replay::ReplaySource;
use crate::source::Source;
use crate::tab::Tab;
use crate::{IndexedReplay, LiveSession, MatchObserver, ViewerError, server};

/// The capacity of the queue from the tabs. When it is full, their sockets wait.
const INBOX_MESSAGES: usize = 64;
/// How long the tabs are served after a failure, so that they can show it before the program exits.
const ERROR_LINGER: Duration = Duration::from_millis(300);

/// The viewer's HTTP server, on loopback. It needs a tokio runtime with a worker thread, since the caller's thread
/// simulates.
#[derive(Debug)]
pub struct Viewer {
    url: String,
    inbox: mpsc::Receiver<TabEvent>,
    download: Arc<OnceLock<Bytes>>,
    server: JoinHandle<()>,
}

impl Viewer {
    /// Listens on a port of 127.0.0.1. Port 0 picks a free one.
    pub async fn bind(port: u16) -> Result<Self, ViewerError> {
        let refused = |cause| ViewerError::Listen { port, cause };
        let listener = TcpListener::bind(SocketAddr::from((Ipv4Addr::LOCALHOST, port))).await.map_err(refused)?;
        let token = AccessToken::random()?;
        let (sender, inbox) = mpsc::channel(INBOX_MESSAGES);
        let download = Arc::default();
        let url = format!("http://{}/{}/", listener.local_addr().map_err(refused)?, token.as_str());
        let router = server::router(token, sender, Arc::clone(&download));
        // Frames are small and wanted at once.
        let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
        Ok(Self { url, inbox, download, server: tokio::spawn(async { _ = axum::serve(listener, router).await }) })
    }

    /// The page's address. Whoever has it can watch and give orders.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Shows a replay until `stop`.
    pub async fn replay<G: Game>(
        self,
        game: Arc<G>,
        recording: IndexedReplay,
        stop: impl Future<Output = ()>,
    ) -> Result<(), ViewerError> {
        let source = ReplaySource::new(Arc::clone(&game), recording)?;
        self.run(game, Box::new(source), stop).await
    }

    /// Shows a match as it is played, and then its result and its replay, until `stop`.
    pub async fn live<G: Game>(
        self,
        game: Arc<G>,
        session: LiveSession<G>,
        observer: &mut dyn MatchObserver,
        stop: impl Future<Output = ()>,
    ) -> Result<(), ViewerError> {
        let source = LiveSource::new(Arc::clone(&game), session, observer, Arc::clone(&self.download));
        self.run(game, Box::new(source), stop).await
    }

    async fn run<'a, G: Game>(
        mut self,
        game: Arc<G>,
        source: Box<dyn Source<G> + 'a>,
        stop: impl Future<Output = ()>,
    ) -> Result<(), ViewerError> {
        game.narrator().ok_or_else(|| ViewerError::NoViews(game.name().to_owned()))?;
        let mut main_loop = MainLoop { game, source, tabs: BTreeMap::new(), download: Arc::clone(&self.download) };
        let mut stop = std::pin::pin!(stop);
        let result = loop {
            let idle_time = match main_loop.source.advance() {
                Ok(idle_time) => idle_time,
                Err(error) => break Err(error),
            };
            main_loop.refresh();
            tokio::select! {
                biased;
                () = &mut stop => break Ok(()),
                Some(message) = self.inbox.recv() => main_loop.handle(message),
                () = sleep_for(idle_time) => {}
            }
            // Drains the queue, since of the seeks from a drag along the timeline only the last is worth simulating.
            for _ in 0..INBOX_MESSAGES {
                let Ok(message) = self.inbox.try_recv() else { break };
                main_loop.handle(message);
            }
        };
        main_loop.source.finish();
        let deadline = Instant::now() + ERROR_LINGER;
        while result.is_err() && !main_loop.tabs.is_empty() {
            main_loop.refresh();
            let Ok(Some(message)) = timeout_at(deadline, self.inbox.recv()).await else { break };
            main_loop.handle(message);
        }
        result
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        self.server.abort();
    }
}

/// Sleeps unless the time is zero. A timer rounds up to a millisecond, which a source that is behind can't spare.
async fn sleep_for(idle_time: Duration) {
    if !idle_time.is_zero() {
        sleep(idle_time).await;
    }
}

/// The state of the main loop: the source, and the open tabs by id.
struct MainLoop<'a, G: Game> {
    game: Arc<G>,
    source: Box<dyn Source<G> + 'a>,
    tabs: BTreeMap<u64, Tab<G>>,
    download: Arc<OnceLock<Bytes>>,
}

impl<G: Game> MainLoop<'_, G> {
    fn refresh(&mut self) {
        for tab in self.tabs.values_mut() {
            tab.refresh(&*self.game, &*self.source);
        }
    }

    fn handle(&mut self, event: TabEvent) {
        match event {
            TabEvent::Opened(tab_id, outbox) => {
                self.tabs.insert(tab_id, Tab::new(outbox));
            }
            TabEvent::Closed(tab_id) => {
                self.tabs.remove(&tab_id);
            }
            TabEvent::Message(tab_id, TabMessage::Act { action }) => {
                let result = if matches!(action, UserAction::Review) { self.review() } else { self.source.act(action) };
                if let (Err(reason), Some(tab)) = (result, self.tabs.get_mut(&tab_id)) {
                    tab.deny(reason);
                }
            }
            TabEvent::Message(tab_id, message) => {
                if let Some(tab) = self.tabs.get_mut(&tab_id) {
                    tab.handle_message(&message);
                }
            }
        }
    }

    /// Replaces a match that has ended with its replay.
    fn review(&mut self) -> Result<(), String> {
        let bytes = self.download.get().ok_or("there is no replay yet")?;
        let replay =
            IndexedReplay::of_bytes(bytes.clone()).and_then(|it| ReplaySource::new(Arc::clone(&self.game), it));
        self.source = Box::new(replay.map_err(|error| error.to_string())?);
        for tab in self.tabs.values_mut() {
            tab.reset_sent();
        }
        Ok(())
    }
}
