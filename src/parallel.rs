//! Work on several threads. A panic on any of them goes on in the caller.

use std::panic;
use std::sync::Mutex;
use std::thread::{self, ScopedJoinHandle};

/// Agents share the machine with us, so even a large one is not taken whole.
const MAX_THREADS: usize = 8;

/// How many threads to work on, counting the caller's.
pub fn threads() -> usize {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    cores.min(MAX_THREADS)
}

/// How many of `count` items each thread takes, where it is not worth starting for under `min`.
pub fn share_of(count: usize, min: usize) -> usize {
    if count <= min {
        return min;
    }
    count.div_ceil(threads()).max(min)
}

/// Does `work` for each item, on as many threads as there are cores. The results keep their order.
pub fn map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let items: Vec<T> = items.into_iter().collect();
    // Even counting the cores reads files, which one item does not repay.
    if items.len() <= 1 {
        return items.into_iter().map(work).collect();
    }
    let thread_count = threads().min(items.len());

    // Items differ widely in cost, so each thread takes the next when it is free.
    let queue = Mutex::new(items.into_iter().enumerate());
    let mut results = thread::scope(|scope| {
        let mut other_threads = Vec::new();
        for _ in 1..thread_count {
            other_threads.push(scope.spawn(|| work_through(&queue, &work)));
        }
        let mut results = work_through(&queue, &work);
        for thread in other_threads {
            results.extend(join(thread));
        }
        results
    });
    results.sort_by_key(|result| result.index);
    results.into_iter().map(|result| result.value).collect()
}

/// A result with the index of the item that it came from.
struct Indexed<R> {
    index: usize,
    value: R,
}

fn work_through<T, R>(
    queue: &Mutex<impl Iterator<Item = (usize, T)>>,
    work: &impl Fn(T) -> R,
) -> Vec<Indexed<R>> {
    let mut results = Vec::new();
    while let Some((index, item)) = take_next(queue) {
        let value = work(item);
        results.push(Indexed { index, value });
    }
    results
}

/// This is a function so that the lock is released before the work on the item begins.
fn take_next<I: Iterator>(queue: &Mutex<I>) -> Option<I::Item> {
    queue.lock().ok()?.next()
}

/// Does two pieces of work at once: `here` on this thread, and `beside` on another.
pub fn both<A, B: Send>(here: impl FnOnce() -> A, beside: impl FnOnce() -> B + Send) -> (A, B) {
    thread::scope(|scope| {
        let other_thread = scope.spawn(beside);
        let own_result = here();
        (own_result, join(other_thread))
    })
}

fn join<R>(thread: ScopedJoinHandle<'_, R>) -> R {
    match thread.join() {
        Ok(result) => result,
        Err(payload) => panic::resume_unwind(payload),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_are_in_the_order_of_their_items() {
        for count in [0, 1, 2, 1000] {
            let expected: Vec<u32> = (0..count).map(|number| number * 2).collect();
            assert_eq!(map(0..count, |number| number * 2), expected);
        }
    }
}
