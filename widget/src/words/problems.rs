//! The server's codes for refusals and omissions, in the person's words. Its own texts are written for the model.

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::problem::Code;

use super::Text;
use super::locale::Locale;
use super::text::joined;

#[rustfmt::skip]
pub fn of_code(code: Code) -> &'static str {
    Locale::current().choose(match code {
        Code::Unknown => ["That did not work.", "Das hat nicht geklappt."],
        Code::InvalidArguments => ["The request was not valid.", "Die Anfrage war nicht gültig."],
        Code::InvalidPeriod => ["The period must begin in the past, and before it ends.", "Der Zeitraum muss in der Vergangenheit und vor seinem Ende beginnen."],
        Code::ReadOnly => ["This server may only read.", "Dieser Server darf nur lesen."],
        Code::DatabaseUnavailable => ["Flowdesk's database is not available. Trying again is safe; if that fails too, tell your administrator.", "Die Datenbank von Flowdesk ist nicht verfügbar. Ein neuer Versuch ist unbedenklich; hilft er nicht, wenden Sie sich an Ihre IT."],

        Code::SignInRequired => ["Flowdesk is not signed in to Microsoft. Sign in again, or ask your administrator.", "Flowdesk ist nicht bei Microsoft angemeldet. Melden Sie sich neu an oder wenden Sie sich an Ihre IT."],
        Code::AccessDenied => ["Your account has no access to it. Ask its owner to share it with you or, in Azure, for a role.", "Ihr Konto hat darauf keinen Zugriff. Bitten Sie die Besitzer um eine Freigabe oder, in Azure, um eine Rolle."],
        Code::Throttled => ["Microsoft's service has asked for a pause.", "Der Microsoft-Dienst hat um eine Pause gebeten."],
        Code::Slow => ["Microsoft's service has not answered in time.", "Der Microsoft-Dienst hat nicht rechtzeitig geantwortet."],
        Code::Unreachable => ["Microsoft's service cannot be reached.", "Der Microsoft-Dienst ist nicht erreichbar."],
        Code::ServiceError => ["Microsoft's service has a fault at the moment.", "Der Microsoft-Dienst hat gerade eine Störung."],
        Code::OutcomeUnclear => ["Microsoft's service gave no clear answer. It may have worked; refresh before you repeat it.", "Der Microsoft-Dienst hat nicht klar geantwortet. Es kann geklappt haben; aktualisieren Sie, bevor Sie es wiederholen."],
        Code::ServiceRefused => ["Microsoft's service refused.", "Der Microsoft-Dienst hat abgelehnt."],
        Code::Conflict => ["Microsoft's service refused: somebody is changing the same thing, or its state forbids this. Refresh and try again, or look in the portal.", "Der Microsoft-Dienst hat abgelehnt: Jemand ändert gerade dasselbe, oder der Zustand lässt es nicht zu. Aktualisieren Sie und versuchen Sie es erneut, oder sehen Sie im Portal nach."],
        Code::NotAvailable => ["Microsoft's service does not hand this out. The portal may show it.", "Der Microsoft-Dienst gibt das nicht heraus. Vielleicht zeigt es das Portal."],
        Code::TooMany => ["Too much to show here.", "Zu viel, um es hier zu zeigen."],

        Code::EnvironmentNotFound => ["There is no such environment, or your account has no access to it.", "Diese Umgebung gibt es nicht, oder Ihr Konto hat keinen Zugriff darauf."],
        Code::OnlyRecorded => ["Dataverse only records how runs ended. For steps, data and resubmitting, use the portal.", "Dataverse verzeichnet nur, wie Ausführungen endeten. Schritte, Daten und Neustart gibt es im Portal."],
        Code::Late => ["Dataverse records runs up to an hour late, and shows no failing trigger.", "Dataverse verzeichnet Ausführungen bis zu eine Stunde später und zeigt keine Triggerfehler."],
        Code::Gap => ["Dataverse reports that it has not recorded some runs.", "Dataverse meldet, dass es einige Ausführungen nicht verzeichnet hat."],
        Code::TeamNotFound => ["No flow here belongs to that team. Choose another, or all teams.", "Hier gehört kein Flow zu diesem Team. Wählen Sie ein anderes oder alle Teams."],
        Code::Erased => ["This run's data was erased.", "Die Daten dieser Ausführung wurden gelöscht."],
        Code::FlowNotFound => ["There is no such flow, or your account has no access to it.", "Diesen Flow gibt es nicht, oder Ihr Konto hat keinen Zugriff darauf."],
        Code::FieldNotFound => ["The flow's runs no longer have this field. Refresh and choose another.", "Die Ausführungen des Flows haben dieses Feld nicht mehr. Aktualisieren Sie und wählen Sie ein anderes."],
        Code::RunNotFound => ["The run was not found. Microsoft keeps runs only for some weeks.", "Die Ausführung wurde nicht gefunden. Microsoft bewahrt sie nur einige Wochen auf."],
        Code::VersionNotFound => ["This version is no longer kept. Choose another.", "Diese Version ist nicht mehr gespeichert. Wählen Sie eine andere."],
        Code::AmbiguousName => ["Several go by this name. Choose one from the list.", "Mehrere heißen so. Wählen Sie aus der Liste."],
        Code::FlowOff => ["The flow is switched off. Switch it on first.", "Der Flow ist ausgeschaltet. Schalten Sie ihn zuerst ein."],
        Code::CannotSwitch => ["This workflow can be switched on and off only in the Azure portal.", "Dieser Workflow lässt sich nur im Azure-Portal ein- und ausschalten."],
        Code::Stateless => ["A stateless workflow keeps no run history.", "Ein zustandsloser Workflow führt keinen Ausführungsverlauf."],
        Code::RunEnded => ["The run has already ended.", "Die Ausführung ist schon beendet."],
        Code::AlreadySucceeded => ["This work has already succeeded, so nothing was sent.", "Diese Arbeit ist schon erfolgreich erledigt; es wurde nichts gesendet."],
        Code::StillRunning => ["This work is still running, so nothing was sent.", "Diese Arbeit läuft noch; es wurde nichts gesendet."],
        Code::AlreadyResubmitted => ["This work has already been sent again.", "Diese Arbeit wurde schon neu gestartet."],
        Code::Handled => ["Somebody has marked this as handled, so nothing was sent.", "Jemand hat dies als erledigt markiert; es wurde nichts gesendet."],
        Code::Superseded => ["A later run about the same item has succeeded.", "Eine spätere Ausführung zum selben Vorgang war erfolgreich."],
        Code::MaybeSuperseded => ["A later run with the same subject has succeeded. It may have been the same item, or another.", "Eine spätere Ausführung mit gleichem Betreff war erfolgreich. Es kann derselbe Vorgang gewesen sein oder ein anderer."],
        Code::Redelivered => ["Another run got the same message, and stands for this one.", "Eine andere Ausführung bekam dieselbe Nachricht und steht für diese."],
        Code::Child => ["The run that called this one repeats its work when it is resubmitted.", "Die aufrufende Ausführung wiederholt diese Arbeit bei ihrem Neustart."],
        Code::MaybeChild => ["A failed run of another flow may have called it, and would repeat its work.", "Eine fehlgeschlagene Ausführung eines anderen Flows könnte sie aufgerufen haben und würde die Arbeit wiederholen."],
        Code::ParentResubmitted => ["The run that called this one has been resubmitted, which repeats its work.", "Die aufrufende Ausführung wurde neu gestartet und wiederholt damit diese Arbeit."],
        Code::ChildResubmitted => ["A child run of it has been resubmitted by itself, and would run once more.", "Eine untergeordnete Ausführung wurde einzeln neu gestartet und liefe noch einmal."],
        Code::Restored => ["It failed before Flowdesk's database was restored, so it may have been sent or handled since the backup.", "Sie schlug fehl, bevor die Datenbank von Flowdesk wiederhergestellt wurde, und könnte seit der Sicherung gesendet oder erledigt worden sein."],
        Code::CannotFeed => ["This flow cannot be sent that from here, so nothing was sent. Have it sent anew by the system that calls the flow.", "Das lässt sich diesem Flow von hier nicht senden; es wurde nichts gesendet. Lassen Sie es vom aufrufenden System neu senden."],
        Code::InvalidField => ["The flow does not take this field as it is. Nothing was sent; change it.", "Der Flow nimmt dieses Feld so nicht an. Es wurde nichts gesendet; ändern Sie es."],
        Code::NotFromStep => ["The service no longer goes on from this step. Nothing was sent; repeat the whole run instead.", "Der Dienst setzt ab diesem Schritt nicht mehr fort. Es wurde nichts gesendet; wiederholen Sie stattdessen alles."],
        Code::NotFailed => ["Only a run that has failed can be marked.", "Nur eine fehlgeschlagene Ausführung lässt sich markieren."],
        Code::FindingNotFound => ["This finding no longer holds.", "Dieser Befund besteht nicht mehr."],

        Code::PlanNotFound => ["This plan no longer exists.", "Diesen Plan gibt es nicht mehr."],
        Code::PlanCollecting => ["The plan is still collecting its runs. Nothing was started.", "Der Plan sammelt noch seine Ausführungen. Es wurde nichts gestartet."],
        Code::PlanChanged => ["The number of runs has changed. Nothing was started; check it and confirm again.", "Die Zahl der Ausführungen hat sich geändert. Es wurde nichts gestartet; prüfen und bestätigen Sie erneut."],
        Code::PlanExpired => ["This plan was not started within 15 minutes, so it may be out of date.", "Dieser Plan wurde nicht innerhalb von 15 Minuten gestartet und kann veraltet sein."],
        Code::PlanTooLarge => ["A plan holds at most 10,000 runs. Choose one flow, one cause or a shorter time.", "Ein Plan fasst höchstens 10.000 Ausführungen. Wählen Sie einen Flow, eine Ursache oder eine kürzere Zeit."],
        Code::Discarded => ["Discarded.", "Verworfen."],
        Code::GroupNotFound => ["These runs are no longer held.", "Diese Ausführungen werden nicht mehr zurückgehalten."],
        Code::CauseNotFound => ["No failure here has this cause. Flow health shows those that are open.", "Kein Fehler hier hat diese Ursache. Der Flow-Zustand zeigt die offenen."],

        Code::OrderNotFound => ["The order was not found.", "Die Bestellung wurde nicht gefunden."],
        Code::OwnOrder => ["You cannot decide on your own order. Another approver must.", "Über Ihre eigene Bestellung muss jemand anderes entscheiden."],
        Code::NotApprover => ["You are not an approver of this cost centre.", "Sie dürfen für diese Kostenstelle nicht genehmigen."],
        Code::NotOwnOrder => ["Only the person who placed an order can cancel it.", "Nur wer bestellt hat, kann stornieren."],
        Code::OrderClosed => ["The order has already been decided or cancelled.", "Die Bestellung ist schon entschieden oder storniert."],
        Code::OrderSent => ["The order has already gone to the supplier. Ask purchasing to change it.", "Die Bestellung ist schon beim Lieferanten. Wenden Sie sich für Änderungen an den Einkauf."],
        Code::RequestUsed => ["This form has already placed another order.", "Mit diesem Formular wurde schon etwas anderes bestellt."],
        Code::UnknownCostCenter => ["This cost centre no longer exists. Nothing was ordered; choose another.", "Diese Kostenstelle gibt es nicht mehr. Es wurde nichts bestellt; wählen Sie eine andere."],
        Code::CostCenterNotFound => ["There is no such cost centre. Choose one from the list.", "Diese Kostenstelle gibt es nicht. Wählen Sie eine aus der Liste."],
        Code::UnknownArticle => ["An article has left the catalogue. Nothing was ordered; check the order again.", "Ein Artikel ist nicht mehr im Katalog. Es wurde nichts bestellt; prüfen Sie die Bestellung erneut."],
        Code::PricesChanged => ["Prices have changed. Nothing was ordered; check the new total.", "Die Preise haben sich geändert. Es wurde nichts bestellt; prüfen Sie die neue Summe."],
    })
}

