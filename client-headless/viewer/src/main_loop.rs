//! The viewer's main loop, which advances the source and serves the tabs in between.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use phalanx_client::{Client, HostUrl, Offline};
use phalanx_lockstep::Game;
use tokio::sync::mpsc;

use crate::club::ClubSource;
use crate::live::{LiveSession, LiveSource, SharedObserver};
use crate::message::{TabEvent, TabMessage, UserAction};
use crate::offline::OfflineSource;
use crate::replay::ReplaySource;
use crate::source::{Download, Source};
use crate::tab::{SourceChange, Tab};
#[cfg(target_arch = "wasm32")]
use crate::worker::sleep_for;
use crate::{ClubLogin, IndexedReplay, MatchObserver, OfflineConfig, ViewerError};

/// The capacity of the queue from the tabs. When it is full, their sockets wait.
const INBOX_MESSAGES: usize = 64;
/// How long the tabs are served after a failure, so that they can show it before the program exits.
const ERROR_LINGER: Duration = Duration::from_millis(300);

/// A match to show as it is played.
pub enum LiveMatch<G: Game> {
    /// A match on a host. The client should have been configured to fetch the replay.
    Online(Box<Client<G>>),
    /// A match in this process, and the settings for those that follow it. It starts when the page says so. The login is
    /// for a host that the player picks on the start screen instead.
    Offline(Box<Offline<G>>, Box<OfflineConfig>, ClubLogin),
    /// The matches that the player gets into in a host's club.
    Club(HostUrl, ClubLogin),
}

/// The main loop's side of the page's tabs.
#[derive(Debug)]
pub struct Viewer {
    inbox: mpsc::Receiver<TabEvent>,
    pub(crate) download: Download,
}

impl Viewer {
    /// Creates a viewer, and the channel for its tabs' events.
    pub(crate) fn new() -> (Self, mpsc::Sender<TabEvent>) {
        let (sender, inbox) = mpsc::channel(INBOX_MESSAGES);
        (Self { inbox, download: Download::default() }, sender)
    }

    /// Shows a replay until `stop`.
    pub async fn replay<G: Game>(
        self,
        game: Arc<G>,
        recording: IndexedReplay,
        stop: impl Future<Output = ()>,
    ) -> Result<(), ViewerError> {
        let source = ReplaySource::new(Arc::clone(&game), recording, false)?;
        self.run(game, Box::new(source), None, stop).await
    }

    /// Shows a match as it is played, and then its result and its replay, until `stop`.
    pub async fn live<G: Game>(
        self,
        game: Arc<G>,
        live_match: LiveMatch<G>,
        observer: &RefCell<impl MatchObserver>,
        stop: impl Future<Output = ()>,
    ) -> Result<(), ViewerError> {
        let live = |session| LiveSource::new(Arc::clone(&game), session, observer, self.download.clone());
        let (source, club_access): (Box<dyn Source<G>>, _) = match live_match {
            LiveMatch::Online(client) => (Box::new(live(LiveSession::Online(client))), None),
            LiveMatch::Offline(offline, config, login) => (
                Box::new(OfflineSource::new(live(LiveSession::Offline(offline)), *config)),
                Some((login, observer as _)),
            ),
            LiveMatch::Club(url, login) => {
                (Box::new(ClubSource::new(Arc::clone(&game), url, login, observer, self.download.clone())), None)
            }
        };
        self.run(game, source, club_access, stop).await
    }

