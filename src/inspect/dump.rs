//! An e-graph as files: Graphviz, and the JSON of `egraph-serialize`.

use std::hash::BuildHasher as _;
use std::sync::Arc;

use egraph_serialize::{ClassData, Cost, EGraph, Node};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::drawing::graphviz;
use super::listing::Lines;
use super::output::Output;
use crate::driver::Round;
use crate::extract::{ChoiceId, Choices, Timing};
use crate::report::{bare_name, in_units};

const MAX_STEM_LENGTH: usize = 96;

/// What is called with the name and the text of each file.
pub type Dump = Arc<dyn Fn(&str, &str) -> anyhow::Result<()> + Send + Sync>;

pub fn write(
    dump: &Dump,
    round: Round<'_>,
    number: u32,
    output: &Output<'_>,
    lines: &Lines<'_>,
) -> anyhow::Result<()> {
    let name = bare_name(round.function);
    let stem = if number == 1 { file_stem(name) } else { format!("{}@{number}", file_stem(name)) };
    let save = |extension: &str, text: String| dump(&format!("{stem}.{extension}"), &text);
    save("dot", graphviz(name, output, lines))?;
    let Some(extraction) = round.extraction else { return Ok(()) };
    let mut json = serde_json::to_value(serialized(&extraction.choices, output, lines))?;
    // A class's data is a hash map.
    json["class_data"].sort_all_objects();
    save("json", format!("{json:#}\n"))
}

/// A name that is not safe as it stands gets its hash, so that it stays apart from others.
fn file_stem(name: &str) -> String {
    let is_safe =
        |index, c: char| c.is_ascii_alphanumeric() || c == '_' || (index > 0 && matches!(c, '.' | '-'));
    let safe = name
        .chars()
        .take(MAX_STEM_LENGTH)
        .enumerate()
        .map(|(index, c)| if is_safe(index, c) { c } else { '_' });
    let stem: String = safe.collect();
    if stem == name { stem } else { format!("{stem}~{:016x}", FxBuildHasher.hash_one(name)) }
}

/// The problem that the extractor was given. A refinement edge is a free node with its target as the only child.
/// Extractors take no cycles, so a PHI that closes a loop is a leaf, and its incoming values are roots.
fn serialized(choices: &Choices, output: &Output<'_>, lines: &Lines<'_>) -> EGraph {
    let graph = output.graph;
    let edges = graph.links.iter().map(|link| ((graph.find(link.from), graph.resolve(link.to)), link.rule));
    let rules: FxHashMap<_, _> = edges.rev().collect();
    let (mut egraph, mut roots) = (EGraph::default(), choices.roots.clone());
    for &class in &choices.classes {
        for choice in choices.of(class) {
            let op = choices[choice].node.map_or_else(
                || {
                    format!(
                        "refines: {}",
                        rules.get(&(class, choices.children(choice)[0])).unwrap_or(&"read")
                    )
                },
                |node| lines.expression(node),
            );
            let operands =
                if choices[choice].timing == Timing::AroundLoop { &[] } else { choices.children(choice) };
            if operands.is_empty() && output.choice(class) == Some(choice) {
                roots.extend(choices.children(choice));
            }
            let children =
                operands.iter().filter_map(|&child| choices.of(child).next()).map(node_id).collect();
            let cost = Cost::new(in_units(choices[choice].price as f64)).unwrap_or_default();
            egraph.add_node(
                node_id(choice),
                Node { op, children, eclass: class.to_string().into(), cost, subsumed: false },
            );
        }
        let chosen = output.choice(class).map(|choice| ("chosen".to_owned(), node_id(choice).to_string()));
        let extra =
            chosen.into_iter().chain([("facts".to_owned(), graph.facts(class).to_string())]).collect();
        let data = ClassData { typ: Some(graph.ty(class).to_string()), extra };
        egraph.class_data.extend(choices.of(class).next().map(|_| (class.to_string().into(), data)));
    }
    roots.sort_unstable();
    roots.dedup();
    egraph.root_eclasses = roots.into_iter().map(|class| class.to_string().into()).collect();
    egraph
}

fn node_id(choice: ChoiceId) -> egraph_serialize::NodeId {
    choice.to_string().into()
}
