//! The state of a request, and the pace of repeating one.

/// One kind of request, of which only the latest counts.
#[derive(Default)]
pub struct Request {
    turn: u32,
    pub busy: bool,
    pub error: Option<String>,
}

impl Request {
    /// Returns the turn to give to [`Request::finish`].
    pub fn begin(&mut self) -> u32 {
        self.abandon();
        self.busy = true;
        self.turn
    }

    /// Makes an answer that is still under way count for nothing.
    pub fn abandon(&mut self) {
        self.turn += 1;
        self.busy = false;
    }

    pub fn was_made(&self) -> bool {
        self.turn > 0
    }

    /// Passes on a successful answer, unless a later request has overtaken it.
    pub fn finish<T>(&mut self, turn: u32, answer: Result<T, String>) -> Option<T> {
        if turn != self.turn {
            return None;
        }
        self.busy = false;
        self.error = None;
        answer.map_err(|error| self.error = Some(error)).ok()
    }
}

/// Asks every two seconds at first, and ever more seldom while nothing happens.
#[derive(Default)]
pub struct Poll {
    elapsed: u32,
    waited: u32,
}

impl Poll {
    /// Counts a second, and tells whether it is time to ask.
    pub fn tick(&mut self) -> bool {
        self.elapsed += 1;
        self.waited += 1;
        let is_due = self.waited >= (self.elapsed / 5).clamp(2, 30);
        if is_due {
            self.waited = 0;
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overtaken_answer_is_dropped() {
        let mut request = Request::default();
        let (first, second) = (request.begin(), request.begin());
        assert_eq!(request.finish(first, Ok("old")), None);
        assert!(request.busy);
        assert_eq!(request.finish(second, Ok("new")), Some("new"));
        assert!(!request.busy);
    }

    #[test]
    fn an_error_stays_until_an_answer_comes() {
        let mut request = Request::default();
        let turn = request.begin();
        assert_eq!(request.finish::<()>(turn, Err("down".into())), None);
        let turn = request.begin();
        assert_eq!(request.error.as_deref(), Some("down"));
        request.finish(turn, Ok(()));
        assert_eq!(request.error, None);
    }

    #[test]
    fn polling_slows_from_two_seconds_to_thirty() {
        let mut poll = Poll::default();
        let due: Vec<u32> = (1..=600).filter(|_| poll.tick()).collect();
        assert_eq!(due[..3], [2, 4, 6]);
        assert_eq!(due[due.len() - 1] - due[due.len() - 2], 30);
    }
}
