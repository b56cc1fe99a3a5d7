//! Spreads long pieces of work over rayon's threads.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

/// What `work` gives for each item, in their order. They also start in that order, so the longest should come first.
pub fn map<T: Send, R: Send>(items: impl IntoIterator<Item = T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    const ONE_THREAD: &str = "one thread takes each item, and holds no lock while it works";
    let slots: Vec<_> = items.into_iter().map(|item| Mutex::new((Some(item), None))).collect();
    for_each_index(slots.len(), &|index| {
        super::cancel::checkpoint();
        let item = slots[index].lock().expect(ONE_THREAD).0.take();
        let result = item.map(&work);
        slots[index].lock().expect(ONE_THREAD).1 = result;
    });
    slots.into_iter().filter_map(|slot| slot.into_inner().expect(ONE_THREAD).1).collect()
}

/// It is not generic, since rayon's machinery takes long to compile for each caller.
fn for_each_index(count: usize, work: &(dyn Fn(usize) + Sync)) {
    let next = AtomicUsize::new(0);
    (0..count).into_par_iter().with_max_len(1).for_each(|_| work(next.fetch_add(1, Ordering::Relaxed)));
}

/// Like [`map`], for work that can fail. No item starts after one has failed, and the error is the first in their order.
pub fn try_map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> anyhow::Result<R> + Sync,
) -> anyhow::Result<Vec<R>> {
    let first_failure = AtomicUsize::new(usize::MAX);
    let results = map(items.into_iter().enumerate(), |(index, item)| {
        if index > first_failure.load(Ordering::Relaxed) {
            return None;
        }
        Some(work(item).inspect_err(|_| _ = first_failure.fetch_min(index, Ordering::Relaxed)))
    });
    results.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn results_keep_their_order_and_the_first_error_wins() {
        assert_eq!(super::map(0..500, |item| item * 2), Vec::from_iter((0..1000).step_by(2)));
        let failure =
            super::try_map(0..500, |item| if item % 100 == 37 { anyhow::bail!("{item}") } else { Ok(item) });
        assert_eq!(failure.unwrap_err().to_string(), "37");
    }
}
