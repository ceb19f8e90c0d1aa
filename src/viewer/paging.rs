//! Paging through a list, by a page's number or by where the page ends.

use super::http_error::PageResult;
use super::link::{Link, Paged, Pager};
use super::request::PageRequest;

/// The parameters that say which part of a list is shown: a page's number, or a line.
const PAGE: &str = "page";
const BEFORE: &str = "before";

/// The parameters that ask for the part of a list that has one certain row.
const PLACES: [&str; 6] = ["line", "entry", "turn", "edit", "commit", "pin"];

impl PageRequest<'_> {
    /// The first page of this list, with its filters.
    pub fn here(&self) -> Link {
        let filters = self.params.without(&[PAGE, BEFORE]).without(&PLACES);
        Link::new(self.path, filters)
    }

    /// How many pages lie before this one.
    fn page_index(&self) -> PageResult<usize> {
        let number = self.parsed::<u32>(PAGE)?.unwrap_or(1);
        Ok(number.saturating_sub(1) as usize)
    }

    /// How many items lie before this page, if each page has `size`.
    pub fn skipped(&self, size: usize) -> PageResult<usize> {
        Ok(self.page_index()? * size)
    }

    pub fn is_later_page(&self) -> bool {
        self.page_index().is_ok_and(|index| index > 0)
    }

    /// This page's share of `items`.
    pub fn paged<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        size: usize,
    ) -> PageResult<Paged<T>> {
        let skipped = self.skipped(size)?;
        self.paged_from_here(items.into_iter().skip(skipped), size)
    }

    /// The same, of items that begin with this page's. One more than `size` shows that some follow.
    pub fn paged_from_here<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        size: usize,
    ) -> PageResult<Paged<T>> {
        Ok(self.paged_at(self.page_index()?, items, size))
    }

    /// The page that has the item at `position`, or without one the page that was asked for.
    pub fn paged_around<T>(
        &self,
        position: Option<usize>,
        items: impl IntoIterator<Item = T>,
        size: usize,
    ) -> PageResult<Paged<T>> {
        let Some(position) = position else {
            return self.paged(items, size);
        };
        let index = position / size;
        Ok(self.paged_at(index, items.into_iter().skip(index * size), size))
    }

    fn paged_at<T>(
        &self,
        index: usize,
        items: impl IntoIterator<Item = T>,
        size: usize,
    ) -> Paged<T> {
        let number = index + 1;
        let mut items: Vec<T> = items.into_iter().take(size + 1).collect();
        let mut pager = Pager::default();
        if number > 1 {
            pager.back = Some(self.here().with(PAGE, number - 1));
        }
        if items.len() > size {
            pager.next = Some(self.here().with(PAGE, number + 1));
            items.truncate(size);
        }
        Paged { items, pager }
    }

    /// Where this page ends, in a list that grows at its front. A page's number would not keep its
    /// meaning there.
    pub fn before(&self) -> PageResult<Option<u64>> {
        self.parsed(BEFORE)
    }

    /// The pager of such a list. `next` is where the page of older items ends.
    pub fn pager_before(&self, next: Option<u64>) -> Pager {
        let mut pager = Pager::default();
        if self.typed(BEFORE).is_some() {
            pager.back = Some(self.here());
        }
        if let Some(next) = next {
            pager.next = Some(self.here().with(BEFORE, next));
        }
        pager
    }
}
