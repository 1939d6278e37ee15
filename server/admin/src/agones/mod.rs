//! Being a game server of an Agones fleet, with a room for each match.

mod rooms;
mod sdk;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

use tracing::warn;

use self::rooms::Rooms;
use self::sdk::{GameServer, Sdk};
use crate::AdminError;

const HEALTH_INTERVAL: Duration = Duration::from_secs(2);
/// How often the rooms are counted, and whatever has failed is tried again.
const INTERVAL: Duration = Duration::from_millis(500);
/// The sidecar may start after us.
const START_TIMEOUT: Duration = Duration::from_secs(120);

/// Keeps Agones's sidecar informed, on threads that end after this is dropped. Its methods don't wait, unless they say so.
#[derive(Debug)]
pub struct Agones {
    sdk: Sdk,
    knowledge: Arc<Mutex<Knowledge>>,
}

#[derive(Debug)]
struct Knowledge {
    server: Option<GameServer>,
    rooms: Rooms,
    /// `/ready` was sent, and the resource has not changed since.
    has_asked: bool,
    is_leaving: bool,
}

impl Agones {
    /// Starts the health pings, and waits for the sidecar on this port to give the address that players connect to.
    pub fn connect(port: u16) -> Result<(Self, (String, u16)), AdminError> {
        let knowledge =
            Knowledge { server: None, rooms: Rooms::new(Instant::now()), has_asked: false, is_leaving: false };
        let agones = Self { sdk: Sdk::new(port), knowledge: Arc::new(Mutex::new(knowledge)) };
        agones.repeat(HEALTH_INTERVAL, |sdk, _| sdk.post("/health"))?;
        agones.repeat(INTERVAL, watch)?;
        let deadline = Instant::now() + START_TIMEOUT;
        while Instant::now() < deadline {
            let address = lock(&agones.knowledge).server.as_ref().and_then(|server| server.address.clone());
            match address {
                Some(address) => return Ok((agones, address)),
                None => thread::sleep(INTERVAL / 10),
            }
        }
        Err(agones.sdk.failed("", format!("it gave no address and port within {} s", START_TIMEOUT.as_secs())))
    }

    /// Publishes the host's fingerprint, and then offers its rooms. Call it once, with the admin API listening.
    pub fn offer(&self, fingerprint: String) -> Result<(), AdminError> {
        let mut is_published = false;
        self.repeat(INTERVAL, move |sdk, knowledge| {
            if !is_published {
                sdk.annotate("fingerprint", &fingerprint)?;
                is_published = true;
            }
            knowledge.upgrade().map_or(Ok(()), |knowledge| tend(sdk, &knowledge))
        })
    }

    /// A match has been opened or resumed, and takes a room.
    pub fn match_opened(&self) {
        lock(&self.knowledge).rooms.match_opened();
    }

    /// One of those has ended or been cancelled.
    pub fn match_ended(&self) {
        lock(&self.knowledge).rooms.match_ended();
    }

    /// Has the pod deleted, and waits up to 2 s for the answer.
    pub fn shut_down(self) -> Result<(), AdminError> {
        lock(&self.knowledge).is_leaving = true;
        self.sdk.post("/shutdown")
    }

    /// Runs a chore again and again, and logs the first failure of each series.
    fn repeat(
        &self,
        interval: Duration,
        mut chore: impl FnMut(&Sdk, &Weak<Mutex<Knowledge>>) -> Result<(), AdminError> + Send + 'static,
    ) -> Result<(), AdminError> {
        let (sdk, knowledge, mut was_failing) = (self.sdk.clone(), Arc::downgrade(&self.knowledge), false);
        let work = move || {
            while knowledge.upgrade().is_some_and(|knowledge| !lock(&knowledge).is_leaving) {
                let failure = chore(&sdk, &knowledge).err();
                failure.iter().filter(|_| !was_failing).for_each(|error| warn!("{error}; trying again"));
                was_failing = failure.is_some();
                thread::sleep(if was_failing { INTERVAL } else { interval });
            }
        };
        let spawned = thread::Builder::new().name("phalanx-agones".to_owned()).spawn(work);
        spawned.map(drop).map_err(|error| self.sdk.failed("", error))
    }
}

fn lock(knowledge: &Mutex<Knowledge>) -> MutexGuard<'_, Knowledge> {
    knowledge.lock().unwrap_or_else(PoisonError::into_inner)
}

fn watch(sdk: &Sdk, knowledge: &Weak<Mutex<Knowledge>>) -> Result<(), AdminError> {
    for server in sdk.watch()? {
        let Some(knowledge) = knowledge.upgrade() else { break };
        let mut known = lock(&knowledge);
        let before = known.server.replace(server.clone());
        if before.as_ref().is_some_and(|before| before.last_allocated != server.last_allocated) {
            known.rooms.allocated(Instant::now());
            known.has_asked = false;
        }
        known.has_asked &= before.is_some_and(|before| before.state == server.state);
    }
    Ok(())
}

/// Gives back spare rooms, and asks to be Ready: at first, and whenever the fleet may do without this host.
fn tend(sdk: &Sdk, knowledge: &Mutex<Knowledge>) -> Result<(), AdminError> {
    let count = sdk.rooms()?;
    let (spare, wants_ready) = {
        let (mut known, now) = (lock(knowledge), Instant::now());
        let wants_ready = match known.server.as_ref().map(|server| server.state.as_str()) {
            Some("Scheduled") => true,
            Some("Allocated") => count == 0 && known.rooms.is_idle(now),
            _ => false,
        };
        let wants_ready = wants_ready && !known.is_leaving && !std::mem::replace(&mut known.has_asked, true);
        (known.rooms.take_spare(count, now), wants_ready)
    };
    if wants_ready {
        sdk.post("/ready").inspect_err(|_| lock(knowledge).has_asked = false)?;
    }
    (0..spare).try_for_each(|_| sdk.free_room())
}
