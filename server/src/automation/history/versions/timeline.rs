//! Which version a flow had when, as far as that is known.

use flowdesk_shared::changes::Version;
use jiff::Timestamp;

use crate::automation::history::queries::VersionPeriod;
use crate::automation::inspect::versions::is_same_version;
use crate::support::time::from_ms;

/// By their ends, oldest first.
pub struct Timeline(pub(super) Vec<VersionPeriod>);

/// One edit's result. A save that changes nothing begins no new one.
pub struct Edition {
    pub id: String,
    pub since: i64,
    pub until: i64,
    /// Otherwise `since` is only when it was first seen.
    pub is_saved: bool,
}

impl Timeline {
    pub fn at(&self, time: i64) -> Option<&str> {
        self.0.iter().find(|period| period.since <= time && time <= period.until).map(|period| &*period.id)
    }

    /// Whether the flow is known not to have been saved between two times.
    pub fn has_one_version(&self, from: i64, to: i64) -> bool {
        let id = self.0.iter().find(|it| it.is_saved != 0 && it.since <= from && to <= it.until).map(|it| &*it.id);
        id.zip(self.at(from)).is_some_and(|(id, first)| is_same_version(id, first))
    }

    /// For a version of which the service tells no time, and that is seen at `time`.
    pub fn first_seen(&self, id: &str, time: i64) -> i64 {
        let last = self.0.iter().rfind(|period| period.since <= time);
        last.filter(|period| period.id == id && period.is_saved == 0).map_or(time, |period| period.since)
    }

    /// When the version that a run of this time had was saved.
    pub fn saved(&self, id: &str, time: i64) -> Option<Timestamp> {
        let edition = self.editions().into_iter().rfind(|it| is_same_version(&it.id, id) && it.since <= time)?;
        edition.is_saved.then(|| from_ms(edition.since))
    }

    /// Oldest first.
    pub fn editions(&self) -> Vec<Edition> {
        let mut editions = Vec::<Edition>::new();
        for periods in self.0.chunk_by(|a, b| is_same_version(&a.id, &b.id)) {
            let earliest = periods.iter().min_by_key(|it| (it.since, it.is_saved == 0)).unwrap_or(&periods[0]);
            // A service whose time of saving does not move with an edit tells nothing by it.
            let is_plausible = editions.last().is_none_or(|before| before.until < earliest.since);
            editions.push(Edition {
                id: periods.iter().map(|it| &it.id).max_by_key(|id| id.len()).unwrap_or(&earliest.id).clone(),
                since: if is_plausible { earliest.since } else { periods[0].until },
                until: periods[periods.len() - 1].until,
                is_saved: is_plausible && earliest.is_saved != 0,
            });
        }
        editions
    }

    /// Newest first.
    pub fn versions(&self) -> Vec<Version> {
        let version = |it: Edition| Version { id: it.id, saved: from_ms(it.since), first_seen: !it.is_saved };
        self.editions().into_iter().rev().map(version).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_save_without_a_change_is_no_version_but_a_return_to_an_old_one_is() {
        let periods = [("a", 1, 4), ("a", 5, 6), ("b", 8, 9), ("b+", 9, 12), ("a", 20, 30)];
        let timeline = Timeline(
            periods.map(|(id, since, until)| VersionPeriod { id: id.into(), since, until, is_saved: 1 }).into(),
        );
        let editions = timeline.editions();
        assert_eq!(Vec::from_iter(editions.iter().map(|it| (&*it.id, it.since))), [("a", 1), ("b+", 8), ("a", 20)]);
        assert_eq!([timeline.at(7), timeline.at(8)], [None, Some("b")]);
        assert_eq!([timeline.has_one_version(1, 4), timeline.has_one_version(4, 25)], [true, false]);
    }
}
