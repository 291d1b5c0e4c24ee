//! Whether running again is likely to help.

use flowdesk_shared::runs::Advice;

use super::output::Finding;

const PASSING: [&str; 8] = [
    "timeout",
    "timedout",
    "throttl",
    "toomanyrequests",
    "unavailable",
    "badgateway",
    "internalservererror",
    "serverbusy",
];
const CONNECTION: [&str; 5] = ["unauthorized", "forbidden", "connection", "authentication", "authorization"];
const FLOW: [&str; 6] = ["badrequest", "notfound", "invalid", "template", "expression", "unprocessable"];

pub fn of(finding: &Finding) -> Advice {
    let code = finding.failure.code.to_lowercase();
    let names = |words: &[&str]| words.iter().any(|word| code.contains(word));
    match finding.http_status {
        Some(408 | 429 | 500..) => Advice::Retry,
        Some(401 | 403) => Advice::FixConnection,
        Some(400..) => Advice::FixFlow,
        _ if names(&PASSING) => Advice::Retry,
        _ if names(&CONNECTION) => Advice::FixConnection,
        _ if names(&FLOW) => Advice::FixFlow,
        _ => Advice::Unknown,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sources::Failure;

    #[test]
    fn a_code_alone_is_enough() {
        for (code, advice) in [
            ("429", Advice::Retry),
            ("ActionTimedOut", Advice::Retry),
            ("ConnectionTimeout", Advice::Retry),
            ("InvalidAuthenticationToken", Advice::FixConnection),
            ("InvalidTemplate", Advice::FixFlow),
            ("Terminated", Advice::Unknown),
        ] {
            assert_eq!(of(&Failure { code: code.into(), message: String::new() }.into()), advice, "{code}");
        }
    }
}
