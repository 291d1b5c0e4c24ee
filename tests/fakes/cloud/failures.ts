// The action lists of failed runs. They are synthetic: no recording of one is public, only reports of the shapes.
import { times } from "../../support/data.ts";
import type { Action, Iteration } from "./model.ts";

export const succeeded = (name: string): Action => ({ name, status: "Succeeded", code: "OK" });

const container = (name: string): Action => ({
  name,
  status: "Failed",
  code: "ActionFailed",
  error: { code: "ActionFailed", message: "An action failed. No dependent actions succeeded." },
});

export const skipped = (name: string): Action => ({
  name,
  status: "Skipped",
  code: "ActionSkipped",
  error: { code: "ActionConditionFailed", message: `The 'runAfter' condition of '${name}' is not satisfied.` },
});

/** A step inside a loop has no result of its own. Its status is not known to sum up its iterations'. */
export function looping(name: string, status: string, iterations: Iteration[]): Action {
  return { name, status, code: "NotSpecified", loop: { name: "Lines", iterations } };
}

/** Puts the real failure among steps that succeeded, its scope and a skipped step. */
export function around(...failed: Action[]): Action[] {
  return [succeeded("Send_receipt"), succeeded("Get_item"), container("A_scope"), ...failed, skipped("Archive")];
}

/** A connector's failure has no `error`; the message is behind the signed link. */
export function connector(name: string, statusCode: number, code: string, message: string): Action {
  return { name, status: "Failed", code, outputs: { statusCode, headers: {}, body: { error: { code, message } } } };
}

export const failures = {
  missingApprover: () => around(connector("Start_approval", 400, "BadRequest", "'approverEmail' is required")),

  /** The message differs from run to run, as real ones do. */
  unavailable: (serial = 0) => {
    const request = `${serial.toString(16).padStart(8, "a")}-41c7-4e0b-b1d2-93f5c07e6a18`;
    const at = new Date(Date.UTC(2026, 2, 1, 2, serial)).toISOString();
    const message = `The ERP service is unavailable (request ${request} at ${at}, attempt ${serial + 1}).`;
    return around(connector("Post_to_ERP", 503, "ServiceUnavailable", message));
  },

  expiredConnection: () => around(connector("Send_an_email_(V2)", 401, "Unauthorized", "The access token has expired")),

  expression: (message = "The template function 'split' expects a string, but got null.") =>
    around({ name: "Compose_name", status: "Failed", code: "BadRequest", error: { code: "InvalidTemplate", message } }),

  inLoop: (failedIndex = 3, length = 5) => {
    const iterations = times(length, (index) =>
      index === failedIndex ? connector("", 404, "NotFound", "The row was deleted") : succeeded(""),
    );
    const loop = { name: "Apply_to_each", iterations };
    return around(container(loop.name), { name: "Update_row_(V2)", status: "Failed", code: "NotSpecified", loop });
  },
};
