//! What is likely to mend a failure. What the error says counts before its HTTP status, which connectors often get wrong.

use flowdesk_shared::runs::Advice;

use super::gist::gist;
use super::step_error::StepError;
use super::{mentions, settling};
use crate::automation::sources::status_named;

/// Phrases, parted by `|`, that settle the advice if they stand in one of the codes or in the message.
struct Sign {
    advice: Advice,
    codes: &'static str,
    words: &'static str,
}

/// The engine's own codes for a step that it could not even start. Their messages quote the flow, and so may say anything.
const FAULTY_STEP: &str = "invalidtemplate|expressionevaluation|validationfailed|openapioperationparameter|\
    workflowoperationparameters|invalidvariable|repetitionquota|actionresponse|invalidrequestcontent";

/// A desktop flow's machine or its connection is set up wrongly, whatever the status says.
const MACHINE_MISFIT: &str = "windowsidentityincorrect|sessioncreationinvalidcredentials|thirdpartycredentialprovider|\
    aadlogonfailure|rdpisnotenabled|rdppermissionnotgranted|unattendedunsupportedwitholdconnection|groupisempty|\
    xrmmachinegroupnotfound|endpointdonotexist";
/// It is busy, signed in or out, or away. Most come as a 400, also as sub-codes in the message of `NoCandidateMachine`.
const MACHINE_BUSY: &str = "nocandidatemachine|no machine able|sessionexistsfortheuser|unattendedusersession|\
    attendedusersessionnotactive|attendedusernotloggedin|nounlockedactivesession|alreadyhasactivesession|\
    toomanyactivesessions|uiflowalreadyrunning|existingrecordingsession|localplaybackorrecordingongoing|\
    sessioncreationerror|sessioncreationwinlogonfailure|sessionhasloggedoff|uiflowagentnotavailable|\
    uiflowagentlauncherserviceisnotrunning|nolistenerconnected|authtokennotyetvalid|totalchunksmismatch|\
    wcfservercrash|desktopflowmalformedmachineresponse";
/// The same, but too common to be looked for in a message.
const MACHINE_AWAY: [&str; 3] = ["ConnectionNotEstablished", "ConnectionTimeout", "SessionNotFound"];

/// The first that applies counts.
const SIGNS: [Sign; 7] = [
    // Too much data: the same request will never fit.
    Sign {
        advice: Advice::FixFlow,
        codes: "sizelimit|sizeexceeded|toolarge|quotalimitreached|errorquotaexceeded|insufficientstorage",
        words: "view threshold|lookup column threshold|buffer size|maximum size|maximum length|maximum allowed length|\
            is too long|too large|be truncated|storage quota|size quota|storage limit|mailbox is full|disk is full",
    },
    // Out of calls until the period ends.
    Sign {
        advice: Advice::WaitThenRetry,
        codes: "quota|dailylimit",
        words: "quota|kontingent|daily limit|monthly limit|limit for today",
    },
    // Too fast.
    Sign {
        advice: Advice::Retry,
        codes: "throttl|ratelimit|toomanyrequests|activitylimitreached|serverbusy|0x8007232",
        words: "rate limit|too many requests|throttl",
    },
    Sign {
        advice: Advice::FixConnection,
        codes: "invalid_grant|invalid_client|invalidauthentication|connectionauthorization|connectionnot|\
            invalidconnection|gatewayoffline|gatewayunreachable",
        words: "aadsts|refresh access token|refresh token|token has expired|token is expired|login failed for|\
            account is locked|connection not found|connection acl|not allowed to access the server|gateway is offline",
    },
    // Somebody else has it for the moment.
    Sign {
        advice: Advice::Retry,
        codes: "filelock|resourcelocked|resourcemodified|concurrency|editmodecannotacquirelock|irresolvableconflict",
        words: "locked for|file is locked|workbook is locked|document is locked|resource is locked|datei ist gesperrt|\
            used by another|deadlock|save conflict|speicherkonflikt|changed by another|modified by another|etag mismatch",
    },
    // The data or the query is wrong, even if the status blames the server.
    Sign {
        advice: Advice::FixFlow,
        codes: "duplicate|alreadyexists",
        words: "violation of|conflicted with the|duplicate key|already exists|cannot insert|invalid column name|\
            invalid object name|incorrect syntax|conversion failed|error converting|arithmetic overflow|\
            data loss prevention",
    },
    // The service was away, even if the status blames the request.
    Sign {
        advice: Advice::Retry,
        codes: "servicenotavailable|storeunavailable|errortimeoutexpired",
        words: "timeout expired|operation timed out|operation has timed out|request timed out|temporarily unavailable|\
            not currently available|server is busy|forcibly closed|connection reset|no workers available",
    },
];

