// Whatever interrupts an order, no basket is lost, no order is doubled, and no other order is shown in its place.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pens, startOffice } from "../support/office.ts";
import { until } from "../support/wait.ts";
import { openChat, startBrowser } from "./chat.ts";

const browser = await startBrowser({ after });
const sideBar = { dialect: "vscode", width: 257 };
const stored = async (server) =>
  (await server.call("list_orders")).orders
    .reverse()
    .map(({ costCenter, items }) => `${costCenter}: ${items.map(({ qty, sku }) => `${qty} ${sku}`).join(", ")}`);

/** Places the form's order, and cuts the network before its answer. Gives the way to mend it. */
async function placeUnheard(chat) {
  await chat.click("Next", "Next");
  await chat.settled();
  const mend = await chat.block("order_office_supplies");
  await chat.loseAnswerOf("place_order");
  await chat.click("Place order");
  await chat.sees("Placing it again is safe");
  await chat.settled();
  return mend;
}

// localStorage and the host's widget state, in both engines. The preview's view state is below.
for (const dialect of ["vscode", "openai"]) {
  for (const engine of ["js", "wasm"]) {
    const host = { dialect, engine, width: 257 };

    test(`a reload, a double click and a network cut at each step (${dialect}, ${engine})`, async (t) => {
      const server = await startOffice(t);
      const chat = await openChat(t, browser, server, "list_orders", host);
      async function interrupt(step) {
        const mend = await chat.block("order_office_supplies");
        await chat.click("Refresh");
        await chat.sees("Flowdesk could not be reached.");
        await chat.sees("1 article · €8.75");
        await chat.reload();
        await chat.sees("Flowdesk could not be reached.");
        mend();
        await chat.click("Try again");
        await chat.sees("1 article · €8.75");
        assert.equal(await chat.widget.locator("[aria-current=step]").textContent(), step);
      }
      await chat.button("New order").dblclick();
      await chat.widget.getByLabel("Ballpoint pen").fill("7");
      await interrupt("Articles");
      await chat.button("Next").dblclick();
      await chat.select("Cost centre").selectOption("LAB");
      await interrupt("Cost centre");
      await chat.button("Next").dblclick();
      await interrupt("Review");

      const mend = await chat.block("place_order");
      await chat.button("Place order").dblclick();
      await chat.sees("Placing it again is safe");
      assert.deepEqual(await stored(server), []);
      mend();
      await chat.delayAnswerOf("place_order");
      await chat.button("Place order").dblclick();
      await until(async () => (await stored(server)).length);
      await chat.reload();
      await chat.sees("PO-10001 · €8.75");
      await chat.reload();
      await chat.sees("PO-10001 · €8.75");
      assert.deepEqual([await stored(server), await chat.engine(), chat.faults], [["LAB: 7 PEN"], engine, []]);
    });

    test(`what is added after a lost answer is kept, and can be ordered alone (${dialect}, ${engine})`, async (t) => {
      const server = await startOffice(t);
      const chat = await openChat(t, browser, server, "order_office_supplies", { ...host, args: pens });
      const mend = await placeUnheard(chat);
      assert.equal(await chat.widget.getByText("could not be reached").filter({ visible: true }).count(), 1);
      await chat.click("Back", "Back");
      await chat.widget.getByLabel("Ballpoint pen").fill("6");
      await chat.widget.getByLabel("Writing pad").fill("1");
      await chat.click("Next", "Next");
      await chat.settled();
      mend();
      await chat.click("Place order");
      await chat.sees("Your earlier order PO-10001 has already gone through.");
      await chat.inspect(`form-overtaken-${dialect}`);
      await chat.click("Show that order");
      await chat.sees("PO-10001 · €5.00");
      await chat.reload();
      await chat.click("Return", "Order the rest…");
      await chat.reload();
      await chat.sees("2 articles · €5.90");
      await chat.click("Place order");
      await chat.sees("PO-10002 · €5.90");
      await chat.reload();
      await chat.sees("PO-10002 · €5.90");
      assert.deepEqual(await stored(server), ["SALES: 4 PEN", "SALES: 2 PEN, 1 PAD"]);
    });
  }
}

test("another cost centre after a lost answer is not passed off as ordered", async (t) => {
  const server = await startOffice(t);
  const chat = await openChat(t, browser, server, "order_office_supplies", { ...sideBar, args: pens });
  const mend = await placeUnheard(chat);
  await chat.click("Back");
  await chat.select("Cost centre").selectOption("LAB");
  mend();
  await chat.click("Next");
  await chat.sees("To change it, cancel it");
  await chat.click("Show that order", "Cancel order", "Confirm");
  await chat.sees("Cancelled");
  await chat.click("Return");
  await chat.sees("was rejected or cancelled");
  await chat.click("Order the rest…", "Place order");
  await chat.sees("PO-10002 · €5.00");
  assert.deepEqual(await stored(server), ["SALES: 4 PEN", "LAB: 4 PEN"]);
});

