//! One suite for both engines. FLOWDESK_TEST_POSTGRES names the PostgreSQL, which `tests/run.sh` starts.

use flowdesk_shared::orders::{Article, OrderScope, OrderStatus};
use flowdesk_shared::plans::{ItemState, PlanState};
use futures_util::future::join_all;
use sqlx::{AnyConnection, AssertSqlSafe, Connection};

use crate::automation::history::queries::tests::*;
use crate::automation::records::ledger::{AttemptKey, AttemptState};
use crate::automation::recovery::plans::queries::groups::Group;
use crate::automation::recovery::plans::queries::items::NewItem;
use crate::automation::recovery::plans::queries::plans::{NewPlan, PlanSummary};
use crate::model::flow_key::FlowKey;
use crate::orders::queries::catalog::{CostCenterRule, Currencies, List, Origin};
use crate::orders::queries::lists::{OrderFilter, Viewer};
use crate::orders::queries::orders::{Repetition, StoredOrder};
use crate::platform::identity::{Account, Caller};
use crate::platform::outbox::queries::{Backlog, Destination, FOR_EVER};
use crate::platform::store::*;
use crate::support::error::Kind;
use crate::support::time::now_ms;

async fn new_postgres() -> Location {
    let admin = std::env::var("FLOWDESK_TEST_POSTGRES").expect("FLOWDESK_TEST_POSTGRES is set");
    let name = format!("store_{}", uuid::Uuid::new_v4().simple());
    sqlx::any::install_default_drivers();
    let mut connection = AnyConnection::connect(&admin).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name}"))).execute(&mut connection).await.unwrap();
    Location::Postgres(url::Url::parse(&admin).unwrap().join(&name).unwrap())
}

macro_rules! on_both_engines {
    ($($test:ident),*) => {$(
        mod $test {
            use super::*;

            #[tokio::test]
            async fn sqlite() {
                let folder = tempfile::tempdir().unwrap();
                $test(Store::open(&Location::Sqlite(folder.path().join("a b#%/ü.db"))).await.unwrap()).await;
            }

            #[tokio::test]
            #[ignore = "needs PostgreSQL; tests/run.sh runs it"]
            async fn postgres() {
                $test(Store::open(&new_postgres().await).await.unwrap()).await;
            }
        }
    )*};
}

on_both_engines!(
    a_list_is_replaced_whole_and_never_by_samples,
    approvers_find_their_orders,
    an_order_returns_as_it_was_stored_and_changes_once,
    events_leave_in_order_and_to_one_taker,
    a_given_up_event_holds_back_its_subject_until_it_is_resent,
    a_pause_holds_for_one_url_of_one_destination,
    a_name_is_bound_once_and_outlives_imports,
    one_of_many_claims_wins_and_an_abandoned_one_is_unknown,
    a_trial_holds_its_group_until_it_is_released,
    a_lease_has_one_holder,
    a_stopped_plan_runs_for_its_releases_only,
    no_two_plans_get_the_same_turn,
    a_run_is_stored_once_and_never_goes_back_to_running,
    counts_and_durations_are_those_of_the_period,
    a_long_list_of_flows_takes_in_no_other,
    a_common_beginning_is_found_and_pruning_leaves_no_term,
    a_visit_is_leased_to_one_replica
);

fn order(id: i64) -> StoredOrder {
    StoredOrder {
        id,
        owner: "ada".into(),
        placed_by: "Ada".into(),
        placed_at: now_ms(),
        request_id: None,
        contents_hash: "hash".into(),
        status: OrderStatus::PendingApproval,
        cost_center: "LAB".into(),
        cost_center_name: "Labor für Größen".into(),
        moved_to: None,
        note: Some("Eilt".into()),
        deliver_to: None,
        currency: "EUR".into(),
        total_cents: 1 << 50,
        lines: Vec::new(),
        trail: Vec::new(),
        decided_by: None,
    }
}

fn destination(name: &str, url_hash: &str) -> Destination {
    Destination { name: name.into(), url_hash: url_hash.into(), is_paced: false }
}

