//! The few browser calls that the bridge makes.
//!
//! None checks its receiver's class: VS Code hands out proxies for `window.parent` and events.

use js_sys::Reflect;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    pub type Object;

    #[wasm_bindgen(thread_local_v2, js_name = window)]
    static WINDOW: Object;

    #[wasm_bindgen(method, js_name = addEventListener)]
    pub fn listen(this: &Object, name: &str, listener: &JsValue);
    #[wasm_bindgen(method, js_name = postMessage)]
    pub fn post(this: &Object, message: &JsValue, origin: &str);
    #[wasm_bindgen(method, js_name = setTimeout)]
    pub fn set_timeout(this: &Object, callback: &JsValue, milliseconds: u32);

    #[wasm_bindgen(method, js_name = setAttribute)]
    pub fn set_attribute(this: &Object, name: &str, value: &str);
    #[wasm_bindgen(method, js_name = setProperty)]
    pub fn set_property(this: &Object, name: &str, value: &str);
    #[wasm_bindgen(method, js_name = createElement)]
    pub fn create_element(this: &Object, tag: &str) -> Object;
    #[wasm_bindgen(method)]
    pub fn append(this: &Object, child: &Object);
    #[wasm_bindgen(method, setter = textContent)]
    pub fn set_text(this: &Object, text: &str);
    #[wasm_bindgen(method, js_name = getBoundingClientRect)]
    pub fn bounds(this: &Object) -> Object;

    #[wasm_bindgen(method, catch, js_name = getItem)]
    pub fn get_item(this: &Object, key: &str) -> Result<Option<String>, JsValue>;
    #[wasm_bindgen(method, catch, js_name = setItem)]
    pub fn set_item(this: &Object, key: &str, value: &str) -> Result<(), JsValue>;

    #[wasm_bindgen(js_namespace = Promise, js_name = resolve)]
    pub fn resolved(value: &JsValue) -> Object;
    #[wasm_bindgen(js_namespace = Promise, js_name = reject)]
    pub fn rejected(reason: &JsValue) -> Object;
    #[wasm_bindgen(method)]
    pub fn then(this: &Object, on_value: &JsValue, on_error: &JsValue);

    pub type ResizeObserver;
    #[wasm_bindgen(constructor)]
    pub fn new(callback: &JsValue) -> ResizeObserver;
    #[wasm_bindgen(method)]
    pub fn observe(this: &ResizeObserver, element: &Object);
}

impl Object {
    /// Undefined if reading throws, as it does on undefined and for a forbidden `localStorage`.
    pub fn get(&self, key: &str) -> Object {
        let value = Reflect::get(self, &JsValue::from_str(key));
        value.unwrap_or(JsValue::UNDEFINED).unchecked_into()
    }
}

pub fn window() -> Object {
    WINDOW.with(|window| JsValue::clone(window).unchecked_into())
}

/// A JavaScript function that calls `callback` with its first argument.
pub fn function(callback: impl Fn(Object) + 'static) -> JsValue {
    fn wrap(callback: Box<dyn Fn(Object)>) -> JsValue {
        Closure::wrap(callback).into_js_value()
    }
    wrap(Box::new(callback))
}
