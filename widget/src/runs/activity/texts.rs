//! The texts of the activity screen.

use crate::words::texts;

texts! {
    Concerning "Concerning" "Betrifft"
    MaybeResubmitted "Perhaps resubmitted" "Vielleicht neu gestartet"
    NoActivity "No activity matches." "Keine passende Aktivität."
    NoActivityYet "Nothing matches so far. Show more searches further back." "Bisher passt nichts. „Mehr anzeigen“ sucht weiter zurück."
    SearchActivity "Search: invoice, person, note…" "Suche: Rechnung, Person, Notiz…"
    What "What" "Was"
    When "When" "Wann"
}
