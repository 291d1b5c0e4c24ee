//! The URLs of Azure Resource Manager, and of the portal.

use flowdesk_shared::problem::Code;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

use crate::automation::sources::FlowRef;
use crate::automation::sources::engine::{Origins, below, with_query};
use crate::model::workflow_id::{RUNTIME, WorkflowId};
use crate::platform::identity::Cloud;
use crate::support::error::{Kind, Result, refuse};
use crate::support::text::quoted;

const SUBSCRIPTIONS_VERSION: &str = "2022-12-01";
const LOGIC_VERSION: &str = "2019-05-01";
const WEB_VERSION: &str = "2023-12-01";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

pub struct Addresses {
    pub origins: Origins,
    portal: &'static str,
    /// In lower case. If there are any, no other is asked about.
    pub chosen: Vec<String>,
}

impl Addresses {
    pub fn new(cloud: Cloud, api: Option<Url>, subscriptions: &[String]) -> Self {
        let azure = cloud.azure();
        let chosen = subscriptions.iter().map(|id| id.to_lowercase()).collect();
        Self { origins: Origins::new(api, azure.api, azure.content), portal: azure.portal, chosen }
    }

    pub fn subscriptions(&self) -> Result<Url> {
        self.of(&["subscriptions"], SUBSCRIPTIONS_VERSION)
    }

    pub fn consumption_workflows(&self, subscription: &str) -> Result<Url> {
        self.check(subscription)?;
        self.of(&["subscriptions", subscription, "providers", "Microsoft.Logic", "workflows"], LOGIC_VERSION)
    }

    pub fn sites(&self, subscription: &str) -> Result<Url> {
        self.check(subscription)?;
        self.of(&["subscriptions", subscription, "providers", "Microsoft.Web", "sites"], WEB_VERSION)
    }

    /// `site` is the app's resource id.
    pub fn standard_workflows(&self, site: &str) -> Result<Url> {
        self.of(&Vec::from_iter(site.split('/').skip(1).chain(["workflows"])), WEB_VERSION)
    }

    /// The subscription is part of the ledger's key, so a workflow must not be reached under another.
    pub fn id<'a>(&self, subscription: &str, id: &'a str) -> Result<WorkflowId<'a>> {
        self.check(subscription)?;
        WorkflowId::parse(id).filter(|id| id.subscription.eq_ignore_ascii_case(subscription)).ok_or_else(|| {
            let why = format!("{} is not the resource id of a workflow in this subscription.", quoted(id));
            Kind::NotFound.because(why).coded(Code::FlowNotFound).about(id)
        })
    }

    pub fn workflow(&self, id: WorkflowId) -> Result<Url> {
        let version = if id.app.is_some() { WEB_VERSION } else { LOGIC_VERSION };
        self.of(&[id.parent(), vec!["workflows", id.name]].concat(), version)
    }

    /// What a workflow's runs and triggers are found below. A Standard app serves them itself.
    pub fn runtime(&self, flow: &FlowRef) -> Result<Url> {
        let id = self.id(&flow.environment, &flow.id)?;
        match id.app {
            None => self.workflow(id),
            Some(_) => self.of(&[id.parent(), RUNTIME.to_vec(), vec!["workflows", id.name]].concat(), WEB_VERSION),
        }
    }

    pub fn portal_of_flow(&self, flow: &FlowRef) -> Option<String> {
        Some(match WorkflowId::parse(&flow.id)?.app {
            None => format!("https://{}/#resource{}", self.portal, flow.id),
            Some(_) => self.view(&format!("DesignerEditor.ReactView/id/{}/isReadOnly~/true", encoded(&flow.id))),
        })
    }

    pub fn portal_of_run(&self, flow: &FlowRef, run_id: &str) -> Option<String> {
        let run = encoded(&format!("{}/runs/{run_id}", flow.id));
        Some(match WorkflowId::parse(&flow.id)?.app {
            None => self.view(&format!("LogicAppsMonitorBlade/runid/{run}")),
            Some(_) => format!("{}/isMonitoringView~/true/runId/{run}", self.portal_of_flow(flow)?),
        })
    }

    fn view(&self, view: &str) -> String {
        format!("https://{}/#view/Microsoft_Azure_EMA/{view}", self.portal)
    }

    fn of(&self, segments: &[&str], version: &str) -> Result<Url> {
        Ok(with_query(below(self.origins.api.clone(), segments)?, &format!("api-version={version}")))
    }

    fn check(&self, subscription: &str) -> Result<()> {
        if !self.chosen.is_empty() && !self.chosen.contains(&subscription.to_lowercase()) {
            refuse!(
                EnvironmentNotFound(subscription),
                "The subscription {} is not among this server's (--subscription). list_environments shows those.",
                quoted(subscription)
            );
        }
        Ok(())
    }
}

fn encoded(id: &str) -> String {
    utf8_percent_encode(id, RESERVED).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cloud_has_its_own_api_and_content_hosts() {
        let clouds = [
            (Cloud::Public, "management.azure.com", "app.azurewebsites.net:443"),
            (Cloud::GccHigh, "management.usgovcloudapi.net", "prod-1.usgovvirginia.logic.azure.us"),
            (Cloud::China, "management.chinacloudapi.cn", "app.chinacloudsites.cn"),
        ];
        for (cloud, api, _) in clouds {
            let addresses = Addresses::new(cloud, None, &[]);
            assert_eq!(addresses.subscriptions().unwrap().host_str(), Some(api));
            for (owner, _, host) in clouds {
                assert_eq!(addresses.origins.content_link(&format!("https://{host}/x")).is_ok(), cloud == owner);
                assert!(addresses.origins.paging_link(&format!("https://{host}/x")).is_err());
            }
        }
    }

    #[test]
    fn a_workflow_is_reached_only_under_its_own_subscription() {
        let (addresses, id) = (
            Addresses::new(Cloud::Public, None, &[]),
            "/subscriptions/a/resourceGroups/g/providers/Microsoft.Logic/workflows/w",
        );
        assert!(addresses.id("A", id).is_ok());
        assert_eq!(addresses.id("b", id).unwrap_err().problem.code, Code::FlowNotFound);
    }
}
