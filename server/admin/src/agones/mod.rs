//! Agones integration: the host runs as a game server of a fleet, with a room for each match.

mod rooms;
mod sdk;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

use tracing::warn;

use self::rooms::RoomTracker;
use self::sdk::{GameServer, RoomCounter, SdkClient};
use crate::AdminError;

const HEALTH_INTERVAL: Duration = Duration::from_secs(2);
/// How often the rooms are counted, and whatever has failed is tried again.
const INTERVAL: Duration = Duration::from_millis(500);
/// The sidecar may start after us.
const START_TIMEOUT: Duration = Duration::from_secs(120);

/// The connection to the Agones sidecar. It reports the host's state on threads that end after this is dropped. Its
/// methods don't block, unless they say so.
#[derive(Debug)]
pub struct Agones {
    sdk: SdkClient,
    shared: Arc<Mutex<AgonesState>>,
}

/// The state of the host and of its `GameServer` resource, shared with the background threads.
#[derive(Debug)]
struct AgonesState {
    server: Option<GameServer>,
    rooms: RoomTracker,
    /// Whether a state change was requested, and the resource has not changed since.
    is_state_requested: bool,
    /// Whether the host would open another match.
    has_room: bool,
    /// Whether the host has undelivered results, which would be lost with its pod.
    owes_results: bool,
    is_leaving: bool,
}

impl AgonesState {
    fn new(now: Instant) -> Self {
        Self {
            server: None,
            rooms: RoomTracker::new(now),
            is_state_requested: false,
            has_room: true,
            owes_results: false,
            is_leaving: false,
        }
    }

    fn is_retired(&self) -> bool {
        self.server.as_ref().is_some_and(|server| server.is_retired)
    }

    /// Whether the host should be allocated: it is not full, draining or retired.
    fn is_open(&self) -> bool {
        self.has_room && !self.is_retired()
    }

    /// Returns the SDK path that requests the state the game server should be in, with `count` rooms taken.
    fn state_request(&self, count: usize, now: Instant) -> Option<&'static str> {
        let is_unused = count == 0 && self.is_idle(now);
        match self.server.as_ref()?.state.as_str() {
            "Scheduled" => Some("/ready"),
            "Allocated" | "Ready" if is_unused && self.is_retired() => Some("/shutdown"),
            "Allocated" if is_unused => Some("/ready"),
            // Our request to be Ready has overwritten an allocation.
            "Ready" if self.rooms.is_in_use() => Some("/allocate"),
            _ => None,
        }
    }

    fn is_idle(&self, now: Instant) -> bool {
        self.rooms.is_idle(now) && !self.owes_results
    }
}

impl Agones {
    /// Starts the health pings, and waits for the sidecar on this port to give the address that players connect to.
    pub fn connect(port: u16) -> Result<(Self, (String, u16)), AdminError> {
        let agones =
            Self { sdk: SdkClient::new(port)?, shared: Arc::new(Mutex::new(AgonesState::new(Instant::now()))) };
        agones.repeat(HEALTH_INTERVAL, |sdk, _| sdk.post("/health"))?;
        agones.repeat(INTERVAL, watch)?;
        let deadline = Instant::now() + START_TIMEOUT;
        while Instant::now() < deadline {
            let address = lock(&agones.shared).server.as_ref().and_then(|server| server.address.clone());
            match address {
                Some(address) => return Ok((agones, address)),
                None => thread::sleep(INTERVAL / 10),
            }
        }
        Err(agones.sdk.failed("", format!("it gave no address and port within {} s", START_TIMEOUT.as_secs())))
    }

    /// Publishes the host's fingerprint, and then offers its rooms. Call it once, with the admin API listening.
    pub fn advertise(&self, fingerprint: String) -> Result<(), AdminError> {
        let mut is_published = false;
        let mut label = None;
        let mut full_capacity = None;
        self.repeat(INTERVAL, move |sdk, shared| {
            let Some(shared) = shared.upgrade() else { return Ok(()) };
            if !is_published {
                sdk.annotate("fingerprint", &fingerprint)?;
                is_published = true;
            }
            let is_open = lock(&shared).is_open();
            if label != Some(is_open) {
                sdk.label("open", &is_open.to_string())?;
                label = Some(is_open);
            }
            // The sidecar only queues a write, and an allocation must not overtake this one.
            let seen = lock(&shared).server.as_ref().and_then(|server| server.fingerprint.clone());
            if seen.as_ref() != Some(&fingerprint) {
                return Ok(());
            }
            let counter = update_state_and_count(sdk, &shared)?;
            update_capacity(sdk, counter, is_open, &mut full_capacity)
        })
    }

    /// Records whether the host would open a match, and whether it has results that would be lost with its pod.
    pub fn report(&self, has_room: bool, owes_results: bool) {
        let mut state = lock(&self.shared);
        state.has_room = has_room;
        state.owes_results = owes_results;
    }

