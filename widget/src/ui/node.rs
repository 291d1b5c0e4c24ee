//! The one view type.
//!
//! `view!` compiles each nesting of elements as a type of its own, which the widget's size limit
//! does not allow. Text only ever reaches the page as text.

use wasm_bindgen::JsValue;

use super::Text;

/// Is given the value of an input or select.
pub type Handler = Box<dyn Fn(&str)>;

/// An element or, by default, an empty place that keeps its siblings where they are.
#[derive(Default)]
pub struct Node(pub(super) Option<Box<Element>>);

#[derive(Default)]
pub(super) struct Element {
    pub tag: &'static str,
    pub attributes: Vec<(&'static str, String)>,
    pub property: Option<(&'static str, JsValue)>,
    pub text: String,
    pub children: Vec<Node>,
    pub handler: Option<Handler>,
}

/// Makes an element from its tag and classes, such as `"td muted number"`.
pub fn el(tag_and_classes: &'static str) -> Node {
    let (tag, classes) = tag_and_classes.split_once(' ').unwrap_or((tag_and_classes, ""));
    let element = Element { tag, ..Element::default() };
    Node(Some(Box::new(element))).class(classes)
}

impl Node {
    fn edit(mut self, change: impl FnOnce(&mut Element)) -> Self {
        if let Some(element) = &mut self.0 {
            change(element);
        }
        self
    }

    /// Adds to an attribute's value. An empty value adds nothing.
    pub fn attr(self, name: &'static str, value: &str) -> Self {
        if value.is_empty() {
            return self;
        }
        self.edit(|element| match element.attributes.iter_mut().find(|(key, _)| *key == name) {
            Some((_, values)) => values.extend([" ", value]),
            None => element.attributes.push((name, value.into())),
        })
    }

    pub fn class(self, class: &str) -> Self {
        self.attr("class", class)
    }

    /// An element keeps the focus for as long as the view has one with its id.
    pub fn id(self, id: &str) -> Self {
        self.attr("id", id)
    }

    pub fn label(self, label: &str) -> Self {
        self.attr("aria-label", label)
    }

    pub fn flag(self, name: &'static str, on: bool) -> Self {
        self.attr(name, if on { "true" } else { "" })
    }

    /// Unlike `disabled`, this lets a button keep the focus.
    pub fn inert_if(self, inert: bool) -> Self {
        self.flag("aria-disabled", inert)
    }

    /// Marks a button that writes, so that the second half of a double click cannot press it.
    pub fn commits(self) -> Self {
        self.flag("data-commits", true)
    }

    pub fn value(self, value: &str) -> Self {
        self.edit(|element| element.property = Some(("value", value.into())))
    }

    pub fn checked(self, checked: bool) -> Self {
        self.edit(|element| element.property = Some(("checked", checked.into())))
    }

    /// Adds text to an element that has no children.
    pub fn text(self, text: &str) -> Self {
        self.edit(|element| element.text.push_str(text))
    }

    pub fn say(self, text: Text) -> Self {
        self.text(text.get())
    }

    pub fn child(self, child: Node) -> Self {
        self.edit(|element| element.children.push(child))
    }

    pub fn children(mut self, children: impl IntoIterator<Item = Node>) -> Self {
        for child in children {
            self = self.child(child);
        }
        self
    }

    pub fn only_if(self, shown: bool) -> Self {
        if shown { self } else { Self::default() }
    }

    /// Leaves out an element that has nothing to show.
    pub fn unless_empty(self) -> Self {
        let shown = self
            .0
            .as_ref()
            .is_some_and(|element| !element.text.is_empty() || element.children.iter().any(|child| child.0.is_some()));
        self.only_if(shown)
    }

    /// Handles the element's main event: a field's input, or else a click.
    pub fn on(self, handler: Handler) -> Self {
        self.edit(|element| element.handler = Some(handler))
    }

    pub fn on_click(self, action: impl Fn() + 'static) -> Self {
        self.on(Box::new(move |_| action()))
    }

    pub fn on_input(self, action: impl Fn(&str) + 'static) -> Self {
        self.on(Box::new(action))
    }
}
