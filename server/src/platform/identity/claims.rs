//! What a verified token says about its bearer.

use serde::Deserialize;
use serde_json::Value;
use uuid::Uuid;

use super::{Account, Caller};
use crate::support::text::tidy;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Claims {
    iss: String,
    exp: Option<f64>,
    tid: Option<String>,
    oid: Option<String>,
    sub: Option<String>,
    name: Option<String>,
    preferred_username: Option<String>,
    upn: Option<String>,
    /// Who authenticated the user, if not the issuer.
    idp: Value,
    /// 1 for a guest; optional.
    acct: Value,
    /// `app` in an application's own token; optional.
    idtyp: Value,
    client_id: Value,
    scp: Value,
    scope: Value,
    roles: Value,
    /// The client's capabilities, of which `cp1` is acting on a claims challenge; optional.
    xms_cc: Value,
}

/// A claim's values, whether it is an array or one string with spaces.
fn values(claim: &Value) -> impl Iterator<Item = &str> {
    let strings = claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice);
    strings.iter().filter_map(Value::as_str).flat_map(str::split_whitespace)
}

impl Claims {
    /// Entra ID is asked for `https://host/mcp/access`, but writes only `access` into the token.
    pub fn grants(&self, scope: &str) -> bool {
        let short = scope.rsplit('/').next().unwrap_or(scope);
        [&self.scp, &self.scope, &self.roles]
            .into_iter()
            .flat_map(values)
            .any(|granted| [scope, short].contains(&granted))
    }

    /// Entra ID puts `scp` neither into ID tokens nor into an application's own. Other issuers call it `scope`, and
    /// mark an application's own token by making the client its subject (RFC 9068).
    pub fn is_users_access_token(&self) -> bool {
        let is_application =
            self.idtyp == "app" || self.sub.as_ref().is_some_and(|subject| self.client_id == **subject);
        !is_application && values(&self.scp).chain(values(&self.scope)).next().is_some()
    }

    /// Whoever another tenant authenticated has a name that this one does not control.
    fn is_guest(&self) -> bool {
        let is_foreign = self.tid.as_ref().zip(self.idp.as_str()).is_some_and(|(tenant, provider)| {
            provider != self.iss && !provider.starts_with(&format!("https://sts.windows.net/{tenant}/"))
        });
        is_foreign || self.acct == 1 || self.acct == "1" || self.names().any(|name| name.contains("#ext#"))
    }

    fn names(&self) -> impl Iterator<Item = String> {
        [&self.preferred_username, &self.upn].into_iter().flatten().map(|name| name.to_lowercase())
    }

    pub fn into_caller(self, token: &str) -> Option<Caller> {
        let user = [&self.oid, &self.sub].into_iter().flatten().find(|id| !id.is_empty())?;
        let shown = [&self.preferred_username, &self.upn, &self.name].into_iter().flatten().next();
        // A name that looks like an object id would pass for that account.
        let mut member_names: Vec<_> =
            self.names().filter(|name| !self.is_guest() && Uuid::try_parse(name).is_err()).collect();
        member_names.dedup();
        let tenant = self.tid.as_ref().unwrap_or(&self.iss).clone();
        Some(Caller {
            account: Some(Account { tenant, object_id: user.clone(), member_names }.into()),
            token: Some(token.into()),
            claims_challenge: values(&self.xms_cc).any(|it| it.eq_ignore_ascii_case("cp1")).then(Default::default),
            expires_at: self.exp.map(|seconds| (seconds * 1000.0) as i64),
            ..Caller::absent(&format!("{}#{user}", self.iss), &tidy(shown.unwrap_or(user), 100))
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const ISSUER: &str = "https://login.test/home/v2.0";

    /// A member's access token, but for `changes`.
    fn claims(changes: &Value) -> Claims {
        let mut claims = json!({
            "iss": ISSUER, "tid": "home", "oid": "1", "sub": "pairwise", "preferred_username": "Ada@x.test", "scp": "access",
        });
        claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        serde_json::from_value(claims).unwrap()
    }

    fn caller(changes: &Value) -> Caller {
        claims(changes).into_caller("token").unwrap()
    }

    #[test]
    fn only_an_access_token_for_a_user_counts() {
        for (changes, counts) in [
            (json!({}), true),
            (json!({"scp": ["access"]}), true),
            (json!({"scp": null, "scope": "openid profile", "client_id": "editor"}), true),
            (json!({"scp": null, "nonce": "of an ID token"}), false),
            (json!({"scp": " "}), false),
            (json!({"scp": null, "roles": ["access"]}), false),
            (json!({"idtyp": "app"}), false),
            (json!({"scp": null, "scope": "access", "client_id": "robot", "sub": "robot"}), false),
        ] {
            assert_eq!(claims(&changes).is_users_access_token(), counts, "{changes}");
        }
    }

    #[test]
    fn a_scope_is_granted_whole_or_by_its_last_segment() {
        let claims = claims(&json!({"scp": "read access", "roles": ["Operator"]}));
        assert!(["access", "https://x.test/mcp/access", "Operator"].iter().all(|scope| claims.grants(scope)));
        assert!(!["acc", "access_as_user", "https://x.test/access/"].iter().any(|scope| claims.grants(scope)));
    }

    #[test]
    fn only_a_members_name_can_be_bound() {
        for (changes, names) in [
            (json!({"acct": 0, "idp": ISSUER, "upn": "ada@x.test"}), &["ada@x.test"][..]),
            (json!({"idp": "https://sts.windows.net/home/", "upn": "al@x.test"}), &["ada@x.test", "al@x.test"]),
            (json!({"tid": null, "idp": "local"}), &["ada@x.test"]),
            (json!({"acct": 1}), &[]),
            (json!({"idp": "https://sts.windows.net/other/"}), &[]),
            (json!({"idp": "live.com"}), &[]),
            (json!({"upn": "ada_x.test#EXT#@home.test"}), &[]),
            (json!({"preferred_username": Uuid::max().to_string()}), &[]),
        ] {
            assert_eq!(caller(&changes).account.unwrap().member_names, names, "{changes}");
        }
    }

    #[test]
    fn a_user_is_their_id_and_not_their_name() {
        let id = |changes| caller(&changes).id.to_string();
        assert_eq!(id(json!({"preferred_username": "renamed@x.test"})), format!("{ISSUER}#1"));
        assert_eq!(id(json!({"oid": null})), format!("{ISSUER}#pairwise"));
        assert!(!caller(&json!({"oid": "local"})).is_local());
        assert!(claims(&json!({"oid": "", "sub": null})).into_caller("token").is_none());
    }
}
