//! Run on both engines by the store's suite.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use flowdesk_shared::runs::{Field, Flow, Status};

use super::*;
use crate::model::source_run::SourceRun;
use crate::support::time::{from_ms, now_ms};

const ALL_TIME: Range<i64> = 0..END_OF_TIME;

async fn with_flow(store: &Store) -> (HistoryStore, KnownFlow) {
    let history = HistoryStore::new(store, "test");
    let flows = &[Flow { id: "Flow".into(), name: "Flow".into(), state: "Started".into(), ..Flow::default() }];
    history.save_listing(Listing { viewer: "ada", environment: "Env", flows, at: 1, is_whole: true }).await.unwrap();
    let flow = history.known_flows(&Arc::from("ada"), &["ENV".into()], 0).await.unwrap().remove(0);
    (history, flow)
}

fn run(id: &str, status: Status, started: i64, ms: i64) -> SourceRun {
    SourceRun {
        id: id.into(),
        status,
        started: from_ms(started),
        ended: Some(from_ms(started + ms)),
        ..SourceRun::default()
    }
}

async fn save(history: &HistoryStore, flow: &KnownFlow, runs: &[SourceRun]) {
    let runs = runs.iter().map(|run| (run.clone(), FieldsState::Unread)).collect();
    history.save_page(flow.number, ReadPage { runs, ..ReadPage::default() }).await.unwrap();
}

pub async fn a_run_is_stored_once_and_never_goes_back_to_running(store: Store) {
    let (history, flow) = with_flow(&store).await;
    for status in [Status::Running, Status::TimedOut, Status::Running] {
        save(&history, &flow, &[run("a", status, 1000, 5)]).await;
    }
    let stored = history.runs_with_ids(&ReadableFlows(vec![flow.number]), &["a"]).await.unwrap();
    assert_eq!(Vec::from_iter(stored.iter().map(|stored| &stored.run.status)), [&Status::TimedOut]);
    assert_eq!(history.coverage(&ReadableFlows(vec![flow.number]), &ALL_TIME, 0).await.unwrap(), (1, 0));
}

pub async fn counts_and_durations_are_those_of_the_period(store: Store) {
    let ((history, flow), since) = (with_flow(&store).await, now_ms() - 24_000_000);
    let mut runs: Vec<_> = (1..=20).map(|n| run(&n.to_string(), Status::Succeeded, since + n, n * 10)).collect();
    runs.push(run("long", Status::Failed, since - 1, 23_500_000));
    runs.push(run("cancelled", Status::Cancelled, since + 2_500_000, 9_999));
    save(&history, &flow, &runs).await;

    let Statistics { counts, durations, timeline } = history.statistics(flow.number, since).await.unwrap();
    let durations = durations.unwrap();
    assert_eq!([counts.runs, counts.succeeded, counts.failed, counts.cancelled], [21, 20, 0, 1]);
    assert_eq!([durations.median_ms, durations.p95_ms, durations.max_ms, timeline.median_ms[0]], [100, 190, 200, 100]);

    let slices = Slices { period: since..END_OF_TIME, shown_until: since + 24_000_000 };
    let counts = history.counts(&ReadableFlows(vec![flow.number]), &slices).await.unwrap();
    assert_eq!([counts.timeline.succeeded[0], counts.timeline.failed[23], counts.runs], [20, 1, 22]);
    for middle in [0, since + 15] {
        assert_eq!(
            history.coverage(&ReadableFlows(vec![flow.number]), &(since + 11..since + 21), middle).await.unwrap(),
            (10, 0)
        );
    }
}

pub async fn a_long_list_of_flows_takes_in_no_other(store: Store) {
    let history = HistoryStore::new(&store, "test");
    let flows = &Vec::from_iter((0..1_200).map(|id| Flow { id: id.to_string(), ..Flow::default() }));
    history.save_listing(Listing { viewer: "ada", environment: "Env", flows, at: 1, is_whole: true }).await.unwrap();
    let flows = history.known_flows(&Arc::from("ada"), &["Env".into()], 0).await.unwrap();
    for index in [0, 1, 600, 601, 1_198, 1_199] {
        save(&history, &flows[index], &[run(&index.to_string(), Status::Succeeded, 1000, 5)]).await;
    }
    let readable = (1..600).chain(601..1_199).map(|index| flows[index].number);
    let found = history.last_successes(&ReadableFlows(readable.collect())).await.unwrap();
    assert_eq!(BTreeSet::from_iter(found.into_keys()), [1, 601, 1_198].map(|index| flows[index].number).into());
}

pub async fn a_common_beginning_is_found_and_pruning_leaves_no_term(store: Store) {
    let (history, flow) = with_flow(&store).await;
    save(&history, &flow, &Vec::from_iter((0..120).map(|n| run(&n.to_string(), Status::Succeeded, n, 1)))).await;
    let all = RunSelection::of(flow.number, ALL_TIME, None);
    let numbers = history.newest(&all, RunNumber::TOP, 120).await.unwrap();
    let value = Vec::from_iter((0..100).map(|n| format!("part{n}"))).join(" ");
    let fields = vec![Field { name: "Parts".into(), value }];
    let read = |&run| ReadFields {
        keys: ItemKeys::default(),
        run,
        state: FieldsState::Read,
        fields: fields.clone(),
        words: stored_words([&*fields[0].value]),
        is_id_only: false,
        bytes: 1,
    };
    for _ in 0..2 {
        history.save_fields(flow.number, &Vec::from_iter(numbers.iter().map(read))).await.unwrap();
    }
    let found = history
        .search(
            &[(flow.number, &flow.flow.name)],
            &all,
            &Default::default(),
            "part",
            Position(Match::Beginning, numbers[0]),
            2,
        )
        .await
        .unwrap();
    assert_eq!(found, [1, 2].map(|index| Position(Match::Beginning, numbers[index])));

    while history.delete_runs_before(100, None).await.unwrap() {}
    assert_eq!(history.coverage(&all.flows, &ALL_TIME, 0).await.unwrap(), (20, 20));
    assert!(history.delete_fields_after(RunNumber::default(), true).await.unwrap().is_some());
    history.delete_unused(0).await.unwrap();
    assert_eq!(history.coverage(&all.flows, &ALL_TIME, 0).await.unwrap(), (20, 0));
    assert_eq!(store.values::<i64>(sqlx::query("SELECT COUNT(*) FROM history_terms")).await.unwrap(), [0]);
}

pub async fn a_visit_is_leased_to_one_replica(store: Store) {
    let (history, flow) = with_flow(&store).await;
    let leases = (0..8).map(|_| history.lease_visits("ada", VisitKind::Recent, 4, now_ms() + 60_000));
    assert_eq!(futures_util::future::try_join_all(leases).await.unwrap().concat(), [flow.number]);
}
