//! The demo's made-up flows, and what happened to them in the last two days.

use std::ops::Range;

pub const PRODUCTION: &str = "demo-production";
pub const SANDBOX: &str = "demo-sandbox";
pub const ENVIRONMENTS: [(&str, &str); 2] = [(PRODUCTION, "Demo production"), (SANDBOX, "Demo sandbox")];
pub const HISTORY_MINUTES: i64 = 48 * 60;

pub struct DemoFlow {
    pub id: &'static str,
    pub name: &'static str,
    pub environment: &'static str,
    pub state: &'static str,
    /// Minutes before the demo's epoch at which the latest run started, and between runs.
    pub latest: i64,
    pub every: i64,
    pub steps: [&'static str; 4],
    pub trouble: Option<Trouble>,
    pub trigger_error: Option<(&'static str, &'static str)>,
    /// The latest run waits for a person.
    pub is_waiting: bool,
}

/// Why the third step of some runs failed.
pub struct Trouble {
    /// In minutes before the epoch.
    pub during: Range<i64>,
    pub http_status: u16,
    pub code: &'static str,
    /// `{}` stands for a part that differs from run to run.
    pub message: &'static str,
    pub found: Found,
    /// A resubmission fails too.
    pub lasts: bool,
}

/// Where the service puts the message.
#[derive(PartialEq)]
pub enum Found {
    OnRun,
    InOutput,
    InLoop,
}

const ERP_OUTAGE: Trouble = Trouble {
    during: 330..560,
    http_status: 503,
    code: "ServiceUnavailable",
    message: "The ERP gateway is not responding (request {}).",
    found: Found::InOutput,
    lasts: false,
};

const fn flow(id: &'static str, name: &'static str, latest: i64, every: i64, steps: [&'static str; 4]) -> DemoFlow {
    let (trouble, trigger_error) = (None, None);
    DemoFlow {
        id,
        name,
        environment: PRODUCTION,
        state: "Started",
        latest,
        every,
        steps,
        trouble,
        trigger_error,
        is_waiting: false,
    }
}

const fn posting_to_erp(id: &'static str, name: &'static str, latest: i64, every: i64) -> DemoFlow {
    DemoFlow {
        trouble: Some(ERP_OUTAGE),
        ..flow(id, name, latest, every, ["Get_item", "Compose_payload", "Post_to_ERP", "Update_item"])
    }
}

pub static FLOWS: [DemoFlow; 14] = [
    DemoFlow {
        trouble: Some(Trouble {
            during: 0..60,
            http_status: 400,
            code: "BadRequest",
            message: "'approverEmail' is required",
            found: Found::OnRun,
            lasts: false,
        }),
        ..flow(
            "invoice-approval",
            "Rechnung freigeben",
            4,
            95,
            ["Get_invoice", "Send_receipt", "Start_approval", "Archive_invoice"],
        )
    },
    posting_to_erp("order-sync", "Sync orders to ERP", 9, 25),
    posting_to_erp("stock-levels", "Update stock levels", 17, 40),
    posting_to_erp("new-customer", "Create customer account", 33, 55),
    posting_to_erp("delivery-notes", "Lieferscheine buchen", 47, 70),
    DemoFlow {
        trouble: Some(Trouble {
            during: 0..300,
            http_status: 401,
            code: "Unauthorized",
            message: "The Office 365 Outlook connection has expired. Sign in to it again.",
            found: Found::InOutput,
            lasts: true,
        }),
        ..flow(
            "ticket-mail",
            "Notify on new tickets",
            26,
            90,
            ["Get_ticket", "Post_in_Teams", "Send_an_email_(V2)", "Update_ticket"],
        )
    },
    DemoFlow {
        trouble: Some(Trouble {
            during: 100..200,
            http_status: 404,
            code: "NotFound",
            message: "The row with id {} was deleted.",
            found: Found::InLoop,
            lasts: true,
        }),
        ..flow(
            "timesheets",
            "Collect timesheets",
            130,
            240,
            ["List_rows", "Filter_array", "Update_a_row", "Send_summary"],
        )
    },
    DemoFlow {
        is_waiting: true,
        ..flow(
            "leave-request",
            "Urlaubsantrag genehmigen",
            12,
            180,
            ["Get_request", "Get_manager", "Wait_for_approval", "Add_to_calendar"],
        )
    },
    flow(
        "onboarding",
        "Onboard a new colleague",
        200,
        600,
        ["Get_profile", "Create_tasks", "Add_to_groups", "Send_welcome"],
    ),
    DemoFlow {
        trigger_error: Some(("Unauthorized", "The SharePoint connection is no longer valid.")),
        ..flow(
            "contract-archive",
            "Archive signed contracts",
            900,
            150,
            ["Get_file", "Read_properties", "Copy_file", "Delete_file"],
        )
    },
    DemoFlow {
        state: "Suspended",
        ..flow(
            "social-digest",
            "Social media digest",
            1700,
            360,
            ["Search_posts", "Select", "Create_table", "Send_digest"],
        )
    },
    DemoFlow {
        state: "Stopped",
        ..flow(
            "sales-report",
            "Daily sales report",
            2000,
            1440,
            ["Run_query", "Create_table", "Create_file", "Send_report"],
        )
    },
    DemoFlow { environment: SANDBOX, ..posting_to_erp("order-sync-test", "Sync orders (test)", 50, 120) },
    DemoFlow {
        environment: SANDBOX,
        ..flow(
            "feedback-form",
            "Try out a feedback form",
            75,
            400,
            ["Get_response", "Compose", "Add_a_row", "Say_thanks"],
        )
    },
];
