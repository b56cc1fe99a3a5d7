//! What attributes and metadata promise about arguments, loads and the results of calls.

use egg::Id;

use super::Lowering;
use crate::analysis::Facts;
use crate::cost::extension_of;
use crate::egraph::Traits;
use crate::ir::Value;

impl Lowering<'_> {
    pub(super) fn describe_leaf(&mut self, class: Id, value: Value) {
        let (function, module) = (self.function, self.module);
        let class = self.graph_mut().class_mut(class);
        class.facts = class.facts.meet(&Facts::declared(value, function, module));
        class.traits.set(Traits::NONNULL, !function.may_be_null(value, module));
        class.extended = extension_of(value, function, module);
    }
}
