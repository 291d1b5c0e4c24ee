//! Made-up articles and cost centres, which stand until a list of the same kind is imported.

use flowdesk_shared::orders::Article;

use super::Orders;
use crate::orders::queries::catalog::{CostCenterRule, List, Origin};
use crate::support::error::Result;

const ARTICLES: [(&str, &str, i64); 24] = [
    ("PAP-A4", "Copy paper A4, 500 sheets", 549),
    ("PEN-BLU", "Ballpoint pens, blue, 10", 690),
    ("NOTE-76", "Sticky notes, 12 pads", 845),
    ("TON-BLK", "Toner, black", 7990),
    ("BOOK-A5", "Notebook A5, ruled", 420),
    ("MARK-WB", "Whiteboard markers, 4 colours", 760),
    ("HIGH-4", "Highlighters, 4 colours", 395),
    ("BIND-80", "Lever arch file, 80 mm", 285),
    ("CLIP-26", "Paper clips, 100", 120),
    ("STAP-1", "Stapler", 1190),
    ("STAP-24", "Staples, 1,000", 95),
    ("ENV-C5", "Envelopes C5, 50", 480),
    ("TAPE-19", "Adhesive tape, 8 rolls", 560),
    ("SCIS-21", "Scissors, 21 cm", 640),
    ("BATT-AA", "Batteries AA, 10", 790),
    ("USBC-2", "USB-C cable, 2 m", 1290),
    ("MOUSE-W", "Wireless mouse", 2490),
    ("KEYB-W", "Wireless keyboard", 4490),
    ("HEAD-1", "Headset with microphone", 8900),
    ("LAMP-LED", "Desk lamp, LED", 3950),
    ("STAND-LT", "Laptop stand", 3490),
    ("MON-27", "Monitor, 27 inch", 27900),
    ("CHAIR-E", "Office chair", 38900),
    ("DESK-EL", "Height-adjustable desk", 64900),
];

const COST_CENTERS: [(&str, &str, Option<i64>); 4] = [
    ("1000", "Administration", None),
    ("2000", "Sales", Some(25_000)),
    ("3000", "Engineering", Some(25_000)),
    ("4000", "Marketing", Some(25_000)),
];

impl Orders {
    pub(super) async fn ensure_lists(&self) -> Result<()> {
        self.samples.get_or_try_init(|| self.add_samples()).await.copied()
    }

    async fn add_samples(&self) -> Result<()> {
        for list in [List::Articles, List::CostCenters] {
            if self.store.list_origin(list).await? != Origin::None {
                continue;
            }
            let Some(mut write) = self.store.replace_list(list, Origin::Sample).await? else { continue };
            let article =
                |(sku, name, price_cents): (&str, &str, _)| Article { sku: sku.into(), name: name.into(), price_cents };
            let rule = |(id, name, auto_approve_below): (&str, &str, _)| CostCenterRule {
                id: id.into(),
                name: name.into(),
                auto_approve_below,
                ..CostCenterRule::default()
            };
            match list {
                List::Articles => write.add_articles(0, &ARTICLES.map(article)).await?,
                List::CostCenters => write.add_cost_centers(0, &COST_CENTERS.map(rule)).await?,
            }
            write.commit().await?;
        }
        Ok(())
    }
}
