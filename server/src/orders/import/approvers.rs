//! A cell of approvers, as people type it or paste it from Outlook.

use uuid::Uuid;

use crate::support::text::{one_line, quoted};

/// Sign-in names and object ids, in lower case, sorted.
pub fn read(cell: &str) -> Result<Vec<String>, String> {
    let mut approvers = Vec::new();
    for entry in cell.split([';', '\n']).flat_map(|entry| entry.split_inclusive('>')).map(one_line) {
        let names = names_in(&entry).ok_or_else(|| {
            format!(
                "nobody can sign in as {}. Give each approver's sign-in address, with semicolons between them",
                quoted(&entry)
            )
        })?;
        approvers.extend(names.into_iter().map(str::to_lowercase));
    }
    approvers.sort();
    approvers.dedup();
    Ok(approvers)
}

pub fn is_address_or_id(name: &str) -> bool {
    let is_address = name.split_once('@').is_some_and(|(user, domain)| {
        !user.is_empty() && !domain.contains('@') && domain.split('.').all(|label| !label.is_empty())
    });
    is_address && !name.contains([' ', '<', '>', '(', ')', '[', ']', ':']) || Uuid::try_parse(name).is_ok()
}

fn names_in(entry: &str) -> Option<Vec<&str>> {
    // `Last, First <address>`. Only an address that a comma sets apart from the name is somebody else.
    if let Some((before, address)) = entry.split_once('<') {
        let others = before.rsplit([',', '|']).skip(1).map(bare).filter(|other| is_address_or_id(other));
        let address = Some(bare(address)).filter(|address| is_address_or_id(address))?;
        return Some(others.chain([address]).collect());
    }
    let names: Vec<_> = entry.split([',', '|', ' ']).map(bare).filter(|name| !name.is_empty()).collect();
    // Issuers other than Entra ID have sign-in names such as `grace`. The import's report names those.
    names.iter().all(|name| is_address_or_id(name) || !name.contains('@')).then_some(names)
}

fn bare(name: &str) -> &str {
    let name = name.trim_matches([' ', '"', '\'', '>', '(', ')', '[', ']']);
    let scheme = name.split_once(':').filter(|(scheme, _)| ["mailto", "smtp"].contains(&&*scheme.to_lowercase()));
    scheme.map_or(name, |(_, address)| address)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_address_is_the_approver() {
        for cell in [
            "a@x.test B@x.test,a@x.test",
            "Ann Berg <a@x.test>, Bo Lind <B@x.test>",
            "Berg, Ann <a@x.test>; Lind, Bo (Einkauf) <b@x.test>;",
            "\"Berg, Ann\" <a@x.test>\nBo Lind | Contoso <mailto:b@x.test>",
            "a@x.test, Lind, Bo <b@x.test>",
            "'a@x.test'; old@x.test <b@x.test>",
        ] {
            assert_eq!(read(cell).unwrap(), ["a@x.test", "b@x.test"], "{cell}");
        }
        assert_eq!(read("Grace Alan").unwrap(), ["alan", "grace"]);
    }

    #[test]
    fn what_nobody_can_sign_in_as_is_refused() {
        for cell in ["Ann Berg <>", "Ann <ann>", "a@", "a@x.test.", "a@x.test/b@x.test"] {
            assert!(read(cell).unwrap_err().contains("nobody can sign in"), "{cell}");
        }
    }
}
