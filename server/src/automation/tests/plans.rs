use std::time::Duration;

use flowdesk_shared::plans::{ItemState, Plan, PlanArgs, PlanState, ReleaseArgs, StopPlanArgs};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{ListRunsArgs, Status};

use super::{Bench, PlanSettings, SETTINGS, Tenant};
use crate::support::error::Kind;

/// Runs such as `a1`, the oldest first.
fn failures(tenant: &mut Tenant, flow: &str, count: i64) {
    for number in 1..=count {
        tenant.add(flow, &format!("{flow}{number}"), Status::Failed, 100 - number);
    }
}

/// A plan that holds two runs each of the flows `a` and `b`.
async fn held() -> (Bench, Plan) {
    let bench = Bench::new(|tenant| {
        failures(tenant, "a", 3);
        failures(tenant, "b", 3);
        tenant.reruns = vec![("a", Status::Failed), ("b", Status::Failed)];
    })
    .await;
    let plan = bench.started_plan().await;
    bench.reaches(&plan, |plan| plan.held == 4).await;
    (bench, plan)
}

async fn group_of(bench: &Bench, plan: &Plan, flow: &str) -> Option<String> {
    bench.reaches(plan, |_| true).await.held_groups.into_iter().find(|group| group.flow == flow).map(|group| group.id)
}

fn stop(plan: &Plan, discard: Option<bool>, group: Option<String>) -> StopPlanArgs {
    StopPlanArgs { plan_id: plan.id.clone(), discard, group }
}

#[tokio::test]
async fn a_held_group_says_why_its_trial_failed_and_its_runs_say_where_they_are() {
    let (bench, plan) = held().await;
    let group = &bench.reaches(&plan, |_| true).await.held_groups[0];
    assert_eq!(group.cause, "BadGateway: The ERP is down.");
    assert_eq!(group.trial_cause.as_ref().unwrap().message, "The invoice is closed.");

    let runs = bench.list(ListRunsArgs::default()).await.unwrap().runs.clone();
    let mut hinted: Vec<_> =
        runs.iter().filter(|run| run.in_plan.as_ref().is_some_and(|it| it.held)).map(|run| &run.id).collect();
    hinted.sort();
    assert_eq!(hinted, ["a2", "a3", "b2", "b3"]);
    let second = bench.plan(PlanArgs::default()).await;
    assert_eq!((second.plan.count, second.overlaps[0].count, second.overlaps[0].held), (6, 4, 4));
    assert_eq!((&second.overlaps[0].plan_id, &*second.overlaps[0].name), (&plan.id, "a, b"));
}

#[tokio::test]
async fn a_release_on_a_stopped_plan_sends_that_group_and_nothing_else() {
    let bench = Bench::new(|tenant| {
        failures(tenant, "a", 3);
        failures(tenant, "b", 3);
        tenant.reruns = vec![("a", Status::Failed), ("b", Status::Running)];
    })
    .await;
    let plan = bench.started_plan().await;
    bench.reaches(&plan, |plan| (plan.held, plan.accepted) == (2, 2)).await;
    bench.plans.stop(&bench.me, stop(&plan, None, None)).await.unwrap();
    bench.source.tenant().run("b1+").status = Status::Succeeded;
    bench.reaches(&plan, |plan| plan.succeeded == 1).await;

    let release = ReleaseArgs { plan_id: plan.id.clone(), group: group_of(&bench, &plan, "a").await };
    bench.plans.release(&bench.me, release).await.unwrap();
    bench.reaches(&plan, |plan| (plan.state, plan.held, plan.pending) == (PlanState::Stopped, 0, 2)).await;
    assert_eq!(bench.sent()[2..], ["a2", "a3"]);
    bench.start(&plan).await.unwrap();
    bench.reaches(&plan, |plan| plan.accepted == 6).await;
}