    /// Whether no match is open or expected, and the last has been over for long enough to fetch its replay.
    pub fn is_idle(&self) -> bool {
        lock(&self.shared).is_idle(Instant::now())
    }

    /// Records that a match has been opened or resumed, and takes a room.
    pub fn match_opened(&self) {
        lock(&self.shared).rooms.match_opened();
    }

    /// Records that an open match has ended or been cancelled.
    pub fn match_ended(&self) {
        lock(&self.shared).rooms.match_ended(Instant::now());
    }

    /// Has the pod deleted, and waits up to 2 s for the answer.
    pub fn shut_down(self) -> Result<(), AdminError> {
        lock(&self.shared).is_leaving = true;
        self.sdk.post("/shutdown")
    }

    /// Runs a task periodically on a new thread, and logs the first of each run of failures.
    fn repeat(
        &self,
        interval: Duration,
        mut task: impl FnMut(&SdkClient, &Weak<Mutex<AgonesState>>) -> Result<(), AdminError> + Send + 'static,
    ) -> Result<(), AdminError> {
        let sdk = self.sdk.clone();
        let shared = Arc::downgrade(&self.shared);
        let mut was_failing = false;
        let work = move || {
            while shared.upgrade().is_some_and(|shared| !lock(&shared).is_leaving) {
                let failure = task(&sdk, &shared).err();
                if !was_failing && let Some(error) = &failure {
                    warn!("{error}; trying again");
                }
                was_failing = failure.is_some();
                thread::sleep(if was_failing { INTERVAL } else { interval });
            }
        };
        let spawned = thread::Builder::new().name("phalanx-agones".to_owned()).spawn(work);
        spawned.map_err(|error| self.sdk.failed("", error))?;
        Ok(())
    }
}

fn lock(shared: &Mutex<AgonesState>) -> MutexGuard<'_, AgonesState> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Applies each update of the `GameServer` resource, until the connection breaks.
fn watch(sdk: &SdkClient, shared: &Weak<Mutex<AgonesState>>) -> Result<(), AdminError> {
    for server in sdk.watch()? {
        let Some(shared) = shared.upgrade() else { break };
        let mut state = lock(&shared);
        let before = state.server.replace(server.clone());
        if before.as_ref().is_some_and(|before| before.last_allocated != server.last_allocated) {
            state.rooms.allocated(Instant::now());
            state.is_state_requested = false;
        }
        state.is_state_requested &= before.is_some_and(|before| before.state == server.state);
    }
    Ok(())
}

/// Asks for the state that the game server should be in, frees spare rooms, and returns the counter after that.
fn update_state_and_count(sdk: &SdkClient, shared: &Mutex<AgonesState>) -> Result<RoomCounter, AdminError> {
    let counter = sdk.rooms()?;
    let (spare, request) = {
        let mut state = lock(shared);
        let now = Instant::now();
        let spare = state.rooms.take_spare(counter.count, now);
        let request =
            state.state_request(counter.count, now).filter(|_| !state.is_leaving && !state.is_state_requested);
        state.is_state_requested |= request.is_some();
        (spare, request)
    };
    if let Some(path) = request
        && let Err(error) = sdk.post(path)
    {
        lock(shared).is_state_requested = false;
        return Err(error);
    }
    for _ in 0..spare {
        sdk.free_room()?;
    }
    Ok(RoomCounter { count: counter.count - spare, ..counter })
}

/// Keeps the capacity of a host that is not open at its count, so that the autoscaler counts no free room there.
///
/// `full_capacity` is what the capacity was before, for as long as it is lowered.
fn update_capacity(
    sdk: &SdkClient,
    counter: RoomCounter,
    is_open: bool,
    full_capacity: &mut Option<usize>,
) -> Result<(), AdminError> {
    if !is_open && counter.capacity > counter.count {
        full_capacity.get_or_insert(counter.capacity);
        sdk.set_capacity(counter.count)?;
    } else if is_open && let Some(capacity) = *full_capacity {
        sdk.set_capacity(capacity)?;
        *full_capacity = None;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_idle_host_becomes_ready_again_unless_it_is_retired() {
        let (start, later) = (Instant::now(), Instant::now() + Duration::from_secs(61));
        for (is_retired, request) in [(false, "/ready"), (true, "/shutdown")] {
            let mut state = AgonesState::new(start);

            state.server = Some(GameServer {
                state: "Allocated".to_owned(),
                last_allocated: None,
                fingerprint: None,
                is_retired,
                address: None,
            });
            assert_eq!([state.state_request(0, start), state.state_request(1, later)], [None, None]);
            assert_eq!(state.state_request(0, later), Some(request));
            state.owes_results = true;
            assert_eq!(state.state_request(0, later), None);
        }
    }
}
