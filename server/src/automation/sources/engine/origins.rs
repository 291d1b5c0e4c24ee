//! Where a service's links may lead, and how its URLs are put together.

use flowdesk_shared::problem::Code;
use url::Url;

use crate::support::error::{Kind, Result};
use crate::support::text::quoted;

#[derive(Clone)]
pub struct Origins {
    pub api: Url,
    /// The API's host in this cloud, whatever `api` is.
    host: &'static str,
    /// The domains whose subdomains serve signed links.
    content: &'static [&'static str],
    /// One more, which serves HTTP triggers.
    triggers: Option<&'static str>,
}

impl Origins {
    pub fn new(api: Option<Url>, host: &'static str, content: &'static [&'static str]) -> Self {
        let own = || format!("https://{host}").parse().expect("the clouds' hosts are valid");
        Self { api: api.unwrap_or_else(own), host, content, triggers: None }
    }

    pub fn with_triggers_at(self, domain: &'static str) -> Self {
        Self { triggers: Some(domain), ..self }
    }

    /// A paging link, to which the token will be sent. One that names a regional host of the
    /// service is moved to the API's own origin, where the token is known to work.
    pub fn paging_link(&self, link: &str) -> Result<Url> {
        let link = self.trusted(link, &[self.host])?;
        let mut url = self.api.clone();
        url.set_path(link.path());
        url.set_query(link.query());
        Ok(url)
    }

    pub fn content_link(&self, link: &str) -> Result<Url> {
        self.trusted(link, self.content)
    }

    pub fn trigger_link(&self, link: &str) -> Result<Url> {
        self.trusted(link, &[self.content, self.triggers.as_slice()].concat())
    }

    fn trusted(&self, link: &str, domains: &[&str]) -> Result<Url> {
        let url = Url::parse(link)
            .map_err(|_| Kind::Refused.because("The service gave a link that is no URL.").coded(Code::ServiceError))?;
        let host = url.domain().unwrap_or_default();
        let is_within =
            |domain: &&str| host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
        if url.origin() == self.api.origin() || url.scheme() == "https" && domains.iter().any(is_within) {
            return Ok(url);
        }
        let host = quoted(url.host_str().unwrap_or_default());
        Err(Kind::Refused
            .because(format!(
                "The service's link leads to {host}, which is not one of this cloud's hosts, so it was not followed."
            ))
            .coded(Code::NotAvailable))
    }
}

/// Each of `segments` stays one segment of the path. The query is kept.
pub fn below(mut url: Url, segments: &[&str]) -> Result<Url> {
    // A URL would drop these, and so name something else.
    if let Some(odd) = segments.iter().find(|segment| matches!(segment.trim(), "" | "." | "..")) {
        return Err(Kind::NotFound.because(format!("{} is not an id.", quoted(odd))).coded(Code::InvalidArguments));
    }
    url.path_segments_mut().expect("an http URL has a path").pop_if_empty().extend(segments);
    Ok(url)
}

/// Adds `name=value` pairs. Form encoding would write a space as `+`, which the services are not known to take.
pub fn with_query(mut url: Url, pairs: &str) -> Url {
    let query = url.query().map_or_else(|| pairs.to_owned(), |query| format!("{query}&{pairs}"));
    url.set_query(Some(&query));
    url
}
