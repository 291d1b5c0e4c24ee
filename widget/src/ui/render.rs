//! Lets Leptos draw a [`Node`] and update it in place.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::Reflect;
use leptos::prelude::{Mountable, Render, document};
use leptos::tachys::renderer::{RemoveEventHandler, Rndr};
use leptos::tachys::view::iterators::VecState;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{HtmlInputElement, UiEvent};

use super::node::{Element, Handler, Node};

type HandlerSlot = Rc<RefCell<Handler>>;

pub struct Drawn {
    /// For an empty place this is a comment, which is inserted and removed in the same way.
    dom: web_sys::Element,
    tag: &'static str,
    attributes: Vec<(&'static str, String)>,
    text: String,
    children: Option<VecState<Drawn>>,
    listener: Option<(HandlerSlot, RemoveEventHandler<web_sys::Element>)>,
}

impl Render for Node {
    type State = Drawn;

    fn build(self) -> Drawn {
        let mut drawn = match &self.0 {
            Some(element) => Drawn::new(Rndr::create_element(element.tag, None), element.tag),
            None => Drawn::new(Rndr::create_placeholder().unchecked_into(), ""),
        };
        if let Some(element) = self.0 {
            drawn.update(*element);
        }
        drawn
    }

    fn rebuild(self, drawn: &mut Drawn) {
        match self.0 {
            None if drawn.tag.is_empty() => {}
            Some(element) if drawn.can_become(&element) => drawn.update(*element),
            other => {
                let mut replacement = Node(other).build();
                drawn.insert_before_this(&mut replacement);
                drawn.unmount();
                *drawn = replacement;
            }
        }
    }
}

impl Drawn {
    fn new(dom: web_sys::Element, tag: &'static str) -> Self {
        Self { dom, tag, attributes: Vec::new(), text: String::new(), children: None, listener: None }
    }

    /// The ids must agree, or a button could change its meaning under the user's finger.
    fn can_become(&self, element: &Element) -> bool {
        self.tag == element.tag
            && find(&self.attributes, "id") == find(&element.attributes, "id")
            && self.children.is_none() == element.children.is_empty()
            && self.listener.is_none() == element.handler.is_none()
    }

    fn update(&mut self, element: Element) {
        let dom = &self.dom;
        for (name, _) in &self.attributes {
            if find(&element.attributes, name).is_none() {
                Rndr::remove_attribute(dom, name);
            }
        }
        for (name, value) in &element.attributes {
            if find(&self.attributes, name) != Some(value) {
                Rndr::set_attribute(dom, name, value);
            }
        }
        self.attributes = element.attributes;

        if let Some(children) = &mut self.children {
            element.children.rebuild(children);
        } else if !element.children.is_empty() {
            let children = self.children.insert(element.children.build());
            children.mount(dom, None);
        } else if self.text != element.text {
            dom.set_text_content(Some(&element.text));
            self.text = element.text;
        }

        if let Some((name, value)) = element.property {
            let is_typing =
                name == "value" && self.tag != "select" && document().active_element().as_ref() == Some(dom);
            if !is_typing {
                Rndr::set_property(dom, name, &value);
            }
        }

        match (element.handler, &self.listener) {
            (Some(handler), Some((slot, _))) => *slot.borrow_mut() = handler,
            (Some(handler), None) => {
                let slot = Rc::new(RefCell::new(handler));
                self.listener = Some((slot.clone(), listen(dom, self.tag, slot)));
            }
            (None, _) => {}
        }
    }
}

fn find<'a>(attributes: &'a [(&str, String)], name: &str) -> Option<&'a String> {
    let (_, value) = attributes.iter().find(|(key, _)| *key == name)?;
    Some(value)
}

fn listen(dom: &web_sys::Element, tag: &'static str, slot: HandlerSlot) -> RemoveEventHandler<web_sys::Element> {
    let event_name = match tag {
        "input" => "input",
        "select" => "change",
        _ => "click",
    };
    let target = dom.clone();
    let listener = move |event: JsValue| {
        let event: UiEvent = event.unchecked_into();
        if tag == "a" {
            event.prevent_default();
        }
        let is_repeat = target.has_attribute("data-commits") && event.detail() > 1;
        if !is_repeat && !target.has_attribute("aria-disabled") {
            slot.borrow()(&value_of(&target, tag));
        }
    };
    Rndr::add_event_listener(dom, event_name, Box::new(listener))
}

fn value_of(target: &web_sys::Element, tag: &str) -> String {
    // A number field reports text that is no number as empty.
    if tag == "input" && target.unchecked_ref::<HtmlInputElement>().validity().bad_input() {
        return "?".into();
    }
    let value = Reflect::get(target, &"value".into()).unwrap_or_default();
    value.as_string().unwrap_or_default()
}

impl Mountable for Drawn {
    fn unmount(&mut self) {
        self.dom.unmount();
    }

    fn mount(&mut self, parent: &web_sys::Element, marker: Option<&web_sys::Node>) {
        self.dom.mount(parent, marker);
    }

    fn insert_before_this(&self, child: &mut dyn Mountable) -> bool {
        self.dom.insert_before_this(child)
    }

    fn elements(&self) -> Vec<web_sys::Element> {
        Vec::from_iter((!self.tag.is_empty()).then(|| self.dom.clone()))
    }
}
