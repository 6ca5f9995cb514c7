//! Finds where a column's values lie, in bounded memory.

use super::bins::{Bins, Kind, MOST_BY_DEFAULT};

/// The most values kept to judge the bulk by.
const SAMPLE: usize = 1 << 16;

/// The bulk is all but one value in this many at each end.
const TAIL: usize = 200;

/// A value is an outlier if it lies further from the bulk than this many times the bulk's width.
const FAR: f64 = 2.0;

pub struct Survey {
    count: u64,
    least: f64,
    most: f64,
    /// Values with their lots. Those whose lot is above `limit` are left out.
    sample: Vec<(u64, f64)>,
    limit: u64,
    /// The lot of the last value.
    lot: u64,
}

impl Survey {
    /// For the values from the event `position` on. It ends the same for any `limit` that the whole has had.
    pub fn new(position: u64, limit: u64) -> Self {
        let lot = xxhash_rust::xxh3::xxh3_64(&position.to_le_bytes());
        Self { count: 0, least: f64::INFINITY, most: f64::NEG_INFINITY, sample: Vec::new(), limit, lot }
    }

    pub fn limit(&self) -> u64 {
        self.limit
    }

    pub fn add(&mut self, values: &[f64]) {
        for &value in values.iter().filter(|value| value.is_finite()) {
            self.count += 1;
            if value < self.least || value > self.most {
                (self.least, self.most) = (self.least.min(value), self.most.max(value));
            }
            // Multiples of the golden ratio spread evenly, and keep step with no pattern in the data.
            self.lot = self.lot.wrapping_add(0x9e37_79b9_7f4a_7c15);
            if self.lot <= self.limit {
                self.sample.push((self.lot, value));
            }
        }
        self.thin_out();
    }

    pub fn join(&mut self, part: Self) {
        self.count += part.count;
        (self.least, self.most) = (self.least.min(part.least), self.most.max(part.most));
        if part.limit < self.limit {
            self.limit = part.limit;
            self.sample.retain(|(lot, _)| *lot <= part.limit);
        }
        self.sample.extend(part.sample.into_iter().filter(|(lot, _)| *lot <= self.limit));
        self.thin_out();
    }

    fn thin_out(&mut self) {
        while self.sample.len() >= SAMPLE {
            self.limit /= 2;
            self.sample.retain(|(lot, _)| *lot <= self.limit);
        }
    }

    /// Bins for all values but far outliers, which would squeeze the others into a bin or two.
    pub fn bins(mut self, count: Option<usize>, kind: Kind) -> Bins {
        if self.sample.is_empty() {
            return Bins::about(0.0, 0.0, 1, kind);
        }
        self.sample.iter_mut().for_each(|(_, value)| *value = kind.store(*value));
        (self.least, self.most) = (kind.store(self.least), kind.store(self.most));
        self.sample.sort_by(|a, b| a.1.total_cmp(&b.1));
        let tail = self.sample.len() / TAIL;
        let (low, high) = (self.sample[tail].1, self.sample[self.sample.len() - 1 - tail].1);
        let fit_one_each = kind == Kind::Whole && self.most - self.least < MOST_BY_DEFAULT as f64;
        let reach = if fit_one_each || low == high { f64::INFINITY } else { FAR * (high - low) };
        let known = self.sample.iter().map(|(_, value)| *value).chain([self.least, self.most]);
        let near = known.filter(|value| (low - reach..=high + reach).contains(value));
        let (least, most) =
            near.fold((low, high), |(least, most), value| (least.min(value), most.max(value)));
        match count {
            Some(count) => Bins::exactly(least, most, count, kind),
            None if kind == Kind::Whole => Bins::about(least, most, MOST_BY_DEFAULT, kind),
            None => Bins::about(least, most, (self.count.isqrt() as usize).clamp(10, MOST_BY_DEFAULT), kind),
        }
    }
}
