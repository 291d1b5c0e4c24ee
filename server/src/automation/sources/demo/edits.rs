//! What makers have changed in the demo's flows.

use serde_json::{Value, json};

use super::model::Edit;

/// The lookup gets the vendor's name where it needs the number, and the mail has a new recipient.
pub const WRONG_LOOKUP: Edit = Edit(640, |definition| {
    let steps = &mut definition["actions"];
    steps["Look_up_vendor"]["inputs"]["parameters"]["VendorNumber"] = "@triggerBody()?['Vendor']".into();
    steps["Confirm_payment"]["inputs"]["parameters"]["emailMessage/Cc"] = "treasury@contoso.example".into();
});

/// No return has this status, so the trigger skips them all.
pub const NARROW_CONDITION: Edit = Edit(2_350, |definition| {
    let mut triggers = definition["triggers"].as_object_mut().into_iter().flat_map(|triggers| triggers.values_mut());
    let trigger: &mut Value = triggers.next().expect("a demo flow has a trigger");
    trigger["conditions"] = json!([{"expression": "@equals(triggerBody()?['Status'], 'Recieved')"}]);
});
