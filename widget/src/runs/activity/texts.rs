//! The texts of the activity screen.

use crate::words::texts;

texts! {
    Concerning "Concerning" "Betrifft"
    Configured "Configured" "Eingestellt"
    IncidentOpened "Incident began" "Störung begonnen"
    IncidentResolved "Incident over" "Störung vorbei"
    MaybeResubmitted "Perhaps resubmitted" "Vielleicht neu gestartet"
    Muted "Muted" "Stummgeschaltet"
    NoActivity "No activity matches." "Keine passende Aktivität."
    NoActivityYet "Nothing matches so far. Show more searches further back." "Bisher passt nichts. „Mehr anzeigen“ sucht weiter zurück."
    OtherDeed "Other" "Sonstiges"
    PlanDiscarded "Plan discarded" "Plan verworfen"
    PlanDone "Plan done" "Plan fertig"
    PlanReleased "Held runs released" "Im Plan freigegeben"
    PlanStarted "Plan started" "Plan gestartet"
    PlanStopped "Plan stopped" "Plan angehalten"
    Reopened "Reopened" "Wieder geöffnet"
    ResubmissionRefused "Resubmission refused" "Neustart abgelehnt"
    SearchActivity "Search: invoice, person, note…" "Suche: Rechnung, Person, Notiz…"
    SwitchedOn "Switched on" "Eingeschaltet"
    What "What" "Was"
    When "When" "Wann"
}
