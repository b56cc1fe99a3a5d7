//! Lets the searches for shorter expressions see constants that differ by lane.
//!
//! They compute with one lane, in which such a constant would be an unknown value. So each lane gets a cone of its
//! own, and if the results differ only in their constants, those are put together again:
//!
//! ```text
//! x * <3, 5> + x       lane 0: x * 4       lane 1: x * 6       x * <4, 6>
//! ```

use egg::Id;

use super::common;
use crate::analysis::Facts;
use crate::egraph::{Graph, LaneFacts, lane_count};
use crate::ir::{Constant, ConstantKind, Type};
use crate::rewrite::Site;
use crate::synthesis::cone::{Cone, Expr};

/// A vector is left alone if its lanes need more searches than this.
const MAX_CONES: usize = 8;

/// Offers what `method` makes of each lane of the site's cone. `classes` has the class of each term.
pub fn shorten_by_lane(
    site: &mut Site<'_>,
    cone: &Cone,
    classes: &[Id],
    method: impl Fn(&Site<'_>, &Cone) -> Option<Expr>,
) -> Option<()> {
    let lanes = LaneCones::new(site.graph, cone, classes).filter(|_| !site.is_replaced())?;
    let exprs: Vec<_> = lanes.cones.iter().map(|cone| method(site, cone)).collect::<Option<_>>()?;
    let merged = lanes.add_merged(site, &exprs.iter().collect::<Vec<_>>(), classes, site.node.ty)?;
    site.offer(merged);
    Some(())
}

/// The different cones of the lanes of a value.
struct LaneCones {
    cones: Vec<Cone>,
    /// The number of each lane's cone.
    of_lane: Vec<usize>,
}

impl LaneCones {
    /// None unless some constant of the cone differs by lane.
    fn new(graph: &Graph, cone: &Cone, classes: &[Id]) -> Option<Self> {
        let root = classes[cone.root()];
        let count = graph.ty(root).fixed_length().and(lane_count(graph.ty(root)))?;
        let differing = |(term, &class)| {
            let constant = graph.constant(class).filter(|_| cone.constant(term).is_none())?;
            matches!(constant.kind(), ConstantKind::Aggregate(_)).then_some((term, constant))
        };
        let constants: Vec<(usize, Constant)> = classes.iter().enumerate().filter_map(differing).collect();
        constants.first()?;
        // A lane that is poison anyway goes along with the first cone.
        let mut all = Self { cones: Vec::new(), of_lane: vec![0; count] };
        for lane in (0..count).filter(|&lane| !matches!(graph.facts_in_lane(root, lane), LaneFacts::Poison)) {
            let mut own = cone.clone();
            for &(term, constant) in &constants {
                own.terms[term].facts = Facts::exactly(constant.lane(lane)?.as_int()?);
            }
            all.of_lane[lane] = all.cones.iter().position(|known| *known == own).unwrap_or_else(|| {
                all.cones.push(own);
                all.cones.len() - 1
            });
        }
        (1..=MAX_CONES).contains(&all.cones.len()).then_some(all)
    }

    /// Adds the expression that is `exprs[i]` in the lanes of cone `i`, if they all have one shape.
    fn add_merged(&self, site: &mut Site<'_>, exprs: &[&Expr], classes: &[Id], shape: Type) -> Option<Id> {
        let constant = |&cone: &usize| match *exprs[cone] {
            Expr::Constant(value) => Some(Constant::scalar(value)),
            Expr::Term(term) => self.cones[cone].constant(term).map(Constant::scalar),
            Expr::Apply(..) => None,
        };
        if let Some(lanes) = self.of_lane.iter().map(constant).collect::<Option<Vec<_>>>() {
            common(lanes.iter().map(|lane| lane.ty()))?;
            return Some(site.add_constant(Constant::vector(lanes)));
        } else if let Some(&&Expr::Term(term)) = common(exprs.iter()) {
            return Some(classes[term]);
        }
        let applications: Vec<_> = exprs
            .iter()
            .map(|expr| {
                if let Expr::Apply(op, width, operands) = expr {
                    Some(((*op, *width), operands))
                } else {
                    None
                }
            })
            .collect::<Option<_>>()?;
        let (op, width) = common(applications.iter().map(|&(head, _)| head))?;
        let operand = |position: usize| {
            let column: Vec<_> = applications.iter().map(|(_, operands)| &operands[position]).collect();
            self.add_merged(site, &column, classes, shape)
        };
        let args: Vec<_> = (0..op.arity()).map(operand).collect::<Option<_>>()?;
        Some(site.add_int(op, shape.with_width(width), &args))
    }
}
