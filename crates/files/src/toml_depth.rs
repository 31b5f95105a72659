//! The TOML parser limits brackets and dotted keys apart, and their product overflows the stack.

use toml_parser::Source;
use toml_parser::lexer::TokenKind;

/// Our own files go four levels deep.
pub(crate) const MAX_DEPTH: usize = 16;

/// Where brackets and the dots in keys first add up to more than [`MAX_DEPTH`].
pub(crate) fn too_deep_at(text: &str) -> Option<usize> {
    // Each open bracket, with the depth just inside it.
    let mut open = Vec::new();
    let mut depth = 0;
    for token in Source::new(text).lex() {
        match token.kind() {
            TokenKind::Dot => depth += 1,
            kind @ (TokenKind::LeftCurlyBracket | TokenKind::LeftSquareBracket) => {
                depth += 1;
                open.push((kind == TokenKind::LeftCurlyBracket, depth));
            }
            kind @ (TokenKind::RightCurlyBracket | TokenKind::RightSquareBracket) => {
                // The parser reads on after a stray bracket, which must not hide what is still open.
                let closed =
                    open.pop_if(|(curly, _)| *curly == (kind == TokenKind::RightCurlyBracket));
                depth = closed.map_or(depth, |(_, inside)| inside - 1);
            }
            TokenKind::Comma => depth = open.last().map_or(0, |(_, inside)| *inside),
            // Inside brackets, a line's end need not end a key's value.
            TokenKind::Newline if open.is_empty() => depth = 0,
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Some(token.span().start());
        }
    }
    None
}
