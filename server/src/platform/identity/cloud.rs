//! Microsoft's clouds and their hosts.

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Cloud {
    Public,
    Gcc,
    #[value(alias = "gcchigh")]
    GccHigh,
    Dod,
    China,
}

pub struct Hosts {
    pub api: &'static str,
    /// The audience of tokens for the API, with its final slash.
    pub resource: &'static str,
    pub login: &'static str,
    /// The domain of the environments' own hosts.
    pub platform: &'static str,
    pub portal: &'static str,
    /// The domains whose subdomains serve signed links to a step's output.
    pub content: &'static [&'static str],
}

pub struct AzureHosts {
    /// Resource Manager.
    pub api: &'static str,
    pub portal: &'static str,
    /// Consumption's domain for signed links, and those of Standard apps.
    pub content: &'static [&'static str],
}

impl Cloud {
    /// A GCC tenant is in the public Entra ID, and so are its subscriptions.
    pub fn azure(self) -> &'static AzureHosts {
        match self {
            Self::Public | Self::Gcc => &AzureHosts {
                api: "management.azure.com",
                portal: "portal.azure.com",
                content: &["logic.azure.com", "azurewebsites.net", "appserviceenvironment.net"],
            },
            Self::GccHigh | Self::Dod => &AzureHosts {
                api: "management.usgovcloudapi.net",
                portal: "portal.azure.us",
                content: &["logic.azure.us", "azurewebsites.us", "appserviceenvironment.us"],
            },
            Self::China => &AzureHosts {
                api: "management.chinacloudapi.cn",
                portal: "portal.azure.cn",
                content: &["logic.azure.cn", "chinacloudsites.cn", "appserviceenvironment.cn"],
            },
        }
    }

    /// Microsoft Graph's host.
    pub fn graph(self) -> &'static str {
        match self {
            Self::Public | Self::Gcc => "graph.microsoft.com",
            Self::GccHigh => "graph.microsoft.us",
            Self::Dod => "dod-graph.microsoft.us",
            Self::China => "microsoftgraph.chinacloudapi.cn",
        }
    }

    pub fn hosts(self) -> &'static Hosts {
        match self {
            Self::Public => &Hosts {
                api: "api.flow.microsoft.com",
                resource: "https://service.flow.microsoft.com/",
                login: "login.microsoftonline.com",
                platform: "api.powerplatform.com",
                portal: "make.powerautomate.com",
                content: &["environment.api.powerplatformusercontent.com", "logic.azure.com"],
            },
            Self::Gcc => &Hosts {
                api: "gov.api.flow.microsoft.us",
                resource: "https://gov.service.flow.microsoft.us/",
                login: "login.microsoftonline.com",
                platform: "api.gov.powerplatform.microsoft.us",
                portal: "make.gov.powerautomate.us",
                content: &["environment.api.gov.powerplatformusercontent.microsoft.us", "logic.azure.us"],
            },
            Self::GccHigh => &Hosts {
                api: "high.api.flow.microsoft.us",
                resource: "https://high.service.flow.microsoft.us/",
                login: "login.microsoftonline.us",
                platform: "api.high.powerplatform.microsoft.us",
                portal: "make.high.powerautomate.us",
                content: &["environment.api.high.powerplatformusercontent.microsoft.us", "logic.azure.us"],
            },
            Self::Dod => &Hosts {
                api: "api.flow.appsplatform.us",
                resource: "https://service.flow.appsplatform.us/",
                login: "login.microsoftonline.us",
                platform: "api.appsplatform.us",
                portal: "make.powerautomate.appsplatform.us",
                content: &["environment.api.appsplatformusercontent.us", "logic.azure.us"],
            },
            Self::China => &Hosts {
                api: "api.powerautomate.cn",
                resource: "https://service.powerautomate.cn/",
                login: "login.chinacloudapi.cn",
                platform: "api.powerplatform.partner.microsoftonline.cn",
                portal: "make.powerautomate.cn",
                content: &["environment.api.powerplatformusercontent.partner.microsoftonline.cn", "logic.azure.cn"],
            },
        }
    }

    /// Named one by one, since `.default` fails for an app that other tenants share.
    pub fn flow_scopes(self) -> String {
        let resource = self.hosts().resource;
        format!("{resource}Flows.Read.All {resource}Flows.Manage.All offline_access")
    }
}