/// What is missing and, unless it is still loading, why.
pub fn of_omission(omission: &Omission) -> String {
    let flow = omission.flow.as_deref().unwrap_or_default();
    let is_cut = omission.code == Some(Code::TooMany);
    let what = match (omission.part, omission.count) {
        (Part::Runs, _) if is_cut => return joined(": ", &[flow, Text::OlderRunsUnsearched.get()]),
        (Part::Runs, _) if !flow.is_empty() || omission.code == Some(Code::Late) => String::new(),
        (Part::Runs, Some(count)) => Text::RunCount.count(count),
        (Part::Runs, None) => Text::SomeRuns.into(),
        (Part::OlderRuns, None) => return Text::OlderRunsNotKept.into(),
        (Part::OlderRuns, Some(count)) if is_cut => {
            return joined(": ", &[&Text::OlderRunsOf.count(count), Text::NotReadYet.get()]);
        }
        (Part::OlderRuns, Some(count)) => Text::OlderRunsOf.count(count),
        (Part::Flows, _) => omission.source.map_or(Text::SomeFlows.into(), |of| Text::FlowsIn.with(&[of.service()])),
        (Part::Triggers, Some(count)) => Text::TriggersOf.count(count),
        (Part::Triggers, None) => Text::Trigger.into(),
        (Part::Causes, Some(count)) if is_cut => Text::RarerCauses.count(count),
        (Part::Causes, Some(count)) => Text::CausesOf.count(count),
        (Part::Causes, None) => Text::Causes.into(),
        (Part::Findings, Some(count)) if is_cut => return Text::MoreFindings.count(count),
        (Part::Findings, Some(count)) => return Text::FindingsOfToday.count(count),
        (Part::Findings, None) => Text::Findings.into(),
        (Part::Changes, Some(count)) => Text::MoreChanges.count(count),
        (Part::Changes, None) => Text::WhatChanged.into(),
        (Part::Versions, _) => Text::Versions.into(),
        (Part::Waiting, _) => Text::WhatRunsWaitFor.into(),
        (Part::Connections, _) => Text::ConnectionStatus.into(),
        (Part::Resubmissions, _) => Text::Resubmissions.into(),
        (Part::Steps, Some(count)) => Text::MoreSteps.count(count),
        (Part::Steps, None) => Text::Steps.into(),
        (Part::Repeats, _) => Text::RepeatedSteps.into(),
        (Part::StepOutput, _) => Text::StepMessage.into(),
        (Part::RunData, _) => Text::RunData.into(),
        (Part::Fields, None) if omission.code == Some(Code::NotAvailable) => return Text::FieldsNotKept.into(),
        (Part::Fields, None) if is_cut => return joined(": ", &[flow, Text::FieldsTomorrow.get()]),
        (Part::Fields, _) => Text::TriggerData.into(),
        (Part::Definition, _) => Text::AboutFlow.into(),
        (Part::Relatives, _) => Text::Relatives.into(),
        (Part::Plans, Some(count)) => return Text::OlderPlans.count(count),
        (Part::Plans, None) => Text::Plans.into(),
        (Part::Other, Some(count)) => return Text::AndMore.count(count),
        // Stored by a release that had no codes.
        (Part::Other, None) => omission.what.clone(),
    };
    joined(": ", &[&joined(", ", &[flow, &what]), omission.code.map_or("", of_code)])
}
