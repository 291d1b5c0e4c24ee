//! The texts of a run's screen.

use crate::words::texts;

texts! {
    CalledBy "Called by" "Aufgerufen von"
    ChildRuns "Child runs" "Untergeordnete Ausführungen"
    DataCut "Shown in part. The portal has the rest." "Gekürzt. Den Rest hat das Portal."
    DataExpired "Microsoft's service no longer hands this out." "Der Microsoft-Dienst gibt das nicht mehr heraus."
    DataOff "This server shows no run data." "Dieser Server zeigt keine Ausführungsdaten."
    DataSecured "Secured by the flow's maker." "Im Flow als geschützt markiert."
    DataTooLarge "Too large to show here. The portal has it." "Zu groß, um es hier zu zeigen. Das Portal hat es."
    DataUnread "Could not be read." "War nicht lesbar."
    EditedAt "The flow was edited on {}, after its last success." "Der Flow wurde am {} geändert, nach seinem letzten Erfolg."
    EditedSinceSuccess "The flow was edited after its last success." "Der Flow wurde nach seinem letzten Erfolg geändert."
    Inputs "Inputs" "Eingaben"
    Iterations "{} iteration|{} iterations" "{} Durchlauf|{} Durchläufe"
    NextOne "Next one" "Nächste"
    NoData "None." "Keine."
    NoEarlierSuccess "No earlier success is known, so there is nothing to compare with." "Es ist kein früherer Erfolg bekannt, also fehlt der Vergleich."
    NothingChanged "Nothing in the flow's definition, since its last success." "Nichts an der Definition des Flows, seit seinem letzten Erfolg."
    OnlyAnId "This trigger carries only an id. A later step fetches the item." "Dieser Trigger liefert nur eine ID. Ein späterer Schritt holt den Eintrag."
    Outputs "Outputs" "Ausgaben"
    ShowLastSuccess "Show the last success" "Letzten Erfolg zeigen"
    StepSkipped "This step was skipped, so it has no data." "Dieser Schritt wurde übersprungen und hat daher keine Daten."
    VersionNeverSeen "Not known: Flowdesk never saw the version of this run, or of the last success." "Unbekannt: Flowdesk hat die Version dieser Ausführung oder des letzten Erfolgs nie gesehen."
}
