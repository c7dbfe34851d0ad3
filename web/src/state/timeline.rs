//! A position in a sequence of steps. Every view with steps has one, and so the same keys.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timeline {
    pub position: u64,
    /// Zero until the worker has told.
    pub length: u64,
    pub is_playing: bool,
    /// How often the speed of playing is doubled.
    doublings: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    First,
    Back,
    Forward,
    Last,
    To(u64),
    PlayOrPause,
    ChangeSpeed,
    /// Time has passed while playing.
    Advance,
}

impl Timeline {
    pub fn at(position: u64) -> Self {
        Self { position, ..Self::default() }
    }

    pub fn last(&self) -> u64 {
        self.length.saturating_sub(1)
    }

    pub fn speed(&self) -> u32 {
        1 << self.doublings
    }

    pub fn set_length(&mut self, length: u64) {
        self.length = length;
        self.position = self.position.min(self.last());
    }

    pub fn reduce(&mut self, action: Move) {
        let next = self.position.saturating_add(1);
        let (position, is_playing) = match action {
            Move::First => (0, false),
            Move::Back => (self.position.saturating_sub(1), false),
            Move::Forward => (next, false),
            Move::Last => (self.last(), false),
            Move::To(position) => (position, false),
            Move::PlayOrPause if next >= self.length => (0, true),
            Move::PlayOrPause => (self.position, !self.is_playing),
            Move::Advance if self.is_playing => (next, true),
            Move::Advance => return,
            Move::ChangeSpeed => return self.doublings = (self.doublings + 1) % 4,
        };
        self.position = position.min(self.last());
        self.is_playing = is_playing && self.position < self.last();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(moves: &[Move]) -> (u64, bool) {
        let mut timeline = Timeline::default();
        timeline.set_length(3);
        moves.iter().for_each(|&each| timeline.reduce(each));
        (timeline.position, timeline.is_playing)
    }

    #[test]
    fn it_stays_between_its_ends() {
        assert_eq!(after(&[Move::Back]), (0, false));
        assert_eq!(after(&[Move::To(u64::MAX), Move::Forward]), (2, false));
    }

    #[test]
    fn playing_stops_at_the_end_or_at_a_move_and_starts_over_from_the_end() {
        use Move::*;
        assert_eq!(after(&[PlayOrPause, ChangeSpeed, Advance]), (1, true));
        assert_eq!(after(&[PlayOrPause, Advance, Advance]), (2, false));
        assert_eq!(after(&[PlayOrPause, Forward, Advance]), (1, false));
        assert_eq!(after(&[Last, PlayOrPause]), (0, true));
    }
}
