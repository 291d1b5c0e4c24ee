//! Why something was refused or is missing, as a code that the widget words in the person's language.

use serde::{Deserialize, Serialize};

/// Where in the `_meta` of a result with `isError` its [`Problem`] stands.
pub const META_KEY: &str = "flowdesk/problem";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Problem {
    pub code: Code,
    /// The name or id concerned, or the service's own words. Never Flowdesk's prose, nor the operating system's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

impl From<Code> for Problem {
    fn from(code: Code) -> Self {
        Self { code, detail: None }
    }
}

// A schema lists none of these, so that a client that has cached it accepts the codes of a later release.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(with = "String"))]
#[serde(rename_all = "camelCase")]
pub enum Code {
    InvalidArguments,
    /// The period ends before it begins, or has not begun.
    InvalidPeriod,
    ReadOnly,
    DatabaseUnavailable,

    /// There is no token for the service, or it was turned down.
    SignInRequired,
    AccessDenied,
    Throttled,
    /// The service has not answered in time. Nothing was changed.
    Slow,
    /// The request never left.
    Unreachable,
    /// The service failed, or its answer was of no use.
    ServiceError,
    /// A write got no clear answer, and may have had its effect.
    OutcomeUnclear,
    /// The service said no; `detail` has its words.
    ServiceRefused,
    /// Somebody else is changing the same thing, or its state forbids the change (409).
    Conflict,
    /// The service does not have this part, or no longer hands it out.
    NotAvailable,
    /// Cut to keep the answer small.
    TooMany,

    EnvironmentNotFound,
    FlowNotFound,
    TeamNotFound,
    /// Dataverse has no steps and no trigger data, and starts no runs.
    OnlyRecorded,
    /// It records runs late.
    Late,
    /// It says that it has not recorded some.
    Gap,
    /// By `flowdesk erase`.
    Erased,
    RunNotFound,
    /// The flow's stored runs have no such trigger field.
    FieldNotFound,
    VersionNotFound,
    /// Several flows, environments or cost centres go by the name.
    AmbiguousName,
    FlowOff,
    /// The flow can be switched on and off only in the portal.
    CannotSwitch,
    /// The flow keeps no run history.
    Stateless,
    /// It cannot be cancelled.
    RunEnded,
    /// The run, or another of its chain, has succeeded.
    AlreadySucceeded,
    /// The run, or another of its chain, has not ended.
    StillRunning,
    AlreadyResubmitted,
    /// Somebody has marked the run, or another of its chain, as handled.
    Handled,
    /// A later run about the same item has succeeded.
    Superseded,
    /// A later run with an equal subject has succeeded, and may have been about the same item.
    MaybeSuperseded,
    /// Another run got the same message.
    Redelivered,
    /// The run that called this one failed with it, and repeats it when it is resubmitted.
    Child,
    /// A failed run of another flow may have called this one.
    MaybeChild,
    /// The run that called this one has been resubmitted.
    ParentResubmitted,
    /// A child of this run has been resubmitted by itself.
    ChildResubmitted,
    /// The run failed before the database was restored, so what was done about it may have been forgotten.
    Restored,
    /// Flowdesk cannot start the flow's trigger, or cannot give it data.
    CannotFeed,
    /// A value does not fit the trigger's schema, or would replace a hidden one. The `detail` names its field.
    InvalidField,
    /// The service does not resubmit the run from this step.
    NotFromStep,
    /// Only a run that has failed can be marked.
    NotFailed,
    /// The finding no longer holds.
    FindingNotFound,

    PlanNotFound,
    PlanCollecting,
    /// The plan's count is not the one that was confirmed.
    PlanChanged,
    PlanExpired,
    PlanTooLarge,
    /// The plan, or this group of it, was given up.
    Discarded,
    GroupNotFound,
    /// No failure has the cause.
    CauseNotFound,

    OrderNotFound,
    OwnOrder,
    NotApprover,
    NotOwnOrder,
    /// It has been decided or cancelled.
    OrderClosed,
    /// It has been ordered from the supplier, or delivered.
    OrderSent,
    /// The `requestId` has placed another order, whose number is the `detail`.
    RequestUsed,
    UnknownCostCenter,
    /// As a filter.
    CostCenterNotFound,
    UnknownArticle,
    PricesChanged,

    /// Also stands for a code of a later release.
    #[default]
    #[serde(other)]
    Unknown,
}

impl Code {
    /// Whether the same read may work later, with nobody doing anything.
    pub fn is_outage(self) -> bool {
        matches!(
            self,
            Self::DatabaseUnavailable | Self::Throttled | Self::Slow | Self::Unreachable | Self::ServiceError
        )
    }

    /// Whether a plan has left a run out because it was not wanted, and not because the service would not take it.
    pub fn is_left_out(self) -> bool {
        matches!(self, Self::Discarded | Self::RunEnded | Self::Handled | Self::AlreadySucceeded | Self::Superseded)
    }

    /// Whether a resubmission that was refused with this code is sent once a person has `checked`.
    pub fn asks_for_check(self) -> bool {
        matches!(
            self,
            Self::Superseded | Self::Redelivered | Self::ParentResubmitted | Self::ChildResubmitted | Self::Restored
        )
    }
}
