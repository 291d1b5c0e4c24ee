//! The refresh token of `flowdesk login`, in a file that only its owner can read. Where the system has a key store,
//! the file is of no use without it.

use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use keyring_core::CredentialStore;
use serde::{Deserialize, Serialize};
use url::Url;

use super::key_store::StoredKey;
use crate::platform::identity::Audience;
use crate::platform::identity::entra::{App, endpoint, redeem};
use crate::platform::identity::token::Token;
use crate::support::error::{Error, Kind, Result};

#[derive(Clone)]
pub struct SavedLogin {
    folder: PathBuf,
    key: Option<Arc<StoredKey>>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Client {
    token_url: String,
    client_id: String,
    scopes: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Secret {
    RefreshToken(String),
    EncryptedRefreshToken(String),
}

#[derive(Serialize, Deserialize)]
struct Contents {
    #[serde(flatten)]
    client: Client,
    #[serde(flatten)]
    secret: Secret,
}

/// What guards a token that has been written.
#[derive(Debug)]
pub enum Guard {
    KeyStore,
    FileOnly,
    /// As over SSH, where the store is locked.
    KeyStoreFailed(anyhow::Error),
}

impl fmt::Display for Guard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::KeyStore => write!(out, "encrypted with a key in the system's key store"),
            Self::FileOnly => write!(out, "which only you can read. It is not encrypted, since no key store is in use"),
            Self::KeyStoreFailed(why) => write!(out, "not encrypted, since the system's key store failed ({why:#})"),
        }
    }
}

impl SavedLogin {
    /// Each folder has a key of its own.
    pub fn in_folder(folder: &Path, key_store: Option<&CredentialStore>) -> anyhow::Result<Self> {
        let folder = std::path::absolute(folder)?.components().collect::<PathBuf>();
        let key = key_store.map(|store| StoredKey::named(store, &folder.to_string_lossy())).transpose()?;
        Ok(Self { folder, key: key.map(Arc::new) })
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join("login.json")
    }

    pub fn exists(&self) -> bool {
        self.path().exists()
    }

    /// False if there was none.
    pub fn remove(&self) -> anyhow::Result<bool> {
        match std::fs::remove_file(self.path()) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            removed => removed?,
        }
        let removed = self.key.as_deref().map_or(Ok(()), StoredKey::remove);
        removed.map(|()| true).context("you are signed out, but the key in the system's key store could not be removed")
    }

    pub(super) fn create(&self, app: &App, token_url: &Url, refresh_token: &str) -> anyhow::Result<Guard> {
        let client =
            Client { token_url: token_url.to_string(), client_id: app.client_id.clone(), scopes: app.scopes.clone() };
        self.write(client, refresh_token)
    }

    pub(in crate::platform::identity) async fn refresh(&self, audience: Audience) -> Result<Token> {
        let again =
            |error: Error| if error.kind == Kind::Credential { error.and("Run `flowdesk login`.") } else { error };
        let unreadable =
            |cause| again(Kind::Credential.because(format!("The saved sign-in cannot be read: {cause:#}.")));
        let (client, refresh_token) = self.off_thread(Self::read).await.map_err(unreadable)?;
        let other_scopes = audience.other_scopes();
        let form = [
            ("grant_type", "refresh_token"),
            ("refresh_token", &refresh_token),
            ("client_id", &client.client_id),
            ("scope", other_scopes.as_deref().unwrap_or(&client.scopes)),
        ];
        let token = redeem(audience, endpoint(Some(client.token_url.clone()), "token")?, &form).await;
        let token = token.map_err(|denial| again(denial.error))?;
        let newest = token.refresh.clone().unwrap_or(refresh_token);
        match self.off_thread(move |saved| saved.write(client, &newest)).await {
            Ok(guard @ Guard::KeyStoreFailed(_)) => tracing::warn!("the refresh token is {guard}"),
            Ok(_) => {}
            Err(error) => tracing::warn!("{error:#}"),
        }
        Ok(token)
    }

    /// A key store may ask the user, and wait for the answer.
    async fn off_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> anyhow::Result<T> + Send + 'static,
    ) -> anyhow::Result<T> {
        let saved = self.clone();
        tokio::task::spawn_blocking(move || work(&saved)).await?
    }

    fn read(&self) -> anyhow::Result<(Client, String)> {
        let Contents { client, secret } = serde_json::from_slice(&std::fs::read(self.path())?)?;
        let refresh_token = match secret {
            Secret::RefreshToken(token) => token,
            Secret::EncryptedRefreshToken(encrypted) => self
                .key
                .as_ref()
                .context("it needs the system's key store, which is off or out of reach")?
                .decrypt(&encrypted)?,
        };
        Ok((client, refresh_token))
    }

    /// A temporary file is owner-only from its first byte, and replaces the old one whole.
    fn write(&self, client: Client, refresh_token: &str) -> anyhow::Result<Guard> {
        let plain = || Secret::RefreshToken(refresh_token.into());
        let (secret, guard) = match self.key.as_ref().map(|key| key.encrypt(refresh_token)) {
            Some(Ok(encrypted)) => (Secret::EncryptedRefreshToken(encrypted), Guard::KeyStore),
            Some(Err(why)) => (plain(), Guard::KeyStoreFailed(why)),
            None => (plain(), Guard::FileOnly),
        };
        let write = || {
            std::fs::create_dir_all(&self.folder)?;
            let file = tempfile::NamedTempFile::new_in(&self.folder)?;
            serde_json::to_writer(&file, &Contents { client, secret })?;
            file.persist(self.path())?;
            anyhow::Ok(guard)
        };
        write().with_context(|| format!("cannot write {}", self.path().display()))
    }
}

