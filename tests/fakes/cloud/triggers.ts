// Triggers' bodies and parts of definitions. They are synthetic: only the shapes are public.
import { randomUUID } from "node:crypto";
import type { Flow } from "./model.ts";

const reference = "#Microsoft.Azure.Connectors.SharePoint.SPListExpandedReference";

/** Each invoice is an item of its own. Invoice 4711 is item 17. */
const itemId = (number: number) => (number === 4711 ? 17 : 900_000_000 - number);

/** Each is a run's `body`. */
export const triggers = {
  /** A SharePoint list's item. */
  invoice: (number = 4711, vendor = "Fabrikam") => ({
    "@odata.etag": '"1"',
    ItemInternalId: String(itemId(number)),
    ID: itemId(number),
    Title: `Invoice ${number}`,
    Vendor: { "@odata.type": reference, Id: 2, Value: vendor },
    "Vendor#Id": 2,
    Amount: 1249.5,
    Author: { Claims: "i:0#.f|membership|ada@contoso.test", DisplayName: "Ada Weber", Email: "ada@contoso.test" },
    Created: "2026-03-01T08:00:00Z",
    "{IsFolder}": false,
    "{Link}": "https://contoso.test/sites/Finance/_layouts/15/listform.aspx?PageType=4&ID=17",
    "{FilenameWithExtension}": `Invoice ${number}`,
  }),

  mail: (subject: string) => ({
    id: "AAMkAGVmMDEzMTM4LTZmYWUtNDdkNC1hMDZiLTU1OGY5OTZhYmY4OABGAAA=",
    from: "billing@fabrikam.test",
    toRecipients: "invoices@contoso.test",
    subject,
    bodyPreview: "Please find it attached.",
    body: "<html><body><p>Please find it attached.</p><p>Small print</p></body></html>",
    receivedDateTime: "2026-03-01T08:00:00+00:00",
    attachments: [{ name: "scan.pdf", contentType: "application/pdf", contentBytes: "JVBERi0xLjcKJeLjz9MK" }],
  }),

  dataverse: (columns: object = {}) => {
    const id = randomUUID();
    return { accountid: id, ItemInternalId: id, _ownerid_value: randomUUID(), SdkMessage: "Update", ...columns };
  },

  /** The answers are not in it. */
  form: (responseId = 17) => ({
    eventType: "responseAdded",
    eventTime: "2026-03-01T08:00:00Z",
    resourceData: { formId: "v4j5cvGGr0GRqy180BHbR", responseId },
  }),
};

/** The `triggers` of a definition, with the labels of the button's inputs. A child flow has such a trigger. */
export function button(labels: Record<string, string> = {}) {
  const properties = Object.fromEntries(Object.entries(labels).map(([name, title]) => [name, { title }]));
  return { manual: { type: "Request", kind: "Button", inputs: { schema: { type: "object", properties } } } };
}

/** A definition with an HTTP trigger. */
export function requested(inputs: object = {}, more: object = {}) {
  return { triggers: { manual: { type: "Request", kind: "Http", inputs, ...more } } };
}

/** A definition with a schedule. `more` goes into its trigger. */
export function scheduled(recurrence: object = { frequency: "Hour", interval: 1 }, more: object = {}) {
  return { triggers: { Recurrence: { type: "Recurrence", recurrence, ...more } } };
}

/** A definition's step that runs a child flow. */
export function callOf(child: Flow) {
  return { type: "Workflow", inputs: { host: { workflowReferenceName: child.entityId } } };
}

/** A definition's step or trigger whose data the maker has secured. */
export function securing(properties: ("inputs" | "outputs")[], type = "Http") {
  return { type, runtimeConfiguration: { secureData: { properties } } };
}
