use leptos::prelude::*;
use leptos::task::spawn_local;
use mcp_app_bridge::signals::{self, Call};
use mcp_app_bridge::{App, DisplayMode, Error, Json, LogLevel};

fn main() {
    mount_to_body(Dice);
}

#[component]
fn Dice() -> impl IntoView {
    let chat = signals::connect(App { name: "dice", version: "1.0.0", display_modes: &[DisplayMode::Inline] });
    let (host, rolls, note) = (chat.host, RwSignal::new(Vec::new()), RwSignal::new(String::new()));

    // The model made the first roll; the buttons go straight to the server.
    let first = move || if let Call::Done(result) = chat.call.get() { result.text() } else { "…".into() };
    let roll = move || async move {
        let pips = host.call_tool("roll", Json::Null).await?.text();
        host.log(LogLevel::Info, pips.as_str().into());
        rolls.write().push(pips.clone());
        host.update_model_context(&format!("The user rolled {pips}."), Json::Null).await
    };
    let show_rules = move || async move {
        host.ping().await?;
        note.set(host.read_resource("dice://rules").await?.into_iter().filter_map(|item| item.text).collect());
        Ok(())
    };
    let report = move |outcome: Result<(), Error>| outcome.unwrap_or_else(|error| note.set(error.to_string()));

    view! {
        <h1>"Rolled " {first} {move || rolls.read().iter().map(|pips| format!(", {pips}")).collect::<String>()}</h1>
        <button on:click=move |_| spawn_local(async move { report(roll().await) })>"Roll again"</button>
        <button on:click=move |_| spawn_local(async move { report(show_rules().await) })>"Rules"</button>
        <p role="status">{note}</p>
    }
}
