//! The requests for a flow's runs and triggers, which are the same in every service. `flow` is the flow's URL.

use flowdesk_shared::runs::Status;
use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde_json::Value;
use url::Url;

use super::run_wire::{self, RunRecord};
use super::wire::{Item, StepProperties};
use super::{Api, below, with_query};
use crate::automation::sources::{Access, Action, Page, Partial, RunFilter, SourceRun};
use crate::support::error::{Error, Kind, Result};

/// The services are not known to take other statuses in a filter.
const FILTERABLE: [Status; 4] = [Status::Succeeded, Status::Running, Status::Failed, Status::Cancelled];

impl Api {
    pub async fn runs(
        &self,
        access: &Access,
        flow: Url,
        filter: &RunFilter,
        page: Option<&str>,
    ) -> Result<Page<SourceRun>> {
        let mut url = below(flow, &["runs"])?;
        if let Some(condition) = condition(filter) {
            url = with_query(url, &format!("$filter={condition}"));
        }
        // Whoever names a start wants every page, so larger ones save time.
        if filter.since.is_some() {
            url = with_query(url, "$top=100");
        }
        let Page { items, next } = self.page(access, url, page).await?.map(Option::unwrap_or_default);
        Ok(Page { items: run_wire::read_page(items).ok_or_else(unreadable_run)?, next })
    }

    pub async fn run(&self, access: &Access, flow: Url, id: &str) -> Result<SourceRun> {
        self.get::<RunRecord>(access, below(flow, &["runs", id])?).await?.into_run().ok_or_else(unreadable_run)
    }

    /// Only some services are known to resubmit `from_steps`. Another might repeat the whole run.
    pub async fn actions(&self, access: &Access, flow: Url, run_id: &str, from_steps: bool) -> Result<Partial<Action>> {
        let actions = self.pages(access, below(flow, &["runs", run_id, "actions"])?).await?.map(Item::into_action);
        Ok(actions.map(|action| Action { can_resubmit: action.can_resubmit && from_steps, ..action }))
    }

    pub async fn iterations(
        &self,
        access: &Access,
        flow: Url,
        run_id: &str,
        action: &str,
        page: Option<&str>,
    ) -> Result<Page<Action>> {
        let url = below(flow, &["runs", run_id, "actions", action, "repetitions"])?;
        Ok(self.page(access, url, page).await?.map(Option::unwrap_or_default).map(Item::into_action))
    }

    /// A run's properties, with the part that `expanded` names.
    pub async fn expanded_run(&self, access: &Access, flow: Url, id: &str, expanded: &str) -> Result<Value> {
        let url = with_query(below(flow, &["runs", id])?, &format!("$expand=properties/actions,{expanded}"));
        Ok(self.get::<Item<Value>>(access, url).await?.properties)
    }

    pub async fn trigger_checks(&self, access: &Access, flow: Url, likely_name: Option<&str>) -> Result<Vec<Action>> {
        let is_missing = |checks: &Result<_>| checks.as_ref().is_err_and(|error| error.kind == Kind::NotFound);
        let by_likely_name = async { Some(self.latest_checks(access, &flow, likely_name?).await) };
        let checks = match by_likely_name.await.filter(|checks| !is_missing(checks)) {
            Some(checks) => checks,
            None => {
                async { self.latest_checks(access, &flow, &self.current_trigger(access, &flow).await?).await }.await
            }
        };
        if is_missing(&checks) { Ok(Vec::new()) } else { checks }
    }

    pub async fn cancel(&self, access: &Access, flow: Url, run_id: &str) -> Result<()> {
        self.post(access, below(flow, &["runs", run_id, "cancel"])?).await.map(drop)
    }

    async fn current_trigger(&self, access: &Access, flow: &Url) -> Result<String> {
        let page = self.page::<Item<IgnoredAny>>(access, below(flow.clone(), &["triggers"])?, None).await?;
        let first = page.items.into_iter().flatten().next();
        first.map(|trigger| trigger.name).ok_or_else(|| Kind::NotFound.because("The flow has no trigger."))
    }

    /// Newest first.
    async fn latest_checks(&self, access: &Access, flow: &Url, trigger: &str) -> Result<Vec<Action>> {
        let url = below(flow.clone(), &["triggers", trigger, "histories"])?;
        let mut checks =
            self.page::<Item<StepProperties>>(access, url, None).await?.readable().map(Item::into_action).items;
        checks.sort_by_key(|check| std::cmp::Reverse(check.started));
        Ok(checks)
    }
}

fn unreadable_run() -> Error {
    Kind::Unclear.because("The service's record of a run cannot be read. Open the flow in the portal.")
}

fn condition(filter: &RunFilter) -> Option<String> {
    // Whole seconds, rounded outwards.
    let second = |time: Timestamp, more: i64| Timestamp::from_second(time.as_second() + more).unwrap_or(time);
    let clauses = [
        filter
            .status
            .as_ref()
            .filter(|status| FILTERABLE.contains(status))
            .map(|status| format!("status eq '{status}'")),
        filter.since.map(|since| format!("startTime ge {}", second(since, 0))),
        filter.until.map(|until| format!("startTime lt {}", second(until, until.subsec_nanosecond().signum().into()))),
    ];
    let clauses: Vec<_> = clauses.into_iter().flatten().collect();
    (!clauses.is_empty()).then(|| clauses.join(" and "))
}
