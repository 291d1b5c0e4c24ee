//! The error codes that are known to be no business data. A Terminate step, and any system that a flow calls, may put
//! a name or a number into a code.

use reqwest::StatusCode;

/// The services' own, beside HTTP's.
const KNOWN: [&str; 32] = [
    "ActionBranchingConditionNotSatisfied",
    "ActionConditionFailed",
    "ActionDependencyFailed",
    "ActionFailed",
    "ActionResponseAlreadyDefined",
    "ActionResponseTimedOut",
    "ActionTimedOut",
    "AuthorizationFailed",
    "ConnectionAuthorizationFailed",
    "ConnectionNotAuthenticated",
    "ConnectionNotFound",
    "ExpiredAuthenticationToken",
    "ExpressionEvaluationFailed",
    "InvalidAuthenticationToken",
    "InvalidConnectionReference",
    "InvalidRequestContent",
    "InvalidTemplate",
    "InvalidVariableOperation",
    "NoResponse",
    "NotSpecified",
    "OpenApiOperationParameterTypeConversionFailed",
    "OpenApiOperationParameterValidationFailed",
    "OperationTimedOut",
    "RequestEntityTooLarge",
    "ResponseTimeout",
    "Terminated",
    "TriggerInputSchemaMismatch",
    "Unauthenticated",
    "UnresolvableHostName",
    "ValidationFailed",
    "WorkflowOperationParametersRuntimeMissingValue",
    "WorkflowRunActionRepetitionQuotaExceeded",
];

pub fn is_known(code: &str) -> bool {
    let names = |status: StatusCode| {
        let is_name = |reason: &str| reason.replace(' ', "").eq_ignore_ascii_case(code);
        status.canonical_reason().is_some_and(|reason| status.as_str() == code || is_name(reason))
    };
    KNOWN.contains(&code) || (400..600).flat_map(StatusCode::from_u16).any(names)
}
