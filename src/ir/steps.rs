//! Counts the steps of the loops that could make a pass quadratic, so that a test can bound them without a clock.

#[cfg(test)]
thread_local! {
    /// The steps that this thread has taken.
    pub static STEPS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// Outside of tests this does nothing.
#[inline(always)]
pub fn count_steps(_steps: usize) {
    #[cfg(test)]
    STEPS.set(STEPS.get() + _steps);
}
