use proptest::prelude::*;

use super::*;

fn started() -> Session {
    let mut session = Session::default();
    session.start(App { name: "test", version: "1", display_modes: &[] });
    session
}

fn ready() -> Session {
    let mut session = started();
    session.receive(response(HANDSHAKE_ID.into(), Ok(json!({}))));
    run(&mut session);
    session
}

/// Carries out the steps, and gives what was sent and what was emitted.
fn run(session: &mut Session) -> (Vec<Value>, Vec<Event>) {
    let (mut sent, mut events) = (Vec::new(), Vec::new());
    while let Some(step) = session.next_step() {
        match step {
            Step::Send(message) => sent.push(message),
            Step::Emit(event) => events.push(event),
            Step::Settle(slot, answer) => slot.fill(answer),
            Step::Linger(id) => sent.push(response(id, Ok(json!("later")))),
        }
    }
    (sent, events)
}

#[test]
fn what_comes_or_goes_before_the_handshake_waits_for_it() {
    let mut session = started();
    session.request(method::PING, Value::Null);
    session.receive(call(Value::Null, method::TOOL_RESULT, json!({})));
    let (sent, events) = run(&mut session);
    assert_eq!((sent.len(), events.len()), (1, 0));

    session.receive(response(HANDSHAKE_ID.into(), Ok(json!({}))));
    let (sent, events) = run(&mut session);
    assert_eq!([&sent[0]["method"], &sent[1]["method"]], [method::INITIALIZED, method::PING]);
    assert!(matches!(events[..], [Event::Context(_), Event::ToolResult(_)]));
}

#[test]
fn a_host_that_never_answers_still_gets_its_result_shown() {
    let mut session = started();
    session.receive(call(Value::Null, method::TOOL_RESULT, json!({})));
    session.expire(HANDSHAKE_ID);
    assert!(matches!(run(&mut session).1[..], [Event::Context(_), Event::ToolResult(_)]));
}

#[test]
fn answers_find_their_requests_in_any_order_and_count_once() {
    let mut session = ready();
    let [(first, timed_out), (second, unsupported)] =
        [method::PING, method::MESSAGE].map(|method| session.request(method, Value::Null));
    session.receive(response(second.into(), Err((METHOD_NOT_FOUND, ""))));
    session.expire(first);
    session.receive(response(first.into(), Ok(Value::Null)));
    run(&mut session);
    assert_eq!([timed_out.take(), unsupported.take()], [Some(Err(Error::Timeout)), Some(Err(Error::Unsupported))]);
    assert!(!session.host.snapshot().can_send_messages());
}

#[test]
fn a_change_of_context_keeps_the_rest() {
    let mut session = ready();
    for (key, value) in [("locale", "de-AT"), ("theme", "dark")] {
        session.receive(call(Value::Null, method::CONTEXT_CHANGED, json!({key: value})));
    }
    assert_eq!(
        (session.host.snapshot().locale(), session.host.snapshot().theme()),
        (Some("de-AT"), Some(crate::Theme::Dark))
    );
}

#[test]
fn a_teardown_is_answered_at_once_unless_a_request_is_open() {
    let mut session = ready();
    let teardown = || call("bye".into(), method::TEARDOWN, json!({}));
    let answer = |result| response("bye".into(), Ok(result));
    session.receive(teardown());
    assert_eq!(run(&mut session), (vec![answer(json!({}))], vec![Event::Teardown]));

    let (write, _) = session.request(method::CALL_TOOL, Value::Null);
    run(&mut session);
    session.receive(teardown());
    assert_eq!(run(&mut session), (vec![answer(json!("later"))], vec![Event::Teardown]));
    session.receive(response(write.into(), Ok(json!({}))));
    assert!(!session.is_busy());
    session.leave("bye".into());
    assert_eq!(run(&mut session).0, [answer(json!({}))]);
}

fn any_json() -> impl Strategy<Value = Value> {
    let keys =
        prop::sample::select(vec!["content", "type", "text", "code", "mode", "hostContext", "arguments", "styles"]);
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (-2..6).prop_map(Value::from),
        "[a-z]{0,4}".prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 12, 3, move |inner| {
        let members = prop::collection::vec((keys.clone().prop_map(String::from), inner.clone()), 0..3);
        prop_oneof![prop::collection::vec(inner, 0..3).prop_map(Value::Array), members.prop_map(Value::from_iter)]
    })
}

fn any_message() -> impl Strategy<Value = Value> {
    let methods = vec![
        method::PING,
        method::TEARDOWN,
        method::TOOL_INPUT,
        method::TOOL_RESULT,
        method::TOOL_CANCELLED,
        method::CONTEXT_CHANGED,
        "other",
    ];
    let body = prop::sample::select(vec!["params", "result", "error"]);
    (any_json(), prop::option::of(prop::sample::select(methods)), body, any_json())
        .prop_map(|(id, method, key, value)| json!({"jsonrpc": "2.0", "id": id, "method": method, key: value}))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn whatever_the_host_sends_each_request_is_answered_once_and_none_is_repeated(messages in prop::collection::vec(any_message(), 0..12)) {
        let mut session = started();
        session.request(method::CALL_TOOL, Value::Null);
        let is_request = |message: &&Value| !message["method"].is_null() && matches!(message["id"], Value::Number(_) | Value::String(_));
        let asked: Vec<_> = messages.iter().filter(is_request).map(|message| message["id"].clone()).collect();
        messages.into_iter().for_each(|message| session.receive(message));
        session.expire(HANDSHAKE_ID);

        let (sent, events) = run(&mut session);
        let answered: Vec<_> = sent.iter().filter(|message| message["method"].is_null()).map(|message| message["id"].clone()).collect();
        prop_assert_eq!(answered, asked);
        prop_assert_eq!(sent.iter().filter(|message| message["method"] == method::CALL_TOOL).count(), 1);
        prop_assert!(matches!(events[0], Event::Context(_)));
    }
}
