//! Which names in business data stand for a secret. `Author`, `IssueKey` and `Secretary` do not.

use crate::support::text::{is_among, words_of_name};

/// These count wherever they stand, since Dataverse writes names without capitals or gaps.
const SECRET_PARTS: &str = "password|passwd|passphrase|passcode|passwort|kennwort|motdepasse|wachtwoord|contraseña|contrasena|\
    lösenord|adgangskode|salasana|secret|credential|\
    connectionstring|connstr|sessionid|authorization|authorisation|authentication|authcode|securitycode|\
    verificationcode|recoverycode|accesscode|cardnumber|clientassertion|clientstate";
/// These count at the end of a word.
const SECRET_ENDINGS: &str = "token|tokens|pwd|cookie|cookies|signature";
const SECRET_WORDS: &str = "auth|oauth|bearer|jwt|sig|sas|otp|totp|pin|cvv|cvc|pfx|pw|psk|hmac|creds|senha|hasło";
/// A `key` or a `pass` is a secret only of these kinds.
const KINDS: &str = "api|access|account|private|subscription|function|functions|client|master|shared|signing|\
    encryption|license|licence|app|application|auth|session|storage|host|ssh|service|admin|consumer|security|webhook|\
    sas|db|user|smtp|ftp|sftp";
/// A name that ends in one of these says something about a secret, as `passwordExpiresOn` does.
const ABOUT: &str = "date|time|at|on|by|in|expires|expiry|expiration|status|state|type|method|count|required|\
    name|level|policy|reason|amount|limit";
/// Ordinary words that hold a secret's name.
const LOOKALIKES: &str = "secretar|authorizationnumber|authorisationnumber|returnauthori|travelauthori";
/// What has headers that are not those of a request.
const WITH_HEADINGS: &str = "invoice|order|sales|purchase|quote|delivery|shipment|document|journal|column|table";

pub fn names_secret(name: &str) -> bool {
    let words = words_of_name(name);
    let joined = words.concat();
    if words.len() > 1 && words.last().is_some_and(|last| is_among(last, ABOUT)) && !joined.ends_with("clientstate") {
        return false;
    }
    let joined = LOOKALIKES.split('|').fold(joined, |joined, ordinary| joined.replace(ordinary, " "));
    let is_of_secret_kind =
        |noun| joined.match_indices(noun).any(|(at, _)| KINDS.split('|').any(|kind| joined[..at].ends_with(kind)));
    let is_secret_word =
        |word: &String| is_among(word, SECRET_WORDS) || SECRET_ENDINGS.split('|').any(|end| word.ends_with(end));
    SECRET_PARTS.split('|').any(|part| joined.contains(part))
        || words.iter().any(is_secret_word)
        || !joined.contains("keyword") && is_of_secret_kind("key")
        || joined.ends_with("pass") && (joined == "pass" || is_of_secret_kind("pass"))
}

/// HTTP or mail headers. An invoice's `header` is business data, as are `invoiceHeaders`.
pub fn is_header_list(name: &str) -> bool {
    let joined = words_of_name(name).concat();
    joined.strip_suffix("headers").is_some_and(|kind| !WITH_HEADINGS.split('|').any(|known| kind.ends_with(known)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_known_in_any_spelling() {
        let names = "password|Passwort|db_pass|newPwd|client_secret|APIKey|x-api-key|cr4f2_apikey|API_x0020_Key|\
            Ocp-Apim-Subscription-Key|accessToken|refreshtoken|tokenValue|Authorization|authentication|Set-Cookie|\
            sqlConnectionString|SharedAccessKey|sig|PIN|cvv|sessionId|clientState|password2|item/Password|\
            Wachtwoord|Contraseña|novaSenha|cardNumber";
        for name in names.split('|') {
            assert!(names_secret(name), "{name}");
        }
    }

    #[test]
    fn business_names_are_no_secrets() {
        let names = "Author|AuthorEmail|authorizedBy|Authority|IssueKey|key|PartitionKey|Keywords|UserKeywords|\
            Secretary|Passenger|passportCountry|BoardingPass|Session|Shipping|Design|SignatureDate|tokenType|\
            passwordExpiresOn|ReturnAuthorizationNumber|InvoiceHeader|invoiceNumber|AccountNumber|Monkey|Compass|\
            salesOrderHeaders|Rosenhain";
        for name in names.split('|') {
            assert!(!names_secret(name) && !is_header_list(name), "{name}");
        }
    }
}
