//! An answer's body, read so that large ones do not add up in memory.

use std::borrow::Cow;

use tokio::sync::{Semaphore, SemaphorePermit};

const LARGE_BYTES: usize = 1 << 20;
/// For the whole process. The others wait on the network.
static LARGE_AT_ONCE: Semaphore = Semaphore::const_new(2);

#[derive(Default)]
pub struct Body {
    pub bytes: Vec<u8>,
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
            if body.bytes.len() + chunk.len() > LARGE_BYTES && body.turn.is_none() {
                body.turn = LARGE_AT_ONCE.acquire().await.ok();
                // Growing step by step would leave a copy behind at each.
                body.bytes.reserve_exact(room);
            }
            body.bytes.extend_from_slice(&chunk[..chunk.len().min(room)]);
            body.is_cut = chunk.len() > room;
        }
        Ok(body)
    }

    pub fn text(&self) -> Cow<'_, str> {
        encoding_rs::UTF_8.decode(&self.bytes).0
    }
}
