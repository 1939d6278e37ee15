//! A client of the API.

use std::io::Read;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use ureq::http::Request;

use crate::AdminError;
use crate::http::agent;

/// Opening a match may take a while: a large map is prepared, or a replay simulated.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(300);
const MAX_REASON_BYTES: u64 = 64 << 10;

/// A blocking client of a host's admin API.
pub struct AdminClient {
    url: String,
    token: String,
    agent: ureq::Agent,
}

impl AdminClient {
    /// Creates a client for the API at a URL such as `http://127.0.0.1:7778`.
    pub fn new(url: &str, token: &str) -> Result<Self, AdminError> {
        let agent = agent(url, ANSWER_TIMEOUT)?;
        Ok(Self { url: url.trim_end_matches('/').to_owned(), token: token.to_owned(), agent })
    }

    /// The path of the route for a player's name.
    pub fn path_of_name(name: &str) -> String {
        format!("/v1/names/{}", utf8_percent_encode(name, NON_ALPHANUMERIC))
    }

    /// Makes a request, and returns the JSON response.
    pub fn call(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Value, AdminError> {
        serde_json::from_reader(std::io::BufReader::new(self.stream(method, path, body)?))
            .map_err(|it| self.unreachable(it))
    }

    /// Makes a request, and returns a reader of the response body, for a replay or the event stream.
    pub fn stream(&self, method: &str, path: &str, body: Option<&Value>) -> Result<impl Read + use<>, AdminError> {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = request.header("authorization", format!("Bearer {}", self.token));
        let response = match body {
            Some(body) => request.body(body.to_string()).map(|request| self.agent.run(request)),
            None => request.body(()).map(|request| self.agent.run(request)),
        };
        let response = response.map_err(|it| self.unreachable(it))?.map_err(|it| self.unreachable(it))?;
        let status = response.status();
        let reader = response.into_body().into_reader();
        if status.is_success() {
            return Ok(reader);
        }
        let body: Value = serde_json::from_reader(reader.take(MAX_REASON_BYTES)).unwrap_or_default();
        let reason = body["error"].as_str().or(status.canonical_reason()).unwrap_or_default().to_owned();
        Err(AdminError::Refused { status: status.as_u16(), reason })
    }

    fn unreachable(&self, cause: impl ToString) -> AdminError {
        AdminError::Unreachable(self.url.clone(), cause.to_string())
    }
}

impl std::fmt::Debug for AdminClient {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("AdminClient").field(&self.url).finish()
    }
}
