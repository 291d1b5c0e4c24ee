//! The tool for who did what.

use super::list::list;
use super::text;
use crate::automation::Router;
use crate::platform::identity::Caller;
use crate::platform::tool::{Answer, Answered, Refresh, Serve, Tools};
use flowdesk_shared::decisions::{ActivityArgs, ListActivity};

pub fn add_tools(tools: &mut impl Tools<Router>) {
    tools.add::<ListActivity>();
}

impl Serve<Router> for ListActivity {
    const TITLE: &str = "Show activity";
    const DESCRIPTION: &str = "Lists who resubmitted, cancelled, switched or marked what through Flowdesk, and when \
        incidents opened and resolved. Newest first.";

    async fn answer(router: &Router, caller: Caller, mut args: ActivityArgs) -> Answered<Self> {
        let sources = router.spanned(&caller, &mut args.environment, args.flow.as_deref()).await?;
        let refresh = Refresh::with::<Self>(&args);
        let list = list(sources, &caller, args).await?;
        Ok(Answer::new(refresh, list, text::activity))
    }
}
