//! Lists that forget their oldest items, so that the files which every hook reads stay small.

/// Adds `item` to a list that keeps only its latest `max_len`.
pub fn push<T>(list: &mut Vec<T>, item: T, max_len: usize) {
    list.push(item);
    list.drain(..list.len().saturating_sub(max_len));
}
