//! Requests and responses, as the service sees them.

/// A request that has arrived whole.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub method: String,
    /// With its query, if it has one.
    pub path: String,
    /// In lower case, without parameters.
    pub content_type: String,
    /// The header `Ieee-1609.2.1-Authorization`.
    pub authorization: Option<String>,
    pub body: Vec<u8>,
}

impl Request {
    /// A value in the query. None that we read needs percent-encoding.
    pub(crate) fn parameter(&self, name: &str) -> Option<&str> {
        let mut pairs = self.path.split_once('?')?.1.split('&');
        pairs.find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    }
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Response {
    pub status: u16,
    pub content_type: &'static str,
    /// Shared, so that a long list is not copied for each of its readers.
    pub body: hyper::body::Bytes,
    /// A further header, such as `Allow`.
    pub(crate) header: Option<(&'static str, &'static str)>,
    /// The standard's response code, for the log.
    pub(crate) code: Option<&'static str>,
    /// More for the log. It names no vehicle, ticket or key.
    pub(crate) detail: Option<String>,
    /// The request came from our own authorisation authority, which speaks for many vehicles.
    pub(crate) is_from_authority: bool,
}

impl Response {
    pub(crate) fn ok(content_type: &'static str, body: impl Into<hyper::body::Bytes>) -> Self {
        Self {
            status: 200,
            content_type,
            body: body.into(),
            header: None,
            code: None,
            detail: None,
            is_from_authority: false,
        }
    }

    pub(crate) fn text(status: u16, text: impl std::fmt::Display) -> Self {
        Self {
            status,
            ..Self::ok(super::TEXT_TYPE, format!("{text}\n"))
        }
    }

    /// Status 405, for a method that is not among `allowed`.
    pub(crate) fn wrong_method(allowed: &'static str) -> Self {
        Self::text(405, format_args!("use {allowed}")).with_header("allow", allowed)
    }

    /// Status 415.
    pub(crate) fn wrong_content_type(expected: &str) -> Self {
        Self::text(415, format_args!("the Content-Type must be {expected}"))
    }

    /// Status 503. The cause may name our files, so only the log gets it.
    pub(crate) fn unavailable(cause: impl ToString) -> Self {
        Self {
            detail: Some(cause.to_string()),
            ..Self::text(503, "the authority cannot answer now; its log says why")
        }
    }

    pub(crate) fn with_header(self, name: &'static str, value: &'static str) -> Self {
        Self {
            header: Some((name, value)),
            ..self
        }
    }
}
