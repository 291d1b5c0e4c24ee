//! The texts of a correction.

use crate::words::texts;

texts! {
    AddField "Add a field" "Feld hinzufügen"
    AskCorrect "Start a new run with {} changed?" "Neu ausführen, mit Änderung von {}?"
    ChangeAField "Change the value that is wrong." "Ändern Sie den falschen Wert."
    Correction "Correct and send" "Korrigieren und senden"
    DecimalMark "." ","
    FieldName "Its name" "Sein Name"
    LockedStay "Hidden and shortened values, and the lists that hold them, are sent as they really are." "Verborgene und gekürzte Werte und ihre Listen werden unverändert gesendet."
    NoJson "Enter JSON, such as [\"a\", \"b\"]." "Geben Sie JSON ein, etwa [\"a\", \"b\"]."
    NoNumber "Enter a number of up to 15 digits, with no mark for thousands, such as 1249.50." "Geben Sie eine Zahl mit bis zu 15 Stellen ohne Tausenderpunkt ein, etwa 1249,50."
    NoValue "no value" "kein Wert"
}
