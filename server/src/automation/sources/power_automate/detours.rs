//! The other ways to a flow: an administrator's routes, and the environment's own host.

use flowdesk_shared::problem::Code;
use url::Url;

use super::errors::{SERVICE, is_retired};
use crate::automation::sources::engine::{Client, Detour};
use crate::platform::identity::{Cloud, Credential};
use crate::support::error::{Error, Kind};

const ENVIRONMENTS: &str = "/providers/Microsoft.ProcessSimple/environments/";

/// For a flow that is not shared with the administrator. No such route is known for steps, cancelling or resubmitting.
pub struct AdminScope;

impl Detour for AdminScope {
    fn instead(&self, url: &Url, error: &Error) -> Option<Url> {
        let (base, rest) = url.path().split_once(ENVIRONMENTS)?;
        let has_route =
            matches!(Vec::from_iter(rest.split('/'))[..], [_, "flows", _] | [_, "flows", _, "runs" | "start" | "stop"]);
        let mut admins = url.clone();
        admins.set_path(&format!("{base}/providers/Microsoft.ProcessSimple/scopes/admin/environments/{rest}"));
        (has_route && error.problem.code == Code::AccessDenied).then_some(admins)
    }
}

/// What the portal itself calls. It serves while the classic API cannot be reached, or once that is retired.
pub struct EnvironmentHost {
    cloud: Cloud,
    client: Client,
}

impl EnvironmentHost {
    pub fn new(cloud: Cloud, credential: Credential) -> Self {
        Self { cloud, client: Client::new(SERVICE, credential) }
    }

    /// The whole id counts, with a prefix such as `Default-`.
    fn host_of(&self, environment: &str) -> Option<String> {
        let name = environment.to_ascii_lowercase().replace('-', "");
        let tail = if self.cloud == Cloud::Public { 2 } else { 1 };
        let is_plain = name.len() > tail && name.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let (head, tail) = is_plain.then(|| name.split_at(name.len() - tail))?;
        Some(format!("{head}.{tail}.environment.{}", self.cloud.hosts().platform))
    }
}

impl Detour for EnvironmentHost {
    fn instead(&self, url: &Url, error: &Error) -> Option<Url> {
        if error.kind != Kind::Unreachable && !is_retired(error) {
            return None;
        }
        let (environment, rest) = url.path().strip_prefix(ENVIRONMENTS)?.split_once('/')?;
        let query = url.query()?.replace("api-version=2016-11-01", "api-version=1");
        format!("https://{}/powerautomate/{rest}?{query}", self.host_of(environment)?).parse().ok()
    }

    fn client(&self) -> Option<&Client> {
        Some(&self.client)
    }

    fn serves(&self, link: &Url) -> bool {
        let suffix = format!(".environment.{}", self.cloud.hosts().platform);
        link.scheme() == "https" && link.domain().is_some_and(|host| host.ends_with(&suffix))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::platform::identity::Audience;

    fn host(cloud: Cloud) -> EnvironmentHost {
        EnvironmentHost::new(cloud, Credential::Fixed(Audience::Environments(cloud), String::new()))
    }

    fn classic(rest: &str) -> Url {
        format!("https://api.flow.microsoft.com{ENVIRONMENTS}{rest}?api-version=2016-11-01&$top=5").parse().unwrap()
    }

    #[test]
    fn the_environments_host_is_made_of_its_whole_id() {
        let (runs, down) = (classic("Default-AB-cd12/flows/F/runs"), Kind::Unreachable.because(""));
        assert_eq!(
            host(Cloud::Public).instead(&runs, &down).unwrap().as_str(),
            "https://defaultabcd.12.environment.api.powerplatform.com/powerautomate/flows/F/runs?api-version=1&$top=5"
        );
        let sovereign = host(Cloud::Dod).instead(&runs, &down).unwrap();
        assert_eq!(sovereign.host_str(), Some("defaultabcd1.2.environment.api.appsplatform.us"));
        assert!(host(Cloud::Dod).serves(&sovereign) && !host(Cloud::Public).serves(&sovereign));
        assert_eq!(host(Cloud::Public).instead(&classic("other.example%2Fab/flows"), &down), None);
    }

    #[test]
    fn a_request_that_may_have_had_its_effect_takes_no_detour() {
        for kind in [Kind::Unclear, Kind::Slow, Kind::Refused, Kind::NotFound] {
            let (url, error) = (classic("abcd/flows/F/start"), kind.because(""));
            assert_eq!((host(Cloud::Public).instead(&url, &error), AdminScope.instead(&url, &error)), (None, None));
        }
    }
}