/// The advice, and whether it is a guess.
pub fn of(step: &str, finding: &StepError) -> (Advice, bool) {
    let codes = format!("{} {}", finding.code, finding.codes.join(" "));
    let has_code = |wanted: &str| finding.codes.iter().any(|code| code.eq_ignore_ascii_case(wanted));
    // Without the names in it, so that a file called Quota.xlsx decides nothing.
    let words = finding.message.as_deref().map(gist).unwrap_or_default().join(" ");
    let status = finding.inner_status.or(finding.status.filter(|&status| status >= 300));
    let status =
        status.or_else(|| [&finding.code].into_iter().chain(&finding.codes).find_map(|code| status_named(code)));
    let is_passing = matches!(status, Some(408 | 429 | 500..));
    let is_child = calls_child(step) || has_code("x-ms-workflow-run-id");

    if finding.code == "ActionResponseTimedOut" {
        return (Advice::WorkDone, false);
    }
    if has_code("NoResponse") || has_code("ResponseTimeout") {
        return (Advice::CheckChildFlow, !is_child);
    }
    if mentions(&finding.code, FAULTY_STEP)
        || mentions(&format!("{codes}{}", finding.body), "spquerythrottledexception")
    {
        return (Advice::FixFlow, false);
    }
    if !is_passing && (mentions(&codes, "token-exchange") || words.contains("token exchange")) {
        return (Advice::FixConnection, false);
    }
    if !is_child && settling::has_failed(step, finding, matches!(status, Some(401 | 403 | 407))) {
        return (Advice::WorkDone, false);
    }
    let everything = format!("{codes} {} {}", finding.message.as_deref().unwrap_or_default(), finding.body);
    if mentions(&everything, MACHINE_MISFIT) {
        return (Advice::FixConnection, false);
    }
    if mentions(&everything, MACHINE_BUSY) || MACHINE_AWAY.into_iter().any(has_code) {
        return (Advice::Retry, false);
    }
    if let Some(sign) = SIGNS.iter().find(|sign| mentions(&codes, sign.codes) || mentions(&words, sign.words)) {
        return (sign.advice, false);
    }
    match status {
        _ if mentions(&finding.body, "spfilelockexception") => (Advice::Retry, false),
        // A name may be misspelt, or its server down.
        _ if has_code("UnresolvableHostName") => (Advice::FixFlow, true),
        None | Some(400 | 500) if is_child => (Advice::CheckChildFlow, true),
        Some(401 | 403 | 407) => (Advice::FixConnection, false),
        Some(501 | 505 | 507) => (Advice::FixFlow, false),
        // A program's own bug answers 500 too.
        Some(500) => (Advice::Retry, true),
        Some(408 | 423 | 429 | 500..) => (Advice::Retry, false),
        Some(status) => (Advice::FixFlow, matches!(status, ..400 | 409 | 412)),
        None => by_code_alone(&finding.code),
    }
}

pub fn calls_child(step: &str) -> bool {
    mentions(&step.replace(['_', '-'], ""), "childflow|runchild|callchild|untergeordnetenflow")
}

