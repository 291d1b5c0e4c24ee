//! Says what an answer lacks, so that nothing is left out silently.

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::problem::Code;
use flowdesk_shared::source::Source;

use crate::support::error::{Error, Kind, Result};
use crate::support::text::{clip, counted};

const MAX_OMISSIONS: usize = 12;

/// An [`Omission`] that has yet to be given its reason.
pub struct OmissionBuilder(Omission);

impl OmissionBuilder {
    pub fn new(part: Part, what: impl AsRef<str>) -> Self {
        Self(Omission { part, what: clip(what.as_ref(), 60), ..Omission::default() })
    }

    pub fn flows() -> Self {
        Self::new(Part::Flows, "Some flows")
    }

    pub fn flows_of(source: Source) -> Self {
        let missing = Self::new(Part::Flows, format!("Flows in {}", source.service()));
        Self(Omission { source: Some(source), ..missing.0 })
    }

    pub fn runs_of(flow: &str) -> Self {
        Self::new(Part::Runs, flow).in_flow(flow)
    }

    pub fn in_flow(self, name: &str) -> Self {
        Self(Omission { flow: Some(clip(name, 60)), ..self.0 })
    }

    pub fn count(self, count: usize) -> Self {
        Self(Omission { count: Some(count as u32), ..self.0 })
    }

    pub fn loading(self) -> Omission {
        Omission { why: "Still loading; call again for the rest.".into(), loading: true, ..self.0 }
    }

    /// A read that is only slow goes on, so it counts as loading.
    pub fn after(self, error: &Error) -> Omission {
        match error.kind {
            Kind::Slow => self.loading(),
            _ => self.because(error.problem.code, &error.message),
        }
    }

    pub fn because(self, code: Code, why: impl AsRef<str>) -> Omission {
        Omission { why: clip(why.as_ref(), 200), code: Some(code), ..self.0 }
    }
}

/// The answers of the sources that gave one, and an omission for each other. Fails only if none did.
pub fn answered<T>(answers: impl IntoIterator<Item = (Source, Result<T>)>) -> Result<(Vec<T>, Vec<Omission>)> {
    let (mut given, mut errors) = (Vec::new(), Vec::new());
    for (source, answer) in answers {
        given.extend(answer.map_err(|error| errors.push((source, error))).ok());
    }
    let omissions = errors.iter().map(|(source, error)| OmissionBuilder::flows_of(*source).after(error)).collect();
    match errors.into_iter().map(|(_, error)| error).reduce(Error::and) {
        Some(error) if given.is_empty() => Err(error),
        _ => Ok((given, omissions)),
    }
}

/// Keeps a long list short. Failures come before what is still loading.
pub fn few(mut omissions: Vec<Omission>) -> Vec<Omission> {
    omissions.sort_by_key(|omission| omission.loading);
    if omissions.len() > MAX_OMISSIONS {
        let rest = omissions.split_off(MAX_OMISSIONS - 1);
        let loading = rest.iter().filter(|omission| omission.loading).count();
        let why = format!("{} could not be read and {loading} still loading.", rest.len() - loading);
        let more = OmissionBuilder::new(Part::Other, counted(rest.len(), "more item")).count(rest.len());
        omissions.push(match loading {
            0 => more.because(Code::TooMany, why),
            _ => Omission { why, ..more.loading() },
        });
    }
    omissions
}