/// The ids of the events that are due, which stay claimed.
async fn claim_events(store: &Store, destination: &Destination) -> Vec<String> {
    store.claim_events(destination, 10, i64::MAX).await.unwrap().into_iter().map(|event| event.id).collect()
}

async fn add_order(store: &Store, events: &[&str]) -> StoredOrder {
    let (mut write, id) = store.begin_order().await.unwrap();
    let order = order(id);
    write.add_order(&order).await.unwrap();
    for event in events {
        write.queue_event(&destination("orders", "url"), &id.to_string(), event, "{}").await.unwrap();
    }
    write.commit().await.map(|()| order).unwrap()
}

async fn a_list_is_replaced_whole_and_never_by_samples(store: Store) {
    let articles: Vec<_> =
        (0..250).map(|n| Article { sku: n.to_string(), name: format!("Ölstift {n}%"), price_cents: n }).collect();
    let mut write = store.replace_list(List::Articles, Origin::Import).await.unwrap().unwrap();
    write.add_articles(0, &articles).await.unwrap();
    write.commit().await.unwrap();
    drop(store.replace_list(List::Articles, Origin::Import).await.unwrap());
    assert!(store.replace_list(List::Articles, Origin::Sample).await.unwrap().is_none());
    assert_eq!(store.all_articles().await.unwrap(), articles);
    let found = store.find_articles(&["ÖL".into(), "49%".into()], 49, 10).await.unwrap();
    assert_eq!(found, [(149, articles[149].clone()), (249, articles[249].clone())]);
}

async fn import_lab(store: &Store) -> CostCenterRule {
    let approvers = vec!["ada".into(), "grace".into()];
    let rule = CostCenterRule { id: "LAB".into(), name: "Lab".into(), approvers, ..CostCenterRule::default() };
    let mut write = store.replace_list(List::CostCenters, Origin::Import).await.unwrap().unwrap();
    write.add_cost_centers(0, std::slice::from_ref(&rule)).await.unwrap();
    write.commit().await.unwrap();
    rule
}

async fn a_name_is_bound_once_and_outlives_imports(store: Store) {
    let account =
        |tenant: &str, id: &str| Account { tenant: tenant.into(), object_id: id.into(), member_names: Vec::new() };
    let accounts = [account("home", "1"), account("home", "2"), account("other", "1")];
    assert!(!store.bind_approver("grace", &accounts[0]).await.unwrap());
    import_lab(&store).await;
    let won = join_all(accounts.iter().map(async |account| store.bind_approver("grace", account).await.unwrap())).await;
    assert_eq!(won.iter().filter(|won| **won).count(), 1);
    import_lab(&store).await;
    for (account, won) in accounts.iter().zip(won) {
        assert_eq!(store.approver_names_of(account).await.unwrap(), if won { &["grace"][..] } else { &[] });
    }
    assert_eq!(store.unbound_approvers().await.unwrap(), ["ada"]);
    assert!(store.unbind_approver("grace").await.unwrap());
    assert!(store.bind_approver("grace", &account("home", "3")).await.unwrap());
    assert_eq!(store.approver_bindings().await.unwrap()[0].object_id, "3");
}

async fn approvers_find_their_orders(store: Store) {
    let rule = import_lab(&store).await;
    assert_eq!(store.cost_center_rule("LAB").await.unwrap(), Some(rule));
    add_order(&store, &[]).await;
    for (user, count) in [("grace", 1), ("ada", 0), ("bob", 0)] {
        let viewer = Viewer { id: user, approver_names: &[user.into()] };
        let words = vec!["groessen".into(), "EILT".into()];
        let selection =
            OrderFilter { viewer: Some(viewer), scope: Some(OrderScope::ToApprove), words, ..OrderFilter::default() };
        let cents: i64 = store.order_sums(&selection).await.unwrap().iter().map(|sum| sum.cents).sum();
        assert_eq!(cents, (count as i64) << 50, "{user}");
        assert_eq!(store.orders_before(&selection, i64::MAX, 10).await.unwrap().len(), count, "{user}");
    }
}

