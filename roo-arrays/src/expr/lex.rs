//! Cuts an expression into tokens.

use super::Source;
use crate::Result;

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    /// As it was typed: how it is rounded depends on what it is compared with.
    Number(String),
    Text(String),
    Word(String),
    /// A name in backquotes, which is never a keyword or a function.
    Quoted(String),
    Symbol(&'static str),
    End,
}

/// Longer symbols come before their prefixes.
const SYMBOLS: [&str; 27] = [
    "&&", "||", "<=", ">=", "==", "!=", "<<", ">>", "->", "<", ">", "!", "+", "-", "*", "/", "%", "&", "|",
    "(", ")", "[", "]", ".", ",", "?", ":",
];

/// The tokens with their byte positions. The last is [`Token::End`].
pub fn tokens(source: &Source) -> Result<Vec<(usize, Token)>> {
    let (mut rest, mut tokens) = (&*source.text, Vec::new());
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let at = source.text.len() - rest.len();
        if rest.is_empty() {
            tokens.push((at, Token::End));
            return Ok(tokens);
        }
        let (token, length) = token(rest).map_err(|cause| source.invalid(at, cause))?;
        tokens.push((at, token));
        rest = &rest[length..];
    }
}

/// The token that `text` starts with, and its length.
fn token(text: &str) -> Result<(Token, usize), String> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let word = &text[..text.find(|c| !is_word(c)).unwrap_or(text.len())];
    if let Some(number) = word.strip_prefix("0x").and_then(|digits| u128::from_str_radix(digits, 16).ok()) {
        return Ok((Token::Number(number.to_string()), word.len()));
    }
    if text.strip_prefix('.').unwrap_or(text).starts_with(|c: char| c.is_ascii_digit()) {
        let in_number = |&(at, c): &(usize, char)| {
            is_word(c) || c == '.' || matches!(c, '+' | '-') && text[..at].ends_with(['e', 'E'])
        };
        let number =
            &text[..text.char_indices().find(|next| !in_number(next)).map_or(text.len(), |end| end.0)];
        return match number.parse::<f64>() {
            Ok(value) if value.is_finite() => Ok((Token::Number(number.into()), number.len())),
            Ok(_) => Err("the number is too large".into()),
            Err(_) => Err(format!("{number} is not a number; an odd name goes in `backquotes`")),
        };
    }
    if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| text.starts_with(symbol)) {
        return Ok((Token::Symbol(symbol), symbol.len()));
    }
    match text.chars().next().unwrap_or_default() {
        quote @ ('"' | '\'') => quoted(text, quote).map(|(text, length)| (Token::Text(text), length)),
        '`' => quoted(text, '`').map(|(name, length)| (Token::Quoted(name), length)),
        first if is_word(first) => Ok((Token::Word(word.into()), word.len())),
        '=' => Err("a single = means nothing; write ==".into()),
        '^' => Err("^ means nothing; a power is pow(x, y)".into()),
        other => Err(format!("unexpected {other:?}; an odd name goes in `backquotes`")),
    }
}

fn quoted(text: &str, quote: char) -> Result<(String, usize), String> {
    let (mut chars, mut content) = (text.char_indices().skip(1), String::new());
    while let Some((at, c)) = chars.next() {
        match c {
            _ if c == quote => return Ok((content, at + 1)),
            '\\' => match chars.next() {
                Some((_, c @ ('\\' | '"' | '\'' | '`'))) => content.push(c),
                _ => return Err("a backslash goes before a quote or another backslash".into()),
            },
            _ => content.push(c),
        }
    }
    Err(format!("the closing {quote} is missing"))
}