#[tokio::test]
async fn a_discarded_group_is_refused_and_a_discarded_plan_frees_the_rest() {
    let (bench, plan) = held().await;
    let (plans, group) = (&bench.plans, group_of(&bench, &plan, "a").await);
    assert!(plans.stop(&bench.me, stop(&plan, None, group.clone())).await.is_err());
    let report = plans.stop(&bench.me, stop(&plan, Some(true), group.clone())).await.unwrap();
    let refused =
        report.outcomes.iter().filter(|run| run.outcome == ItemState::Refused && run.code == Some(Code::Discarded));
    assert_eq!(refused.map(|run| &run.run_id).collect::<Vec<_>>(), ["a2", "a3"]);
    assert_eq!((report.plan.state, report.plan.held), (PlanState::Running, 2));
    assert_eq!(
        plans.stop(&bench.me, stop(&plan, Some(true), group)).await.unwrap_err().problem.code,
        Code::GroupNotFound
    );

    assert_eq!(plans.stop(&bench.me, stop(&plan, Some(true), None)).await.unwrap().plan.state, PlanState::Discarded);
    assert_eq!(bench.start(&plan).await.unwrap_err().problem.code, Code::Discarded);
    let release = ReleaseArgs { plan_id: plan.id.clone(), group: None };
    assert_eq!(plans.release(&bench.me, release).await.unwrap_err().problem.code, Code::Discarded);
    let afresh = bench.plan(PlanArgs { from_plan: Some(plan.id.clone()), ..PlanArgs::default() }).await;
    assert_eq!((afresh.plan.count, afresh.overlaps.len(), bench.sent().len()), (6, 0, 2));
}

#[tokio::test]
async fn a_slow_trial_that_succeeds_releases_its_group_with_nobody_looking() {
    let bench = Bench::with(PlanSettings { trial_timeout: Duration::ZERO, ..SETTINGS }, |tenant| {
        failures(tenant, "a", 3);
        tenant.reruns = vec![("a", Status::Running)];
    })
    .await;
    let plan = bench.started_plan().await;
    assert!(!bench.reaches(&plan, |plan| plan.held == 2).await.held_groups[0].trial_failed);
    bench.source.tenant().run("a1+").status = Status::Succeeded;
    let all_sent = async {
        while bench.sent().len() < 3 {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(120), all_sent).await.unwrap();
}

#[tokio::test]
async fn unclear_answers_in_a_row_pause_the_plan_and_are_never_repeated() {
    let bench = Bench::new(|tenant| {
        ["a", "b", "c", "d", "e", "f"].iter().for_each(|flow| failures(tenant, flow, 1));
        tenant.write_error = Some(Kind::Unclear.because("HTTP 503").coded(Code::OutcomeUnclear));
    })
    .await;
    let plan = bench.started_plan().await;
    bench.reaches(&plan, |plan| plan.waiting_code == Some(Code::OutcomeUnclear)).await;
    bench.source.tenant().write_error = None;
    let report = bench.reaches(&plan, |plan| plan.pending == 0).await;
    assert!(report.plan.unknown >= 3);
    let mut sent = bench.sent();
    sent.sort();
    assert_eq!(sent, ["a1", "b1", "c1", "d1", "e1", "f1"]);
}

#[tokio::test]
async fn a_plan_made_afresh_has_the_same_selection_and_takes_no_other() {
    let bench = Bench::new(|tenant| {
        failures(tenant, "a", 2);
        failures(tenant, "b", 5);
        tenant.flows[0].state = "Stopped".into();
    })
    .await;
    let first = bench.plan(PlanArgs { flow: Some("A".into()), ..PlanArgs::default() }).await;
    assert_eq!((first.plan.count, &*first.skipped_reasons[0].flows[0].name), (0, "a"));
    bench.source.tenant().flows[0].state = "Started".into();
    let again = PlanArgs { from_plan: Some(first.plan.id), ..PlanArgs::default() };
    assert_eq!(bench.plan(again.clone()).await.plan.count, 2);
    assert!(bench.try_plan(PlanArgs { flow: Some("b".into()), ..again }).await.is_err());
}