async fn an_order_returns_as_it_was_stored_and_changes_once(store: Store) {
    let orders = join_all((0..5).map(|_| add_order(&store, &[]))).await;
    assert_eq!(store.orders_after(0, 10).await.unwrap().len(), 5);
    assert_eq!(store.order(orders[0].id).await.unwrap().as_ref(), Some(&orders[0]));
    let repeated = async |owner, since| {
        store.repeated_order(owner, Repetition::Contents { hash: "hash", since }).await.unwrap().is_some()
    };
    assert_eq!(
        [repeated("ada", 0).await, repeated("bob", 0).await, repeated("ada", i64::MAX).await],
        [true, false, false]
    );

    let approved = StoredOrder { status: OrderStatus::Approved, ..orders[0].clone() };
    let approve =
        async || store.begin_order_change(&approved, OrderStatus::PendingApproval).await.unwrap()?.commit().await.ok();
    assert_eq!(join_all((0..5).map(|_| approve())).await.into_iter().flatten().count(), 1);
}

async fn events_leave_in_order_and_to_one_taker(store: Store) {
    add_order(&store, &["z-first", "a-second"]).await;
    let orders = destination("orders", "url");
    let claim = async || claim_events(&store, &orders).await;
    assert_eq!(join_all((0..4).map(|_| claim())).await.concat(), ["z-first"]);
    store.postpone_event("z-first", "HTTP 503", 0).await.unwrap();
    assert_eq!(claim().await, ["z-first"]);
    store.remove_delivered_event(&orders, "z-first").await.unwrap();
    assert_eq!(claim().await, ["a-second"]);
}

async fn a_given_up_event_holds_back_its_subject_until_it_is_resent(store: Store) {
    add_order(&store, &["first", "second"]).await;
    add_order(&store, &["other"]).await;
    let orders = destination("orders", "url");
    store.give_up_event("first", "HTTP 500").await.unwrap();
    assert_eq!(claim_events(&store, &orders).await, ["other"]);
    assert_eq!(store.outbox_backlog(None).await.unwrap(), Backlog { waiting: 2, given_up: 1, stopped: 0 });
    store.resend_events().await.unwrap();
    assert!(!store.discard_event("first").await.unwrap());
    assert_eq!(claim_events(&store, &orders).await, ["first"]);
    store.give_up_event("first", "HTTP 500").await.unwrap();
    assert!(store.discard_event("first").await.unwrap());
    assert_eq!(claim_events(&store, &orders).await, ["second"]);
}

async fn a_pause_holds_for_one_url_of_one_destination(store: Store) {
    let [orders, moved, other] =
        [destination("orders", "url"), destination("orders", "new"), destination("other", "url")];
    let subject = add_order(&store, &["order"]).await.id.to_string();
    let mut write = store.write().await.unwrap();
    write.queue_event(&other, &subject, "other", "{}").await.unwrap();
    write.commit().await.unwrap();
    for until in [FOR_EVER, 0] {
        store.pause_destination(&orders, until).await.unwrap();
    }
    assert_eq!(store.stopped_destinations().await.unwrap(), ["orders"]);
    assert!(claim_events(&store, &orders).await.is_empty());
    assert_eq!([claim_events(&store, &other).await, claim_events(&store, &moved).await], [["other"], ["order"]]);
    store.remove_delivered_event(&moved, "order").await.unwrap();
    assert_eq!(store.outbox_backlog(None).await.unwrap(), Backlog { waiting: 1, given_up: 0, stopped: 0 });
}

