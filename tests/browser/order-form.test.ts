// Never the wrong quantity, and never the wrong budget.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { times } from "../support/data.ts";
import { bigCatalog } from "../support/files.ts";
import { budgets, catalog, costCenters, importList, pens, startOffice } from "../support/office.ts";
import { openChat, startBrowser } from "./chat.ts";

const browser = await startBrowser({ after });
const sideBar = { dialect: "vscode", width: 257 };
const openForm = (t, server, args = {}) => openChat(t, browser, server, "order_office_supplies", { ...sideBar, args });

async function assertNoCostCenter(chat) {
  await chat.widget.locator("#next[aria-disabled]").waitFor();
  assert.equal(await chat.select("Cost centre").inputValue(), "");
}

test("a double click on Next chooses no cost centre, nor does an unknown one", async (t) => {
  const server = await startOffice(t);
  const chat = await openForm(t, server, { items: pens.items });
  await chat.button("Next").dblclick();
  await assertNoCostCenter(chat);

  const unknown = await openForm(t, server, { ...pens, costCenter: "Marketing" });
  await unknown.click("Next");
  await unknown.reload();
  await unknown.sees("The cost centre “Marketing” was not found.");
  await assertNoCostCenter(unknown);
  await unknown.inspect("form-unknown-cost-center");
  await unknown.select("Cost centre").selectOption("LAB");
  await unknown.click("Next", "Place order");
  await unknown.sees("LAB Laboratory");
});

test("a search for another cost centre gives up the former one", async (t) => {
  const rows = times(40, (index) => `C${index},Team ${index},`).join("\n");
  const server = await startOffice(t, { costCenters: `id,name,approvers\n${rows}\nZ,Zürich,\n` });
  const chat = await openForm(t, server, { ...pens, costCenter: "C3" });
  await chat.click("Next");
  assert.equal(await chat.select("Cost centre").inputValue(), "C3");
  await chat.widget.getByLabel("Search cost centres").fill("zuerich");
  await assertNoCostCenter(chat);
  await chat.widget.locator("option", { hasText: "Zürich" }).waitFor({ state: "attached" });
  await chat.reload();
  await assertNoCostCenter(chat);
  await chat.select("Cost centre").selectOption("Z");
  await chat.click("Next");
  await chat.sees("Cost centre: Z · Zürich");
});

test("Order again begins afresh, and names a new price, a withdrawn article and a removed cost centre", async (t) => {
  const server = await startOffice(t);
  await server.call("place_order", { ...pens, items: [...pens.items, { sku: "PAD", qty: 1 }] });
  const chat = await openChat(t, browser, server, "list_orders", sideBar);
  await chat.click("Order again");
  await chat.widget.getByLabel("Ballpoint pen").fill("8");
  await chat.reload();
  await chat.sees("2 articles · €13.40");
  await importList(t, server, "catalog", "sku,name,price\nPEN,Ballpoint pen,2\n");
  // The only one that is left has the former's id as its name.
  await importList(t, server, "cost-centers", "id,name,approvers\nNEW,Sales,\n");
  await chat.click("Return", "Order again");
  await chat.sees("1 article · €8.00");
  await chat.click("Next");
  await chat.reload();
  await chat.sees("Ballpoint pen: now €2.00, was €1.25");
  await chat.sees("Not in the catalogue, so left out: Writing pad");
  await chat.sees("The cost centre “SALES Sales” was not found.");
  await assertNoCostCenter(chat);
  await chat.inspect("form-again");
});

test("a cost centre that goes during the review leads back to the choice", async (t) => {
  const server = await startOffice(t);
  const chat = await openForm(t, server, { ...pens, items: [...pens.items, { sku: "INK", qty: 1 }] });
  await chat.click("Next", "Next");
  await chat.settled();
  await chat.sees("left out: INK");
  await importList(t, server, "cost-centers", "id,name,approvers\nNEW,Sales,\n");
  await chat.click("Place order");
  await chat.sees("The cost centre “SALES Sales” was not found.");
  await assertNoCostCenter(chat);
  assert.deepEqual((await server.call("list_orders")).orders, []);
});

test("a replayed first result takes nothing from the basket that has become known since", async (t) => {
  const server = await startOffice(t);
  const chat = await openForm(t, server, { items: [...pens.items, { sku: "INK", qty: 1 }], costCenter: "MKT" });
  await chat.sees("left out: INK");
  await importList(t, server, "catalog", `${catalog}INK,Blue ink,2\n`);
  await importList(t, server, "cost-centers", `${costCenters}MKT,Marketing,,\n`);
  await chat.click("Refresh");
  await chat.widget.getByLabel("Blue ink").fill("5");
  await chat.reviewFor("MKT");
  await chat.reload();
  await chat.settled();
  await chat.sees("2 articles · €15.00");
  await chat.sees("Cost centre: MKT");
  assert.equal(await chat.widget.locator(".notice").count(), 0);
});

