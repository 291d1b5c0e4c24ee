//! The steps of a demo run, with their times and data.

use std::cmp::Ordering;
use std::ops::Range;

use flowdesk_shared::runs::{GENERIC_FAILURE, Status};
use serde_json::{Value, json};

use super::items::{Item, scatter};
use super::model::{LOOP, MAIN_STEP, Step, Work};
use super::world::{DemoRun, content, stock_failure};
use crate::automation::sources::{Action, Content, Failure};
use crate::support::time::{from_ms, now_ms};

const ITERATIONS: usize = 8;
const FAILING_ITERATION: usize = 6;

pub fn actions(run: &DemoRun) -> Vec<Action> {
    let mut actions = Vec::new();
    for (index, step @ Step(_, work, _)) in run.flow.steps.iter().enumerate() {
        let status = match index.cmp(&MAIN_STEP) {
            Ordering::Equal => run.status.clone(),
            Ordering::Greater if run.status != Status::Succeeded => Status::Skipped,
            _ => Status::Succeeded,
        };
        // A resubmission's steps read the item afresh, so they find it mended.
        let item = Item { is_faulty: run.trouble.is_some(), ..run.item };
        let action = action(run, step, item, status, time_of(run, index));
        match work {
            Work::InLoop(..) => actions.extend(as_loop(action)),
            _ => actions.push(action),
        }
    }
    actions
}

pub fn iterations(run: &DemoRun, name: &str) -> Vec<Action> {
    let step @ Step(step_name, Work::InLoop(..), _) = &run.flow.steps[MAIN_STEP] else { return Vec::new() };
    let whole = time_of(run, MAIN_STEP);
    let each_ms = (whole.end - whole.start) / ITERATIONS as i64;
    let iteration = |index: usize| {
        let status = if index == FAILING_ITERATION { run.status.clone() } else { Status::Succeeded };
        let item = Item { runs_ago: run.item.runs_ago * ITERATIONS + index, ..run.item };
        let start = whole.start + each_ms * index as i64;
        Action {
            iteration: Some(format!("{LOOP}[{index}]")),
            ..action(run, step, item, status, start..start + each_ms)
        }
    };
    (0..ITERATIONS).filter(|_| name == *step_name).map(iteration).collect()
}

/// The other steps are quick, and the main one takes the rest of the run.
fn time_of(run: &DemoRun, step: usize) -> Range<i64> {
    let (delay, end) = (scatter(run.item.runs_ago, 150) as i64, run.ended.unwrap_or_else(now_ms));
    let main_start = run.started + 520 + 2 * delay;
    let main_end = if run.status == Status::Succeeded { end - 450 - delay } else { end }.max(main_start);
    let borders = [run.started + 20, run.started + 340 + delay, main_start, main_end, end.max(main_end)];
    borders[step]..borders[step + 1]
}

fn action(run: &DemoRun, Step(name, work, fields): &Step, item: Item, status: Status, time: Range<i64>) -> Action {
    let item = run.body.clone().unwrap_or_else(|| (run.flow.item)(item));
    let mut given = item.clone();
    if let Some(members) = given.as_object_mut().filter(|_| !fields.is_empty()) {
        members.retain(|member, _| fields.split(' ').any(|field| field == member));
    }
    let (code, output) = match (&status, run.trouble.zip(run.failure())) {
        (Status::Failed, Some((trouble, Failure { code, message }))) => {
            let body = json!({"error": {"code": code, "message": message}});
            (trouble.code, Some(json!({"statusCode": trouble.http_status, "body": body})))
        }
        (Status::Succeeded, _) if *work == Work::Compose => ("OK", Some(given.clone())),
        (Status::Succeeded, _) => ("OK", Some(json!({"statusCode": 200, "body": item}))),
        _ => ("", None),
    };
    let shown = |data: Value| if matches!(work, Work::Secured(..)) { Content::Secured } else { content(&data) };
    Action {
        name: (*name).into(),
        code: code.into(),
        started: Some(from_ms(time.start)),
        ended: (status != Status::Running).then(|| from_ms(time.end)),
        input: (status != Status::Skipped).then(|| shown(inputs(*work, given))),
        output: output.map(shown),
        status,
        ..Action::default()
    }
}

fn inputs(work: Work, given: Value) -> Value {
    match (work, work.operation()) {
        (Work::Approval(..), Some((_, operation))) => json!({"host": {"operationId": operation}, "parameters": {
            "WebhookApprovalCreationInput/title": format!("Leave for {}", given["Employee"].as_str().unwrap_or_default()),
            "WebhookApprovalCreationInput/assignedTo": given["Manager"],
        }}),
        (_, Some((_, operation))) => json!({"host": {"operationId": operation}, "parameters": given}),
        (Work::Http(uri), _) => json!({"method": "POST", "uri": uri, "body": given}),
        (Work::Compose, _) => given,
        _ => json!({"body": given}),
    }
}

/// The service lists the loop, and the step in it without a result of its own.
fn as_loop(action: Action) -> [Action; 2] {
    let has_failed = action.has_failed();
    let step = Action { code: "NotSpecified".into(), input: None, output: None, ..action };
    let mut the_loop = Action { name: LOOP.into(), ..step.clone() };
    if has_failed {
        (the_loop.code, the_loop.error) = (GENERIC_FAILURE.into(), Some(stock_failure()));
    }
    [the_loop, Action { iterations: Some(ITERATIONS as u32), ..step }]
}
