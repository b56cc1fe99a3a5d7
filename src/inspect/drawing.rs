//! An e-graph in Graphviz's language, as it was at the end or at an earlier stage.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use egg::Id;
use petgraph::unionfind::UnionFind;
use serde::Serialize;

use super::listing::Lines;
use super::output::Output;
use crate::egraph::{Link, Relation, Table};

const MAX_LABEL_LENGTH: usize = 120;

/// The e-graph of one function at one stage of a round. The nodes that the round has chosen in the end are marked.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Drawing {
    /// The function's name, without the `@` and quotes.
    pub function: String,
    /// The round, counted from 1.
    pub round: u32,
    /// `input`, `eager pass`, or `iteration N` of the fixpoint schedule.
    pub stage: String,
    /// The number of e-nodes.
    pub nodes: usize,
    /// The graph for Graphviz, unless it has too many nodes.
    pub dot: Option<String>,
}

/// What a graph had at some time. Nodes and links are only ever added.
struct Stage<'a> {
    nodes: Vec<Id>,
    links: &'a [Link],
}

/// A drawing for the input, and one after each pass of the rules.
pub fn of_stages(
    name: &str,
    round: u32,
    output: &Output<'_>,
    lines: &Lines<'_>,
    max_nodes: usize,
) -> Vec<Drawing> {
    let graph = output.graph;
    let mut stages = vec![("input".to_owned(), Stage { nodes: nodes_of_input(output), links: &[] })];
    for (number, &(nodes, links)) in graph.stages.iter().enumerate() {
        let label = if number == 0 { "eager pass".into() } else { format!("iteration {number}") };
        // The last stage has what was added to make the graph ready for extraction.
        let is_last = number + 1 == graph.stages.len();
        let (nodes, links) = if is_last { (graph.size(), graph.links.len()) } else { (nodes, links) };
        stages
            .push((label, Stage { nodes: graph.ids().take(nodes).collect(), links: &graph.links[..links] }));
    }
    let draw = |(label, stage): (String, Stage<'_>)| Drawing {
        function: name.into(),
        round,
        stage: label,
        nodes: stage.nodes.len(),
        dot: (stage.nodes.len() <= max_nodes).then(|| stage.graphviz(name, output, lines)),
    };
    stages.into_iter().map(draw).collect()
}

/// The whole graph.
pub fn graphviz(name: &str, output: &Output<'_>, lines: &Lines<'_>) -> String {
    Stage { nodes: output.graph.ids().collect(), links: &output.graph.links }.graphviz(name, output, lines)
}

/// The nodes of the instructions, and those that they are built on.
fn nodes_of_input(output: &Output<'_>) -> Vec<Id> {
    let mut is_needed = Table::<bool>::new(output.graph.size());
    let mut pending: Vec<Id> = output.instructions.iter().map(|&(_, node)| node).collect();
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut is_needed[node], true) {
            pending.extend(output.operands(node));
        }
    }
    output.graph.ids().filter(|&node| is_needed[node]).collect()
}

impl Stage<'_> {
    /// A class is a box around its nodes. Chosen nodes are filled, and refinement edges are dashed.
    fn graphviz(&self, name: &str, output: &Output<'_>, lines: &Lines<'_>) -> String {
        let mut unions = UnionFind::<usize>::new(output.graph.size());
        for link in self.links.iter().filter(|link| link.relation == Relation::Equal) {
            unions.union(link.from.into(), link.to.into());
        }
        let class_of = |node: Id| unions.find(node.into());
        let mut classes = BTreeMap::<usize, Vec<Id>>::new();
        self.nodes.iter().for_each(|&node| classes.entry(class_of(node)).or_default().push(node));

        let mut text = format!(
            "digraph egraph {{\n  label={}; labelloc=t; compound=true; fontname=Courier\n",
            quoted(&format!("@{name}"))
        );
        // Graphviz knows the widths of Courier also where it has no fonts to measure.
        text += "  node [shape=box, style=rounded, fontname=Courier, fontsize=10]\n  edge [fontname=Courier, fontsize=9]\n";
        for (class, members) in &classes {
            _ = writeln!(text, "  subgraph cluster_{class} {{\n    label=\"\"; style=dotted");
            for &node in members {
                let chosen = if output.has_node(node) {
                    ", class=chosen, style=\"rounded,filled,bold\", fillcolor=\"#b7e4c7\""
                } else {
                    ""
                };
                _ = writeln!(text, "    n{node} [label={}{chosen}]", quoted(&lines.definition(node)));
            }
            text += "  }\n";
        }
        let mut edge = |from: Id, to: Id, attributes: &str| {
            // A twin gets its incoming values at the end of the stage, or later.
            let class = class_of(to);
            if classes.contains_key(&class) {
                let clip =
                    if class == class_of(from) { String::new() } else { format!("lhead=cluster_{class}, ") };
                _ = writeln!(text, "  n{from} -> n{} [{clip}{attributes}]", classes[&class][0]);
            }
        };
        for &node in &self.nodes {
            let color = if output.has_node(node) { "color=black" } else { "color=gray60" };
            output.operands(node).iter().for_each(|&operand| edge(node, operand, color));
        }
        for link in self.links.iter().filter(|link| link.relation != Relation::Equal) {
            let is_taken =
                output.node_for(link.to).is_some_and(|node| output.node_for(link.from) == Some(node));
            let look = "class=refines, style=dashed, color=\"#1d5fb4\", fontcolor=\"#1d5fb4\"";
            edge(
                link.from,
                link.to,
                &format!(
                    "{look}, penwidth={}, label={}",
                    if is_taken { 2.5 } else { 1.0 },
                    quoted(link.rule)
                ),
            );
        }
        text + "}\n"
    }
}

fn quoted(text: &str) -> String {
    let mut shown: String = text.chars().take(MAX_LABEL_LENGTH).collect();
    if shown.len() < text.len() {
        shown += "...";
    }
    format!(
        "\"{}\"",
        shown.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace(char::is_control, " ")
    )
}
