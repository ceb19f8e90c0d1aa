//! Why there is no page, and the HTTP status that says so.

use hyper::StatusCode;

use crate::error::{Error, ErrorKind};

/// A page's HTML, or whatever is on the way to it.
pub type PageResult<T = String> = Result<T, HttpError>;

pub struct HttpError {
    pub status: StatusCode,
    pub error: Error,
}

impl HttpError {
    pub fn title(&self) -> &'static str {
        match self.status {
            StatusCode::NOT_FOUND => "Not found",
            StatusCode::BAD_REQUEST => "That cannot be used",
            _ => "This page failed",
        }
    }
}

impl From<Error> for HttpError {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::InvalidInput => StatusCode::BAD_REQUEST,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self { status, error }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_status_follows_from_the_kind() {
        let cases = [
            (ErrorKind::InvalidInput, 400),
            (ErrorKind::NotFound, 404),
            (ErrorKind::Busy, 500),
            (ErrorKind::Other, 500),
        ];
        for (kind, status) in cases {
            let error = HttpError::from(Error::new("no").with_kind(kind));
            assert_eq!(error.status, status, "{kind:?}");
        }
    }
}
