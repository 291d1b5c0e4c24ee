//! What tables share.

use leptos::prelude::*;

use crate::words::Text;

/// Each column is a heading and its classes.
#[component]
pub fn Headings(columns: &'static [(Text, &'static str)]) -> impl IntoView {
    let heading = |&(text, class): &(Text, &'static str)| {
        view! {
            <th class=class>
                <span>{text}</span>
            </th>
        }
    };
    view! {
        <thead>
            <tr>{columns.iter().map(heading).collect_view()}</tr>
        </thead>
    }
}
