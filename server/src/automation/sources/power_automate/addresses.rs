//! The URLs that requests may go to.

use url::Url;

use crate::automation::sources::FlowRef;
use crate::automation::sources::engine::{Origins, below, with_query};
use crate::platform::identity::Cloud;
use crate::support::error::Result;

pub struct Addresses {
    pub origins: Origins,
    cloud: Cloud,
}

impl Addresses {
    pub fn new(cloud: Cloud, api: Option<Url>) -> Self {
        let hosts = cloud.hosts();
        Self { origins: Origins::new(api, hosts.api, hosts.content).with_triggers_at(hosts.platform), cloud }
    }

    /// Below the environments.
    pub fn of(&self, segments: &[&str]) -> Result<Url> {
        below(self.in_provider(&["environments"])?, segments)
    }

    pub fn flow(&self, flow: &FlowRef) -> Result<Url> {
        self.of(&[&flow.environment, "flows", &flow.id])
    }

    pub fn admins_flows(&self, environment: &str) -> Result<Url> {
        self.in_provider(&["scopes", "admin", "environments", environment, "v2", "flows"])
    }

    pub fn portal(&self, flow: &FlowRef, segments: &[&str]) -> Option<Url> {
        let portal = format!("https://{}", self.cloud.hosts().portal).parse().ok()?;
        below(portal, &[&["environments", &flow.environment, "flows", &flow.id], segments].concat()).ok()
    }

    fn in_provider(&self, segments: &[&str]) -> Result<Url> {
        let provider = below(self.origins.api.clone(), &["providers", "Microsoft.ProcessSimple"])?;
        Ok(with_query(below(provider, segments)?, "api-version=2016-11-01"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_regional_paging_link_is_moved_and_a_foreign_one_refused() {
        let addresses = Addresses::new(Cloud::Public, None);
        let moved =
            addresses.origins.paging_link("https://emea.api.flow.microsoft.com:11777/a?%24skiptoken=b").unwrap();
        assert_eq!(moved.as_str(), "https://api.flow.microsoft.com/a?%24skiptoken=b");
        for link in ["https://api.flow.microsoft.com.example/a", "http://api.flow.microsoft.com/a", "/a"] {
            assert!(addresses.origins.paging_link(link).is_err(), "{link}");
        }
    }

    #[test]
    fn content_comes_only_from_the_clouds_own_hosts() {
        let addresses = Addresses::new(Cloud::Public, None);
        for host in ["a.b.environment.api.powerplatformusercontent.com:443", "prod-1.westus.logic.azure.com"] {
            assert!(addresses.origins.content_link(&format!("https://{host}/x")).is_ok(), "{host}");
        }
        for host in ["notlogic.azure.com", "logic.azure.com@other.example", "prod.logic.azure.us"] {
            let refusal = addresses.origins.content_link(&format!("https://{host}/x?sig=secret")).unwrap_err();
            assert!(!refusal.message.contains("secret"));
        }
    }

    #[test]
    fn a_sovereign_cloud_has_its_own_content_hosts_and_no_others() {
        let clouds = [
            (Cloud::Public, "powerplatformusercontent.com"),
            (Cloud::Gcc, "gov.powerplatformusercontent.microsoft.us"),
            (Cloud::GccHigh, "high.powerplatformusercontent.microsoft.us"),
            (Cloud::Dod, "appsplatformusercontent.us"),
            (Cloud::China, "powerplatformusercontent.partner.microsoftonline.cn"),
        ];
        for (cloud, _) in clouds {
            for (owner, suffix) in clouds {
                let link = Addresses::new(cloud, None)
                    .origins
                    .content_link(&format!("https://ab.c.environment.api.{suffix}/x"));
                assert_eq!(link.is_ok(), cloud == owner, "{cloud:?} {suffix}");
            }
        }
    }

    #[test]
    fn a_trigger_is_called_only_on_the_clouds_own_hosts() {
        let Addresses { origins, .. } = Addresses::new(Cloud::Public, None);
        for host in ["ab.c.environment.api.powerplatform.com:443", "prod-1.westus.logic.azure.com"] {
            assert!(origins.trigger_link(&format!("https://{host}/x")).is_ok(), "{host}");
            assert!(origins.trigger_link(&format!("http://{host}/x")).is_err(), "{host}");
        }
        assert!(origins.trigger_link("https://api.powerplatform.com.example/x").is_err());
    }

    #[test]
    fn an_id_stays_one_path_segment() {
        let addresses = Addresses::new(Cloud::Public, None);
        assert!(addresses.of(&["a/../b?c#d"]).unwrap().path().ends_with("/environments/a%2F..%2Fb%3Fc%23d"));
        assert!(addresses.of(&[".."]).is_err());
    }
}
