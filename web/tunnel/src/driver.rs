//! The handshake, and the task that moves a tunnel's records to and from its carrier.

use std::convert::Infallible;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use phalanx_protocol::ChannelBinding;
use phalanx_protocol::limits::{IDLE_TIMEOUT, MAX_DATAGRAM_BYTES};
use tokio::sync::{mpsc, watch};
use web_time::Instant;

use crate::datagram_cipher::{KEY_LABEL, Opener, Sealer, cipher_pair};
use crate::handle::TunnelState;
use crate::record::{Record, split_record};
use crate::tls::TlsSession;
use crate::{Carrier, Tunnel, TunnelEnd, TunnelReader, TunnelWriter};

/// Each datagram repeats the ones before it, so a longer queue would hold only stale copies.
const UNSENT_DATAGRAMS: usize = 4;
const UNREAD_DATAGRAMS: usize = 64;
/// The stream's records that wait in each direction, beside what the carrier holds.
const QUEUED_RECORDS: usize = 8;
/// A tunnel that is not quiet pings this often, to know its round trip.
const PING_INTERVAL: Duration = Duration::from_secs(2);
/// How long an end that has closed the tunnel waits for the other to hang up. Hanging up first could lose the reason.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

/// The work of one end of a tunnel. Nothing is sent or received unless it [runs](Self::run).
pub struct TunnelDriver<C> {
    shared: DriverState<C>,
    ciphers: (Sealer, Opener),
    reliable: mpsc::Receiver<Record>,
    unreliable: mpsc::Receiver<Record>,
    stream: mpsc::Sender<Bytes>,
    datagrams: mpsc::Sender<Bytes>,
}

/// What the loops of a driver share.
struct DriverState<C> {
    carrier: C,
    tls: Mutex<TlsSession>,
    tunnel: Tunnel,
    /// The number of the last ping, and when it was sent unless it has been answered.
    ping: Mutex<(u8, Option<Instant>)>,
}

/// Runs the TLS handshake, in which a client checks the host's key. It has no time limit of its own.
pub async fn handshake<C: Carrier>(
    carrier: C,
    tls: rustls::Connection,
) -> Result<(Tunnel, TunnelDriver<C>), TunnelEnd> {
    let is_host = matches!(tls, rustls::Connection::Server(_));
    let mut tls = TlsSession::new(tls);
    let mut round_trip = Duration::ZERO;
    loop {
        let (flight, sent_at) = (tls.send(&[]), Instant::now());
        let has_sent = !flight.is_empty();
        if has_sent {
            carrier.write(flight).await.ok_or_else(TunnelEnd::carrier_closed)?;
        }
        if !tls.connection.is_handshaking() {
            break;
        }
        tls.receive(&carrier.read().await.ok_or_else(TunnelEnd::carrier_closed)?)?;
        if has_sent {
            round_trip = sent_at.elapsed();
        }
    }
    let (reliable_sender, reliable) = mpsc::channel(QUEUED_RECORDS);
    let (unreliable_sender, unreliable) = mpsc::channel(UNSENT_DATAGRAMS);
    let (stream, stream_receiver) = mpsc::channel(QUEUED_RECORDS);
    let (datagrams, datagram_receiver) = mpsc::channel(UNREAD_DATAGRAMS);
    let tunnel = Tunnel(Arc::new(TunnelState {
        binding: ChannelBinding(tls.export(ChannelBinding::TLS_LABEL)),
        end: watch::Sender::new(None),
        unreliable: unreliable_sender,
        datagrams: datagram_receiver.into(),
        stream: Some((TunnelWriter(reliable_sender), TunnelReader(stream_receiver))).into(),
        received: 0.into(),
        round_trip_us: (round_trip.as_micros() as u64).into(),
    }));
    let ciphers = cipher_pair(&tls.export(KEY_LABEL), is_host);
    let shared = DriverState { carrier, tls: tls.into(), tunnel: tunnel.clone(), ping: Mutex::default() };
    Ok((tunnel, TunnelDriver { shared, ciphers, reliable, unreliable, stream, datagrams }))
}

impl<C: Carrier> TunnelDriver<C> {
    /// Runs until the tunnel has ended. It pings after `keep_alive` without a record, and waits by calling `sleep`.
    pub async fn run<F: Future<Output = ()>>(self, keep_alive: Duration, sleep: impl Fn(Duration) -> F) {
        let Self { shared, ciphers: (sealer, opener), reliable, unreliable, stream, datagrams } = self;
        let (in_stream, queued_in_stream) = mpsc::channel(1);
        let send_unreliable = shared.send_unreliable(unreliable, sealer, in_stream);
        let give_up_closing = async {
            shared.tunnel.ended().await;
            sleep(CLOSE_TIMEOUT).await;
            Err(TunnelEnd::carrier_closed())
        };
        let Err(end) = tokio::select! {
            biased;
            end = shared.write_stream(reliable, queued_in_stream) => end,
            end = send_unreliable => end,
            end = shared.read_stream(&stream, &datagrams) => end,
            end = shared.read_datagrams(opener, &datagrams), if shared.carrier.has_datagrams() => end,
            end = shared.keep_alive(keep_alive, &sleep) => end,
            end = give_up_closing => end,
        };
        // Before the channels close, so that whoever finds one closed also finds the reason.
        shared.tunnel.0.finish(end);
    }
}