async fn one_of_many_claims_wins_and_an_abandoned_one_is_unknown(store: Store) {
    let key = |flow_id| AttemptKey { flow: FlowKey::new("demo", "env", flow_id), run_id: "run".into(), attempt: 1 };
    let claim = async |flow_id| {
        store.claim_attempt(&key(flow_id), &Caller::local(), &Default::default(), i64::MAX).await.unwrap()
    };
    assert_eq!(
        join_all(["flow", "FLOW"].repeat(5).into_iter().map(claim)).await.into_iter().filter(|won| *won).count(),
        1
    );

    let key = key("flow");
    let state = async || store.attempts_in_flow(&key.flow).await.unwrap()[0].state();
    assert_eq!(state().await, AttemptState::Sending);
    store.extend_claim(&key, 0).await.unwrap();
    assert_eq!(state().await, AttemptState::Unknown);
    store.settle_attempt(&key, AttemptState::Accepted, Some("new"), None).await.unwrap();
    store.settle_attempt(&key, AttemptState::Refused, None, Some(&Kind::Refused.because("late"))).await.unwrap();
    assert_eq!(state().await, AttemptState::Accepted);
}

async fn add_running_plan(store: &Store) {
    let group = Some(Group { id: "group".into(), flow_name: "Flow".into(), cause: "Cause".into(), doubt: None });
    let item = |id: &str| NewItem {
        source: "demo",
        environment: "env".into(),
        flow_id: "flow".into(),
        flow_name: "Flow".into(),
        run_id: id.into(),
        started: crate::support::time::now(),
        group: group.clone(),
    };
    let summary = &PlanSummary::default();
    store
        .add_plan(
            NewPlan {
                id: "plan",
                owner: &Caller::local(),
                sources: &["demo"],
                environment: "env",
                summary,
                leased_until: 0,
            },
            &(),
        )
        .await
        .unwrap();
    store.fill_plan("plan", summary, &["a", "b", "c"].map(item)).await.unwrap();
    assert!(store.move_plan("plan", PlanState::Planned, PlanState::Running, Some("Ada")).await.unwrap());
}

async fn a_trial_holds_its_group_until_it_is_released(store: Store) {
    add_running_plan(&store).await;
    let next = async || store.next_plan_item("plan", false, &[]).await.unwrap();
    let trial = next().await.unwrap();
    assert!(store.next_plan_item("plan", false, &["other flow", "env flow"]).await.unwrap().is_none());
    store.record_plan_item("plan", &trial, ItemState::Accepted, None, None).await.unwrap();
    assert!(next().await.is_none());
    store.record_new_run("plan", &trial, Some("new"), Some(&"Failed".into())).await.unwrap();
    assert_eq!(store.held_groups("plan", 10).await.unwrap()[0].count, 2);
    assert!(store.unattended_plans().await.unwrap().is_empty());
    assert!(store.release_groups("plan", None, "Ada").await.unwrap());
    assert_eq!(next().await.unwrap().run_id, "b");
    let history: Vec<_> = store.plan_history("plan", 10).await.unwrap().into_iter().map(|event| event.what).collect();
    assert_eq!(history, ["planned", "started", "released"]);
}

async fn a_lease_has_one_holder(store: Store) {
    add_running_plan(&store).await;
    let lease = async |worker, until| store.lease_plan("plan", worker, until).await.unwrap();
    assert_eq!(
        [lease("a", i64::MAX).await, lease("b", i64::MAX).await, lease("a", 0).await, lease("b", i64::MAX).await],
        [true, false, true, true]
    );
}

