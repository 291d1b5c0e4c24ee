//! What goes wrong in the demo.

use std::ops::Range;

use super::model::Trouble;

/// Yesterday, for a parent and its child alike.
const OUT_OF_LICENCES: Range<i64> = 1900..2100;

const fn passing(during: Range<i64>, http_status: u16, code: &'static str, message: &'static str) -> Trouble {
    Trouble { during, http_status, code, message, is_on_run: false, lasts: false, needs: None }
}

const fn lasting(during: Range<i64>, http_status: u16, code: &'static str, message: &'static str) -> Trouble {
    Trouble { lasts: true, ..passing(during, http_status, code, message) }
}

pub const NO_APPROVER: Trouble = Trouble {
    is_on_run: true,
    needs: Some("approverEmail"),
    ..passing(0..60, 400, "BadRequest", "'approverEmail' is required")
};

pub const ERP_OUTAGE: Trouble =
    passing(330..560, 503, "ServiceUnavailable", "The ERP gateway is not responding (request {}).");

pub const EXPIRED_CONNECTION: Trouble =
    lasting(0..300, 401, "Unauthorized", "The Office 365 Outlook connection has expired. Sign in to it again.");

pub const DELETED_ROW: Trouble = lasting(100..200, 404, "NotFound", "The row with id {} was deleted.");

pub const NO_LICENCE: Trouble =
    passing(OUT_OF_LICENCES, 400, "BadRequest", "The subscription has no licences left to assign.");

pub const NO_ANSWER_FROM_CHILD: Trouble =
    passing(OUT_OF_LICENCES, 502, "NoResponse", "The server did not receive a response from an upstream server.");

pub const NO_SUCH_VENDOR: Trouble = lasting(0..630, 404, "NotFound", "No vendor has this number.");
