//! An answer's body, read so that large ones do not add up in memory.

use std::borrow::Cow;
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use super::without_half_pairs;

const LARGE_BYTES: usize = 1 << 20;
/// For the whole process. The others wait on the network.
static LARGE_AT_ONCE: Semaphore = Semaphore::const_new(2);
/// Then it is read out of turn, so that two answers that stall fail no others.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Body {
    bytes: Vec<u8>,
    pub is_cut: bool,
    turn: Option<SemaphorePermit<'static>>,
}

impl Body {
    pub async fn read(mut response: reqwest::Response, max_bytes: usize) -> reqwest::Result<Self> {
        let mut body = Self::default();
        while !body.is_cut
            && let Some(chunk) = response.chunk().await?
        {
            let room = max_bytes - body.bytes.len();
            let becomes_large = body.bytes.len() <= LARGE_BYTES && body.bytes.len() + chunk.len() > LARGE_BYTES;
            if becomes_large {
                body.turn = timeout(LONGEST_WAIT, LARGE_AT_ONCE.acquire()).await.ok().and_then(Result::ok);
                // Growing step by step would leave a copy behind at each.
                body.bytes.reserve_exact(room);
            }
            body.bytes.extend_from_slice(&chunk[..chunk.len().min(room)]);
            body.is_cut = chunk.len() > room;
        }
        Ok(body)
    }

    pub fn text(&self) -> Cow<'_, str> {
        match encoding_rs::UTF_8.decode(&self.bytes).0 {
            Cow::Borrowed(text) => without_half_pairs(text),
            Cow::Owned(text) => without_half_pairs(&text).into_owned().into(),
        }
    }
}
