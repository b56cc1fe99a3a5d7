//! Attributes of functions, calls, parameters and results.

use std::hash::{Hash, Hasher};

use internment::Intern;

use super::Symbol;
use super::conduct::Conduct;

/// One attribute, such as `noundef`, `align 4`, `range(i8 0, 9)`, `"key"="value"` or the group `#3`.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Attribute {
    /// The whole attribute, as it is printed.
    pub text: &'static str,
    /// The keyword, the key with its quotes, or `#3`.
    pub name: &'static str,
    /// What stands in the parentheses, or after the space or `=`; else empty.
    pub argument: &'static str,
}

impl Attribute {
    pub fn new(text: &str) -> Self {
        let text = Symbol::new(text).as_str();
        let name_length = match text.strip_prefix('"') {
            Some(key) => key.find('"').map(|end| end + 2),
            None => text.find(['(', ' ', '=']),
        };
        let (name, rest) = text.split_at(name_length.unwrap_or(text.len()));
        let rest = rest.trim_start_matches([' ', '=']);
        let argument = rest.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(rest);
        Self { text, name, argument: argument.trim() }
    }
}

/// The text is interned, and the other fields are parts of it. So its address tells all.
impl PartialEq for Attribute {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.text, other.text)
    }
}

impl Hash for Attribute {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.as_ptr().hash(state);
    }
}

/// An interned list of attributes, in the order in which they were written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes(Option<Intern<(Vec<Attribute>, Conduct)>>);

impl Attributes {
    pub fn iter(self) -> impl Iterator<Item = Attribute> {
        self.0.into_iter().flat_map(|list| list.as_ref().0.iter().copied())
    }

    pub fn is_empty(self) -> bool {
        self.0.is_none()
    }

    /// The argument of the attribute `name`, if that is present.
    pub fn get(self, name: &str) -> Option<&'static str> {
        self.iter().find(|attribute| attribute.name == name).map(|attribute| attribute.argument)
    }

    pub fn has(self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub(super) fn conduct(self) -> Conduct {
        self.0.map_or(Conduct::UNKNOWN, |list| list.1)
    }

    pub fn alignment(self) -> Option<u64> {
        self.get("align")?.parse().ok()
    }
}

impl FromIterator<Attribute> for Attributes {
    fn from_iter<I: IntoIterator<Item = Attribute>>(attributes: I) -> Self {
        let list: Vec<_> = attributes.into_iter().collect();
        let conduct = list.iter().map(Conduct::of).fold(Conduct::UNKNOWN, Conduct::and);
        Self((!list.is_empty()).then(|| Intern::new((list, conduct))))
    }
}
