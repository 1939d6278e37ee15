//! Posts each match's result to a URL, and retries until it is accepted.
//!
//! A result that is due is an empty file in `webhook/` of the data folder, so a restart loses none. One may come twice.
//! While its match runs, that file is in `awaited/`, in case the host is killed between the end and its notification.
//! A cancelled lobby has no replay to read a result from, so its file, `MATCH.NUMBER`, holds the body to post.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use phalanx_host::{DataStore, MatchId};
use phalanx_lockstep::{DecidedBy, PlayerInfo};
use ring::hmac;
use serde_json::json;
use tracing::{error, warn};

use crate::http::{agent, basic_authorization, parse_url};
use crate::routes::result_of;
use crate::{AdminError, Metrics};

const FOLDER: &str = "webhook";
const AWAITED: &str = "awaited";
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
/// The first wait after a failure. It doubles at each further one, up to [`MAX_RETRY_DELAY`].
const FIRST_RETRY_DELAY: Duration = Duration::from_secs(1);
const MAX_RETRY_DELAY: Duration = Duration::from_secs(300);
const GIVE_UP_AFTER: Duration = Duration::from_secs(3 * 86_400);

/// The results webhook. It delivers results on a thread of its own, which ends when this is dropped.
#[derive(Debug)]
pub struct Webhook {
    folder: PathBuf,
    awaited: PathBuf,
    due: mpsc::Sender<Delivery>,
}

/// One result that is to be posted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Delivery {
    id: MatchId,
    file_name: String,
    /// `None` if the result is to be read from the replay.
    body: Option<String>,
}

impl Delivery {
    fn of_replay(id: &MatchId) -> Self {
        Self { id: id.clone(), file_name: id.to_string(), body: None }
    }

    /// Reads the delivery that a file in the folder stands for. Returns `None` for any other file.
    fn stored(folder: &Path, file_name: &str) -> Option<Self> {
        let Some((id, number)) = file_name.split_once('.') else {
            return Some(Self::of_replay(&file_name.parse().ok()?));
        };
        number.parse::<u128>().ok()?;
        let body = fs::read_to_string(folder.join(file_name)).ok()?;
        Some(Self { id: id.parse().ok()?, file_name: file_name.to_owned(), body: Some(body) })
    }
}

/// The background thread's worker, which posts deliveries and retries them with exponential backoff.
struct WebhookSender {
    url: String,
    authorization: Option<String>,
    key: Option<hmac::Key>,
    folder: PathBuf,
    store: DataStore,
    metrics: Arc<Metrics>,
    agent: ureq::Agent,
}

impl Webhook {
    /// Checks that a URL is usable, before anything is started.
    pub fn check(url: &str) -> Result<(), AdminError> {
        agent(url, ANSWER_TIMEOUT)?;
        Ok(())
    }

    /// Starts with the results that an earlier host could not deliver. With a secret, each is signed.
    pub fn start(
        url: &str,
        secret: Option<&str>,
        data: &Path,
        store: DataStore,
        metrics: Arc<Metrics>,
    ) -> Result<Self, AdminError> {
        let agent = agent(url, ANSWER_TIMEOUT)?;
        let authorization = basic_authorization(&parse_url(url)?);
        let folder = data.join(FOLDER);
        let (due, inbox) = mpsc::channel();
        let unusable = |error| AdminError::Folder(folder.clone(), error);
        let webhook = Self { folder: folder.clone(), awaited: data.join(AWAITED), due };
        for delivery in deliveries_in(&folder)? {
            let _ = webhook.due.send(delivery);
        }
        for Delivery { id, .. } in deliveries_in(&webhook.awaited)? {
            // One whose replay is gone is given up like any other.
            if !result_of(&store, &id).is_ok_and(|result| result.get("unfinished").is_some()) {
                webhook.post(&id);
            }
        }
        let key = secret.map(|secret| hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()));
        let sender =
            WebhookSender { url: url.to_owned(), key, folder: folder.clone(), store, metrics, agent, authorization };
        thread::Builder::new()
            .name("phalanx-webhook".to_owned())
            .spawn(move || sender.run(&inbox))
            .map_err(unusable)?;
        Ok(webhook)
    }

    /// Notes that a match has started, so that its result is delivered even if this host never hears of its end.
    pub fn mark_pending(&self, id: &MatchId) {
        // `post` says so if the folder can't be written.
        let _ = write(&self.awaited, &id.to_string(), "");
    }

    /// Queues the result of a match that has ended.
    pub fn post(&self, id: &MatchId) {
        self.enqueue(Delivery::of_replay(id));
        let _ = fs::remove_file(self.awaited.join(id.to_string()));
    }

    /// Queues the post for a match that was ended in its lobby.
    pub fn post_cancellation(
        &self,
        id: &MatchId,
        reason: &str,
        by_admin: bool,
        players: &[PlayerInfo],
        metadata: Option<&serde_json::Value>,
    ) {
        let body = json!({
            "match": id.to_string(), "cancelled": reason, "aborted": reason, "players": players,
            "decided_by": by_admin.then_some(DecidedBy::Admin), "metadata": metadata,
        });
        // The name is free again, so another match of it may end before this is delivered.
        let number = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_nanos());
        self.enqueue(Delivery { id: id.clone(), file_name: format!("{id}.{number}"), body: Some(body.to_string()) });
    }

    fn enqueue(&self, delivery: Delivery) {
        if let Err(error) = write(&self.folder, &delivery.file_name, delivery.body.as_deref().unwrap_or_default()) {
            warn!("the result of match {} is posted only while this host runs: {error}", delivery.id);
        }
        let _ = self.due.send(delivery);
    }

    /// Whether a match's result is still to be delivered from a data folder, for which its replay is needed.
    pub fn is_due(data: &Path, id: &MatchId) -> bool {
        [AWAITED, FOLDER].iter().any(|folder| data.join(folder).join(id.to_string()).exists())
    }

    /// Whether every result has been delivered.
    pub fn is_idle(&self) -> bool {
        let is_delivery = |entry: fs::DirEntry| {
            entry.file_name().to_str().and_then(|name| Delivery::stored(&self.folder, name)).is_some()
        };
        fs::read_dir(&self.folder).map_or(true, |entries| !entries.flatten().any(is_delivery))
    }
}