/// What version 0.1 stored for orders: an approver in Outlook's brackets, and events that are not delivered yet.
async fn the_first_formats_lists_and_events_are_kept(location: Location, url: &str) {
    sqlx::any::install_default_drivers();
    let mut connection = AnyConnection::connect(url).await.unwrap();
    sqlx::migrate!().run_to(1, &mut connection).await.unwrap();
    let rows = "INSERT INTO cost_centers VALUES (0, 'LAB', 'Lab', 500, 'lab'), (1, 'HR', 'HR', 500, 'hr');
        INSERT INTO approvers VALUES ('LAB', '<ada@x.test>'), ('LAB', '<bo@x.test>'), ('LAB', 'bo@x.test');
        INSERT INTO outbox VALUES (10001, 2, 'second', '{}', 0, 0), (10001, 1, 'first', '{}', 400, 0)";
    sqlx::raw_sql(rows).execute(&mut connection).await.unwrap();
    connection.close().await.unwrap();

    let store = Store::open(&location).await.unwrap();
    assert_eq!(store.cost_center_rule("LAB").await.unwrap().unwrap().approvers, ["ada@x.test", "bo@x.test"]);
    assert_eq!(store.cost_centers_with_only_a_limit().await.unwrap(), ["HR"]);
    assert_eq!(store.list_currencies().await.unwrap(), Currencies { prices: None, limits: None });
    let orders = destination(crate::orders::DESTINATION, "url");
    let mut write = store.write().await.unwrap();
    write.queue_event(&orders, "PO-10001", "third", "{}").await.unwrap();
    write.set_currency(List::Articles, None).await.unwrap();
    write.set_currency(List::CostCenters, Some("USD")).await.unwrap();
    write.commit().await.unwrap();
    assert_eq!(store.list_currencies().await.unwrap(), Currencies { prices: None, limits: Some("USD".into()) });
    for id in ["first", "second", "third"] {
        assert_eq!(claim_events(&store, &orders).await, [id]);
        store.remove_delivered_event(&orders, id).await.unwrap();
    }
}

#[tokio::test]
async fn sqlite_keeps_the_first_formats_lists_and_events() {
    let folder = tempfile::tempdir().unwrap();
    let url = format!("sqlite://{}?mode=rwc", folder.path().join("old.db").display());
    the_first_formats_lists_and_events_are_kept(url.parse().unwrap(), &url).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL; tests/run.sh runs it"]
async fn postgres_keeps_the_first_formats_lists_and_events() {
    let Location::Postgres(url) = new_postgres().await else { unreachable!() };
    the_first_formats_lists_and_events_are_kept(Location::Postgres(url.clone()), url.as_str()).await;
}

async fn a_stopped_plan_runs_for_its_releases_only(store: Store) {
    add_running_plan(&store).await;
    let trial = store.next_plan_item("plan", false, &[]).await.unwrap().unwrap();
    store.record_plan_item("plan", &trial, ItemState::Accepted, None, None).await.unwrap();
    store.give_up_on_trial("plan", &trial).await.unwrap();
    assert!(store.move_plan("plan", PlanState::Running, PlanState::Stopped, None).await.unwrap());
    let owner = "local";
    assert_eq!(store.active_plans(owner, Some("ENV")).await.unwrap().len(), 1);
    assert!(store.active_plans(owner, Some("other")).await.unwrap().is_empty());
    assert!(
        store
            .unsent_among(owner, &["a", "b"])
            .await
            .unwrap()
            .iter()
            .map(|item| (&*item.run_id, item.is_held()))
            .eq([("b", true)])
    );
    assert!(store.all_unsent("bob").await.unwrap().is_empty());

    let plan = async || store.plan("plan").await.unwrap().unwrap();
    assert!(!store.release_groups("plan", Some("other"), "Ada").await.unwrap());
    assert_eq!(plan().await.state.0, PlanState::Stopped);
    assert!(store.release_groups("plan", None, "Ada").await.unwrap());
    assert!(store.next_plan_item("plan", true, &[]).await.unwrap().is_some());
    store.stop_plan_again(&plan().await).await.unwrap();
    assert!(store.next_plan_item("plan", true, &[]).await.unwrap().is_none());
    store.remove_unstarted_plans_before(i64::MAX).await.unwrap();
    assert_eq!(plan().await.state.0, PlanState::Stopped);
}

async fn no_two_plans_get_the_same_turn(store: Store) {
    let (hour, latest) = (3_600_000, now_ms() + 3 * 3_600_000 - 1);
    let turns = join_all((0..6).map(|_| store.take_turn("demo", hour, latest))).await;
    let mut turns: Vec<_> = turns.into_iter().filter_map(Result::unwrap).collect();
    turns.sort();
    assert_eq!(turns, [turns[0], turns[0] + hour, turns[0] + 2 * hour]);
}
