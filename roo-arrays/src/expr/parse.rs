//! Parses tokens into a tree. Runs of one operator stay flat, so that only real nesting costs stack.

use super::graph::Comparison;
use super::lex::{Token, tokens};
use super::{MAX_NESTING, Source};
use crate::{Error, Result};

/// A piece of syntax and its byte position.
#[derive(Clone, Debug)]
pub struct Node {
    pub at: usize,
    pub syntax: Syntax,
}

#[derive(Clone, Debug)]
pub enum Syntax {
    Number(String),
    Bool(bool),
    Text(String),
    Name(String),
    /// A value, then each member or item that is taken from it, with its position.
    Path(Box<Node>, Vec<(usize, Part)>),
    Not(Box<Node>),
    Negate(Box<Node>),
    Call(String, Vec<Node>),
    /// The first operand, then each operator with its position and operand.
    Arithmetic(Box<Node>, Vec<(Operator, usize, Node)>),
    Compare(Box<Node>, Comparison, Box<Node>),
    /// The operands of `&&` or `||`, after the truth that decides the result: false for `&&`.
    Logic(bool, Vec<Node>),
    /// `c ? a : b`.
    Either(Box<[Node; 3]>),
    Comprehension(Box<Node>, Vec<Clause>),
}

#[derive(Clone, Debug)]
pub enum Part {
    Field(String),
    /// `->field`.
    Follow(String),
    Index(Node),
}

#[derive(Clone, Debug)]
pub enum Clause {
    For(Vec<String>, Node),
    If(Node),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    BitAnd,
    BitOr,
    ShiftLeft,
    ShiftRight,
}

const COMPARISONS: [(&str, Comparison); 6] = {
    use Comparison::*;
    [("<", Less), ("<=", AtMost), (">", Greater), (">=", AtLeast), ("==", Equal), ("!=", Unequal)]
};

/// From the loosest to the tightest.
const OPERATORS: [&[(&str, Operator)]; 5] = {
    use Operator::*;
    [
        &[("|", BitOr)],
        &[("&", BitAnd)],
        &[("<<", ShiftLeft), (">>", ShiftRight)],
        &[("+", Add), ("-", Subtract)],
        &[("*", Multiply), ("/", Divide), ("%", Remainder)],
    ]
};

pub fn parse(source: &Source) -> Result<Node> {
    let mut parser = Parser { source, tokens: tokens(source)?, next: 0, depth: 0 };
    let root = parser.expression()?;
    if *parser.peek() == Token::End { Ok(root) } else { Err(parser.expected("an operator")) }
}

impl Node {
    /// Whether `test` holds for this node, or for any inside it.
    pub fn any(&self, test: &impl Fn(&Syntax) -> bool) -> bool {
        let within = |node: &Self| node.any(test);
        test(&self.syntax)
            || match &self.syntax {
                Syntax::Number(_) | Syntax::Bool(_) | Syntax::Text(_) | Syntax::Name(_) => false,
                Syntax::Path(first, parts) => {
                    within(first)
                        || parts.iter().any(|(_, part)| matches!(part, Part::Index(it) if within(it)))
                }
                Syntax::Not(inner) | Syntax::Negate(inner) => within(inner),
                Syntax::Call(_, nodes) | Syntax::Logic(_, nodes) => nodes.iter().any(within),
                Syntax::Arithmetic(first, rest) => within(first) || rest.iter().any(|(_, _, it)| within(it)),
                Syntax::Compare(left, _, right) => within(left) || within(right),
                Syntax::Either(nodes) => nodes.iter().any(within),
                Syntax::Comprehension(item, clauses) => {
                    within(item) || clauses.iter().any(|(Clause::For(_, it) | Clause::If(it))| within(it))
                }
            }
    }
}

struct Parser<'a> {
    source: &'a Source,
    tokens: Vec<(usize, Token)>,
    next: usize,
    depth: usize,
}

