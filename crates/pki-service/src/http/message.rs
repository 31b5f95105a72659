//! Requests and responses, as a handler sees them.

pub(crate) struct Request {
    pub method: String,
    pub path: String,
    pub content_type: String,
    pub body: Vec<u8>,
}

pub(crate) struct Response {
    pub status: u16,
    pub content_type: &'static str,
    pub body: Vec<u8>,
    /// The methods that the path takes, for status 405.
    pub allow: Option<&'static str>,
}

impl Response {
    pub fn ok(content_type: &'static str, body: Vec<u8>) -> Self {
        Self {
            status: 200,
            content_type,
            body,
            allow: None,
        }
    }

    pub fn text(status: u16, text: impl std::fmt::Display) -> Self {
        Self {
            status,
            ..Self::ok("text/plain; charset=utf-8", format!("{text}\n").into())
        }
    }

    pub(super) fn head(&self, closes: bool) -> String {
        let Self {
            status,
            content_type,
            body,
            allow,
        } = self;
        let reason = match status {
            200 => "OK",
            400 => "Bad Request",
            404 => "Not Found",
            405 => "Method Not Allowed",
            408 => "Request Timeout",
            411 => "Length Required",
            413 => "Content Too Large",
            415 => "Unsupported Media Type",
            431 => "Request Header Fields Too Large",
            _ => "Service Unavailable",
        };
        let allow = allow
            .map(|methods| format!("Allow: {methods}\r\n"))
            .unwrap_or_default();
        let (len, close) = (
            body.len(),
            if closes { "Connection: close\r\n" } else { "" },
        );
        format!(
            "HTTP/1.1 {status} {reason}\r\nContent-Type: {content_type}\r\nContent-Length: {len}\r\n{allow}{close}\r\n"
        )
    }
}
