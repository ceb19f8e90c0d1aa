//! What `doctor --recover` could bring back.

use askama::Template;

use super::render::Problems;
use crate::doctor::Recoverable;
use crate::ops::recovery;
use crate::store::safety_copy::EXPIRY_DAYS;
use crate::viewer::http_error::PageResult;
use crate::viewer::link::Pager;
use crate::viewer::request::PageRequest;

const FILE_ROWS: usize = 30;
const PIECE_ROWS: usize = 100;

/// How many of a file's pieces the list of files shows.
const SAMPLE_ROWS: usize = 3;

#[derive(Template)]
#[template(path = "recovery.html")]
struct RecoveryPage<'a> {
    request: &'a PageRequest<'a>,
    problems: Problems,
    has_safety_copy: bool,
    files: Vec<Recoverable>,
    pager: Pager,
}

pub fn show(request: &PageRequest<'_>) -> PageResult {
    let context = &request.context;
    let mut page = RecoveryPage {
        request,
        problems: Problems::default(),
        has_safety_copy: context.store()?.safety_copy().is_some(),
        files: Vec::new(),
        pager: Pager::default(),
    };
    if let Some(label) = request.typed("file") {
        let skipped = request.skipped(PIECE_ROWS)?;
        let wanted = skipped..skipped + PIECE_ROWS + 1;
        page.files = recovery::list(context, Some(label), wanted, &mut page.problems)?;
        if let Some(file) = page.files.first_mut() {
            let texts = request.paged_from_here(file.texts.drain(..), PIECE_ROWS)?;
            file.texts = texts.items;
            page.pager = texts.pager;
        }
    } else {
        let files = recovery::list(context, None, 0..SAMPLE_ROWS, &mut page.problems)?;
        let files = request.paged(files, FILE_ROWS)?;
        page.files = files.items;
        page.pager = files.pager;
    }
    request.render(&page)
}