    async fn run<'a, G: Game>(
        mut self,
        game: Arc<G>,
        source: Box<dyn Source<G> + 'a>,
        club_access: Option<(ClubLogin, SharedObserver<'a>)>,
        stop: impl Future<Output = ()>,
    ) -> Result<(), ViewerError> {
        game.narrator().ok_or_else(|| ViewerError::NoViews(game.name().to_owned()))?;
        let mut main_loop = MainLoop {
            game,
            source,
            start_screen: None,
            club_access,
            match_changes: 0,
            review: None,
            tabs: BTreeMap::new(),
            download: self.download.clone(),
        };
        let mut stop = std::pin::pin!(stop);
        let result = loop {
            let idle_time = match main_loop.advance() {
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
        let mut lingered = std::pin::pin!(sleep_for(ERROR_LINGER));
        while result.is_err() && !main_loop.tabs.is_empty() {
            main_loop.refresh();
            tokio::select! {
                Some(message) = self.inbox.recv() => main_loop.handle(message),
                () = &mut lingered => break,
            }
        }
        result
    }
}

/// Sleeps unless the time is zero. A timer rounds up to a millisecond, which a source that is behind can't spare.
#[cfg(not(target_arch = "wasm32"))]
async fn sleep_for(idle_time: Duration) {
    if !idle_time.is_zero() {
        tokio::time::sleep(idle_time).await;
    }
}

/// The state of the main loop: the source, and the open tabs by id.
struct MainLoop<'a, G: Game> {
    game: Arc<G>,
    source: Box<dyn Source<G> + 'a>,
    /// The offline source, while a club that was picked on its start screen is the source.
    start_screen: Option<Box<dyn Source<G> + 'a>>,
    /// What it takes to make that club's source.
    club_access: Option<(ClubLogin, SharedObserver<'a>)>,
    /// The source's count of its match changes, as far as the tabs have been told.
    match_changes: u32,
    /// The replay of the source's match, while that is shown in its place.
    review: Option<Box<dyn Source<G> + 'a>>,
    tabs: BTreeMap<u64, Tab<G>>,
    download: Download,
}

impl<G: Game> MainLoop<'_, G> {
    fn shown(&mut self) -> &mut dyn Source<G> {
        &mut **self.review.as_mut().unwrap_or(&mut self.source)
    }

    /// Advances the source, even behind a replay, since a club may open the next match meanwhile.
    fn advance(&mut self) -> Result<Duration, ViewerError> {
        let idle_time = self.source.advance()?;
        self.follow_match_changes();
        self.review.as_mut().map_or(Ok(idle_time), |review| Ok(review.advance()?.min(idle_time)))
    }

    fn follow_match_changes(&mut self) {
        if self.match_changes != self.source.match_changes() {
            self.announce_change(SourceChange::NewMatch);
        }
    }

    fn announce_change(&mut self, change: SourceChange) {
        self.match_changes = self.source.match_changes();
        self.review.take_if(|_| change == SourceChange::NewMatch);
        for tab in self.tabs.values_mut() {
            tab.handle_source_change(change);
        }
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
        let change = match action {
            UserAction::Review => {
                self.review = Some(Box::new(self.open_review()?));
                SourceChange::SameMatch
            }
            UserAction::EndReview => {
                self.review = None;
                SourceChange::SameMatch
            }
            UserAction::JoinHost { url } => self.join_host(&url).map(|()| SourceChange::NewMatch)?,
            UserAction::LeaveHost => self.leave_host().map(|()| SourceChange::NewMatch)?,
            action => {
                let result = self.shown().act(action);
                self.follow_match_changes();
                return result;
            }
        };
        self.announce_change(change);
        Ok(())
    }

    fn join_host(&mut self, url: &str) -> Result<(), String> {
        let is_on_start_screen = self.start_screen.is_none() && self.source.status()["phase"] == "lobby";
        let access = self.club_access.clone().filter(|_| is_on_start_screen);
        let (login, observer) = access.ok_or("a host is picked on the start screen")?;
        let url = url.parse::<HostUrl>().map_err(|error| error.to_string())?;
        let mut club = ClubSource::new(Arc::clone(&self.game), url, login, observer, self.download.clone());
        club.set_watched(true);
        self.start_screen = Some(std::mem::replace(&mut self.source, Box::new(club)));
        Ok(())
    }

    fn leave_host(&mut self) -> Result<(), String> {
        self.source = self.start_screen.take().ok_or("there is no start screen to go back to")?;
        self.download.send_replace(None);
        if let Some((_, observer)) = &self.club_access {
            observer.borrow_mut().on_new_match(None);
        }
        Ok(())
    }

    fn open_review(&self) -> Result<ReplaySource<G>, String> {
        let bytes = self.download.borrow().clone().ok_or("there is no replay yet")?;
        let source = IndexedReplay::of_bytes(bytes).and_then(|it| ReplaySource::new(Arc::clone(&self.game), it, true));
        source.map_err(|error| error.to_string())
    }
}