fn by_code_alone(code: &str) -> (Advice, bool) {
    let kinds = [
        ("timeout|timedout|unavailable|connectionfail|connectionreset|connectionclosed", Advice::Retry),
        ("unauthorized|forbidden|accessdenied|connection|authentication|authorization", Advice::FixConnection),
        ("badrequest|notfound|invalid|template|expression|validation|limitexceeded", Advice::FixFlow),
    ];
    (kinds.into_iter().find(|(words, _)| mentions(code, words)).map_or(Advice::Unknown, |(_, advice)| advice), true)
}

#[cfg(test)]
mod tests {
    use flowdesk_shared::runs::Advice::*;
    use serde_json::{Value, json};

    use super::*;
    use crate::automation::sources::{Action, Failure};

    fn advice(status: u16, body: &Value) -> Advice {
        let output = json!({"statusCode": status, "body": body}).to_string();
        of("Step", &StepError::of(&Action::default(), Some(&output))).0
    }

    #[test]
    fn a_code_alone_is_enough() {
        for (code, advice) in [
            ("429", Retry),
            ("GatewayTimeout", Retry),
            ("ActionTimedOut", Retry),
            ("ConnectionTimeout", Retry),
            ("ActionResponseTimedOut", WorkDone),
            ("InvalidAuthenticationToken", FixConnection),
            ("RequestEntityTooLarge", FixFlow),
            ("WorkflowRunActionRepetitionQuotaExceeded", FixFlow),
            ("Budget", Unknown),
        ] {
            assert_eq!(
                of("", &StepError::from(&Failure { code: code.into(), message: "No.".into() })).0,
                advice,
                "{code}"
            );
        }
    }

    #[test]
    fn the_message_counts_before_the_status() {
        for (status, message, expected) in [
            (403, "The call quota is used up until tomorrow.", WaitThenRetry),
            (429, "Daily limit reached.", WaitThenRetry),
            (429, "Slow down.", Retry),
            (403, "User rate limit exceeded.", Retry),
            (403, "The site is over its storage quota.", FixFlow),
            (403, "Access denied.", FixConnection),
            (404, "The file 'Quota.xlsx' was not found.", FixFlow),
            (400, "The file 'Plan.xlsx' is locked for shared use.", Retry),
            (422, "The posting period is locked.", FixFlow),
            (400, "AADSTS50173: The grant was revoked.", FixConnection),
            (404, "Error from token exchange: no such connection.", FixConnection),
            (503, "Error from token exchange: busy.", Retry),
            (400, "The transaction was chosen as the deadlock victim.", Retry),
            (502, "Violation of PRIMARY KEY constraint 'PK_Orders'.", FixFlow),
            (502, "Login failed for user 'flows'.", FixConnection),
            (504, "The archive took too long.", Retry),
            (502, "No response from upstream.", Retry),
        ] {
            assert_eq!(advice(status, &json!({"message": message})), expected, "{message}");
        }
    }

    #[test]
    fn what_a_connector_wraps_counts_before_its_own_status() {
        for (status, body, expected) in [
            (502, json!({"error": {"code": 502, "innerError": {"status": 404, "message": "Weg."}}}), FixFlow),
            (502, json!({"error": {"code": 502, "innerError": {"status": 401, "message": "Nein."}}}), FixConnection),
            (502, json!({"error": {"code": "NoResponse", "message": "Nichts."}}), CheckChildFlow),
            (500, json!({"message": "Unzulässig.", "trace": ["at SPQueryThrottledException"]}), FixFlow),
            (400, json!({"message": "Belegt.", "errors": ["Microsoft.SharePoint.SPFileLockException"]}), Retry),
            (412, json!({"error": {"code": "DuplicateRecord", "message": "Gibt es schon."}}), FixFlow),
        ] {
            assert_eq!(advice(status, &body), expected, "{body}");
        }
    }
}
