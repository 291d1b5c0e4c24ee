//! Guards the refresh token with the system's key store.
//!
//! A Windows credential holds at most 2,560 bytes, and Entra ID promises no length for its tokens. So the store holds
//! a key, and the token is encrypted with it.

use std::sync::Arc;

use anyhow::{Context, anyhow};
use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use base64::{Engine, prelude::BASE64_STANDARD};
use keyring_core::{CredentialStore, Entry, Error};

const SERVICE: &str = "Flowdesk";

/// Windows' Credential Manager, macOS's login keychain, or the Secret Service if a Linux session has one.
pub fn system_key_store() -> Option<Arc<CredentialStore>> {
    #[cfg(windows)]
    return Some(windows_native_keyring_store::Store::new().ok()?);
    #[cfg(target_os = "macos")]
    return Some(apple_native_keyring_store::keychain::Store::new().ok()?);
    #[cfg(target_os = "linux")]
    return Some(zbus_secret_service_keyring_store::Store::new().ok()?);
    #[cfg(not(any(windows, target_os = "macos", target_os = "linux")))]
    None
}

pub struct StoredKey(Entry);

impl StoredKey {
    pub fn named(store: &CredentialStore, name: &str) -> keyring_core::Result<Self> {
        store.build(SERVICE, name, None).map(Self)
    }

    /// Makes the key if there is none yet.
    pub fn encrypt(&self, token: &str) -> anyhow::Result<String> {
        let key = match self.0.get_secret() {
            Err(Error::NoEntry) => {
                // KDE's wallet holds only text, and 24 bytes make the key's 32 characters.
                let mut random = [0; 24];
                aws_lc_rs::rand::fill(&mut random)?;
                let key = BASE64_STANDARD.encode(random).into_bytes();
                self.0.set_secret(&key)?;
                key
            }
            key => key?,
        };
        let mut sealed = token.as_bytes().to_vec();
        let nonce = RandomizedNonceKey::new(&AES_256_GCM, &key)?.seal_in_place_append_tag(Aad::empty(), &mut sealed)?;
        Ok(BASE64_STANDARD.encode([&nonce.as_ref()[..], &sealed].concat()))
    }

    pub fn decrypt(&self, encrypted: &str) -> anyhow::Result<String> {
        let key =
            self.0.get_secret().map_err(|error| anyhow!("the system's key store does not give its key ({error})"))?;
        let mut bytes = BASE64_STANDARD.decode(encrypted)?;
        let (nonce, sealed) = bytes.split_first_chunk_mut::<NONCE_LEN>().context("it is cut short")?;
        let token =
            RandomizedNonceKey::new(&AES_256_GCM, &key)?.open_in_place(Nonce::from(&*nonce), Aad::empty(), sealed);
        Ok(str::from_utf8(token.ok().context("it does not fit the key in the system's key store")?)?.into())
    }

    pub fn remove(&self) -> keyring_core::Result<()> {
        match self.0.delete_credential() {
            Err(Error::NoEntry) => Ok(()),
            removed => removed,
        }
    }
}
