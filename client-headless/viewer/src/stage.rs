//! The loop that moves a show on, and serves its tabs in between.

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

use crate::guard::Token;
use crate::live::Live;
use crate::message::{Action, Inbound, Wish};
use crate::replay::Replay;
use crate::screen::Screen;
use crate::show::Show;
use crate::{Recording, Scribe, Table, ViewerError, server};

/// Tabs that say more than this between two looks have to wait.
const INBOX_MESSAGES: usize = 64;
/// How long the tabs get to hear of a failure before the program ends.
const FAREWELL: Duration = Duration::from_millis(300);

/// A server on loopback. It needs a tokio runtime with a worker thread, since the caller's thread simulates.
#[derive(Debug)]
pub struct Viewer {
    url: String,
    inbox: mpsc::Receiver<Inbound>,
    download: Arc<OnceLock<Bytes>>,
    server: JoinHandle<()>,
}

impl Viewer {
    /// Listens on a port of 127.0.0.1. Port 0 picks a free one.
    pub async fn bind(port: u16) -> Result<Self, ViewerError> {
        let refused = |cause| ViewerError::Listen { port, cause };
        let listener = TcpListener::bind(SocketAddr::from((Ipv4Addr::LOCALHOST, port))).await.map_err(refused)?;
        let (token, (sender, inbox), download) = (Token::random()?, mpsc::channel(INBOX_MESSAGES), Arc::default());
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
        recording: Recording,
        stop: impl Future<Output = ()>,
    ) -> Result<(), ViewerError> {
        let show = Replay::new(Arc::clone(&game), recording)?;
        self.run(game, Box::new(show), stop).await
    }

    /// Shows a match as it is played, and then its result and its replay, until `stop`.
    pub async fn live<G: Game>(
        self,
        game: Arc<G>,
        table: Table<G>,
        scribe: &mut dyn Scribe,
        stop: impl Future<Output = ()>,
    ) -> Result<(), ViewerError> {
        let show = Live::new(Arc::clone(&game), table, scribe, Arc::clone(&self.download));
        self.run(game, Box::new(show), stop).await
    }

    async fn run<'a, G: Game>(
        mut self,
        game: Arc<G>,
        show: Box<dyn Show<G> + 'a>,
        stop: impl Future<Output = ()>,
    ) -> Result<(), ViewerError> {
        game.narrator().ok_or_else(|| ViewerError::NoViews(game.name().to_owned()))?;
        let mut stage = Stage { game, show, screens: BTreeMap::new(), download: Arc::clone(&self.download) };
        let mut stop = std::pin::pin!(stop);
        let result = loop {
            let rest = match stage.show.advance() {
                Ok(rest) => rest,
                Err(error) => break Err(error),
            };
            stage.refresh();
            tokio::select! {
                biased;
                () = &mut stop => break Ok(()),
                Some(message) = self.inbox.recv() => stage.handle(message),
                () = rest_for(rest) => {}
            }
            // Of a drag along the timeline, only the last place is worth simulating.
            (0..INBOX_MESSAGES).map_while(|_| self.inbox.try_recv().ok()).for_each(|message| stage.handle(message));
        };
        stage.show.finish();
        let deadline = Instant::now() + FAREWELL;
        while result.is_err() && !stage.screens.is_empty() {
            stage.refresh();
            let Ok(Some(message)) = timeout_at(deadline, self.inbox.recv()).await else { break };
            stage.handle(message);
        }
        result
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        self.server.abort();
    }
}

/// A timer rounds up to a millisecond, which a show that is behind can't spare.
async fn rest_for(rest: Duration) {
    if !rest.is_zero() {
        sleep(rest).await;
    }
}

struct Stage<'a, G: Game> {
    game: Arc<G>,
    show: Box<dyn Show<G> + 'a>,
    screens: BTreeMap<u64, Screen<G>>,
    download: Arc<OnceLock<Bytes>>,
}

impl<G: Game> Stage<'_, G> {
    fn refresh(&mut self) {
        self.screens.values_mut().for_each(|screen| screen.refresh(&*self.game, &*self.show));
    }

    fn handle(&mut self, message: Inbound) {
        match message {
            Inbound::Opened(tab, outbox) => _ = self.screens.insert(tab, Screen::new(outbox)),
            Inbound::Closed(tab) => _ = self.screens.remove(&tab),
            Inbound::Wish(tab, Wish::Act { action }) => {
                let result = if matches!(action, Action::Review) { self.review() } else { self.show.act(action) };
                if let (Err(reason), Some(screen)) = (result, self.screens.get_mut(&tab)) {
                    screen.deny(reason);
                }
            }
            Inbound::Wish(tab, wish) => self.screens.get_mut(&tab).into_iter().for_each(|screen| screen.heed(&wish)),
        }
    }

    fn review(&mut self) -> Result<(), String> {
        let bytes = self.download.get().ok_or("there is no replay yet")?;
        let replay = Recording::of_bytes(bytes.clone()).and_then(|it| Replay::new(Arc::clone(&self.game), it));
        self.show = Box::new(replay.map_err(|error| error.to_string())?);
        self.screens.values_mut().for_each(Screen::start_over);
        Ok(())
    }
}
