//! The demo's business data. All companies and people are made up.

use jiff::Timestamp;
use serde_json::{Value, json};

const COMPANIES: [&str; 7] =
    ["Fabrikam", "Northwind Traders", "Tailspin Toys", "Litware", "Adatum", "Wingtip Toys", "Proseware"];
const PEOPLE: [&str; 5] = ["Ada Sample", "Max Mustermann", "Carla Example", "Erika Musterfrau", "Sam Specimen"];
const ARTICLES: [&str; 6] = ["Desk lamp", "Office chair", "Monitor arm", "Whiteboard", "Cable tray", "Standing desk"];
const COMPLAINTS: [&str; 4] = ["Printer is offline", "VPN keeps dropping", "Mailbox is full", "Laptop does not charge"];
const LATEST_INVOICE: usize = 4711;

/// What one run is about.
#[derive(Clone, Copy)]
pub struct Item {
    pub runs_ago: usize,
    pub at: Timestamp,
    /// Its run fails, perhaps because of it.
    pub is_faulty: bool,
}

/// The same for each `seed`, but with no pattern that shows.
pub fn scatter(seed: usize, below: usize) -> usize {
    ((seed as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(23) % below as u64) as usize
}

fn pick(choices: &[&'static str], number: usize) -> &'static str {
    choices[number % choices.len()]
}

fn amount(number: usize) -> f64 {
    (4_000 + 10 * scatter(number, 35_000)) as f64 / 100.0
}

fn address(person: &str) -> String {
    format!("{}@contoso.example", person.to_lowercase().replace(' ', "."))
}

fn domain(company: &str) -> String {
    format!("{}.example", company.to_lowercase().replace(' ', ""))
}

pub fn invoice_mail(item: Item) -> Value {
    let number = LATEST_INVOICE - item.runs_ago;
    let supplier = pick(&COMPANIES, number);
    json!({
        "from": format!("billing@{}", domain(supplier)), "toRecipients": "invoices@contoso.example",
        "subject": format!("Invoice {number} from {supplier}"), "receivedDateTime": item.at,
        "bodyPreview": format!("Please find our invoice over EUR {:.2} attached.", amount(number)),
        "attachments": [{"name": format!("INV-{number}.pdf"), "contentType": "application/pdf"}],
    })
}

pub fn invoice(item: Item) -> Value {
    let number = LATEST_INVOICE - item.runs_ago;
    json!({
        "ID": number - 4000, "Title": format!("Invoice {number}"), "InvoiceNumber": format!("INV-{number}"),
        "Supplier": {"Value": pick(&COMPANIES, number)}, "Amount": amount(number), "Currency": "EUR",
        "approverEmail": (!item.is_faulty).then(|| address(pick(&PEOPLE, number))), "Created": item.at,
    })
}

/// The goods come some hours before their invoice, at times in two parts.
pub fn delivery_note(item: Item) -> Value {
    let (number, invoice) = (73_900 - item.runs_ago, LATEST_INVOICE + 9 - item.runs_ago * 70 / 95);
    json!({
        "ID": number - 73_000, "Title": format!("Delivery note {number}"), "InvoiceNumber": format!("INV-{invoice}"),
        "Supplier": {"Value": pick(&COMPANIES, invoice)}, "Pallets": 1 + scatter(number, 6), "Created": item.at,
    })
}

pub fn order(item: Item) -> Value {
    let number = 28_400 - item.runs_ago;
    json!({
        "orderNumber": format!("SO-{number}"), "customer": COMPANIES[scatter(number, 7)],
        "article": pick(&ARTICLES, number), "quantity": 1 + scatter(number, 12), "total": amount(number),
    })
}

pub fn stock_level(item: Item) -> Value {
    let (article, warehouse) = (scatter(item.runs_ago, 6), pick(&["North", "South"], item.runs_ago));
    json!({
        "sku": format!("ART-{}", 100 + article), "name": ARTICLES[article], "warehouse": warehouse,
        "quantity": scatter(item.runs_ago, 400),
    })
}

pub fn customer(item: Item) -> Value {
    let number = 61_800 - item.runs_ago;
    let company = pick(&COMPANIES, number);
    json!({
        "accountnumber": format!("C-{number}"), "name": format!("{company}, branch {}", number / 7 % 100),
        "emailaddress1": format!("office@{}", domain(company)), "SdkMessage": "Create", "createdon": item.at,
    })
}

pub fn ticket(item: Item) -> Value {
    let number = 8_600 - item.runs_ago;
    json!({
        "ID": number - 8_000, "TicketNumber": number, "Title": COMPLAINTS[scatter(number, 4)],
        "ReportedBy": address(pick(&PEOPLE, number)), "Priority": {"Value": pick(&["Normal", "High", "Low"], number)},
    })
}

pub fn timesheet(item: Item) -> Value {
    json!({
        "table": "Timesheets", "day": item.at.strftime("%F").to_string(), "employee": pick(&PEOPLE, item.runs_ago),
        "project": pick(&COMPANIES, item.runs_ago), "hours": 1 + scatter(item.runs_ago, 8),
    })
}

pub fn leave_request(item: Item) -> Value {
    let number = 1_300 - item.runs_ago;
    json!({
        "ID": number - 1_000, "RequestNumber": number, "Employee": pick(&PEOPLE, number),
        "Manager": address(pick(&PEOPLE, number + 1)), "Days": 1 + scatter(number, 10), "Created": item.at,
    })
}

pub fn colleague(item: Item) -> Value {
    let first_name = pick(&["Nina", "Omar", "Paula", "Quentin", "Rosa", "Sven", "Tara", "Uwe"], item.runs_ago);
    let name = format!("{first_name} {}", pick(&["Sample", "Muster", "Example", "Beispiel", "Exemple"], item.runs_ago));
    json!({
        "employeeNumber": 2_150 - item.runs_ago, "fullName": name, "email": address(&name),
        "department": pick(&["Sales", "Finance", "Engineering"], item.runs_ago),
    })
}

pub fn contract(item: Item) -> Value {
    let number = 950 - item.runs_ago;
    let file = format!("Contract {number} {}.pdf", pick(&COMPANIES, number));
    json!({"ID": number, "{FilenameWithExtension}": file, "{Path}": "Contracts/Signed/", "Modified": item.at})
}

pub fn report(item: Item) -> Value {
    json!({"day": item.at.strftime("%F").to_string(), "rows": scatter(item.runs_ago, 90), "to": "sales@contoso.example"})
}

/// Only a step gets the answers, since the trigger of Forms names just the response.
pub fn feedback(item: Item) -> Value {
    json!({
        "responseId": 90 - item.runs_ago, "responder": address(pick(&PEOPLE, item.runs_ago)),
        "rating": 2 + scatter(item.runs_ago, 4),
    })
}

pub fn payment(item: Item) -> Value {
    let number = 36_200 - item.runs_ago;
    json!({
        "ID": number - 35_500, "Title": format!("Payment {number}"), "Vendor": pick(&COMPANIES, number),
        "VendorNumber": format!("V-{}", 810 + number % 7), "Amount": amount(number),
        "{Link}": format!("https://contoso.example/sites/Finance/Lists/Payments/DispForm.aspx?ID={}", number - 35_500),
    })
}

pub fn returned_article(item: Item) -> Value {
    let number = 57_900 - item.runs_ago;
    json!({"ID": number - 57_000, "Title": format!("Return {number}"), "Article": pick(&ARTICLES, number), "Status": "Received"})
}

pub fn project_task(item: Item) -> Value {
    json!({"ID": 9_900 - item.runs_ago, "Title": format!("Task {}", 9_900 - item.runs_ago), "Modified": item.at})
}
