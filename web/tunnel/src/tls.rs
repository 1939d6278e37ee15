//! A TLS session that is given bytes and gives bytes back.

use std::io::{BufRead, Write};

use bytes::{Bytes, BytesMut};

use crate::TunnelEnd;

/// A TLS session, with the plaintext that it has received.
pub(crate) struct TlsSession {
    pub(crate) connection: rustls::Connection,
    pub(crate) unread: BytesMut,
}

impl TlsSession {
    pub(crate) fn new(mut connection: rustls::Connection) -> Self {
        // Each write is taken out again before the next.
        connection.set_buffer_limit(None);
        Self { connection, unread: BytesMut::new() }
    }

    /// Decrypts bytes from the carrier.
    pub(crate) fn receive(&mut self, mut bytes: &[u8]) -> Result<(), TunnelEnd> {
        let failed = |error: &dyn std::error::Error| TunnelEnd::Lost(error.to_string());
        while !bytes.is_empty() {
            if self.connection.read_tls(&mut bytes).map_err(|error| failed(&error))? == 0 {
                return Err(TunnelEnd::carrier_closed());
            }
            self.connection.process_new_packets().map_err(|error| failed(&error))?;
            let mut reader = self.connection.reader();
            while let Ok(plain @ [_, ..]) = reader.fill_buf() {
                self.unread.extend_from_slice(plain);
                let length = plain.len();
                reader.consume(length);
            }
        }
        Ok(())
    }

    /// Encrypts `plain`, and returns it behind whatever else the session has to send.
    pub(crate) fn send(&mut self, plain: &[u8]) -> Bytes {
        self.connection.writer().write_all(plain).expect("the buffer has no limit");
        let mut bytes = Vec::with_capacity(plain.len() + 32);
        while self.connection.wants_write() {
            self.connection.write_tls(&mut bytes).expect("a vector takes everything");
        }
        bytes.into()
    }

    pub(crate) fn export<const BYTES: usize>(&self, label: &[u8]) -> [u8; BYTES] {
        self.connection.export_keying_material([0; BYTES], label, Some(b"")).expect("the handshake is done")
    }
}
