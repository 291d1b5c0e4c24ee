use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{ListRunsArgs, Outcome, ResubmitArgs, RunList, Status};
use futures_util::future::join_all;

use super::Bench;
use crate::support::error::{Kind, Result};

async fn resubmit(bench: &Bench, run_id: &str, after_attempt: Option<u32>) -> Result<Outcome> {
    let args = ResubmitArgs {
        run_id: run_id.into(),
        flow: Some("flow".into()),
        after_attempt,
        checked: None,
        environment: None,
        ..ResubmitArgs::default()
    };
    Ok(crate::automation::recovery::resubmit(&bench.services.all()[0], &bench.me, args).await?.resubmission.outcome)
}

#[tokio::test]
async fn of_many_calls_one_sends() {
    let bench = Bench::new(|tenant| tenant.add("flow", "run", Status::Failed, 5).ended = None).await;
    let outcomes: Result<Vec<_>> = join_all((0..8).map(|_| resubmit(&bench, "run", None))).await.into_iter().collect();
    assert_eq!(outcomes.unwrap().iter().filter(|outcome| **outcome == Outcome::Duplicate).count(), 7);
    assert_eq!(bench.sent(), ["run"]);
}

#[tokio::test]
async fn a_refusal_leaves_a_run_free_and_an_unclear_answer_does_not() {
    let bench = Bench::new(|tenant| {
        tenant.add("flow", "run", Status::Failed, 5);
        tenant.write_error = Some(Kind::Refused.because("Off.").coded(Code::FlowOff));
    })
    .await;
    assert_eq!(resubmit(&bench, "run", None).await.unwrap_err().problem.code, Code::FlowOff);
    bench.source.tenant().write_error = Some(Kind::Unclear.because("No answer."));
    assert_eq!(resubmit(&bench, "run", None).await.unwrap(), Outcome::Unknown);
    bench.source.tenant().write_error = None;
    assert_eq!((resubmit(&bench, "run", Some(1)).await.unwrap(), bench.sent().len()), (Outcome::Unknown, 2));
    assert_eq!((resubmit(&bench, "run", Some(2)).await.unwrap(), bench.sent().len()), (Outcome::Started, 3));
}

#[tokio::test]
async fn work_that_has_succeeded_or_is_under_way_is_not_sent() {
    for (status, code) in [(Status::Succeeded, Code::AlreadySucceeded), (Status::Waiting, Code::StillRunning)] {
        let bench = Bench::new(|tenant| {
            tenant.add("flow", "first", status, 9);
            tenant.add("flow", "second", Status::Failed, 5).resubmit_of = Some("first".into());
        })
        .await;
        for run in ["first", "second"] {
            assert_eq!(resubmit(&bench, run, None).await.unwrap_err().problem.code, code);
        }
        assert!(bench.sent().is_empty());
    }
}

#[tokio::test]
async fn a_status_filter_says_how_far_back_it_has_found_the_rarer_statuses() {
    let bench = Bench::new(|tenant| {
        tenant.add("flow", "new timeout", Status::TimedOut, 100);
        tenant.add("flow", "old timeout", Status::TimedOut, 900);
        tenant.add("flow", "old failure", Status::Failed, 901);
        for minutes in 0..800 {
            tenant.add("flow", &minutes.to_string(), Status::Succeeded, minutes);
        }
    })
    .await;
    let list = async |since: Option<&str>| {
        let args =
            ListRunsArgs { status: Some(Status::Failed), since: since.map(Into::into), ..ListRunsArgs::default() };
        let RunList { runs, incomplete, .. } = &*bench.list(args).await.unwrap();
        (
            runs.iter().map(|run| &*run.id).collect::<Vec<_>>().join(", "),
            incomplete.first().and_then(|omission| omission.code),
        )
    };
    assert_eq!(list(None).await, ("new timeout, old failure".into(), Some(Code::TooMany)));
    assert_eq!(list(Some("2d")).await, ("new timeout, old timeout, old failure".into(), None));
}
