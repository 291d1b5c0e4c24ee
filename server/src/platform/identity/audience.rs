//! The services that Flowdesk needs a token for. Each gets only its own.

use super::Cloud;

#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    Flows(Cloud),
    /// The Power Automate environments' own hosts.
    Environments(Cloud),
    /// Resource Manager, for Logic Apps.
    Azure(Cloud),
    /// Power Apps, in the public cloud.
    Connections,
    /// An organisation, by its origin.
    Dataverse(&'static str),
    /// For owners' names.
    Graph(Cloud),
}

impl Audience {
    pub fn name(self) -> &'static str {
        match self {
            Self::Flows(_) | Self::Environments(_) => "Power Automate",
            Self::Azure(_) => "Logic Apps",
            Self::Connections => "the status of connections",
            Self::Graph(_) => "Microsoft Graph",
            Self::Dataverse(_) => "Dataverse",
        }
    }

    /// Whether it takes an app's own token, such as a managed identity's.
    pub fn takes_apps(self) -> bool {
        matches!(self, Self::Azure(_) | Self::Dataverse(_))
    }

    /// Holds a token, in place of a sign-in.
    pub fn variable(self) -> &'static str {
        match self {
            Self::Flows(_) => "FLOWDESK_FLOW_TOKEN",
            Self::Environments(_) => "FLOWDESK_ENVIRONMENT_TOKEN",
            Self::Azure(_) => "FLOWDESK_ARM_TOKEN",
            Self::Connections => "FLOWDESK_CONNECTIONS_TOKEN",
            Self::Graph(_) => "FLOWDESK_GRAPH_TOKEN",
            Self::Dataverse(_) => "FLOWDESK_DATAVERSE_TOKEN",
        }
    }

    /// As the Azure CLI takes it.
    pub(super) fn resource(self) -> String {
        match self {
            Self::Flows(cloud) => cloud.hosts().resource.trim_end_matches('/').into(),
            Self::Environments(cloud) => format!("https://{}", cloud.hosts().platform),
            Self::Azure(cloud) => format!("https://{}", cloud.azure().api),
            Self::Connections => "https://service.powerapps.com/".into(),
            Self::Graph(cloud) => format!("https://{}", cloud.graph()),
            Self::Dataverse(origin) => origin.into(),
        }
    }

    /// For a user's token.
    pub fn scopes(self) -> String {
        match self {
            Self::Flows(cloud) => cloud.flow_scopes(),
            _ => format!("{}/.default offline_access", self.resource()),
        }
    }

    /// `None` for those that `flowdesk login` asks for. Its refresh token serves other services too.
    pub(super) fn other_scopes(self) -> Option<String> {
        (!matches!(self, Self::Flows(_))).then(|| self.scopes())
    }

    /// What the app registration needs for it.
    pub(super) fn permissions(self) -> &'static str {
        match self {
            Self::Flows(_) => "Power Automate permissions Flows.Read.All and Flows.Manage.All",
            Self::Environments(_) => "Power Platform API permissions",
            Self::Azure(_) => "Azure Service Management permission user_impersonation",
            Self::Connections => "PowerApps Service permission User",
            Self::Graph(_) => "Microsoft Graph permission User.Read.All",
            Self::Dataverse(_) => "Dynamics CRM permission user_impersonation",
        }
    }
}