#[cfg(test)]
mod tests {
    use keyring_core::{Entry, mock};
    use tempfile::TempDir;

    use super::*;

    const PLAIN_FILE: &str =
        r#"{"tokenUrl":"https://x.test/token","clientId":"app","scopes":"s","refreshToken":"old"}"#;

    /// A sign-in that was saved without a key store, and its entry in a mock one.
    fn saved_plainly() -> (TempDir, SavedLogin, Entry) {
        let (folder, store): (_, Arc<CredentialStore>) = (TempDir::new().unwrap(), mock::Store::new().unwrap());
        let saved = SavedLogin::in_folder(folder.path(), Some(&*store)).unwrap();
        std::fs::write(saved.path(), PLAIN_FILE).unwrap();
        let entry = store.build("Flowdesk", folder.path().to_str().unwrap(), None).unwrap();
        (folder, saved, entry)
    }

    #[test]
    fn a_plain_file_is_read_and_its_next_token_is_encrypted_however_long() {
        let (_folder, saved, entry) = saved_plainly();
        let (client, old) = saved.read().unwrap();
        assert_eq!(old, "old");
        let token = "secret-".repeat(1000);
        assert!(matches!(saved.write(client, &token).unwrap(), Guard::KeyStore));
        assert!(!std::fs::read_to_string(saved.path()).unwrap().contains("secret-"));
        assert_eq!((saved.read().unwrap().1, entry.get_secret().unwrap().len()), (token, 32));

        assert!(saved.remove().unwrap());
        assert!(!saved.exists() && entry.get_secret().is_err());
    }

    #[test]
    fn the_file_is_of_no_use_without_its_key() {
        let (folder, saved, entry) = saved_plainly();
        saved.write(saved.read().unwrap().0, "new").unwrap();
        let failure = |saved: &SavedLogin| saved.read().err().unwrap().to_string();
        assert!(failure(&SavedLogin::in_folder(folder.path(), None).unwrap()).contains("which is off"));
        entry.set_secret(&[0; 32]).unwrap();
        assert!(failure(&saved).contains("does not fit"));
        entry.delete_credential().unwrap();
        assert!(failure(&saved).contains("does not give its key"));
    }

    #[test]
    fn a_locked_key_store_loses_no_token() {
        let (_folder, saved, entry) = saved_plainly();
        let locked = keyring_core::Error::NoStorageAccess("locked".into());
        entry.as_any().downcast_ref::<mock::Cred>().unwrap().set_error(locked);
        assert!(saved.write(saved.read().unwrap().0, "new").unwrap().to_string().contains("not encrypted"));
        assert_eq!(saved.read().unwrap().1, "new");
    }
}
