//! The refusals that only Power Automate has.

use flowdesk_shared::problem::Code;
use flowdesk_shared::source::Source;
use reqwest::StatusCode;

use crate::automation::sources::engine::{Refusal, Service};
use crate::support::error::{Error, Kind};

pub const SERVICE: Service = Service { name: "Power Automate", source: Source::PowerAutomate, meaning };

fn meaning(refusal: &Refusal) -> Option<Error> {
    let (kind, problem, meaning) = match &*refusal.code {
        "EnvironmentAccessDenied" => (
            Kind::Refused,
            Code::EnvironmentNotFound,
            "The environment does not exist, or this account has no access to it. list_environments shows those that it has.",
        ),
        // Its message speaks of a connection, which would send the user looking for a broken one.
        "ConnectionAuthorizationFailed" if refusal.message.contains("shared_logicflows") => {
            let why =
                "The flow does not exist, or this account has no access to it. Ask its owner to make you a co-owner.";
            return Some(Kind::Refused.because(why).coded(Code::AccessDenied));
        }
        "FlowNotFound" => (Kind::NotFound, Code::FlowNotFound, "The flow was not found."),
        "ClientScopeAuthorizationFailed" => (
            Kind::Refused,
            Code::AccessDenied,
            "The token is an app's own, or lacks the Power Automate permissions. Sign in as a user.",
        ),
        _ if refusal.status == StatusCode::GONE || announces_end(&refusal.message) => {
            (Kind::Refused, Code::NotAvailable, "Power Automate has retired this part of its API.")
        }
        _ => return None,
    };
    Some(refusal.means(kind, problem, meaning))
}

/// Retired routes have answered 403 and 400, so only the message tells them from a denial.
fn announces_end(message: &str) -> bool {
    let message = message.to_lowercase();
    let names_api = message.split(|c: char| !c.is_alphanumeric()).any(|word| word == "api");
    names_api && ["no longer supported", "retired", "deprecated"].iter().any(|end| message.contains(end))
}

pub fn is_retired(error: &Error) -> bool {
    (error.kind, error.problem.code) == (Kind::Refused, Code::NotAvailable)
}
