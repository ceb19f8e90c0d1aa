//! Work on several threads.

use std::sync::Mutex;
use std::thread;

const MAX_THREADS: usize = 8;

/// `work` for each item, on as many threads as there are cores. The results are in the items' order.
pub fn map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let items: Vec<T> = items.into_iter().collect();
    let helpers = if items.len() > 1 {
        threads().min(items.len()) - 1
    } else {
        0
    };
    let queue = Mutex::new(items.into_iter().enumerate());
    let drain = || {
        let next = || queue.lock().ok()?.next();
        std::iter::from_fn(next)
            .map(|(at, item)| (at, work(item)))
            .collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        let helpers: Vec<_> = (0..helpers).map(|_| scope.spawn(drain)).collect();
        let mut results = drain();
        for helper in helpers {
            results.extend(
                helper
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
        results
    });
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}

pub fn threads() -> usize {
    thread::available_parallelism()
        .map_or(1, usize::from)
        .min(MAX_THREADS)
}

/// Two pieces of work at once.
pub fn both<A, B: Send>(here: impl FnOnce() -> A, beside: impl FnOnce() -> B + Send) -> (A, B) {
    thread::scope(|scope| {
        let beside = scope.spawn(beside);
        (
            here(),
            beside
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        )
    })
}
