//! The URLs that requests may go to.

use flowdesk_shared::problem::Code;
use url::Url;

use crate::error::{Kind, Result};
use crate::identity::Cloud;
use crate::sources::FlowRef;
use crate::text::quoted;

pub struct Addresses {
    api: Url,
    cloud: Cloud,
}

impl Addresses {
    pub fn new(cloud: Cloud, api: Option<Url>) -> Self {
        let own = || format!("https://{}", cloud.hosts().api).parse().expect("the clouds' hosts are valid");
        Self { api: api.unwrap_or_else(own), cloud }
    }

    pub fn of(&self, segments: &[&str]) -> Result<Url> {
        // A URL would drop these, and so name something else.
        if let Some(odd) = segments.iter().find(|segment| matches!(segment.trim(), "" | "." | "..")) {
            return Err(Kind::NotFound.because(format!("{} is not an id.", quoted(odd))).coded(Code::InvalidArguments));
        }
        let mut url =
            joined(self.api.clone(), &[&["providers", "Microsoft.ProcessSimple", "environments"], segments].concat());
        url.set_query(Some("api-version=2016-11-01"));
        Ok(url)
    }

    pub fn in_flow(&self, flow: &FlowRef, segments: &[&str]) -> Result<Url> {
        self.of(&[&[&*flow.environment, "flows", &flow.id], segments].concat())
    }

    pub fn portal(&self, flow: &FlowRef, segments: &[&str]) -> Option<Url> {
        let portal = format!("https://{}", self.cloud.hosts().portal).parse().ok()?;
        Some(joined(portal, &[&["environments", &flow.environment, "flows", &flow.id], segments].concat()))
    }

    /// A paging link, to which the token will be sent. One that names a regional host of the
    /// service is moved to the API's own origin, where the token is known to work.
    pub fn paging_link(&self, link: &str) -> Result<Url> {
        let link = self.trusted(link, &[self.cloud.hosts().api])?;
        let mut url = self.api.clone();
        url.set_path(link.path());
        url.set_query(link.query());
        Ok(url)
    }

    pub fn content_link(&self, link: &str) -> Result<Url> {
        self.trusted(link, self.cloud.hosts().content)
    }

    fn trusted(&self, link: &str, domains: &[&str]) -> Result<Url> {
        let url = Url::parse(link).map_err(|_| {
            Kind::Refused.because("Power Automate gave a link that is no URL.").coded(Code::ServiceError)
        })?;
        let host = url.domain().unwrap_or_default();
        let is_within =
            |domain: &&str| host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
        if url.origin() == self.api.origin() || url.scheme() == "https" && domains.iter().any(is_within) {
            return Ok(url);
        }
        let host = quoted(url.host_str().unwrap_or_default());
        Err(Kind::Refused
            .because(format!(
                "Power Automate's link leads to {host}, which is not one of this cloud's hosts, so it was not followed."
            ))
            .coded(Code::NotAvailable))
    }
}

fn joined(mut url: Url, segments: &[&str]) -> Url {
    url.path_segments_mut().expect("an http URL has a path").pop_if_empty().extend(segments);
    url
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_regional_paging_link_is_moved_and_a_foreign_one_refused() {
        let addresses = Addresses::new(Cloud::Public, None);
        let moved = addresses.paging_link("https://emea.api.flow.microsoft.com:11777/a?%24skiptoken=b").unwrap();
        assert_eq!(moved.as_str(), "https://api.flow.microsoft.com/a?%24skiptoken=b");
        for link in ["https://api.flow.microsoft.com.example/a", "http://api.flow.microsoft.com/a", "/a"] {
            assert!(addresses.paging_link(link).is_err(), "{link}");
        }
    }

    #[test]
    fn content_comes_only_from_the_clouds_own_hosts() {
        let addresses = Addresses::new(Cloud::Public, None);
        for host in ["a.b.environment.api.powerplatformusercontent.com:443", "prod-1.westus.logic.azure.com"] {
            assert!(addresses.content_link(&format!("https://{host}/x")).is_ok(), "{host}");
        }
        for host in ["notlogic.azure.com", "logic.azure.com@other.example", "prod.logic.azure.us"] {
            let refusal = addresses.content_link(&format!("https://{host}/x?sig=secret")).unwrap_err();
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
                let link =
                    Addresses::new(cloud, None).content_link(&format!("https://ab.c.environment.api.{suffix}/x"));
                assert_eq!(link.is_ok(), cloud == owner, "{cloud:?} {suffix}");
            }
        }
    }

    #[test]
    fn an_id_stays_one_path_segment() {
        let addresses = Addresses::new(Cloud::Public, None);
        assert!(addresses.of(&["a/../b?c#d"]).unwrap().path().ends_with("/environments/a%2F..%2Fb%3Fc%23d"));
        assert!(addresses.of(&[".."]).is_err());
    }
}
