//! The REST interface of Agones's sidecar.

use std::io::{BufRead, BufReader, Read};
use std::time::Duration;

use phalanx_lockstep::text::printable;
use serde_json::{Value, json};
use ureq::http::Request;

use crate::AdminError;
use crate::http::agent;

const TIMEOUT: Duration = Duration::from_secs(2);
/// Kubernetes stores no object above 1.5 MiB.
const MAX_ANSWER_BYTES: u64 = 4 << 20;
const ROOMS: &str = "/v1beta1/counters/rooms";

/// The fields that we use of this process's `GameServer` resource.
#[derive(Clone, Debug)]
pub(super) struct GameServer {
    pub state: String,
    /// The annotation that changes at each allocation.
    pub last_allocated: Option<String>,
    pub fingerprint: Option<String>,
    /// Whether the Fleet's `allocationOverflow` has marked it, as it does with an old host after an update.
    pub is_retired: bool,
    /// Where players reach it, once it has been given to a node.
    pub address: Option<(String, u16)>,
}

impl GameServer {
    fn read(resource: &Value) -> Option<Self> {
        let status = &resource["status"];
        let address = || {
            let ports = status["ports"].as_array()?;
            let port = ports.iter().find(|port| port["name"] == "game").or(ports.first())?["port"].as_u64()?;
            Some((status["address"].as_str().filter(|it| !it.is_empty())?.to_owned(), port.try_into().ok()?))
        };
        let [last_allocated, fingerprint] = ["agones.dev/last-allocated", "agones.dev/sdk-fingerprint"]
            .map(|key| resource["object_meta"]["annotations"][key].as_str().map(str::to_owned));
        let is_retired = resource["object_meta"]["labels"]["retired"] == "true";
        Some(Self {
            state: status["state"].as_str()?.to_owned(),
            last_allocated,
            fingerprint,
            is_retired,
            address: address(),
        })
    }
}

/// The state of the counter `rooms`.
#[derive(Clone, Copy, Debug)]
pub(super) struct RoomCounter {
    pub count: usize,
    pub capacity: usize,
}

/// A blocking client of the sidecar's REST API.
#[derive(Clone, Debug)]
pub(super) struct SdkClient {
    url: String,
    agent: ureq::Agent,
}

impl SdkClient {
    pub(super) fn new(port: u16) -> Result<Self, AdminError> {
        let url = format!("http://localhost:{port}");
        Ok(Self { agent: agent(&url, TIMEOUT)?, url })
    }

    /// Posts an empty body, as `/ready`, `/allocate`, `/health` and `/shutdown` take.
    pub(super) fn post(&self, path: &str) -> Result<(), AdminError> {
        self.call("POST", path, Some(json!({})))?;
        Ok(())
    }

    /// Sets an annotation. Agones prefixes the key with `agones.dev/sdk-`.
    pub(super) fn annotate(&self, key: &str, value: &str) -> Result<(), AdminError> {
        self.call("PUT", "/metadata/annotation", Some(json!({"key": key, "value": value})))?;
        Ok(())
    }

    /// Sets a label. Agones prefixes the key with `agones.dev/sdk-`.
    pub(super) fn label(&self, key: &str, value: &str) -> Result<(), AdminError> {
        self.call("PUT", "/metadata/label", Some(json!({"key": key, "value": value})))?;
        Ok(())
    }

    /// Reads the counter. Unlike the one in the watched resource, it has our latest changes in it.
    pub(super) fn rooms(&self) -> Result<RoomCounter, AdminError> {
        // A 64-bit number is a string, and a zero may be left out.
        let counter = self.call("GET", ROOMS, None)?;
        let number = |key: &str| {
            counter[key].as_str().unwrap_or("0").parse::<usize>().map_err(|error| self.failed(ROOMS, error))
        };
        Ok(RoomCounter { count: number("count")?, capacity: number("capacity")? })
    }

    pub(super) fn set_capacity(&self, capacity: usize) -> Result<(), AdminError> {
        self.call("PATCH", ROOMS, Some(json!({"capacity": capacity.to_string()})))?;
        Ok(())
    }

    /// Decrements the counter. It sends a difference, because setting the count would race with allocations.
    pub(super) fn free_room(&self) -> Result<(), AdminError> {
        self.call("PATCH", ROOMS, Some(json!({"countDiff": "-1"})))?;
        Ok(())
    }

    /// Streams each version of the resource, with repeats, until the connection breaks.
    pub(super) fn watch(&self) -> Result<impl Iterator<Item = GameServer> + use<>, AdminError> {
        let mut stream = BufReader::new(self.send("GET", "/watch/gameserver", None, None)?);
        let lines = std::iter::from_fn(move || {
            let mut line = Vec::new();
            stream.by_ref().take(MAX_ANSWER_BYTES).read_until(b'\n', &mut line).ok()?;
            line.ends_with(b"\n").then_some(line)
        });
        Ok(lines.filter_map(|line| GameServer::read(&serde_json::from_slice::<Value>(&line).ok()?["result"])))
    }

    fn call(&self, method: &str, path: &str, body: Option<Value>) -> Result<Value, AdminError> {
        let answer = self.send(method, path, body, Some(TIMEOUT))?.take(MAX_ANSWER_BYTES);
        serde_json::from_reader(BufReader::new(answer)).map_err(|error| self.failed(path, error))
    }

    fn send(
        &self,
        method: &str,
        path: &str,
        body: Option<Value>,
        timeout: Option<Duration>,
    ) -> Result<impl Read + use<>, AdminError> {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request =
            request.header("content-type", "application/json").body(body.map(|it| it.to_string()).unwrap_or_default());
        let request = self.agent.configure_request(request.map_err(|error| self.failed(path, error))?);
        let response =
            self.agent.run(request.timeout_global(timeout).build()).map_err(|error| self.failed(path, error))?;
        let status = response.status();
        let reader = response.into_body().into_reader();
        if status.is_success() {
            return Ok(reader);
        }
        let body: Value = serde_json::from_reader(reader.take(MAX_ANSWER_BYTES)).unwrap_or_default();
        let message = body["message"].as_str().map(|text| format!(": {}", printable(text))).unwrap_or_default();
        Err(self.failed(path, format!("the answer was {status}{message}")))
    }

    pub(super) fn failed(&self, path: &str, cause: impl ToString) -> AdminError {
        AdminError::Agones(format!("{}{path}", self.url), cause.to_string())
    }
}
