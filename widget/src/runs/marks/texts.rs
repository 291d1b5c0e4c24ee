//! The texts for marking failures.

use crate::words::texts;

texts! {
    AskHandleFinding "Mark this as handled? It raises no further alert." "Als erledigt markieren? Es löst dann keinen Alarm mehr aus."
    AskHandleRuns "Mark this run as handled? It is then never resubmitted.|Mark these {} runs as handled? They are then never resubmitted." "Diese Ausführung als erledigt markieren? Sie wird dann nie neu gestartet.|Diese {} Ausführungen als erledigt markieren? Sie werden dann nie neu gestartet."
    AskMute "Send no alerts about this for a while?" "Eine Zeit lang keine Alarme dazu senden?"
    AskReopen "Open this failure again? It can then be resubmitted." "Diesen Fehler wieder öffnen? Er lässt sich dann neu starten."
    AskReopenAll "Open all failures again that were marked together with this one? They can then be resubmitted." "Alle Fehler wieder öffnen, die mit diesem zusammen markiert wurden? Sie lassen sich dann neu starten."
    AskUnmute "Let this raise alerts again?" "Dazu wieder Alarme senden?"
    HowLong "For how long?" "Wie lange?"
    MarkHandled "Mark as handled" "Als erledigt markieren"
    MarkedHandled "Marked as handled|{} runs marked as handled" "Als erledigt markiert|{} Ausführungen als erledigt markiert"
    MarkedOpen "Reopened|{} runs were reopened" "Wieder geöffnet|{} Ausführungen wurden wieder geöffnet"
    Mute "Mute" "Stummschalten"
    NothingMarked "Nothing has changed" "Nichts hat sich geändert"
    Ok "OK" "OK"
    Reopen "Reopen" "Wieder öffnen"
    ReopenAll "Reopen all" "Alle wieder öffnen"
    SomeUnmarked "Failures that had not been read were not marked." "Noch nicht gelesene Fehler wurden nicht markiert."
    Undo "Undo" "Rückgängig"
    Unmute "Unmute" "Nicht mehr stumm"
    Unmuted "No longer muted" "Stummschaltung beendet"
}