impl<C: Carrier> DriverState<C> {
    async fn write_stream(
        &self,
        mut reliable: mpsc::Receiver<Record>,
        mut unreliable: mpsc::Receiver<Record>,
    ) -> Result<Infallible, TunnelEnd> {
        let mut ended = std::pin::pin!(self.tunnel.ended());
        loop {
            let record = tokio::select! {
                biased;
                Some(record) = reliable.recv() => record,
                Some(record) = unreliable.recv() => record,
                end = &mut ended => match end {
                    TunnelEnd::ClosedHere(reason) => Record::Close(reason),
                    end => return Err(end),
                },
            };
            let bytes = lock(&self.tls).send(&record.with_length());
            self.carrier.write(bytes).await.ok_or_else(TunnelEnd::carrier_closed)?;
            if matches!(record, Record::Close(_)) {
                return std::future::pending().await;
            }
        }
    }

    /// A datagram must not wait for the stream, unless it has to travel in that.
    async fn send_unreliable(
        &self,
        mut records: mpsc::Receiver<Record>,
        mut sealer: Sealer,
        in_stream: mpsc::Sender<Record>,
    ) -> Result<Infallible, TunnelEnd> {
        while let Some(record) = records.recv().await {
            if self.carrier.has_datagrams() {
                self.carrier.send_datagram(
                    sealer.seal(&record).ok_or_else(|| TunnelEnd::Lost("its keys are used up".to_owned()))?,
                );
            } else if in_stream.send(record).await.is_err() {
                break;
            }
        }
        Err(TunnelEnd::carrier_closed())
    }

    async fn read_stream(
        &self,
        stream: &mpsc::Sender<Bytes>,
        datagrams: &mpsc::Sender<Bytes>,
    ) -> Result<Infallible, TunnelEnd> {
        loop {
            let next = split_record(&mut lock(&self.tls).unread);
            let Some(bytes) = next else {
                let bytes = self.carrier.read().await.ok_or_else(TunnelEnd::carrier_closed)?;
                lock(&self.tls).receive(&bytes)?;
                continue;
            };
            self.tunnel.0.received.fetch_add(1, Relaxed);
            match Record::decode(bytes).ok_or_else(|| TunnelEnd::Lost("a record is malformed".to_owned()))? {
                // A session that has stopped reading is about to close the tunnel.
                Record::Stream(bytes) => _ = stream.send(bytes).await,
                Record::Close(reason) => return Err(TunnelEnd::ClosedByPeer(reason)),
                record => self.handle_unreliable(record, datagrams),
            }
        }
    }

    async fn read_datagrams(
        &self,
        mut opener: Opener,
        datagrams: &mpsc::Sender<Bytes>,
    ) -> Result<Infallible, TunnelEnd> {
        // The stream tells of the end, after any reason that is still in it.
        while let Some(datagram) = self.carrier.read_datagram().await {
            if let Some(record) = opener.open(&datagram) {
                self.tunnel.0.received.fetch_add(1, Relaxed);
                self.handle_unreliable(record, datagrams);
            }
        }
        std::future::pending().await
    }

    fn handle_unreliable(&self, record: Record, datagrams: &mpsc::Sender<Bytes>) {
        let state = &self.tunnel.0;
        match record {
            Record::Datagram(bytes) if bytes.len() <= MAX_DATAGRAM_BYTES => _ = datagrams.try_send(bytes),
            Record::Ping(number) => _ = state.unreliable.try_send(Record::Pong(number)),
            Record::Pong(number) => {
                let (last, sent_at) = &mut *lock(&self.ping);
                if let Some(sent_at) = sent_at.take_if(|_| *last == number) {
                    let smoothed_us =
                        (3 * state.round_trip_us.load(Relaxed) + sent_at.elapsed().as_micros() as u64) / 4;
                    state.round_trip_us.store(smoothed_us, Relaxed);
                }
            }
            _ => {}
        }
    }

    /// It counts intervals and not elapsed time, so that an end which was suspended itself doesn't blame the other.
    async fn keep_alive<F: Future<Output = ()>>(
        &self,
        interval: Duration,
        sleep: &impl Fn(Duration) -> F,
    ) -> Result<Infallible, TunnelEnd> {
        let (mut received, mut quiet_for, mut since_ping) = (0, Duration::ZERO, Duration::ZERO);
        while quiet_for < IDLE_TIMEOUT {
            sleep(interval).await;
            let is_quiet = std::mem::replace(&mut received, self.tunnel.records_received()) == received;
            quiet_for = if is_quiet { quiet_for + interval } else { Duration::ZERO };
            since_ping += interval;
            if is_quiet || since_ping >= PING_INTERVAL {
                since_ping = Duration::ZERO;
                let ping = &mut *lock(&self.ping);
                *ping = (ping.0.wrapping_add(1), Some(Instant::now()));
                let _ = self.tunnel.0.unreliable.try_send(Record::Ping(ping.0));
            }
        }
        Err(TunnelEnd::Lost("it timed out".to_owned()))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
