//! The viewer's main loop, which advances the source and serves the tabs in between.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use phalanx_client::{Client, Offline};
use phalanx_lockstep::Game;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout_at};

use crate::access::AccessToken;
use crate::live::{LiveSession, LiveSource};
use crate::message::{TabEvent, TabMessage, UserAction};
use crate::offline::OfflineSource;
use crate::replay::ReplaySource;
use crate::server::Download;
use crate::source::Source;
use crate::tab::{SourceChange, Tab};
use crate::{IndexedReplay, MatchObserver, OfflineConfig, ViewerError, server};

/// The capacity of the queue from the tabs. When it is full, their sockets wait.
const INBOX_MESSAGES: usize = 64;
/// How long the tabs are served after a failure, so that they can show it before the program exits.
const ERROR_LINGER: Duration = Duration::from_millis(300);

/// A match to show as it is played.
pub enum LiveMatch<G: Game> {
    /// A match on a host. The client should have been configured to fetch the replay.
    Online(Box<Client<G>>),
    /// A match in this process, and the settings for those that follow it. It starts when the page says so.
    Offline(Box<Offline<G>>, Box<OfflineConfig>),
}

/// The viewer's HTTP server, on loopback. It needs a tokio runtime with a worker thread, since the caller's thread
/// simulates.
#[derive(Debug)]
pub struct Viewer {
    url: String,
    inbox: mpsc::Receiver<TabEvent>,
    download: Download,
    server: JoinHandle<()>,
}

impl Viewer {
    /// Listens on a port of 127.0.0.1. Port 0 picks a free one.
    pub async fn bind(port: u16) -> Result<Self, ViewerError> {
        let refused = |cause| ViewerError::Listen { port, cause };
        let listener = TcpListener::bind(SocketAddr::from((Ipv4Addr::LOCALHOST, port))).await.map_err(refused)?;
        let token = AccessToken::random()?;
        let (sender, inbox) = mpsc::channel(INBOX_MESSAGES);
        let download = Download::default();
        let url = format!("http://{}/{}/", listener.local_addr().map_err(refused)?, token.as_str());
        let router = server::router(token, sender, download.clone());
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
        let source = ReplaySource::new(Arc::clone(&game), recording, false)?;
        self.run(game, Box::new(source), stop).await
    }

    /// Shows a match as it is played, and then its result and its replay, until `stop`.
    pub async fn live<G: Game>(
        self,
        game: Arc<G>,
        live_match: LiveMatch<G>,
        observer: &mut dyn MatchObserver,
        stop: impl Future<Output = ()>,
    ) -> Result<(), ViewerError> {
        let (session, config) = match live_match {
            LiveMatch::Online(client) => (LiveSession::Online(client), None),
            LiveMatch::Offline(offline, config) => (LiveSession::Offline(offline), Some(*config)),
        };
        let live = LiveSource::new(Arc::clone(&game), session, observer, self.download.clone());
        let source: Box<dyn Source<G>> = match config {
            Some(config) => Box::new(OfflineSource::new(live, config)),
            None => Box::new(live),
        };
        self.run(game, source, stop).await
    }

    async fn run<'a, G: Game>(
        mut self,
        game: Arc<G>,
        source: Box<dyn Source<G> + 'a>,
        stop: impl Future<Output = ()>,
    ) -> Result<(), ViewerError> {
        game.narrator().ok_or_else(|| ViewerError::NoViews(game.name().to_owned()))?;
        let mut main_loop =
            MainLoop { game, source, review: None, tabs: BTreeMap::new(), download: self.download.clone() };
        let mut stop = std::pin::pin!(stop);
        let result = loop {
            let idle_time = match main_loop.shown().advance() {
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
    /// The replay of the source's match, while that is shown in its place.
    review: Option<Box<dyn Source<G> + 'a>>,
    tabs: BTreeMap<u64, Tab<G>>,
    download: Download,
}

impl<G: Game> MainLoop<'_, G> {
    fn shown(&mut self) -> &mut dyn Source<G> {
        &mut **self.review.as_mut().unwrap_or(&mut self.source)
    }

    fn refresh(&mut self) {
        let shown = self.review.as_ref().unwrap_or(&self.source);
        for tab in self.tabs.values_mut() {
            tab.refresh(&*self.game, &**shown);
        }
    }

    fn handle(&mut self, event: TabEvent) {
        let had_tabs = !self.tabs.is_empty();
        match event {
            TabEvent::Opened(tab_id, outbox) => {
                self.tabs.insert(tab_id, Tab::new(outbox));
            }
            TabEvent::Closed(tab_id) => {
                self.tabs.remove(&tab_id);
            }
            TabEvent::Message(tab_id, TabMessage::Act { action }) => {
                if let (Err(reason), Some(tab)) = (self.act(action), self.tabs.get_mut(&tab_id)) {
                    tab.deny(reason);
                }
            }
            TabEvent::Message(tab_id, message) => {
                if let Some(tab) = self.tabs.get_mut(&tab_id) {
                    tab.handle_message(&message);
                }
            }
        }
        if had_tabs == self.tabs.is_empty() {
            self.source.set_watched(!had_tabs);
        }
    }

    fn act(&mut self, action: UserAction) -> Result<(), String> {
        let mut change = SourceChange::SameMatch;
        match action {
            UserAction::Review => self.review = Some(Box::new(self.open_review()?)),
            UserAction::EndReview => self.review = None,
            action => {
                let match_changes = self.source.match_changes();
                self.shown().act(action)?;
                if self.source.match_changes() == match_changes {
                    return Ok(());
                }
                change = SourceChange::NewMatch;
            }
        }
        for tab in self.tabs.values_mut() {
            tab.handle_source_change(change);
        }
        Ok(())
    }

    fn open_review(&self) -> Result<ReplaySource<G>, String> {
        let bytes = self.download.borrow().clone().ok_or("there is no replay yet")?;
        let source = IndexedReplay::of_bytes(bytes).and_then(|it| ReplaySource::new(Arc::clone(&self.game), it, true));
        source.map_err(|error| error.to_string())
    }
}
