//! Syntax trees. They name tokens by their index, so one tree serves all texts of a normal form.

use std::ops::Range;
use std::sync::Arc;

use pest::Token;
use pest::iterators::Pairs;

use super::syntax::Rule;
use crate::text::tokens::{offset_in, run_end};

/// A rule that has matched. Those within it follow it in the tree's list.
pub struct Match {
    rule: Rule,
    tokens: Range<u32>,
    /// The index of the first match that is not within it.
    end: u32,
}

/// What the parser found in `form`, without punctuation.
pub fn matches(pairs: Pairs<'_, Rule>, form: &str) -> Arc<[Match]> {
    let (mut matches, mut unfinished) = (Vec::with_capacity(64), Vec::with_capacity(16));
    // No rule starts or ends within a token.
    let (mut offset, mut index) = (0, 0);
    for event in pairs.tokens() {
        let (Token::Start { rule, pos } | Token::End { rule, pos }) = event;
        if is_punctuation(rule) {
            continue;
        }
        while offset < pos.pos() {
            (offset, index) = (run_end(form, offset, |byte| byte != b' ') + 1, index + 1);
        }
        if let Token::Start { .. } = event {
            unfinished.push(matches.len());
            matches.push(Match { rule, tokens: index..index, end: 0 });
        } else if let Some(start) = unfinished.pop() {
            (matches[start].tokens.end, matches[start].end) = (index, matches.len() as u32);
        }
    }
    matches.into()
}

fn is_punctuation(rule: Rule) -> bool {
    use Rule::*;
    matches!(rule, open | close | open_square | close_square | close_curly | close_angle)
        || matches!(rule, comma | equals | times | to | unwind | EOI)
}

pub struct Tree<'s> {
    pub text: &'s str,
    pub tokens: Vec<&'s str>,
    pub matches: Arc<[Match]>,
}

impl<'s> Tree<'s> {
    pub fn root(&self) -> Node<'_, 's> {
        Node { tree: self, index: 0 }
    }
}

#[derive(Clone, Copy)]
pub struct Node<'t, 's> {
    tree: &'t Tree<'s>,
    index: usize,
}

impl<'t, 's> Node<'t, 's> {
    pub fn as_rule(self) -> Rule {
        self.tree.matches[self.index].rule
    }

    pub fn tokens(self) -> &'t [&'s str] {
        let Range { start, end } = self.tree.matches[self.index].tokens;
        &self.tree.tokens[start as usize..end as usize]
    }

    /// From its first token to its last.
    pub fn as_str(self) -> &'s str {
        let text = self.tree.text;
        match self.tokens() {
            [] => "",
            [only] => only,
            [first, .., last] => &text[offset_in(text, first)..offset_in(text, last) + last.len()],
        }
    }

    pub fn children(self) -> Children<'t, 's> {
        Children { tree: self.tree, next: self.index + 1, end: self.tree.matches[self.index].end as usize }
    }
}

pub struct Children<'t, 's> {
    tree: &'t Tree<'s>,
    next: usize,
    end: usize,
}

impl<'t, 's> Children<'t, 's> {
    /// The next child, which the grammar guarantees.
    pub fn required(&mut self) -> Node<'t, 's> {
        self.next().expect("the grammar has this child")
    }

    /// The next child, if it is a `rule`.
    pub fn optional(&mut self, rule: Rule) -> Option<Node<'t, 's>> {
        if self.next < self.end && self.tree.matches[self.next].rule == rule { self.next() } else { None }
    }
}

impl<'t, 's> Iterator for Children<'t, 's> {
    type Item = Node<'t, 's>;

    fn next(&mut self) -> Option<Node<'t, 's>> {
        if self.next == self.end {
            return None;
        }
        let child = Node { tree: self.tree, index: self.next };
        self.next = self.tree.matches[self.next].end as usize;
        Some(child)
    }
}