fn deliveries_in(folder: &Path) -> Result<Vec<Delivery>, AdminError> {
    let entries = fs::create_dir_all(folder).and_then(|()| fs::read_dir(folder));
    let entries = entries.map_err(|error| AdminError::Folder(folder.to_owned(), error))?;
    Ok(entries.filter_map(|entry| Delivery::stored(folder, entry.ok()?.file_name().to_str()?)).collect())
}

/// Writes a whole file or none, also if its folder has been deleted.
fn write(folder: &Path, file_name: &str, contents: &str) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    phalanx_recording::atomic_file::write_atomically(
        &folder.join(file_name),
        phalanx_recording::atomic_file::FileAccess::Owner,
        |file| io::Write::write_all(file, contents.as_bytes()),
    )
}

impl WebhookSender {
    fn run(&self, inbox: &mpsc::Receiver<Delivery>) {
        // When each is tried next, and how long the wait after that would be.
        let mut waiting: BTreeMap<Delivery, (Instant, Duration)> = BTreeMap::new();
        loop {
            let next = waiting.iter().min_by_key(|(_, (at, _))| *at).map(|(delivery, &when)| (delivery.clone(), when));
            let rest =
                next.as_ref().map_or(MAX_RETRY_DELAY, |(_, (at, _))| at.saturating_duration_since(Instant::now()));
            match (inbox.recv_timeout(rest), next) {
                (Ok(delivery), _) => {
                    waiting.insert(delivery, (Instant::now(), FIRST_RETRY_DELAY));
                }
                (Err(mpsc::RecvTimeoutError::Disconnected), _) => return,
                (Err(_), Some((delivery, (_, wait)))) if !self.try_deliver(&delivery, wait) => {
                    waiting.insert(delivery, (Instant::now() + wait, MAX_RETRY_DELAY.min(2 * wait)));
                }
                (Err(_), Some((delivery, _))) => {
                    waiting.remove(&delivery);
                }
                (Err(_), None) => {}
            }
        }
    }

    /// Attempts one delivery. Returns false if it is to be retried.
    fn try_deliver(&self, Delivery { id, file_name, body }: &Delivery, wait: Duration) -> bool {
        let path = self.folder.join(file_name);
        let posted = match body {
            Some(body) => self.send(body),
            None => match result_of(&self.store, id) {
                Ok(result) => self.send(&result.to_string()),
                Err(_) => Err("its replay can't be read".to_owned()),
            },
        };
        self.metrics.webhook_attempts(posted.is_ok()).inc();
        let is_stale = path
            .metadata()
            .and_then(|file| file.modified())
            .is_ok_and(|at| at.elapsed().is_ok_and(|age| age > GIVE_UP_AFTER));
        match posted {
            Err(cause) if is_stale || (body.is_none() && !self.store.replay(id).exists()) => {
                error!("the result of match {id} is given up: {cause}")
            }
            Err(cause) => {
                warn!("the result of match {id} was not taken, and is posted again in {} s: {cause}", wait.as_secs());
                return false;
            }
            Ok(()) => {}
        }
        // If it stays, the next host posts the result once more.
        let _ = fs::remove_file(path);
        true
    }

    fn send(&self, body: &str) -> Result<(), String> {
        let mut request = self.agent.post(&self.url).header("content-type", "application/json");
        if let Some(authorization) = &self.authorization {
            request = request.header("authorization", authorization);
        }
        if let Some(key) = &self.key {
            let tag = hmac::sign(key, body.as_bytes());
            let hex = String::from_iter(tag.as_ref().iter().map(|byte| format!("{byte:02x}")));
            request = request.header("x-phalanx-signature", format!("sha256={hex}"));
        }
        let status = request.send(body).map_err(|error| error.to_string())?.status();
        if status.is_success() { Ok(()) } else { Err(format!("the answer was {status}")) }
    }
}
