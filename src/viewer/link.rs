//! The parameters of a request, and the links that make one.

use std::fmt::{self, Display};

/// The names and values of a query string or a form, in their order.
#[derive(Clone, Default)]
pub struct Params(Vec<(String, String)>);

impl Params {
    pub fn parse(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).into_owned().collect())
    }

    /// The last value of that name, if there is one.
    pub fn find(&self, name: &str) -> Option<&str> {
        let (_, value) = self.0.iter().rfind(|(key, _)| key == name)?;
        Some(value)
    }

    /// The same, where a missing parameter is as good as an empty one.
    pub fn get(&self, name: &str) -> &str {
        self.find(name).unwrap_or_default()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    /// A copy without the parameters of these names, and without the empty ones.
    pub fn without(&self, names: &[&str]) -> Self {
        let mut kept = self.0.clone();
        kept.retain(|(key, value)| !value.is_empty() && !names.contains(&key.as_str()));
        Self(kept)
    }
}

#[derive(Clone)]
pub struct Link {
    path: &'static str,
    params: Params,
}

impl Link {
    pub fn new(path: &'static str, params: Params) -> Self {
        Self { path, params }
    }

    /// Sets a parameter. An empty value takes it away.
    pub fn with(mut self, name: &str, value: impl Display) -> Self {
        self.params.0.retain(|(key, _)| key != name);
        let value = value.to_string();
        if !value.is_empty() {
            self.params.0.push((name.to_owned(), value));
        }
        self
    }

    /// The same parameters for another page.
    pub fn with_path(self, path: &'static str) -> Self {
        Self { path, ..self }
    }
}

impl Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(&self.params.0);
        write!(f, "{}?{}", self.path, query.finish())
    }
}

/// The ways from one page of a list to its neighbours.
#[derive(Default)]
pub struct Pager {
    pub back: Option<Link>,
    pub next: Option<Link>,
}

/// One page's share of a list.
pub struct Paged<T> {
    pub items: Vec<T>,
    pub pager: Pager,
}
