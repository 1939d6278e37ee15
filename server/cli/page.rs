//! What `view`, `watch` and `play` share: serving the page until Ctrl-C, and keeping the replay of a live match.

use std::cell::Cell;

use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;

use phalanx_client::{Event, ReplayError};
use phalanx_lockstep::Game;

use phalanx_viewer::{Scribe, Table, Viewer, ViewerError};
use serde_json::json;

use crate::events::describe;
use crate::failure::Failure;
use crate::output::Output;
use crate::replay_file::ReplayFile;
use crate::runtime::block_on;
use crate::signals::Signals;
use crate::ticket::Ticket;

#[derive(Debug, clap::Args)]
pub(crate) struct PageArgs {
    /// The page's port on 127.0.0.1 [default: a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
}

/// The options of a match that is shown as it runs.
#[derive(Debug, clap::Args)]
pub(crate) struct LiveArgs {
    #[command(flatten)]
    page: PageArgs,

    /// Where to keep the replay, and until then a player's token
    #[arg(long, value_name = "DIR", default_value = "phalanx-replays")]
    pub(crate) out: PathBuf,
}

type Stop<'a> = Pin<Box<dyn Future<Output = ()> + 'a>>;

impl PageArgs {
    /// Binds the page's port and runs `show`, which is to call [`announce`] and to end when it is told to stop.
    pub(crate) fn serve(&self, show: impl AsyncFnOnce(Viewer, Stop<'_>) -> Result<(), Failure>) -> Result<(), Failure> {
        block_on(async {
            let (mut signals, status) = (Signals::listen()?.with_hangup()?, Cell::new(0));
            let viewer = Viewer::bind(self.port.unwrap_or(0)).await?;
            show(viewer, Box::pin(async { status.set(signals.next().await as u8) })).await?;
            Err(Failure::Interrupted(status.get()))
        })
    }
}

pub(crate) fn announce(url: &str, output: Output) -> Result<(), Failure> {
    output.announce(
        &json!({"event": "listening", "url": url}),
        format_args!("Open {url} in a browser. Ctrl-C stops this."),
    )
}

/// Refuses a game that can't be shown, before anything is joined or printed.
pub(crate) fn check(game: &impl Game) -> Result<(), ViewerError> {
    game.narrator().map(drop).ok_or_else(|| ViewerError::NoViews(game.name().to_owned()))
}

impl LiveArgs {
    /// Shows a match, whose replay is to be called `name`. `sit` comes after the port, so that a taken one costs no seat.
    pub(crate) fn serve<G: Game>(
        &self,
        game: Arc<G>,
        name: &str,
        ticket: &Ticket,
        output: Output,
        sit: impl FnOnce() -> Result<Table<G>, Failure>,
    ) -> Result<(), Failure> {
        check(&*game)?;
        self.page.serve(async |viewer, stop| {
            let table = sit()?;
            let mut clerk = Clerk {
                output,
                folder: &self.out,
                file: ReplayFile::new(&self.out, name),
                is_journalling: None,
                ticket,
                unannounced: Some(viewer.url().to_owned()),
            };
            if matches!(table, Table::Offline(_)) {
                clerk.unannounced.take().map(|url| announce(&url, output)).transpose()?;
            }
            viewer.live(game, table, &mut clerk, stop).await.map_err(|error| match error {
                ViewerError::Client(error) => ticket.explain(&error),
                error => error.into(),
            })
        })
    }
}

/// Prints and files. The match goes on whether or not anybody reads.
struct Clerk<'a> {
    output: Output,
    folder: &'a Path,
    file: ReplayFile,
    /// Whether the last write of an offline match's replay so far succeeded. `None` before the first.
    is_journalling: Option<bool>,
    ticket: &'a Ticket,
    /// The page's address, until the host has let us in. Printed earlier, it might lead nowhere.
    unannounced: Option<String>,
}

impl Scribe for Clerk<'_> {
    fn note(&mut self, event: &Event) {
        self.ticket.note(event);
        if let Some(url) = self.unannounced.take() {
            let _ = announce(&url, self.output);
        }
        // The page shows refusals and chat. Printing them too would let a full pipe hold up the match.
        if !matches!(event, Event::Refused { .. } | Event::Note(_))
            && let Some((fields, text)) = describe(event)
        {
            let _ = self.output.announce(&fields, text);
        }
    }

    fn journal(&mut self, replay: &[u8]) {
        let written = self.file.extend(replay);
        // Each change is told once.
        if self.is_journalling.replace(written.is_ok()) == Some(written.is_ok()) {
            return;
        }
        match written.map(|path| path.display().to_string()) {
            Ok(file) => {
                let text = format!("recording to {file}; if this stops, `play --resume {file}` goes on");
                let _ = self.output.announce(&json!({"event": "recording", "file": file}), text);
            }
            Err(error) => tracing::warn!("the match can't be recorded in {:?} for now: {error}", self.folder),
        }
    }

    fn replay_unavailable(&mut self, reason: &ReplayError) {
        let text = format!("no replay: {reason}; `replay fetch URL` asks for it again");
        let _ = self.output.announce(&json!({"event": "replay_missed", "reason": reason.to_string()}), text);
    }

    fn keep(&mut self, replay: &[u8]) -> Result<String, String> {
        let file = self.file.finish(replay).map_err(|error| format!("{}: {error}", self.folder.display()));
        let file = file.inspect_err(|error| tracing::warn!("the replay is not saved: {error}"))?.display().to_string();
        self.ticket.finish();
        let _ =
            self.output.announce(&json!({"event": "replay_saved", "file": file}), format_args!("the replay is {file}"));
        Ok(file)
    }
}
