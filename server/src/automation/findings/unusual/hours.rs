//! How many runs a flow started in each hour. Hours are counted from 1970.

use std::ops::Range;

pub const DAY: i64 = 24;
pub const WEEK: i64 = 7 * DAY;

pub struct Hours {
    /// The first that counts: that of the first run, since the flow may not have been there before.
    pub first: i64,
    /// The one that is under way.
    pub last: i64,
    /// For each hour from `first` on, and one more: the runs before it.
    sums: Vec<u32>,
}

impl Hours {
    /// `None` if there is no run in the period.
    pub fn new(period: Range<i64>, counts: impl Iterator<Item = (i64, i64)> + Clone) -> Option<Self> {
        let counts = counts.filter(|(hour, _)| period.contains(hour));
        let first = counts.clone().map(|(hour, _)| hour).min()?;
        let mut sums = vec![0_u32; (period.end - first) as usize + 1];
        for (hour, count) in counts {
            let sum = &mut sums[(hour - first) as usize + 1];
            *sum = sum.wrapping_add_signed(count as i32);
        }
        for index in 1..sums.len() {
            sums[index] = sums[index].wrapping_add(sums[index - 1]);
        }
        Some(Self { first, last: period.end - 1, sums })
    }

    pub fn during(&self, period: Range<i64>) -> u32 {
        let before = |hour: i64| self.sums[(hour.clamp(self.first, self.last + 1) - self.first) as usize];
        before(period.end).saturating_sub(before(period.start))
    }

    pub fn at(&self, hour: i64) -> u32 {
        self.during(hour..hour + 1)
    }

    /// The runs of the same period in each earlier week from the `skip`th on, fewest first.
    pub fn in_earlier_weeks(&self, period: &Range<i64>, skip: i64) -> Vec<u32> {
        let weeks = skip..=(period.start - self.first).div_euclid(WEEK);
        let mut counts =
            Vec::from_iter(weeks.map(|week| self.during(period.start - week * WEEK..period.end - week * WEEK)));
        counts.sort_unstable();
        counts
    }

    /// Whether some day of the week has less than a third of the average day's runs. Such a flow follows office hours.
    pub fn has_days_off(&self) -> bool {
        let weeks = (self.last - self.first) / WEEK;
        let start = self.last - weeks * WEEK;
        let on_day_from = |hour: i64| {
            (0..weeks).map(|week| start + hour + week * WEEK).map(|it| self.during(it..it + DAY)).sum::<u32>()
        };
        (0..WEEK - DAY).step_by(6).any(|hour| on_day_from(hour) * 3 * 7 < self.during(start..self.last))
    }

    /// The same flow, as it was known at the end of an earlier hour.
    #[cfg(test)]
    pub fn part(&self, first: i64, last: i64) -> Self {
        let first = first.max(self.first);
        Self { first, last, sums: self.sums[(first - self.first) as usize..=(last + 1 - self.first) as usize].into() }
    }
}
