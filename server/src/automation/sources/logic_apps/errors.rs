//! The refusals that only Azure has.

use flowdesk_shared::problem::Code;
use flowdesk_shared::source::Source;
use reqwest::StatusCode;

use crate::automation::sources::engine::{DEFAULT_PAUSE, Refusal, Service, status_named};
use crate::support::error::{Error, Kind};

pub const SERVICE: Service = Service { name: "Logic Apps", source: Source::LogicApps, meaning };

fn meaning(refusal: &Refusal) -> Option<Error> {
    let (kind, problem, meaning) = match &*refusal.code {
        "SubscriptionNotFound" | "InvalidSubscriptionId" | "InvalidAuthenticationTokenTenant" => (
            Kind::Refused,
            Code::EnvironmentNotFound,
            "The subscription does not exist, or is in another tenant. list_environments shows this account's.",
        ),
        "ResourceNotFound" | "ResourceGroupNotFound" | "ParentResourceNotFound" | "WorkflowNotFound" => {
            (Kind::NotFound, Code::FlowNotFound, "The workflow was not found.")
        }
        "ScopeLocked" => {
            (Kind::Refused, Code::ServiceRefused, "A resource lock forbids this. The resource's owner can remove it.")
        }
        // Any other 403 comes from a stopped app or a firewall, which no role mends.
        "AuthorizationFailed" | "LinkedAuthorizationFailed" if refusal.status == StatusCode::FORBIDDEN => {
            let (role, task) = needed_role(refusal.path);
            let meaning = format!(
                "This account lacks the Azure role {role}, which it needs to {task}. Ask the resource's owner for it."
            );
            return Some(refusal.means(Kind::Refused, Code::AccessDenied, &meaning).about(role));
        }
        // Resource Manager answers 400 for a Standard app's host, and names the host's own status only in the message.
        _ if refusal.message.contains("from host runtime") => match status_in_brackets(&refusal.message) {
            Some(429) => (Kind::Throttled(DEFAULT_PAUSE), Code::Throttled, "The app's host is throttling requests."),
            Some(status @ 400..500) if status != 408 => return None,
            _ => (Kind::Unclear, Code::ServiceError, "The app's host had an error of its own."),
        },
        _ => return None,
    };
    Some(refusal.means(kind, problem, meaning))
}

fn status_in_brackets(message: &str) -> Option<u16> {
    status_named(message.split_once('(')?.1.split_once(')')?.0)
}

/// The least built-in role that allows a request, and what the request is for.
fn needed_role(path: &str) -> (&'static str, &'static str) {
    let is_standard = path.to_lowercase().contains("/providers/microsoft.web/");
    match (path.rsplit('/').next().unwrap_or_default(), is_standard) {
        ("resubmit" | "cancel", true) => ("Logic Apps Standard Operator", "resubmit or cancel a run"),
        ("resubmit" | "cancel", false) => ("Logic App Contributor", "resubmit or cancel a run"),
        ("enable" | "disable", false) => ("Logic App Operator", "switch a workflow"),
        (_, true) => ("Logic Apps Standard Reader", "read workflows and runs"),
        (_, false) => ("Logic App Operator or Reader", "read workflows and runs"),
    }
}
