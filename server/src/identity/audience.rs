//! The services that Flowdesk needs a token for. Each gets only its own.

use super::Cloud;

#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    Flows(Cloud),
    /// Power Apps, in the public cloud.
    Connections,
}

impl Audience {
    pub fn name(self) -> &'static str {
        match self {
            Self::Flows(_) => "Power Automate",
            Self::Connections => "the status of connections",
        }
    }

    /// Holds a token, in place of a sign-in.
    pub fn variable(self) -> &'static str {
        match self {
            Self::Flows(_) => "FLOWDESK_FLOW_TOKEN",
            Self::Connections => "FLOWDESK_CONNECTIONS_TOKEN",
        }
    }

    /// As the Azure CLI takes it.
    pub(super) fn resource(self) -> &'static str {
        match self {
            Self::Flows(cloud) => cloud.hosts().resource.trim_end_matches('/'),
            Self::Connections => "https://service.powerapps.com/",
        }
    }

    /// `None` for those that `flowdesk login` asks for. Its refresh token serves other services too.
    pub(super) fn other_scopes(self) -> Option<String> {
        (self == Self::Connections).then(|| format!("{}/.default offline_access", self.resource()))
    }
}
