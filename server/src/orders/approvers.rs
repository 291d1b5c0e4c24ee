//! Which of the configured approvers and purchasers a caller is.
//!
//! A sign-in name can change, and can be given to somebody else. So it stands for the account that first signed in
//! with it, and from then on only the account counts.

use super::Orders;
use crate::platform::identity::Caller;
use crate::support::error::Result;

impl Orders {
    /// Binds the caller's name whatever they have come for. A failure refuses nothing, since each use of an
    /// approver's rights binds too.
    pub async fn note_sign_in(&self, caller: &Caller) {
        let bind = async { drop(self.approver_names(caller).await) };
        self.recent_sign_ins.get_with_by_ref(&caller.id, bind).await;
    }

    /// How a list of approvers or purchasers may name the caller.
    pub(super) async fn approver_names(&self, caller: &Caller) -> Result<Vec<String>> {
        let Some(account) = &caller.account else { return Ok(Vec::new()) };
        for name in &account.member_names {
            let is_new = match self.purchasers.contains(name) {
                true => self.store.bind_name(name, account).await?,
                false => self.store.bind_approver(name, account).await?,
            };
            if is_new {
                tracing::info!(name, account.tenant, account.object_id, "approver bound");
            }
        }
        let mut names = self.store.approver_names_of(account).await?;
        names.push(account.object_id.to_lowercase());
        Ok(names)
    }
}
