//! Secrets whose name stands in another member, as in `{"name": "password", "value": "…"}`.

use serde_json::{Map, Value};

use crate::support::secrets::names_secret;
use crate::support::text::is_among;

const NAMES: &str = "name|key|field|label|question|id";
/// `string` is that of a property list.
const VALUES: &str = "value|values|val|text|content|data|answer|string";

/// What stands before `name` in each member that names a secret, such as `parameter` of `ParameterName`.
pub struct SecretPairs(Vec<String>);

impl SecretPairs {
    /// With `is_secret`, the object's own value is one whatever its name.
    pub fn of(members: &Map<String, Value>, is_secret: bool) -> Self {
        let stem = |(member, said): (&String, &Value)| {
            let member = member.trim_end_matches(']').to_lowercase();
            let (stem, kind) = NAMES.split('|').find_map(|kind| Some((member.strip_suffix(kind)?, kind)))?;
            // A random id spells a secret's name by chance.
            let is_name = |name: &&str| kind != "id" || !name.contains(|c: char| c.is_ascii_digit());
            let said = said.as_array().map_or(std::slice::from_ref(said), Vec::as_slice);
            said.iter().filter_map(Value::as_str).filter(is_name).any(names_secret).then(|| stem.to_owned())
        };
        Self(members.iter().filter_map(stem).chain(is_secret.then(String::new)).collect())
    }

    /// `member` is in lower case.
    pub fn have_value(&self, member: &str) -> bool {
        // Dataverse writes a lookup as `_ownerid_value`.
        let is_value = |rest: &str| is_among(rest, VALUES) || rest.ends_with("value") && !rest.starts_with('_');
        self.0
            .iter()
            .any(|stem| member == "value" || member.trim_end_matches(']').strip_prefix(stem).is_some_and(is_value))
    }
}
