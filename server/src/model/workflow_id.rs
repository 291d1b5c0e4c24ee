//! The resource id of a Logic Apps workflow. Azure ignores its letter case.

use std::fmt;

/// What stands between a Standard app and its workflows in the routes for runs.
pub const RUNTIME: [&str; 6] = ["hostruntime", "runtime", "webhooks", "workflow", "api", "management"];

#[derive(Clone, Copy, Debug)]
pub struct WorkflowId<'a> {
    pub subscription: &'a str,
    pub group: &'a str,
    /// The app of a Standard workflow. A Consumption workflow has none.
    pub app: Option<&'a str>,
    pub name: &'a str,
}

impl<'a> WorkflowId<'a> {
    /// Takes only a whole id, as it is printed, so that no workflow has two that differ in more than their case.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (id, _) = Self::at_start(&Vec::from_iter(text.strip_prefix('/')?.split('/')))?;
        id.to_string().eq_ignore_ascii_case(text).then_some(id)
    }

    /// The id with which a path begins, and how many of its segments that takes.
    pub fn at_start(path: &[&'a str]) -> Option<(Self, usize)> {
        let is = |at: usize, word: &str| path.get(at).is_some_and(|segment| segment.eq_ignore_ascii_case(word));
        let name_at = |at: usize| path.get(at).copied().filter(|name| is_name(name));
        if !(is(0, "subscriptions") && is(2, "resourceGroups") && is(4, "providers")) {
            return None;
        }
        let (app, workflows) = if is(5, "Microsoft.Logic") {
            (None, 6)
        } else if is(5, "Microsoft.Web") && is(6, "sites") {
            let has_runtime = RUNTIME.iter().zip(8..).all(|(word, at)| is(at, word));
            (Some(name_at(7)?), if has_runtime { 8 + RUNTIME.len() } else { 8 })
        } else {
            return None;
        };
        let id = Self { subscription: name_at(1)?, group: name_at(3)?, app, name: name_at(workflows + 1)? };
        is(workflows, "workflows").then_some((id, workflows + 2))
    }

    /// Up to the `workflows` of its path.
    pub fn parent(&self) -> Vec<&'a str> {
        let provider = self.app.map_or(vec!["Microsoft.Logic"], |app| vec!["Microsoft.Web", "sites", app]);
        [vec!["subscriptions", self.subscription, "resourceGroups", self.group, "providers"], provider].concat()
    }
}

impl fmt::Display for WorkflowId<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "/{}/workflows/{}", self.parent().join("/"), self.name)
    }
}

/// The characters that Azure allows in the names of groups, apps and workflows.
fn is_name(text: &str) -> bool {
    !matches!(text, "" | "." | "..") && text.chars().all(|c| c.is_alphanumeric() || "-_.()".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_id_in_its_usual_form_is_one() {
        let app = "/subscriptions/s/resourceGroups/Büro_(1)/providers/Microsoft.Web/sites/app";
        let usual = format!("{app}/workflows/w");
        assert_eq!(WorkflowId::parse(&usual).unwrap().to_string(), usual);
        assert_eq!(WorkflowId::parse(&usual.to_uppercase()).unwrap().app, Some("APP"));
        for end in ["workflows/w/", "workflows/w/runs/r", "workflows/..", "workflows/w%20", "slots/w", "workflows"] {
            assert!(WorkflowId::parse(&format!("{app}/{end}")).is_none(), "{end}");
        }
        assert!(WorkflowId::parse(&format!("{app}/{}/workflows/w", RUNTIME.join("/"))).is_none());
    }
}
