//! The rules of resubmitting, plans and health, through the services, with a source in memory and a real database.

mod health;
mod plans;
mod runs;

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::health::{Health, HealthArgs};
use flowdesk_shared::plans::{Plan, PlanArgs, PlanReport, PlanStatusArgs, StartPlanArgs};
use flowdesk_shared::runs::{ListRunsArgs, RunList};
use tokio::time::{Instant, sleep};

use super::Context;
use super::Router;
use crate::automation::PlanSettings;
use crate::automation::history;
use crate::automation::inspect::run_data::RunDataMode;
use crate::automation::recovery::plans::Plans;
use crate::automation::sources::memory::{Memory, Tenant};
use crate::platform::identity::Caller;
use crate::platform::jobs::Jobs;
use crate::platform::store::{Location, Store};

const SETTINGS: PlanSettings = PlanSettings {
    resubmit_interval: Duration::from_millis(1),
    cancel_interval: Duration::ZERO,
    trial_timeout: Duration::from_secs(3600),
};

const ON_DEMAND: history::Settings = history::Settings {
    watch_interval: Duration::ZERO,
    read_rate: NonZeroU32::MAX,
    keep_days: NonZeroU32::new(400).unwrap(),
    run_data: RunDataMode::All,
    has_own_credential: true,
};

struct Bench {
    source: Arc<Memory>,
    services: Router,
    plans: Arc<Plans>,
    me: Caller,
    _folder: tempfile::TempDir,
}

impl Bench {
    async fn new(fill: impl FnOnce(&mut Tenant)) -> Self {
        Self::with(SETTINGS, fill).await
    }

    async fn with(settings: PlanSettings, fill: impl FnOnce(&mut Tenant)) -> Self {
        let (source, folder, jobs) = (Arc::new(Memory::default()), tempfile::tempdir().unwrap(), Jobs::default());
        fill(&mut source.tenant());
        let store = Store::open(&Location::Sqlite(folder.path().join("test.db"))).await.unwrap();
        let services = Context::new(source.clone(), &store, &jobs, None, settings, ON_DEMAND);
        let services = Router::new(vec![services], None);
        let plans = Plans::new(&services);
        jobs.repeat(plans.dispatcher.clone());
        Self { source, services, plans, me: Caller::local(), _folder: folder }
    }

    fn sent(&self) -> Vec<String> {
        self.source.tenant().sent.clone()
    }

    async fn health(&self, args: HealthArgs) -> crate::support::error::Result<Health> {
        crate::automation::health::health(self.services.all(), &self.plans, &self.me, args).await
    }

    async fn list(&self, args: ListRunsArgs) -> crate::support::error::Result<Arc<RunList>> {
        crate::automation::runs::list(self.services.all(), &self.me, args).await
    }

    async fn plan(&self, args: PlanArgs) -> PlanReport {
        self.try_plan(args).await.unwrap()
    }

    async fn try_plan(&self, args: PlanArgs) -> crate::support::error::Result<PlanReport> {
        self.plans.make(self.services.all().to_vec(), &self.me, args).await
    }

    async fn start(&self, plan: &Plan) -> crate::support::error::Result<PlanReport> {
        self.plans.start(&self.me, StartPlanArgs { plan_id: plan.id.clone(), expected_count: plan.count }).await
    }

    async fn started_plan(&self) -> Plan {
        self.start(&self.plan(PlanArgs::default()).await.plan).await.unwrap().plan
    }

    async fn reaches(&self, plan: &Plan, is_there: impl Fn(&Plan) -> bool) -> PlanReport {
        let deadline = Instant::now() + Duration::from_secs(120);
        loop {
            let status = PlanStatusArgs { plan_id: plan.id.clone(), ..PlanStatusArgs::default() };
            let report = self.plans.status(&self.me, status).await.unwrap();
            if is_there(&report.plan) {
                return report;
            }
            assert!(Instant::now() < deadline, "the plan has stayed at {:?}", report.plan);
            sleep(Duration::from_millis(20)).await;
        }
    }
}
