//! Banded linear least squares, without allocation.

/// The normal equations of wishes that each involve at most four neighbouring unknowns.
pub(super) struct LeastSquares<const N: usize> {
    /// Row `i` holds the columns from `i` on.
    rows: [[f64; 4]; N],
    right: [f64; N],
}

impl<const N: usize> LeastSquares<N> {
    pub fn new() -> Self {
        Self { rows: [[0.0; 4]; N], right: [0.0; N] }
    }

    /// The unknowns from `first` on, times `factors`, should sum to `value`.
    pub fn wish(&mut self, first: usize, factors: &[f64], value: f64, weight: f64) {
        for (row, factor) in factors.iter().enumerate() {
            let scaled = weight * weight * factor;
            self.right[first + row] += scaled * value;
            self.rows[first + row]
                .iter_mut()
                .zip(&factors[row..])
                .for_each(|(cell, other)| *cell += scaled * other);
        }
    }

    pub fn solve(self, count: usize) -> [f64; N] {
        let Self { mut rows, mut right } = self;
        let reach = |row: usize| 1..(count - row).min(4);
        for row in 0..count {
            let pivot = rows[row];
            for below in reach(row) {
                let factor = pivot[below] / pivot[0];
                rows[row + below]
                    .iter_mut()
                    .zip(&pivot[below..])
                    .for_each(|(cell, above)| *cell -= factor * above);
                right[row + below] -= factor * right[row];
            }
        }
        for row in (0..count).rev() {
            let known: f64 = reach(row).map(|ahead| rows[row][ahead] * right[row + ahead]).sum();
            right[row] = (right[row] - known) / rows[row][0];
        }
        right
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wishes_that_agree_are_all_met() {
        let (truth, mut system) = ([3.0, -1.0, 4.0, 1.5, -9.0, 2.0], LeastSquares::<8>::new());
        for (first, x) in truth.windows(4).enumerate() {
            system.wish(first, &[-1.0, 3.0, -3.0, 1.0], 3.0 * (x[1] - x[2]) + x[3] - x[0], 5.0);
        }
        [0, 2, 5].into_iter().for_each(|index| system.wish(index, &[1.0], truth[index], 0.1));
        assert!(system.solve(6).iter().zip(truth).all(|(found, truth)| (found - truth).abs() < 1e-6));
    }
}
