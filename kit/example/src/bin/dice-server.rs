use dice::{Die, Roll, Rolled};
use mcp_app_server::App;

async fn roll(die: Die) -> Result<Rolled, String> {
    match die.sides.unwrap_or(6) {
        0 | 1 => Err("A die needs two sides or more.".into()),
        sides => Ok(Rolled { pips: fastrand::u8(1..=sides) }),
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/dist/index.html"));
    let page = page.map_err(|error| format!("run `trunk build` first: {error}"))?;
    App::new("dice", "1.0.0", page).tool(Roll, "Rolls a die.", roll).serve_stdio().await
}
