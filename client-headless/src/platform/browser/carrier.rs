//! The WebTransport session or the WebSocket that the worker's script opens to the page's host.

use bytes::Bytes;
use js_sys::{Promise, Uint8Array};
use phalanx_tunnel::Carrier;
use wasm_bindgen::prelude::{JsCast, JsValue, wasm_bindgen};
use wasm_bindgen_futures::JsFuture;

#[wasm_bindgen]
extern "C" {
    type ScriptCarrier;

    #[wasm_bindgen(js_name = openCarrier)]
    fn open_carrier() -> ScriptCarrier;
    #[wasm_bindgen(method, getter)]
    fn ready(this: &ScriptCarrier) -> Promise;
    #[wasm_bindgen(method, getter, js_name = hasDatagrams)]
    fn has_datagrams(this: &ScriptCarrier) -> bool;
    #[wasm_bindgen(method)]
    fn read(this: &ScriptCarrier) -> Promise;
    #[wasm_bindgen(method)]
    fn write(this: &ScriptCarrier, bytes: Uint8Array) -> Promise;
    #[wasm_bindgen(method, js_name = readDatagram)]
    fn read_datagram(this: &ScriptCarrier) -> Promise;
    #[wasm_bindgen(method, js_name = sendDatagram)]
    fn send_datagram(this: &ScriptCarrier, bytes: Uint8Array);
    #[wasm_bindgen(method)]
    fn close(this: &ScriptCarrier);
}

/// An open carrier.
pub(super) struct BrowserCarrier(ScriptCarrier);

impl BrowserCarrier {
    /// Opens a carrier. The error says why there is none.
    pub(super) async fn open() -> Result<Self, String> {
        let carrier = Self(open_carrier());
        let opened = JsFuture::from(carrier.0.ready()).await;
        opened.map(|_| carrier).map_err(|error| error.unchecked_into::<js_sys::Error>().message().into())
    }
}

impl Drop for BrowserCarrier {
    fn drop(&mut self) {
        self.0.close();
    }
}

async fn bytes_of(promise: Promise) -> Option<Bytes> {
    let value: JsValue = JsFuture::from(promise).await.ok()?;
    Some(value.dyn_into::<Uint8Array>().ok()?.to_vec().into())
}

impl Carrier for BrowserCarrier {
    async fn read(&self) -> Option<Bytes> {
        bytes_of(self.0.read()).await
    }

    async fn write(&self, bytes: Bytes) -> Option<()> {
        JsFuture::from(self.0.write(bytes[..].into())).await.ok().map(drop)
    }

    fn has_datagrams(&self) -> bool {
        self.0.has_datagrams()
    }

    async fn read_datagram(&self) -> Option<Bytes> {
        bytes_of(self.0.read_datagram()).await
    }

    fn send_datagram(&self, datagram: Bytes) {
        self.0.send_datagram(datagram[..].into());
    }
}