test("changes after a lost answer can be dropped, which frees New order", async (t) => {
  const server = await startOffice(t);
  const chat = await openChat(t, browser, server, "list_orders", sideBar);
  await chat.click("New order");
  await chat.widget.getByLabel("Ballpoint pen").fill("4");
  await chat.reviewFor("SALES");
  await chat.click("Back", "Back");
  const mend = await placeUnheard(chat);
  await chat.click("Back", "Back");
  await chat.widget.getByLabel("Ballpoint pen").fill("3");
  mend();
  await chat.click("Next");
  await chat.sees("4", chat.widget.locator("section", { hasText: "Already ordered" }));
  await chat.inspect("form-already-ordered");
  await chat.click("Drop my changes");
  await chat.sees("PO-10001 · €5.00");
  await chat.click("Return", "New order");
  await chat.sees("0 articles");
});

test("after a lost answer New order opens an empty form, and the model hears of the order", async (t) => {
  const server = await startOffice(t);
  const chat = await openChat(t, browser, server, "list_orders", sideBar);
  await chat.click("New order");
  await chat.widget.getByLabel("Ballpoint pen").fill("4");
  await chat.reviewFor("SALES");
  await chat.click("Back", "Back");
  const mend = await placeUnheard(chat);
  await chat.click("Return");
  mend();
  await chat.click("New order");
  await chat.sees("0 articles");
  assert.match(await chat.modelContext(), /placed order.*PO-10001/);

  await chat.widget.getByLabel("Writing pad").fill("1");
  await chat.reviewFor("LAB");
  await chat.loseAnswerOf("place_order");
  await chat.click("Place order");
  await chat.sees("PO-10002 · €3.40");
  assert.match(await chat.modelContext(), /placed order.*PO-10002/);
});

test("New order in two lists makes two orders", async (t) => {
  const server = await startOffice(t);
  const chat = await openChat(t, browser, server, "list_orders", sideBar);
  async function fill(article) {
    await chat.click("New order");
    await chat.widget.getByLabel(article).fill("2");
    await chat.reviewFor("LAB");
  }
  await fill("Ballpoint pen");
  const scrollBack = await chat.scrollTo(await server.client.callTool({ name: "list_orders" }));
  await fill("Writing pad");
  await chat.click("Place order");
  await chat.sees("PO-10001 · €6.80");
  await scrollBack();
  await chat.click("Place order");
  await chat.sees("PO-10002 · €2.50");
  assert.deepEqual(await stored(server), ["LAB: 2 PAD", "LAB: 2 PEN"]);
});

test("a server that hangs gives the form back, and its late answer does not take a changed basket", async (t) => {
  const server = await startOffice(t);
  const chat = await openChat(t, browser, server, "order_office_supplies", { ...sideBar, args: pens });
  await chat.click("Next", "Next");
  await chat.settled();
  const [release, releaseReads] = [await chat.delay("place_order"), await chat.delay("order_office_supplies")];
  await chat.click("Place order");
  await chat.sees("Flowdesk has not answered in time.", chat.widget.locator("footer"));
  await chat.inspect("form-overdue");
  await chat.click("Back", "Back");
  await chat.widget.getByLabel("Writing pad").fill("1");
  await chat.button("Try again").waitFor();
  release();
  releaseReads();
  await chat.sees("Your earlier order PO-10001 has already gone through.");
  await chat.sees("Writing pad");
});

test("the preview keeps the basket at each step, and finds an order that was placed as it reloaded", async (t) => {
  const server = await startOffice(t);
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.goto(server.origin);
  const widget = page.frameLocator("iframe");
  async function reloadOnceSaved(saved, shown) {
    await until(() => page.evaluate((text) => sessionStorage.preview.includes(text), saved));
    await page.reload();
    await widget.getByText(shown).waitFor();
  }
  await page.getByRole("button", { name: "Order supplies" }).click();
  await widget.getByLabel("Ballpoint pen").fill("7");
  await reloadOnceSaved('"qty":7', "1 article · €8.75");
  await page.getByRole("button", { name: "Orders", exact: true }).click();
  await widget.getByText("There are no orders here.").waitFor();
  await page.getByRole("button", { name: "Order supplies" }).click();
  await widget.getByText("1 article · €8.75").waitFor();
  await widget.locator("#next").click();
  await widget.getByRole("combobox").selectOption("LAB");
  await reloadOnceSaved('"cost_center":{', "Which cost centre");
  await widget.locator("#next").click();
  await reloadOnceSaved('"step":"Review"', "Cost centre: LAB");
  await page.route("**/mcp", (route) =>
    route.request().postData().includes('"place_order"') ? route.fetch() : route.fallback(),
  );
  await widget.locator("#place").click();
  await until(async () => (await stored(server)).length);
  await page.reload();
  await widget.getByText("PO-10001 · €8.75").waitFor();
  assert.deepEqual(await stored(server), ["LAB: 7 PEN"]);
});
