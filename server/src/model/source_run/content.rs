//! What a trigger or a step received or gave. The service hands it out through signed links.

use std::fmt;

#[derive(Clone, Debug)]
pub enum Content {
    Link(Link),
    /// The flow's maker has secured it, so the service keeps it back.
    Secured,
}

impl Content {
    /// A link whose size is not known.
    pub fn at(uri: impl Into<String>) -> Self {
        Self::Link(Link { uri: uri.into(), size: None })
    }
}

/// A credential: that of content lasts a few hours, and that of a trigger for good. It is never stored or shown.
#[derive(Clone)]
pub struct Link {
    pub uri: String,
    /// Of the content, in bytes.
    pub size: Option<u64>,
}

impl fmt::Debug for Link {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Link").field("size", &self.size).finish_non_exhaustive()
    }
}

pub struct Output {
    pub text: String,
    pub is_whole: bool,
}
