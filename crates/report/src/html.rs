//! Markup that is escaped by construction: names come from the program, and all else is text.

use std::fmt::Display;

/// Finished HTML or SVG. Only an [`Element`] or escaped text can make one.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Html(String);

impl Html {
    pub fn text(text: impl Display) -> Self {
        Self(escape(&text.to_string()))
    }

    /// Styles and scripts that are compiled into the program.
    pub(crate) fn trusted(source: &'static str) -> Self {
        Self(source.to_owned())
    }

    /// JSON as the content of a `script` element, where entities mean nothing and only `<` can end it.
    pub(crate) fn json(value: &serde_json::Value) -> Self {
        Self(value.to_string().replace('<', "\\u003c"))
    }

    pub fn push(&mut self, more: impl Into<Html>) {
        self.0 += &more.into().0;
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// An element being built.
#[derive(Debug, Clone)]
#[must_use]
pub struct Element {
    name: &'static str,
    attributes: String,
    content: Html,
}

impl Element {
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            attributes: String::new(),
            content: Html::default(),
        }
    }

    pub fn attr(mut self, name: &'static str, value: impl Display) -> Self {
        self.attributes += &format!(" {name}=\"{}\"", escape(&value.to_string()));
        self
    }

    pub fn class(self, class: impl Display) -> Self {
        self.attr("class", class)
    }

    pub fn text(self, text: impl Display) -> Self {
        self.child(Html::text(text))
    }

    pub fn child(mut self, child: impl Into<Html>) -> Self {
        self.content.push(child);
        self
    }

    pub fn children(self, children: impl IntoIterator<Item: Into<Html>>) -> Self {
        children.into_iter().fold(self, Self::child)
    }
}

impl From<Element> for Html {
    fn from(
        Element {
            name,
            attributes,
            content,
        }: Element,
    ) -> Self {
        Self(match name {
            "meta" | "link" | "input" | "br" | "hr" => format!("<{name}{attributes}>"),
            _ => format!("<{name}{attributes}>{}</{name}>", content.0),
        })
    }
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (index, line) in text.split('\n').enumerate() {
        if index > 0 {
            escaped.push('\n');
        }
        for c in postroad_files::inert(line).chars() {
            match c {
                '&' => escaped.push_str("&amp;"),
                '<' => escaped.push_str("&lt;"),
                '>' => escaped.push_str("&gt;"),
                '"' => escaped.push_str("&quot;"),
                _ => escaped.push(c),
            }
        }
    }
    escaped
}
