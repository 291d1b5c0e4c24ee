//! The refresh token of `flowdesk login`, in a file that only its owner can read.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::error::{Kind, Result};
use crate::identity::entra::{App, Token, endpoint, redeem};

pub struct SavedLogin {
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Contents {
    token_url: String,
    client_id: String,
    scopes: String,
    refresh_token: String,
}

impl SavedLogin {
    pub fn in_folder(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join("login.json")
    }

    pub fn exists(&self) -> bool {
        self.path().exists()
    }

    /// False if there was none.
    pub fn remove(&self) -> std::io::Result<bool> {
        match std::fs::remove_file(self.path()) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            removed => removed.map(|()| true),
        }
    }

    pub(super) fn create(&self, app: &App, token_url: &Url, refresh_token: &str) -> anyhow::Result<()> {
        self.write(&Contents {
            token_url: token_url.to_string(),
            client_id: app.client_id.clone(),
            scopes: app.scopes.clone(),
            refresh_token: refresh_token.to_owned(),
        })
    }

    pub(in crate::identity) async fn refresh(&self) -> Result<Token> {
        let again = |cause: String| Kind::Credential.because(format!("{cause} Run `flowdesk login`."));
        let mut saved = self.read().map_err(|error| again(format!("The saved sign-in cannot be read: {error}.")))?;
        let form = [
            ("grant_type", "refresh_token"),
            ("refresh_token", &saved.refresh_token),
            ("client_id", &saved.client_id),
            ("scope", &saved.scopes),
        ];
        let token = redeem(endpoint(Some(saved.token_url.clone()), "token")?, &form).await;
        let token = token.map_err(|error| if error.kind == Kind::Credential { again(error.message) } else { error })?;
        if let Some(newer) = &token.refresh {
            saved.refresh_token.clone_from(newer);
            if let Err(error) = self.write(&saved) {
                tracing::warn!("{error:#}");
            }
        }
        Ok(token)
    }

    fn read(&self) -> anyhow::Result<Contents> {
        Ok(serde_json::from_slice(&std::fs::read(self.path())?)?)
    }

    /// A temporary file is owner-only from its first byte, and replaces the old one whole.
    fn write(&self, contents: &Contents) -> anyhow::Result<()> {
        let write = || {
            std::fs::create_dir_all(&self.folder)?;
            let file = tempfile::NamedTempFile::new_in(&self.folder)?;
            serde_json::to_writer(&file, contents)?;
            file.persist(self.path())?;
            anyhow::Ok(())
        };
        write().with_context(|| format!("cannot write {}", self.path().display()))
    }
}
