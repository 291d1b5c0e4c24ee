//! The components that all screens share.

mod button;
mod card;
mod confirm;
mod facts;
mod follow;
mod link;
mod notice;
mod paging;
pub mod scroll;
mod search;
mod select;
mod show;
mod table;

pub use button::{Button, IconButton};
pub use card::{Body, Card, Section, Skeleton};
pub use confirm::{Confirmation, Guarded, Questions, use_questions};
pub use facts::{Facts, figure};
pub use follow::{follow_item, follow_same, when_some};
pub use link::{PortalLink, ScreenLink, UnopenedLink};
pub use notice::{Badge, FailureNotice, Notice, Omissions, ReadFailure, Tone, WriteFailure, and_more, note};
pub use paging::Paging;
pub use search::SearchField;
pub use select::{Choice, Select};
pub use show::Show;
pub use table::Headings;
