//! In Tcl, `f(x)` in an expression calls the command `::tcl::mathfunc::f`. Jim knows only its own functions, so
//! the others are rewritten as commands.

/// `expression`, with each call of a function whose command `exists` replaced by that command in brackets.
pub(super) fn with_functions(expression: &str, exists: &dyn Fn(&str) -> bool) -> String {
    let mut rewritten = String::new();
    let mut rest = expression;
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_len(rest));
        let command = format!("::tcl::mathfunc::{token}");
        let is_name = token.starts_with(char::is_alphabetic);
        match arguments(after.trim_start()).filter(|_| is_name && exists(&command)) {
            Some((arguments, after)) => {
                let words = arguments.iter().map(|argument| format!(" [expr {{{argument}}}]"));
                rewritten += &format!("[{command}{}]", String::from_iter(words));
                rest = after;
            }
            None => {
                rewritten += token;
                rest = after;
            }
        }
    }
    rewritten
}

/// If `text` starts with arguments in parentheses: those, and what follows them.
fn arguments(text: &str) -> Option<(Vec<&str>, &str)> {
    let text = text.strip_prefix('(')?;
    let mut arguments = Vec::new();
    let (mut start, mut at, mut depth) = (0, 0, 0);
    loop {
        match text[at..].chars().next()? {
            ')' if depth == 0 => break,
            ',' if depth == 0 => {
                arguments.push(&text[start..at]);
                start = at + 1;
            }
            letter => depth += i32::from(letter == '(') - i32::from(letter == ')'),
        }
        at += token_len(&text[at..]);
    }
    if start > 0 || !text[..at].trim().is_empty() {
        arguments.push(&text[start..at]);
    }
    Some((arguments, &text[at + 1..]))
}

/// The bytes of the name, variable, quoted text, command or single sign that `text` starts with.
fn token_len(text: &str) -> usize {
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let name_len = |text: &str| text.find(|letter| !is_in_name(letter)).unwrap_or(text.len());
    match text.chars().next() {
        Some('$') => {
            let mut len = 1 + name_len(&text[1..]);
            while text[len..].starts_with("::") {
                len += 2 + name_len(&text[len + 2..]);
            }
            len
        }
        Some('"') => enclosed_len(text, '"', '"'),
        Some('{') => enclosed_len(text, '{', '}'),
        Some('[') => enclosed_len(text, '[', ']'),
        Some(letter) if is_in_name(letter) => name_len(text),
        letter => letter.map_or(0, char::len_utf8),
    }
}

/// Up to the `close` that matches the first letter, or all of `text`.
fn enclosed_len(text: &str, open: char, close: char) -> usize {
    let mut letters = text.char_indices().skip(1);
    let mut depth = 0;
    while let Some((at, letter)) = letters.next() {
        match letter {
            '\\' => drop(letters.next()),
            _ if letter == close && depth == 0 => return at + 1,
            _ => depth += i32::from(letter == open) - i32::from(letter == close),
        }
    }
    text.len()
}
