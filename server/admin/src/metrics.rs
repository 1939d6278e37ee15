//! A host's Prometheus metrics. No label holds a match's or a player's name, so their cardinality is fixed.

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{self, Registry};

use phalanx_host::{DisconnectCode, HostLoad, Metric, MetricsSink};

/// The histogram buckets for the host's work, in seconds. 5 ms is a bound, since that is what a turn may be late by.
const WORK_BUCKETS: [f64; 12] = [0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.05, 0.25, 1.0];
const ROUND_TRIP_BUCKETS: [f64; 9] = [0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1.0];

type LabelledCounter = Family<[(&'static str, &'static str); 1], Counter>;

/// The Prometheus metrics of a host. Give it to the host as its [`MetricsSink`], and to the [`AdminServer`](crate::AdminServer),
/// which serves it.
#[derive(Debug)]
pub struct Metrics {
    registry: Registry,
    lateness: Histogram,
    tick_cost: Histogram,
    journal: Histogram,
    round_trips: Histogram,
    desyncs: Counter,
    reconnects: Counter,
    refusals: LabelledCounter,
    dismissals: LabelledCounter,
    webhooks: LabelledCounter,
    matches: Gauge,
    connections: Gauge,
    queued_bytes: Gauge,
    cores: Gauge<f64, std::sync::atomic::AtomicU64>,
}

fn add<M: registry::Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Default for Metrics {
    fn default() -> Self {
        let mut registry = Registry::with_prefix("phalanx");
        let all = &mut registry;
        let work = || Histogram::new(WORK_BUCKETS);
        let metrics = Self {
            lateness: add(all, "turn_lateness_seconds", "From when a turn was due until it was sent", work()),
            tick_cost: add(all, "tick_cost_seconds", "The CPU time of one tick of one match", work()),
            journal: add(all, "journal_write_seconds", "Writing one turn to the journal", work()),
            round_trips: add(all, "round_trip_seconds", "Clients' round trips", Histogram::new(ROUND_TRIP_BUCKETS)),
            desyncs: add(all, "desyncs", "Times that a player's state differed from the host's", Counter::default()),
            reconnects: add(all, "reconnects", "Times that a player came back", Counter::default()),
            refusals: add(all, "refusals", "Commands, handshakes and matches that were refused", Family::default()),
            dismissals: add(all, "dismissals", "Connections that the host closed", Family::default()),
            webhooks: add(all, "webhook_attempts", "Tries to deliver a result", Family::default()),
            matches: add(all, "matches", "Open matches", Gauge::default()),
            connections: add(all, "connections", "Connections past their handshake", Gauge::default()),
            queued_bytes: add(all, "queued_bytes", "What waits for slow clients", Gauge::default()),
            cores: add(all, "load_cores", "The processor time that the open matches take", Gauge::default()),
            registry,
        };
        // A counter that first appears at 1 shows no increase.
        for what in ["command", "handshake", "match"] {
            metrics.count_refusals(what, 0);
        }
        for kind in DisconnectCode::ALL {
            metrics.dismissals(kind).inc_by(0);
        }
        for is_delivered in [true, false] {
            metrics.webhook_attempts(is_delivered).inc_by(0);
        }
        metrics
    }
}

impl Metrics {
    fn count_refusals(&self, what: &'static str, count: u64) {
        self.refusals.get_or_create(&[("what", what)]).inc_by(count);
    }

    fn dismissals(&self, kind: DisconnectCode) -> Counter {
        self.dismissals.get_or_create(&[("reason", reason_label(kind))]).clone()
    }

    pub(crate) fn webhook_attempts(&self, is_delivered: bool) -> Counter {
        self.webhooks.get_or_create(&[("result", if is_delivered { "delivered" } else { "failed" })]).clone()
    }

    /// Renders all metrics in the OpenMetrics text format.
    pub(crate) fn render(&self, load: HostLoad) -> String {
        self.matches.set(load.matches as i64);
        self.connections.set(load.connections as i64);
        self.queued_bytes.set(load.queued_bytes as i64);
        self.cores.set(load.core_percent as f64 / 100.0);
        let mut text = String::new();
        encode(&mut text, &self.registry).expect("writing to a string can't fail");
        text
    }
}

/// Converts OpenMetrics text to Prometheus's older format, which differs in naming a counter with its `_total` in the
/// comments too.
pub(crate) fn in_classic_format(open_metrics: &str) -> String {
    let counters = open_metrics.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.strip_suffix(" counter"));
    counters.fold(open_metrics.replace("# EOF\n", ""), |text, name| {
        text.replace(&format!(" {name} "), &format!(" {name}_total "))
    })
}

impl MetricsSink for Metrics {
    fn record(&self, metric: Metric) {
        match metric {
            Metric::TurnLateness(time) => self.lateness.observe(time.as_secs_f64()),
            Metric::TickCost(time) => self.tick_cost.observe(time.as_secs_f64()),
            Metric::JournalWrite(time) => self.journal.observe(time.as_secs_f64()),
            Metric::RoundTrip(time) => self.round_trips.observe(time.as_secs_f64()),
            Metric::Desync => _ = self.desyncs.inc(),
            Metric::Reconnect => _ = self.reconnects.inc(),
            Metric::RefusedCommands(count @ 1..) => self.count_refusals("command", count as u64),
            Metric::RefusedHandshake => self.count_refusals("handshake", 1),
            Metric::RefusedMatch => self.count_refusals("match", 1),
            Metric::Disconnect(kind) => _ = self.dismissals(kind).inc(),
            _ => {}
        }
    }
}

fn reason_label(kind: DisconnectCode) -> &'static str {
    match kind {
        DisconnectCode::MatchOver => "match_over",
        DisconnectCode::Violation => "violation",
        DisconnectCode::Incompatible => "incompatible",
        DisconnectCode::NoSuchMatch => "no_such_match",
        DisconnectCode::Full => "full",
        DisconnectCode::Replaced => "replaced",
        DisconnectCode::FellBehind => "fell_behind",
        DisconnectCode::Password => "password",
        DisconnectCode::OverLimit => "over_limit",
        DisconnectCode::Busy => "busy",
        DisconnectCode::Kicked => "kicked",
        DisconnectCode::SpectatorKey => "spectator_key",
        DisconnectCode::Suspended => "suspended",
        DisconnectCode::Identity => "identity",
        DisconnectCode::Name => "name",
        _ => "other",
    }
}
