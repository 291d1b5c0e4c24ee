//! The demo's made-up flows.
//!
//! Invoice 4711 passes through three of them: its goods were booked, it came by mail, and its approval has just
//! failed. The same befell invoice 4500 three months ago.

use super::model::Trigger::{Daily, Parent, Polling, Webhook};
use super::model::Work::{Approval, Call, Child, Compose, Http, InLoop, Response, Secured};
use super::model::{Connector, DAY, DemoFlow, Oddity, Step, Team, Trigger, Work};
use super::troubles;
use super::{edits, items};

pub const PRODUCTION: &str = "demo-production";
pub const SANDBOX: &str = "demo-sandbox";
pub const ENVIRONMENTS: [(&str, &str); 2] = [(PRODUCTION, "Demo production"), (SANDBOX, "Demo sandbox")];

const FINANCE: Team = Team { name: "Finance", owner: ("00000000-0000-4000-8000-00000000de30", "Finance Automation") };
const HR: Team = Team { name: "HR", owner: ("00000000-0000-4000-8000-00000000de31", "HR Automation") };

const APPROVALS: Connector = Connector("shared_approvals", "Approvals");
const DATAVERSE: Connector = Connector("shared_commondataserviceforapps", "Microsoft Dataverse");
const ENTRA: Connector = Connector("shared_azuread", "Microsoft Entra ID");
const EXCEL: Connector = Connector("shared_excelonlinebusiness", "Excel Online (Business)");
pub const FORMS: Connector = Connector("shared_microsoftforms", "Microsoft Forms");
const KEY_VAULT: Connector = Connector("shared_keyvault", "Azure Key Vault");
const OUTLOOK: Connector = Connector("shared_office365", "Office 365 Outlook");
const SHAREPOINT: Connector = Connector("shared_sharepointonline", "SharePoint");
const TEAMS: Connector = Connector("shared_teams", "Microsoft Teams");
const USERS: Connector = Connector("shared_office365users", "Office 365 Users");

const NEW_ITEM: Trigger = Polling(SHAREPOINT, "When_an_item_is_created");
const GET_ITEM: Work = Call(SHAREPOINT, "GetItem");
const UPDATE_ITEM: Work = Call(SHAREPOINT, "PatchItem");
const CREATE_FILE: Work = Call(SHAREPOINT, "CreateFile");
const SEND_MAIL: Work = Call(OUTLOOK, "SendEmailV2");

/// What most flows share. Those that post to the ERP system share its steps too.
const USUAL: DemoFlow = DemoFlow {
    id: "",
    name: "",
    environment: PRODUCTION,
    state: "Started",
    team: FINANCE,
    latest: 0,
    every: DAY,
    trigger: NEW_ITEM,
    item: items::report,
    steps: [
        Step("Get_item", GET_ITEM, "ID orderNumber sku accountnumber"),
        Step("Compose_payload", Compose, ""),
        Step("Post_to_ERP", Http("https://erp.contoso.example/api/documents"), ""),
        Step("Update_item", UPDATE_ITEM, "ID orderNumber sku accountnumber"),
    ],
    trouble: None,
    trigger_error: None,
    edit: None,
    oddity: None,
};

const POSTING_TO_ERP: DemoFlow = DemoFlow { trouble: Some(troubles::ERP_OUTAGE), ..USUAL };

