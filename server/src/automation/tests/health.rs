use flowdesk_shared::health::{Health, HealthArgs};
use flowdesk_shared::plans::{PlanArgs, SkipReason};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::Status;
use flowdesk_shared::status::FlowState;

use super::Bench;
use crate::support::error::Kind;
use crate::support::time::now;

const WEEK: i64 = 7 * 24 * 60;

async fn health(bench: &Bench, cursor: Option<String>) -> Health {
    loop {
        let args = HealthArgs { cursor: cursor.clone(), ..HealthArgs::default() };
        let health = bench.health(args).await.unwrap();
        if !health.incomplete.iter().any(|omission| omission.loading) {
            return health;
        }
    }
}

#[tokio::test]
async fn health_counts_what_a_plan_sends_and_names_the_rest() {
    let bench = Bench::new(|tenant| {
        for id in ["free", "retrying", "recovered", "failed again"] {
            tenant.add("on", id, Status::Failed, 60);
        }
        for (parent, status) in
            [("retrying", Status::Running), ("recovered", Status::Succeeded), ("failed again", Status::TimedOut)]
        {
            tenant.add("on", &format!("{parent}+"), status, 30).resubmit_of = Some(parent.into());
        }
        tenant.add("off", "stuck", Status::Failed, 60);
        tenant.flows[1].state = FlowState::Stopped;
    })
    .await;
    let health = health(&bench, None).await;
    assert_eq!((health.totals.failed, health.totals.unrecovered, health.totals.resubmittable), (5, 4, 2));
    let left_out: Vec<_> = health.left_out.iter().map(|each| (each.reason, each.count, &*each.flows[0].name)).collect();
    assert_eq!(left_out, [(SkipReason::AlreadyResubmitted, 1, "on"), (SkipReason::FlowOff, 1, "off")]);

    let count = async |flow, cause| {
        bench
            .plan(PlanArgs { flow, cause, since: Some(health.since.to_string()), ..PlanArgs::default() })
            .await
            .plan
            .count
    };
    assert_eq!(count(None, None).await, 2);
    assert_eq!(health.flows.iter().map(|flow| flow.resubmittable).collect::<Vec<_>>(), [2, 0]);
    assert_eq!([count(Some("on".into()), None).await, count(Some("off".into()), None).await], [2, 0]);
    assert_eq!([health.causes[0].resubmittable, count(None, Some(health.causes[0].id.clone())).await], [2, 2]);
}

#[tokio::test]
async fn a_failure_counts_where_it_ended_however_many_runs_started_since() {
    for (newer_runs, status) in [(0, Status::Failed), (200, Status::TimedOut), (700, Status::Failed)] {
        let bench = Bench::new(|tenant| {
            tenant.add("flow", "long", status, 4 * WEEK).ended = Some(now());
            tenant.add("flow", "old", Status::Failed, WEEK);
            for number in 0..newer_runs {
                tenant.add("flow", &number.to_string(), Status::Succeeded, 2000 + number);
            }
        })
        .await;
        let health = health(&bench, None).await;
        assert_eq!(
            (health.totals.runs, health.totals.unrecovered, health.timeline.failed[23]),
            (1, 1, 1),
            "{newer_runs}"
        );
        let planned = bench.plan(PlanArgs::default()).await.outcomes;
        assert_eq!(planned.iter().map(|run| &run.run_id).collect::<Vec<_>>(), ["long"]);
    }
}

#[tokio::test]
async fn a_suspended_flow_is_on_the_first_page_and_paging_loses_no_flow() {
    let bench = Bench::new(|tenant| {
        tenant.add("suspended", "fine", Status::Succeeded, 60);
        tenant.flows[0].state = FlowState::Suspended;
        for number in 10..40 {
            tenant.add(&format!("flow {number}"), &number.to_string(), Status::Failed, 60);
        }
    })
    .await;
    let first = health(&bench, None).await;
    assert_eq!((&*first.flows[0].name, &*first.flows[24].name), ("flow 10", "suspended"));
    let second = health(&bench, first.next_cursor).await;
    assert_eq!((&*second.flows[0].name, second.flows.len(), second.next_cursor), ("flow 34", 6, None));
}

#[tokio::test]
async fn with_no_flow_read_health_is_an_error() {
    let bench = Bench::new(|tenant| {
        tenant.add("flow", "run", Status::Failed, 60);
        tenant.read_error = Some(Kind::Unclear.because("HTTP 503"));
    })
    .await;
    let error = bench.health(HealthArgs::default()).await.unwrap_err();
    assert_eq!(error.problem.code, Code::ServiceError);
}