test("a later call for the same draft adds to its basket once, also after its order was placed", async (t) => {
  const server = await startOffice(t);
  const chat = await openForm(t, server, pens);
  await chat.widget.getByLabel("Ballpoint pen").fill("2");
  await chat.reviewFor("SALES");
  const [{ draftId }] = await chat.calls("order_office_supplies");
  async function goOn(more) {
    const args = { draftId, ...more };
    await chat.scrollTo(await server.client.callTool({ name: "order_office_supplies", arguments: args }), args);
  }
  for (const qty of [8, 2]) {
    await goOn({ items: [{ sku: "PEN", qty }] });
    await chat.sees(`1 article · €${(qty * 1.25).toFixed(2)}`);
    assert.equal(await chat.widget.getByLabel("Ballpoint pen").inputValue(), String(qty));
  }
  await goOn({ items: [{ sku: "PAD", qty: 3 }], costCenter: "LAB" });
  await chat.sees("2 articles · €12.70");
  await chat.widget.getByLabel("Writing pad").fill("1");
  await chat.reload();
  await chat.click("Next", "Next");
  await chat.sees("Cost centre: LAB");
  await chat.click("Place order");
  await chat.sees("PO-10001 · €5.90");

  await goOn({ items: [{ sku: "DESK", qty: 1 }] });
  await chat.sees("Your earlier order PO-10001 has already gone through.");
  await chat.sees("Standing desk");
});

test("a quantity that cannot be ordered stays as typed, with the reason, also through a search and a reload", async (t) => {
  const chat = await openForm(t, await startOffice(t), { items: [{ sku: "PAD", qty: 1 }] });
  const field = chat.widget.getByLabel("Ballpoint pen");
  for (const typed of ["20000", "1.5", "2,5"]) {
    await field.clear();
    await field.pressSequentially(typed);
    await chat.sees("A quantity is a whole number", chat.row("Ballpoint pen"));
    await chat.sees("1 article · €3.40");
    assert.equal(await field.inputValue(), typed);
    assert.equal(await chat.button("Next").isEnabled(), false);
  }
  await chat.inspect("form-mistyped");
  await chat.widget.getByLabel("Search articles").fill("desk");
  await field.waitFor({ state: "detached" });
  await chat.sees("Correct the quantity of: Ballpoint pen");
  await chat.reload();
  assert.equal(await field.inputValue(), "2,5");
  await field.fill("2");
  await field.press("ArrowUp");
  await chat.sees("2 articles · €7.15");
});

test("the note and the delivery place are reviewed, ordered and remembered, and a twin is pointed out", async (t) => {
  const server = await startOffice(t);
  const chat = await openForm(t, server, pens);
  await chat.click("Next");
  await chat.widget.getByLabel("Deliver to").fill("Room <b>2.14</b>");
  await chat.widget.getByLabel("Note").fill("Before Friday\n- please ring");
  await chat.reload();
  await chat.click("Next");
  await chat.sees("Room <b>2.14</b>");
  await chat.click("Place order");
  await chat.sees("PO-10001");
  await chat.sees("- please ring");
  await chat.inspect("order-with-note");

  const next = await openForm(t, server, pens);
  await next.click("Next");
  await next.sees("Filled in from your last order.");
  assert.equal(await next.widget.getByLabel("Note").inputValue(), "Before Friday\n- please ring");
  await next.widget.getByLabel("Note").clear();
  await next.inspect("form-delivery");
  await next.click("Next");
  await next.sees("You have just ordered the same as PO-10001.");
  await next.click("Place order");
  await next.sees("PO-10002 · €5.00");
  const { note, deliverTo } = (await server.call("order_status", { orderNumber: "PO-10002" })).order;
  assert.deepEqual([note, deliverTo], [undefined, "Room <b>2.14</b>"]);
});

test("a long order is shown, found and repeated with all its lines", async (t) => {
  const server = await startOffice(t, { catalog: bigCatalog(200) });
  const items = (await server.all("order_office_supplies", "catalog")).map(({ sku }) => ({ sku, qty: 1 }));
  const chat = await openForm(t, server, { items, costCenter: "LAB" });
  await chat.loseAnswerOf("place_order");
  await chat.click("Next", "Next", "Place order");
  await chat.sees("PO-10001 · ");
  await chat.settled();
  await chat.sees("Artikel 199 für");
  await chat.click("Order again");
  await chat.sees("200 articles");
});