/// A run's id ends in its flow's place here, so new flows go last.
#[rustfmt::skip]
pub static FLOWS: [DemoFlow; 20] = [
    DemoFlow {
        id: "invoice-approval", name: "Rechnung freigeben", latest: 4, every: 95,
        trigger: Trigger::Http, item: items::invoice, trouble: Some(troubles::NO_APPROVER),
        steps: [
            Step("Get_invoice", GET_ITEM, "ID"),
            Step("Send_receipt", SEND_MAIL, "Title Supplier"),
            Step("Start_approval", Call(APPROVALS, "CreateAnApproval"), "Title Supplier Amount Currency approverEmail"),
            Step("Archive_invoice", UPDATE_ITEM, "ID InvoiceNumber"),
        ],
        ..USUAL
    },
    DemoFlow {
        id: "order-sync", name: "Sync orders to ERP", latest: 9, every: 25,
        trigger: Trigger::Http, item: items::order, ..POSTING_TO_ERP
    },
    DemoFlow {
        id: "stock-levels", name: "Update stock levels", latest: 17, every: 40,
        trigger: Trigger::Http, item: items::stock_level, ..POSTING_TO_ERP
    },
    DemoFlow {
        id: "new-customer", name: "Create customer account", latest: 33, every: 55,
        trigger: Webhook(DATAVERSE, "When_a_row_is_added"), item: items::customer, ..POSTING_TO_ERP
    },
    DemoFlow {
        id: "delivery-notes", name: "Lieferscheine buchen", latest: 47, every: 70,
        item: items::delivery_note, ..POSTING_TO_ERP
    },
    DemoFlow {
        id: "ticket-mail", name: "Notify on new tickets", team: HR, latest: 26, every: 90,
        item: items::ticket, trouble: Some(troubles::EXPIRED_CONNECTION),
        steps: [
            Step("Get_ticket", GET_ITEM, "ID"),
            Step("Post_in_Teams", Call(TEAMS, "PostMessageToConversation"), "TicketNumber Title Priority"),
            Step("Send_an_email_(V2)", SEND_MAIL, "TicketNumber Title ReportedBy"),
            Step("Update_ticket", UPDATE_ITEM, "ID"),
        ],
        ..USUAL
    },
    DemoFlow {
        id: "timesheets", name: "Collect timesheets", team: HR, latest: 130,
        trigger: Daily, item: items::timesheet, trouble: Some(troubles::DELETED_ROW),
        steps: [
            Step("List_rows", Call(EXCEL, "GetItems"), "table"),
            Step("Filter_array", Compose, "day"),
            Step("Update_a_row", InLoop(EXCEL, "PatchItem"), ""),
            Step("Send_summary", SEND_MAIL, "day"),
        ],
        ..USUAL
    },
    DemoFlow {
        id: "leave-request", name: "Urlaubsantrag genehmigen", team: HR, latest: 12, every: 180,
        item: items::leave_request,
        steps: [
            Step("Get_request", GET_ITEM, "ID"),
            Step("Get_manager", Call(USERS, "Manager_V2"), "Employee"),
            Step("Wait_for_approval", Approval(APPROVALS, "StartAndWaitForAnApproval"), "Employee Manager Days"),
            Step("Add_to_calendar", Call(OUTLOOK, "V4CalendarPostItem"), "Employee Days"),
        ],
        ..USUAL
    },
    DemoFlow {
        id: "onboarding", name: "Onboard a new colleague", team: HR, latest: 200, every: 600,
        item: items::colleague, trouble: Some(troubles::NO_ANSWER_FROM_CHILD),
        steps: [
            Step("Get_profile", GET_ITEM, "employeeNumber"),
            Step("Create_tasks", Call(SHAREPOINT, "PostItem"), "fullName department"),
            Step("Run_a_Child_Flow", Child("user-account"), ""),
            Step("Send_welcome", SEND_MAIL, "fullName email"),
        ],
        ..USUAL
    },
    DemoFlow {
        id: "contract-archive", name: "Archive signed contracts", team: HR, latest: 900, every: 150,
        trigger: Polling(SHAREPOINT, "When_a_file_is_created"), item: items::contract,
        trigger_error: Some(("Unauthorized", "The SharePoint connection is no longer valid.")),
        steps: [
            Step("Get_file", Call(SHAREPOINT, "GetFileContent"), "ID"),
            Step("Read_properties", GET_ITEM, "ID"),
            Step("Copy_file", CREATE_FILE, "{FilenameWithExtension}"),
            Step("Delete_file", Call(SHAREPOINT, "DeleteFile"), "ID"),
        ],
        ..USUAL
    },
    DemoFlow {
        id: "social-digest", name: "Social media digest", team: HR, latest: 1700, trigger: Daily, state: "Suspended",
        steps: [
            Step("Search_posts", Http("https://social.example/api/search"), "day"),
            Step("Select", Compose, "rows"),
            Step("Create_table", Compose, "day rows"),
            Step("Send_digest", SEND_MAIL, ""),
        ],
        ..USUAL
    },
    DemoFlow {
        id: "sales-report", name: "Daily sales report", latest: 2000, trigger: Daily, state: "Stopped",
        steps: [
            Step("Run_query", Call(DATAVERSE, "ListRecords"), "day"),
            Step("Create_table", Compose, "rows"),
            Step("Create_file", CREATE_FILE, "day rows"),
            Step("Send_report", SEND_MAIL, ""),
        ],
        ..USUAL
    },
    DemoFlow {
        id: "order-sync-test", name: "Sync orders (test)", latest: 50, every: 120, environment: SANDBOX,
        trigger: Trigger::Http, item: items::order, ..POSTING_TO_ERP
    },
    DemoFlow {
        id: "feedback-form", name: "Try out a feedback form", team: HR, latest: 75, every: 400, environment: SANDBOX,
        trigger: Webhook(FORMS, "When_a_new_response_is_submitted"), item: items::feedback,
        steps: [
            Step("Get_response", Call(FORMS, "GetFormResponseById"), "responseId"),
            Step("Compose", Compose, "rating"),
            Step("Add_a_row", Call(EXCEL, "AddRowV2"), ""),
            Step("Say_thanks", SEND_MAIL, "responder"),
        ],
        ..USUAL
    },
    DemoFlow {
        id: "invoice-mail", name: "Receive invoices by mail", latest: 6, every: 95,
        trigger: Webhook(OUTLOOK, "When_a_new_email_arrives_(V3)"), item: items::invoice_mail,
        oddity: Some(Oddity::Slower),
        steps: [
            Step("Get_email", Call(OUTLOOK, "GetEmailV2"), "subject"),
            Step("Save_attachment", CREATE_FILE, "attachments"),
            Step("Create_invoice_item", Call(SHAREPOINT, "PostItem"), "from subject"),
            Step("Mark_as_read", Call(OUTLOOK, "MarkAsRead_V3"), "subject"),
        ],
        ..USUAL
    },
    DemoFlow {
        id: "user-account", name: "Create a user account", team: HR, latest: 200, every: 600,
        trigger: Parent("onboarding"), item: items::colleague, trouble: Some(troubles::NO_LICENCE),
        steps: [
            Step("Get_initial_password", Secured(KEY_VAULT, "GetSecret"), ""),
            Step("Create_user", Secured(ENTRA, "CreateUser"), ""),
            Step("Assign_licence", Http("https://licences.contoso.example/api/assign"), "email department"),
            Step("Respond_to_the_parent", Response, "email"),
        ],
        ..USUAL
    },
    // It has missed last night.
    DemoFlow {
        id: "exchange-rates", name: "Fetch exchange rates", latest: DAY + 400, trigger: Daily,
        steps: [
            Step("List_currencies", Call(DATAVERSE, "ListRecords"), "day"),
            Step("Select", Compose, "rows"),
            Step("Post_to_ERP", Http("https://erp.contoso.example/api/rates"), "day rows"),
            Step("Create_file", CREATE_FILE, "day"),
        ],
        ..USUAL
    },
    DemoFlow {
        id: "vendor-payments", name: "Pay vendors", latest: 310, every: 300,
        item: items::payment, trouble: Some(troubles::NO_SUCH_VENDOR), edit: Some(edits::WRONG_LOOKUP),
        steps: [
            Step("Get_payment", GET_ITEM, "ID"),
            Step("Compose_reference", Compose, "Title"),
            Step("Look_up_vendor", Call(DATAVERSE, "GetItem"), "VendorNumber"),
            Step("Confirm_payment", SEND_MAIL, "Title Amount"),
        ],
        ..USUAL
    },
    DemoFlow {
        id: "returns", name: "Book returns", latest: 2_400, every: 80,
        item: items::returned_article, edit: Some(edits::NARROW_CONDITION), oddity: Some(Oddity::Quiet),
        ..USUAL
    },
    DemoFlow {
        id: "task-status", name: "Update task status", team: HR, latest: 270, every: 900,
        trigger: Polling(SHAREPOINT, "When_an_item_is_modified"), item: items::project_task, oddity: Some(Oddity::Runaway),
        steps: [
            Step("Get_task", GET_ITEM, "ID"),
            Step("Compose_status", Compose, "Title"),
            Step("Update_task", UPDATE_ITEM, "ID"),
            Step("Tell_owner", SEND_MAIL, "Title"),
        ],
        ..USUAL
    },
];
