//! The ids in a link to a portal, or in an Azure resource id. Such a link is only read, never fetched.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::percent_decode_str;
use uuid::Uuid;

use crate::model::workflow_id::WorkflowId;
use crate::support::error::{Result, refuse};

#[derive(Debug, PartialEq)]
pub struct PortalLink {
    pub environment: Option<String>,
    pub flow: Option<String>,
    pub run: Option<String>,
}

impl PortalLink {
    /// The portal has had many hosts, and puts a language, `manage` or a solution between the ids.
    pub fn read(text: &str) -> Option<Self> {
        let text = text.trim().trim_start_matches(['<', '(']).trim_end_matches(['>', ')', '.', ',']);
        if let Some(link) = Self::in_azure(text) {
            return Some(link);
        }
        let path = text.split(['?', '#']).next()?;
        let is_link = (path.contains("://") || path.contains("/environments/")) && !path.contains(char::is_whitespace);
        if !is_link {
            return None;
        }
        // `flows/shared/ID` is a flow that somebody else owns.
        let segments: Vec<_> = path.split('/').filter(|segment| !matches!(*segment, "" | "shared")).collect();
        let after = |names: &[&str]| {
            let pair = segments.windows(2).find(|pair| names.iter().any(|name| name.eq_ignore_ascii_case(pair[0])))?;
            Some(percent_decode_str(pair[1]).decode_utf8_lossy().into_owned())
                .filter(|id| !id.contains(char::is_control))
        };
        Some(Self {
            environment: after(&["environments"]),
            flow: after(&["flows", "cloudflows"]),
            run: after(&["runs"]),
        })
    }

    /// Azure's portal puts resource ids after the `#`, plain or encoded. A run's may follow its workflow's.
    fn in_azure(text: &str) -> Option<Self> {
        let decoded = percent_decode_str(text).decode_utf8_lossy();
        let segments: Vec<_> = decoded.split(['/', '?', '#']).collect();
        let link_at = |start: usize| {
            let (path, is) = (&segments[start..], |segment: &str, word: &str| segment.eq_ignore_ascii_case(word));
            let subscription = path.get(1).filter(|id| is(path[0], "subscriptions") && Uuid::try_parse(id).is_ok())?;
            let workflow = WorkflowId::at_start(path);
            let run = workflow.and_then(|(_, length)| match path[length..] {
                [runs, run, ..] if is(runs, "runs") && !run.is_empty() && !run.contains(char::is_control) => Some(run),
                _ => None,
            });
            Some(Self {
                environment: Some(subscription.to_lowercase()),
                flow: workflow.map(|(id, _)| id.to_string()),
                run: run.map(Into::into),
            })
        };
        let links = (0..segments.len()).filter_map(link_at).filter(|_| !text.contains(char::is_whitespace));
        links.max_by_key(|link| (link.run.is_some(), link.flow.is_some()))
    }
}

/// A list of runs' ids or links.
#[derive(Default)]
pub struct NamedRuns {
    pub ids: BTreeSet<String>,
    /// The flow id of each run that was given as a link.
    pub flows: BTreeMap<String, String>,
}

impl NamedRuns {
    /// Reads the argument `name`.
    pub fn read(name: &str, given: &[String]) -> Result<Self> {
        let mut runs = Self::default();
        for given in given {
            let id = match PortalLink::read(given) {
                None => given.trim().to_owned(),
                Some(PortalLink { flow: Some(flow), run: Some(run), .. }) => {
                    runs.flows.insert(run.clone(), flow.to_lowercase());
                    run
                }
                Some(_) => refuse!("A link in {name} names no run. Give a flow's link as flow."),
            };
            runs.ids.insert(id);
        }
        let mut seen = BTreeSet::new();
        runs.ids.retain(|id| seen.insert(id.to_ascii_lowercase()));
        Ok(runs)
    }
}

/// An id is a GUID, perhaps after a prefix such as `Default-`, or a workflow's resource id.
pub fn looks_like_id(text: &str) -> bool {
    let end = text.len().checked_sub(36).and_then(|start| text.get(start..));
    end.is_some_and(|end| Uuid::try_parse(end).is_ok()) || WorkflowId::parse(text).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(text: &str) -> Option<String> {
        let link = PortalLink::read(text)?;
        Some([link.environment, link.flow, link.run].map(Option::unwrap_or_default).join(","))
    }

    #[test]
    fn every_form_of_a_runs_link_gives_the_same_ids() {
        for link in [
            "https://make.powerautomate.com/environments/E/flows/F/runs/R",
            "https://emea.flow.microsoft.com/de-de/manage/environments/E/flows/F/runs/R/",
            "https://make.powerautomate.com/environments/E/solutions/S/flows/F/runs/R?v3=false&next=/runs/X#top",
            " <https://make.gov.powerautomate.us/environments/%45/flows/shared/F/runs/R> ",
            "make.powerautomate.com/environments/E/flows/F/runs/R.",
        ] {
            assert_eq!(ids(link).unwrap(), "E,F,R", "{link}");
        }
    }

    #[test]
    fn azures_links_and_ids_give_the_subscription_and_the_usual_form_of_the_workflows_id() {
        let subscription = "0b1f6471-1bf0-4dda-aec3-cb9272f09590";
        let app = format!("/subscriptions/{subscription}/resourceGroups/G/providers/Microsoft.Web/sites/A");
        let (id, encoded) = (format!("{app}/workflows/W"), format!("{app}/workflows/W").replace('/', "%2F"));
        for link in [
            format!("{id}/runs/R"),
            format!("https://portal.azure.com/#view/X/id/{encoded}/isReadOnly~/true/runId/{encoded}%2Fruns%2FR"),
            format!("{app}/hostruntime/runtime/webhooks/workflow/api/management/workflows/W/runs/R?api-version=1"),
        ] {
            assert_eq!(ids(&link).unwrap(), format!("{subscription},{id},R"), "{link}");
        }
        let overview = format!("https://portal.azure.us/#@contoso.example/resource{id}/overview");
        assert_eq!(ids(&overview).unwrap(), format!("{subscription},{id},"));
        assert_eq!(ids(&app).unwrap(), format!("{subscription},,"));
    }

    #[test]
    fn a_flows_link_has_no_run_and_a_name_is_no_link() {
        assert_eq!(ids("https://make.powerautomate.com/environments/E/flows/F/details").unwrap(), "E,F,");
        assert_eq!(ids("https://make.powerautomate.com/environments/E/flows/F/runs/").unwrap(), "E,F,");
        assert_eq!(ids("Sync flows/runs/daily"), None);
        assert_eq!(ids("Watch https://example.test/flows/F"), None);
    }
}