test("at 340 px no word is broken in the middle", async (t) => {
  const word = "Schreibtischunterlagenset";
  const server = await startOffice(t, { catalog: `sku,name,price\nSET,${word} groß,1249.50\n` });
  const args = { items: [{ sku: "SET", qty: 1000 }], costCenter: "LAB" };
  const chat = await openChat(t, browser, server, "order_office_supplies", { width: 340, args });
  for (const [step, buttons] of Object.entries({ articles: [], review: ["Next", "Next"], order: ["Place order"] })) {
    await chat.click(...buttons);
    if (step === "order") await chat.sees("PO-10001");
    const pieces = await chat.widget.getByText(word).evaluate((element, length) => {
      const range = document.createRange();
      const text = document.createTreeWalker(element, NodeFilter.SHOW_TEXT).nextNode();
      range.setStart(text, 0);
      range.setEnd(text, length);
      return range.getClientRects().length;
    }, word.length);
    assert.equal(pieces, 1, step);
    await chat.inspect(`340-${step}`);
  }
});

test("every row has today's price and article, after Order again, a reload and a refresh", async (t) => {
  const server = await startOffice(t);
  await server.call("place_order", { ...pens, items: [...pens.items, { sku: "PAD", qty: 1 }] });
  const chat = await openChat(t, browser, server, "list_orders", sideBar);
  const ways = [() => chat.click("Order again"), () => chat.reload(), () => chat.click("Refresh")];
  for (const [index, arrive] of ways.entries()) {
    const price = index + 2;
    await importList(t, server, "catalog", `sku,name,price\nPEN,Ballpoint pen,${price}\n`);
    await arrive();
    await chat.sees(`€${price}.00`, chat.row("Ballpoint pen"));
    assert.equal(await chat.widget.locator("tbody tr").count(), 1);
    await chat.widget.getByLabel("Ballpoint pen").clear();
    await chat.widget.getByLabel("Ballpoint pen").pressSequentially("10");
    await chat.sees(`1 article · €${price}0.00`);
    await chat.sees(`Ballpoint pen: now €${price}.00, was €1.25`);
  }
});

test("another currency, or another name for the cost centre, is reviewed again", async (t) => {
  const server = await startOffice(t);
  const chat = await openForm(t, server, pens);
  await chat.reviewFor("SALES");
  await importList(t, server, "catalog", catalog, "--currency", "GBP");
  await chat.click("Place order");
  await chat.sees("Prices are now in GBP, no longer in EUR.");
  await chat.sees("1 article · £5.00");
  await importList(t, server, "cost-centers", costCenters.replace("Sales", "Legal"));
  await chat.click("Place order");
  await chat.sees("The cost centre “SALES Sales” was not found.");
  await assertNoCostCenter(chat);
  assert.deepEqual((await server.call("list_orders")).orders, []);
});

for (const width of [257, 760]) {
  test(`the budget is today's in step 2 and the review, which a second click on Next does not skip (${width} px)`, async (t) => {
    const server = await startOffice(t, { costCenters: budgets });
    const chat = await openChat(t, browser, server, "order_office_supplies", { width, args: pens });
    await chat.settled();
    await server.call("place_order", { ...pens, requestId: "a" });
    await chat.click("Next");
    await chat.sees("This month's budget: €7.00 left");
    await chat.inspect(`form-budget-${width}`);
    await server.call("place_order", { ...pens, items: [{ sku: "PAD", qty: 1 }] });
    const next = await chat.button("Next").boundingBox();
    await chat.click("Next");
    await chat.sees("This month's budget: €3.60 left");
    await chat.sees("above the budget, so it needs approval");
    const place = await chat.button("Place order").boundingBox();
    assert.ok(place.y + place.height <= next.y, "Place order is where Next was");
    await chat.inspect(`form-above-budget-${width}`);
    await chat.click("Place order");
    await chat.sees("Pending approval");
  });
}

test("Back leads to the first page of articles, which begins with the basket", async (t) => {
  const chat = await openForm(t, await startOffice(t, { catalog: bigCatalog(60) }));
  await chat.widget.getByLabel("Artikel 3 für").fill("2");
  await chat.click("Show more");
  await chat.widget.getByLabel("Artikel 25 für").fill("1");
  await chat.click("Next", "Back");
  await chat.widget.getByLabel("Artikel 0 für").waitFor();
  const quantities = await chat.widget
    .getByRole("spinbutton")
    .evaluateAll((fields) => fields.map(({ value }) => value));
  assert.deepEqual(quantities.slice(0, 3), ["2", "1", ""]);
});
