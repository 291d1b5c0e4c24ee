use dice::{Die, Roll};
use leptos::prelude::*;
use leptos::task::spawn_local;
use mcp_app_bridge::signals::{self, Call};
use mcp_app_bridge::{App, DisplayMode, Error, LogLevel};

fn main() {
    mount_to_body(Dice);
}

#[component]
fn Dice() -> impl IntoView {
    let chat = signals::connect(App { name: "dice", version: "1.0.0", display_modes: &[DisplayMode::Inline] });
    let (host, rolls, note) = (chat.host, RwSignal::new(String::new()), RwSignal::new(String::new()));

    // The model made the first roll; the buttons go straight to the server.
    let first = move || match chat.call.get() {
        Call::Done(result) => result.output::<Roll>().map_or_else(|error| error.to_string(), |it| it.pips.to_string()),
        _ => "…".into(),
    };
    let roll = move |sides: u8| async move {
        let pips = host.call::<Roll>(&Die { sides: Some(sides) }).await?.pips;
        host.log(LogLevel::Info, pips.into());
        rolls.write().push_str(&format!(", {pips}"));
        host.update_model_context(&format!("The user rolled {pips}."), serde_json::Value::Null).await
    };
    let check = move || async move {
        host.ping().await?;
        let page = host.read_resource("ui://dice/view.html").await?;
        note.set(format!("The server has {} page.", page.len()));
        Ok(())
    };
    let report = move |outcome: Result<(), Error>| outcome.unwrap_or_else(|error| note.set(error.to_string()));

    view! {
        <h1>"Rolled " {first} {rolls}</h1>
        <button on:click=move |_| spawn_local(async move { report(roll(6).await) })>"Roll again"</button>
        <button on:click=move |_| spawn_local(async move { report(roll(1).await) })>"Roll a marble"</button>
        <button on:click=move |_| spawn_local(async move { report(check().await) })>"Check the server"</button>
        <p role="status">{note}</p>
    }
}
