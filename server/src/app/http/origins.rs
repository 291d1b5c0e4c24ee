//! Which web pages may call the server.

use std::str::FromStr;

use url::Url;

use crate::platform::net::is_loopback;

const MICROSOFT_365: [&str; 2] = ["https://m365.cloud.microsoft", "https://*.m365.cloud.microsoft"];
/// Microsoft documents the first; the second has been seen in the field.
const WIDGET_RENDERERS: [&str; 2] =
    ["https://*.widget-renderer.usercontent.microsoft.com", "https://*.widget-renderer.usercontent.microsoft"];

/// An origin, or with `*.` all of its subdomains.
#[derive(Clone, Debug)]
pub struct OriginPattern {
    url: Url,
    subdomains: bool,
}

impl FromStr for OriginPattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let plain = text.trim().replacen("://*.", "://", 1);
        let url = parse_origin(&plain).filter(|_| !plain.contains('*'));
        let url =
            url.ok_or("must be an origin such as https://app.example.com or https://*.example.com, with no path")?;
        Ok(Self { url, subdomains: text.contains('*') })
    }
}

fn parse_origin(text: &str) -> Option<Url> {
    let is_bare = |url: &Url| {
        matches!(&url[url::Position::BeforePath..], "" | "/") && url.username().is_empty() && url.password().is_none()
    };
    Url::parse(text).ok().filter(|url| url.has_host() && is_bare(url))
}

impl OriginPattern {
    fn matches(&self, origin: &Url) -> bool {
        let prefix = origin.host_str().unwrap_or_default().strip_suffix(self.url.host_str().unwrap_or_default());
        let host_fits = prefix.is_some_and(|prefix| {
            if self.subdomains { prefix.len() > 1 && prefix.ends_with('.') } else { prefix.is_empty() }
        });
        host_fits && origin.scheme() == self.url.scheme() && origin.port() == self.url.port()
    }
}

pub struct Origins {
    patterns: Vec<OriginPattern>,
    any_loopback: bool,
}

impl Origins {
    pub fn only(patterns: Vec<OriginPattern>) -> Self {
        Self { patterns, any_loopback: false }
    }

    /// Also Microsoft 365 and pages on loopback. Anybody can publish a page there, so being let in must give no rights.
    pub fn with_hosts(mut patterns: Vec<OriginPattern>) -> Self {
        patterns.extend(MICROSOFT_365.into_iter().chain(WIDGET_RENDERERS).flat_map(str::parse));
        Self { patterns, any_loopback: true }
    }

    pub fn allow(&self, origin: &str) -> bool {
        parse_origin(origin).is_some_and(|origin| {
            let is_local =
                matches!(origin.scheme(), "http" | "https") && origin.host().is_some_and(|host| is_loopback(&host));
            is_local && self.any_loopback || self.patterns.iter().any(|pattern| pattern.matches(&origin))
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_pattern_that_would_allow_everything_is_refused() {
        for pattern in ["*", "https://*", "https://a*.example.com", "example.com", "https://example.com/app", "null"] {
            assert!(pattern.parse::<OriginPattern>().is_err(), "{pattern}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_wildcard_admits_subdomains_and_nothing_that_resembles_them(label in "[a-w][a-z0-9]{0,10}") {
            let origins = Origins::with_hosts(vec!["https://*.corp.example".parse().unwrap()]);
            for domain in ["corp.example", "m365.cloud.microsoft"] {
                let allowed = |pattern: &str| origins.allow(&pattern.replace('L', &label).replace('D', domain));
                prop_assert!(allowed("https://L.D") && allowed("https://L.L.D:443"));
                for lookalike in ["https://LD", "https://D.L", "http://L.D", "https://L.D:8443", "https://L.D@L.test", "https://L.test/.D", "http://localhost.L"] {
                    prop_assert!(!allowed(lookalike), "{}", lookalike);
                }
            }
        }
    }
}