impl Parser<'_> {
    fn expression(&mut self) -> Result<Node> {
        let condition = self.logic(true)?;
        let Some(((), at)) = self.eat_one_of(&[("?", ())]) else { return Ok(condition) };
        let yes = self.nested(Self::expression)?;
        self.require(":")?;
        let no = self.nested(Self::expression)?;
        Ok(Node { at, syntax: Syntax::Either([condition, yes, no].into()) })
    }

    fn logic(&mut self, is_or: bool) -> Result<Node> {
        let mut operands = Vec::new();
        while operands.is_empty() || self.eat(if is_or { "||" } else { "&&" }) {
            operands.push(if is_or { self.logic(false) } else { self.comparison() }?);
        }
        Ok(match operands.len() {
            1 => operands.remove(0),
            _ => Node { at: operands[0].at, syntax: Syntax::Logic(is_or, operands) },
        })
    }

    fn comparison(&mut self) -> Result<Node> {
        let left = self.arithmetic(0)?;
        let Some((comparison, at)) = self.eat_one_of(&COMPARISONS) else { return Ok(left) };
        let right = self.arithmetic(0)?;
        let Some((_, at)) = self.eat_one_of(&COMPARISONS) else {
            return Ok(Node { at, syntax: Syntax::Compare(left.into(), comparison, right.into()) });
        };
        Err(self.source.invalid(at, "comparisons do not chain; write a < b && b < c"))
    }

    fn arithmetic(&mut self, level: usize) -> Result<Node> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let first = self.arithmetic(level + 1)?;
        let mut rest = Vec::new();
        while let Some((operator, at)) = self.eat_one_of(operators) {
            rest.push((operator, at, self.arithmetic(level + 1)?));
        }
        Ok(if rest.is_empty() {
            first
        } else {
            Node { at: first.at, syntax: Syntax::Arithmetic(first.into(), rest) }
        })
    }

    fn operand(&mut self) -> Result<Node> {
        let (at, token) = self.tokens[self.next].clone();
        self.next += 1;
        let node = |syntax| Node { at, syntax };
        let first = match token {
            Token::Symbol("!") => return Ok(node(Syntax::Not(self.nested(Self::operand)?.into()))),
            Token::Symbol("-") => return Ok(node(Syntax::Negate(self.nested(Self::operand)?.into()))),
            Token::Symbol("+") if matches!(self.peek(), Token::Number(_)) => return self.operand(),
            Token::Symbol("(") => self.enclosed(")")?,
            Token::Symbol("[") => match self.enclosed("]")? {
                list @ Node { syntax: Syntax::Comprehension(..), .. } => list,
                _ => return Err(self.source.invalid(at, "expected a list such as [j.pt for j in Jet]")),
            },
            Token::Number(number) => node(Syntax::Number(number)),
            Token::Text(text) => node(Syntax::Text(text)),
            Token::Word(word) if word == "true" || word == "false" => node(Syntax::Bool(word == "true")),
            Token::Word(name) if self.eat("(") => node(Syntax::Call(name, self.nested(Self::arguments)?)),
            Token::Word(name) | Token::Quoted(name) => node(Syntax::Name(name)),
            Token::Symbol(_) | Token::End => return Err(self.source.invalid(at, "expected a value")),
        };
        let parts = self.parts()?;
        Ok(if parts.is_empty() { first } else { node(Syntax::Path(first.into(), parts)) })
    }

    /// What follows an opening bracket.
    fn enclosed(&mut self, close: &str) -> Result<Node> {
        let inner = self.nested(Self::item)?;
        self.require(close).map(|()| inner)
    }

    fn arguments(&mut self) -> Result<Vec<Node>> {
        let mut arguments = vec![self.item()?];
        while self.eat(",") {
            arguments.push(self.item()?);
        }
        self.require(")").map(|()| arguments)
    }

    /// An expression, or the inside of a comprehension.
    fn item(&mut self) -> Result<Node> {
        let item = self.expression()?;
        let clauses = self.clauses()?;
        Ok(if clauses.is_empty() {
            item
        } else {
            Node { at: item.at, syntax: Syntax::Comprehension(item.into(), clauses) }
        })
    }

    fn clauses(&mut self) -> Result<Vec<Clause>> {
        let outside = self.depth;
        let mut clauses = Vec::new();
        loop {
            if self.eat_word("for") {
                let names = self.variables()?;
                clauses.push(Clause::For(names, self.expression()?));
            } else if !clauses.is_empty() && self.eat_word("if") {
                clauses.push(Clause::If(self.expression()?));
            } else {
                self.depth = outside;
                return Ok(clauses);
            }
            self.descend()?;
        }
    }

    /// The `a, b in` of a `for`.
    fn variables(&mut self) -> Result<Vec<String>> {
        let is_enclosed = self.eat("(");
        let mut names = Vec::new();
        while names.is_empty() || self.eat(",") {
            names.push(self.name("a name for the item")?);
        }
        if is_enclosed {
            self.require(")")?;
        }
        if self.eat_word("in") { Ok(names) } else { Err(self.expected("`in`")) }
    }

    fn parts(&mut self) -> Result<Vec<(usize, Part)>> {
        let mut parts = Vec::new();
        while let Some((symbol, at)) = self.eat_one_of(&[(".", '.'), ("->", '>'), ("[", '[')]) {
            if parts.len() == MAX_NESTING {
                return Err(self.too_deep());
            }
            let part = match symbol {
                '.' => Part::Field(self.name("the name of a field")?),
                '>' => Part::Follow(self.name("the name of a field")?),
                _ => Part::Index(self.enclosed("]")?),
            };
            parts.push((at, part));
        }
        Ok(parts)
    }

    fn name(&mut self, what: &str) -> Result<String> {
        let (Token::Word(name) | Token::Quoted(name)) = self.peek().clone() else {
            return Err(self.expected(what));
        };
        self.next += 1;
        Ok(name)
    }

    fn nested<T>(&mut self, rule: fn(&mut Self) -> Result<T>) -> Result<T> {
        self.descend()?;
        rule(self).inspect(|_| self.depth -= 1)
    }

    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING { Err(self.too_deep()) } else { Ok(()) }
    }

    fn too_deep(&self) -> Error {
        self.source.invalid(self.at(), format!("expressions nest at most {MAX_NESTING} deep"))
    }

    fn at(&self) -> usize {
        self.tokens[self.next].0
    }

    fn peek(&self) -> &Token {
        &self.tokens[self.next].1
    }

    fn require(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("an operator or {symbol}"))) }
    }

    fn eat(&mut self, symbol: &str) -> bool {
        self.eat_one_of(&[(symbol, ())]).is_some()
    }

    fn eat_word(&mut self, keyword: &str) -> bool {
        let is_it = matches!(self.peek(), Token::Word(word) if word == keyword);
        self.next += usize::from(is_it);
        is_it
    }

    /// Takes the next token if it is among `symbols`, and returns its meaning and position.
    fn eat_one_of<T: Copy>(&mut self, symbols: &[(&str, T)]) -> Option<(T, usize)> {
        let (at, Token::Symbol(next)) = self.tokens[self.next] else { return None };
        let &(_, meaning) = symbols.iter().find(|(symbol, _)| *symbol == next)?;
        self.next += 1;
        Some((meaning, at))
    }

    fn expected(&self, what: &str) -> Error {
        let hint = match self.peek() {
            Token::Word(word) if word.eq_ignore_ascii_case("and") => "; write &&",
            Token::Word(word) if word.eq_ignore_ascii_case("or") => "; write ||",
            Token::Word(word) if word == "if" => "; write c ? a : b",
            Token::Word(word) if word == "for" => "; write [… for …]",
            _ => "",
        };
        self.source.invalid(self.at(), format!("expected {what}{hint}"))
    }
}
