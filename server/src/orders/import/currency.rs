//! The ways in which a file names a currency.

/// Signs and names, each with the currencies that go by it.
const SIGNS: [(&str, &str); 10] = [
    ("€ EURO EUROS EUROCENT", "EUR"),
    ("US$", "USD"),
    ("$ DOLLAR DOLLARS", "USD CAD AUD NZD SGD HKD MXN"),
    ("£ POUNDS PFUND STERLING PENCE", "GBP"),
    ("FR SFR FRANKEN FRANCS RAPPEN", "CHF"),
    ("KR KRONEN", "SEK NOK DKK"),
    ("¥ YEN YUAN", "JPY CNY"),
    ("ZŁ", "PLN"),
    ("KČ", "CZK"),
    ("₹", "INR"),
];
/// These are codes only when written in capitals.
const ALSO_WORDS: [&str; 8] = ["ALL", "CUP", "DEM", "GEL", "MOP", "PEN", "TOP", "TRY"];

pub fn is_symbol(c: char) -> bool {
    matches!(c, '$' | '£' | '¥' | '฿' | '\u{20A0}'..='\u{20CF}')
}

/// Whether a word names `currency`; `None` if it names no currency at all.
pub fn means(word: &str, currency: &str) -> Option<bool> {
    let capitals = word.to_uppercase();
    if let Some((_, codes)) = SIGNS.iter().find(|(signs, _)| signs.split(' ').any(|sign| sign == capitals)) {
        return Some(codes.contains(currency));
    }
    let is_code = iso_currency::Currency::from_code(&capitals).is_some()
        && (word == capitals || !ALSO_WORDS.contains(&&*capitals));
    (is_code || capitals == currency || word.contains(is_symbol)).then_some(capitals == currency)
}

/// Whether the words name `currency` and no other; `None` if they name none.
pub fn all_mean(words: &[&str], currency: &str) -> Option<bool> {
    words.iter().filter_map(|word| means(word, currency)).reduce(|all, next| all && next)
}

/// Goes on a sentence that begins with what named the other currency.
pub fn other_than(currency: &str) -> String {
    format!("is not an amount in {currency}. If the list is in another currency, set --currency")
}
